#include "reports/caveats.h"

#include <string.h>

#include "model/suite.h"
#include "reports/escape.h"
#include "reports/scores.h"

#define TEXT_LIMIT 300

typedef struct lister {
  const dg_run *run;
  dg_caveats list;
  dg_arena *arena;
} lister;

#define SAY(state, ...) dg_arena_printf((state)->arena, __VA_ARGS__)

static const char *fit(lister *state, const char *string) {
  if (!string) return NULL;
  dg_text text = {0};
  dg_text_add_clean(&text, string, strlen(string));
  dg_cut_text(&text, TEXT_LIMIT);
  const char *fitted = dg_arena_strdup(state->arena, dg_text_string(&text));
  dg_text_free(&text);
  return fitted;
}

static void add(lister *state, const char *brief, const char *text) {
  dg_caveat caveat = {.text = fit(state, text), .brief = fit(state, brief)};
  DG_PUSH(state->arena, &state->list, caveat);
}

static const char *shell_words(lister *state, const dg_strings *words) {
  dg_text text = {0};
  for (size_t i = 0; i < words->count; i++) {
    if (i > 0) dg_text_add(&text, " ");
    dg_text_add_shell_word(&text, words->items[i]);
  }
  const char *joined = dg_arena_strdup(state->arena, dg_text_string(&text));
  dg_text_free(&text);
  return joined;
}

static void add_device(lister *state) {
  const dg_run *run = state->run;
  const char *type = dg_run_device_type(run);
  const char *brief = type && !dg_equal(type, run->device) ? SAY(state, "on %s", type) : NULL;
  if (dg_equal(type, "cpu")) {
    add(state, brief, "the device type is cpu, so the CPU was compared with itself");
    return;
  }
  if (type) add(state, brief, SAY(state, "the device type is %s", type));
  if (!run->fallback_detection || dg_starts_with(run->fallback_detection, "none"))
    add(state, "no fallback detection", "no fallback detection, so a pass may be the CPU's work");
}

/* `devgauge compare` lists its options before the program's own words. */
static void add_sampling(lister *state) {
  const dg_strings *words = &state->run->rerun_options;
  dg_text options = {0};
  for (size_t i = 0; i + 1 < words->count && !dg_equal(words->items[i], "--"); i++) {
    const char *word = words->items[i];
    if (dg_equal(word, "--per-signature") || dg_equal(word, "--steps") ||
        dg_equal(word, "--module"))
      dg_text_printf(&options, " %s %s", word, words->items[i + 1]);
  }
  if (options.length)
    add(state, "selected calls", SAY(state, "only some calls were judged:%s", options.data));
  dg_text_free(&options);
}

static void add_selection(lister *state) {
  const dg_selection *selection = &state->run->selection;
  if (dg_runner_of(&selection->suites) == DG_BY_COMPARE) {
    add_sampling(state);
    return;
  }
  bool smoke = selection->depth == DG_SMOKE;
  bool narrowed = dg_run_is_narrowed(state->run) || !dg_selection_has_suite(selection, "core");
  if (!smoke && !narrowed) return;
  dg_text options = {0};
  dg_run_describe_selection(state->run, &options);
  add(state, !narrowed ? "smoke" : (smoke ? "part of smoke" : "selected cases"),
      SAY(state, "only a selection was run: %s", dg_text_string(&options)));
  dg_text_free(&options);
}

static void add_tables(lister *state) {
  const dg_strings *tables = &state->run->tables;
  if (tables->count)
    add(state, "own tables", SAY(state, "with the op tables %s", shell_words(state, tables)));
}

static void add_left_out(lister *state) {
  const dg_run *run = state->run;
  if (run->selection.shards > 1) {
    const char *shard = SAY(state, "shard %d/%d", run->selection.shard, run->selection.shards);
    add(state, shard,
        run->planned_in_all ? SAY(state, "this is %s alone: %" PRIu64 " of %" PRIu64 " cases",
                                  shard, run->planned, run->planned_in_all)
                            : SAY(state, "this is %s alone", shard));
  }
  if (run->cpu_wrong) {
    add(state, NULL,
        SAY(state,
            "cases not planned, because the CPU gets them wrong: %" PRIu64
            " (see devgauge list --excluded)",
            run->cpu_wrong));
  }
  if (run->deselected) {
    add(state, SAY(state, "%" PRIu64 " deselected", run->deselected),
        SAY(state, "pytest deselected %" PRIu64 " test%s%s%s", run->deselected,
            run->deselected == 1 ? "" : "s", run->deselected_by.count ? ": " : "",
            shell_words(state, &run->deselected_by)));
  }
}

static bool has_rule_with(const dg_run *run, const char *key) {
  const json_t *rules = json_object_get(run->profile, "rules");
  for (size_t i = 0; i < json_array_size(rules); i++) {
    if (json_object_get(json_array_get(rules, i), key)) return true;
  }
  return false;
}

static void add_needed(lister *state, uint64_t count, const char *brief, const char *what) {
  if (count == 0) return;
  add(state, SAY(state, "%" PRIu64 " by %s", count, brief),
      SAY(state, "%" PRIu64 " of %" PRIu64 " passes needed %s", count,
          state->run->tally.total.passing, what));
}

static void add_tolerances(lister *state) {
  const dg_run *run = state->run;
  add_needed(state, run->tally.total.needed_rule, "rule", "a rule's tolerance");
  add_needed(state, run->tally.total.needed_precision, "precision", "the profile's precision");
  const json_t *precision = json_object_get(run->profile, "precision");
  bool widens = has_rule_with(run, "tolerance") ||
                json_is_true(json_object_get(precision, "tf32")) ||
                json_object_size(json_object_get(precision, "narrowed"));
  if (widens && dg_equal(run->devgauge_version, "0.1.0")) {
    add(state, "wider tolerances",
        "the profile widens tolerances, and devgauge 0.1.0 did not count the passes that needed "
        "it");
  }
}

static void add_leniency(lister *state) {
  const dg_run *run = state->run;
  if (dg_run_allows_fallback(run)) {
    add(state, "fallback allowed",
        SAY(state, "the profile has allow_fallback, which excuses %" PRIu64 " results",
            run->tally.total.of[DG_FALLBACK]));
  }
  bool has_backends = dg_tally_suite(&run->tally, "dynamo") != NULL ||
                      dg_tally_suite(&run->tally, "distributed") != NULL;
  if (has_backends && has_rule_with(run, "remove_backends")) {
    add(state, "backends removed",
        "the profile has rules with remove_backends, whose cases are not counted as planned");
  }
}

static void add_history(lister *state) {
  const dg_run *run = state->run;
  if (run->kept) {
    add(state, "resumed",
        SAY(state, "%" PRIu64 " of %" PRIu64 " results are from an earlier attempt, by --resume",
            run->kept, run->planned));
  }
  if (run->mixed_labels.count) {
    add(state, "mixed labels",
        SAY(state, "the merged shards differ in these labels: %s",
            shell_words(state, &run->mixed_labels)));
  }
}

dg_caveats dg_run_caveats(const dg_run *run, dg_arena *arena) {
  lister state = {.run = run, .arena = arena};
  if (run->superseded) add(&state, "superseded", dg_run_shortfall(run, arena));
  add_device(&state);
  add_tolerances(&state);
  add_leniency(&state);
  add_selection(&state);
  add_tables(&state);
  add_left_out(&state);
  add_history(&state);
  return state.list;
}

void dg_run_brief_caveats(const dg_run *run, dg_text *text) {
  dg_arena arena = {0};
  dg_caveats caveats = dg_run_caveats(run, &arena);
  const char *separator = "";
  for (size_t i = 0; i < caveats.count; i++) {
    if (!caveats.items[i].brief) continue;
    dg_text_printf(text, "%s%s", separator, caveats.items[i].brief);
    separator = ", ";
  }
  dg_arena_free(&arena);
}
