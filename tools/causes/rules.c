/* Each cause's ids are cut down to patterns, and a pattern stands only if it matches no other case
 * that the run attempted. So the rules change nothing else, not even a case that an earlier rule
 * skips. */
#include "tools/causes/rules.h"

#include <inttypes.h>
#include <string.h>

#include "base/map.h"
#include "decorators/glob_set.h"
#include "model/suite.h"
#include "reports/causes/failure.h"
#include "reports/results.h"
#include "tools/causes/common_text.h"

/* A pattern must stand for this many cases. */
enum { FEWEST_MATCHES = 3, MOST_WORDS = 4 };

typedef enum rule_kind { STEADY, UNSTEADY, REOPENING, RULE_KINDS } rule_kind;

typedef struct rule {
  dg_strings ids;
  dg_common_text says;
} rule;

typedef struct pattern {
  const char *text;
  const rule *owner;
  size_t matches;
  bool spoiled, used;
} pattern;

typedef struct writer {
  const dg_run *run;
  dg_map rules_by_id; /* of each cause's RULE_KINDS rules */
  dg_map patterns;
  dg_glob_set *set;
  dg_glob_hits hits;
  uint64_t fallbacks, uncovered;
  dg_text draft;
  dg_arena arena, scratch;
} writer;

static void add_quoted(dg_text *yaml, const char *string) {
  dg_text clean = {0};
  dg_text_add_clean(&clean, string, strlen(string));
  dg_text_add(yaml, "\"");
  for (const unsigned char *at = (const unsigned char *)dg_text_string(&clean); *at;) {
    unsigned code = *at++;
    int more = code >= 0xf0 ? 3 : code >= 0xe0 ? 2 : code >= 0xc0 ? 1 : 0;
    if (more) code &= 0x3fU >> more;
    for (; more > 0; more--) code = code << 6U | (*at++ & 0x3fU);
    if (code == '"' || code == '\\') dg_text_add(yaml, "\\");
    if (code >= ' ' && code <= '~')
      dg_text_add_bytes(yaml, &(char){(char)code}, 1);
    else
      dg_text_printf(yaml, code > 0xffff ? "\\U%08X" : "\\u%04X", code);
  }
  dg_text_add(yaml, "\"");
  dg_text_free(&clean);
}

/* Where the run has only some of an op's cases, a pattern would be a guess about the others. */
static bool has_whole_ops(const dg_run *run) {
  const dg_selection *selection = &run->selection;
  return run->complete && selection->shards <= 1 && !selection->cases.count && !selection->level &&
         !run->deselected;
}

typedef void pattern_visitor(writer *state, void *user);

static void visit_stem(writer *state, const char *id, int stem, dg_span scenario,
                       pattern_visitor *visit, void *user) {
  dg_text *draft = &state->draft;
  dg_text_clear(draft);
  dg_text_printf(draft, "%.*s/*", stem, id);
  visit(state, user);
  const char *end = scenario.start + scenario.length, *word = scenario.start;
  for (int i = 0; i < MOST_WORDS && word < end; i++) {
    int length = (int)strcspn(word, ",/"), key = (int)strcspn(word, "=,/");
    bool is_number = key < length && strspn(word + key + 1, "0123456789-") > 0;
    for (int from = 0; from <= key && from < length; from += key ? key : 1) {
      if (from && is_number) break;
      dg_text_truncate(draft, (size_t)stem + 2);
      dg_text_printf(draft, "%.*s*", length - from, word + from);
      visit(state, user);
    }
    word += length + 1;
  }
}

/* Has each pattern that the id suggests in the draft in turn, the wider ones first. */
static void visit_patterns(writer *state, const char *id, pattern_visitor *visit, void *user) {
  dg_id parts = dg_id_parse(id);
  if (!has_whole_ops(state->run) || strpbrk(id, "*?") || dg_span_is(parts.suite, DG_UPSTREAM_SUITE))
    return;
  dg_span words = dg_id_is_of_call(&parts) ? (dg_span){id, 0} : parts.scenario;
  if (!state->run->selection.dtypes) visit_stem(state, id, (int)parts.name_end, words, visit, user);
  if (parts.dtype)
    visit_stem(state, id, (int)(parts.name_end + 1 + parts.dtype_name.length), words, visit, user);
}

static void propose(writer *state, void *owner) {
  if (dg_map_get(&state->patterns, state->draft.data)) return;
  pattern *made = DG_NEW(&state->arena, pattern, 1);
  *made = (pattern){.text = dg_arena_strdup(&state->arena, state->draft.data), .owner = owner};
  dg_map_put(&state->patterns, made->text, made);
  dg_glob_set_add(state->set, made->text, made);
}

static void choose(writer *state, void *user) {
  pattern **best = user, *found = dg_map_get(&state->patterns, state->draft.data);
  if (!found || found->spoiled || found->matches < FEWEST_MATCHES) return;
  if (!*best || (found->used != (*best)->used ? found->used : found->matches > (*best)->matches))
    *best = found;
}

static rule *rule_for(writer *state, const dg_record *record) {
  rule *rules = dg_map_get(&state->rules_by_id, record->id);
  if (!rules) return NULL;
  if (record->status == DG_FALLBACK) {
    state->fallbacks++;
    return NULL;
  }
  /* No rule undoes pytest's own mark. */
  if (record->status == DG_XPASS && (record->rule || !record->node)) return &rules[REOPENING];
  if (record->status == DG_FLAKY || dg_depends_on_history(record)) return &rules[UNSTEADY];
  if (dg_verdict_is_failure(record->status)) return &rules[STEADY];
  state->uncovered++;
  return NULL;
}

static dg_status meet_record(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  writer *state = user;
  rule *own = rule_for(state, record);
  if (own) {
    dg_arena_reset(&state->scratch);
    DG_PUSH(&state->arena, &own->ids, dg_arena_strdup(&state->arena, record->id));
    /* An expected failure is not diagnosed, but its transfers are still checked. */
    bool whole = record->evidence.blame == DG_BLAME_TRANSFER && record->status == DG_FAILED &&
                 record->reason && dg_starts_with(record->reason, "copies");
    dg_common_text_add(&own->says, whole ? record->reason : dg_bare_reason(record, &state->scratch),
                       &state->arena);
  }
  /* These stay as they are under an xfail; a case that a rule skips would run. */
  if (record->status == DG_UNSUPPORTED || (record->status == DG_SKIP && !record->rule))
    return DG_OK;
  state->hits.count = 0;
  dg_glob_set_match(state->set, record->id, &state->hits);
  for (size_t i = 0; i < state->hits.count; i++) {
    pattern *hit = (pattern *)state->hits.items[i];
    hit->matches++;
    hit->spoiled |= hit->owner != own;
  }
  return DG_OK;
}

static void add_matches(writer *state, rule *own, dg_text *yaml) {
  dg_strings_sort(&own->ids);
  dg_text_add(yaml, "        match:\n");
  for (size_t i = 0; i < own->ids.count; i++) {
    pattern *best = NULL;
    visit_patterns(state, own->ids.items[i], choose, (void *)&best);
    if (best && best->used) continue;
    if (best) best->used = true;
    char *text = dg_arena_strdup(&state->arena, best ? best->text : own->ids.items[i]);
    for (char *star = text; !best && (star = strchr(star, '*'));) *star = '?';
    dg_text_add(yaml, "          - ");
    add_quoted(yaml, text);
    dg_text_add(yaml, "\n");
  }
}

static void add_rule(writer *state, const dg_root_cause *cause, rule *own, rule_kind kind,
                     dg_text *yaml) {
  dg_text_add(yaml, "      - reason: ");
  add_quoted(yaml, kind == REOPENING ? "passes, though an earlier rule expects a failure"
                                     : cause->summary);
  dg_text_printf(yaml, "\n        expect: %s\n", kind == REOPENING ? "run" : "xfail");
  if (kind == UNSTEADY) dg_text_add(yaml, "        strict: false  # these also pass at times\n");
  if (kind != REOPENING) {
    dg_text_add(yaml, "        error: ");
    add_quoted(yaml, dg_common_text_pattern(&own->says, &state->arena));
    dg_text_add(yaml, "\n");
  }
  add_matches(state, own, yaml);
}

static void add_layer(writer *state, const dg_causes *causes, rule *rules, dg_text *yaml) {
  dg_text_add(yaml,
              "# From `devgauge causes --rules`. Give it as the last --registry, and delete each "
              "rule with its fault.\n");
  if (state->uncovered) {
    dg_text_printf(yaml,
                   "# Left out: %" PRIu64
                   " that are `error`, `not_run` or pytest's own `xpass`. No rule covers those.\n",
                   state->uncovered);
  }
  dg_text_add(yaml, "version: 1\ndevices:\n  ");
  add_quoted(yaml, state->run->device);
  dg_text_add(yaml, ":\n");
  if (state->fallbacks) {
    dg_text_printf(yaml,
                   "    # No xfail covers a fallback, and the run has %" PRIu64
                   ". This allows any, and none counts as passing.\n"
                   "    # To notice a new one, gate on a baseline.\n    allow_fallback: true\n",
                   state->fallbacks);
  }
  dg_text_add(yaml, "    rules:");
  const char *ending = " []\n";
  for (size_t i = 0; i < causes->list.count * RULE_KINDS; i++) {
    if (rules[i].ids.count == 0) continue;
    if (*ending) dg_text_add(yaml, "\n");
    ending = "";
    add_rule(state, &causes->list.items[i / RULE_KINDS], &rules[i], (rule_kind)(i % RULE_KINDS),
             yaml);
  }
  dg_text_add(yaml, ending);
}

dg_status dg_causes_rules(const char *folder, const dg_run *run, const dg_causes *causes,
                          dg_text *yaml, uint64_t *uncovered, dg_error *error) {
  writer state = {.run = run, .uncovered = run->tally.total.of[DG_NOT_RUN]};
  state.set = dg_glob_set_new(&state.arena);
  rule *rules = DG_NEW(&state.arena, rule, causes->list.count * RULE_KINDS);
  for (size_t i = 0; i < causes->list.count; i++) {
    const dg_strings *ids = &causes->list.items[i].ids;
    for (size_t k = 0; k < ids->count; k++) {
      dg_map_put(&state.rules_by_id, ids->items[k], &rules[i * RULE_KINDS]);
      visit_patterns(&state, ids->items[k], propose, &rules[i * RULE_KINDS + STEADY]);
    }
  }
  dg_status status = dg_results_read(folder, run->complete, meet_record, &state, error);
  if (status == DG_OK) add_layer(&state, causes, rules, yaml);
  *uncovered = state.uncovered;
  dg_map_free(&state.rules_by_id);
  dg_map_free(&state.patterns);
  dg_text_free(&state.draft);
  dg_arena_free(&state.scratch);
  dg_arena_free(&state.arena);
  return status;
}
