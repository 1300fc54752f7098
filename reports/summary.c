#include "reports/summary.h"

#include "reports/caveats.h"
#include "reports/scores.h"

#define MOST_MODELS 6

static void add_cases(const dg_tally *tally, dg_text *text) {
  const dg_counts *total = &tally->total;
  dg_text_printf(text, "%" PRIu64 " case%s%s", total->planned, total->planned == 1 ? "" : "s",
                 total->planned ? ": " : "");
  dg_counts_describe_statuses(total, text);
  dg_text_add(text, "\n");
  dg_counts_describe_percents(total, text);
  dg_text_add(text, "\n");
  for (size_t i = 0; tally->parts.count > 1 && i < tally->parts.count; i++) {
    const dg_part *part = &tally->parts.items[i];
    dg_text_printf(text, "  %s%s: ", part->backend ? "  " : "",
                   part->backend ? part->backend : part->suite);
    dg_counts_describe_percents(&part->counts, text);
    dg_text_printf(text, " of %" PRIu64 "\n", part->counts.planned);
  }
}

static void add_score(const dg_run *run, const char *noun, const char *claim, dg_score score,
                      dg_text *text) {
  if (score.planned == 0) return;
  const char *why = dg_run_why_unscored(run);
  if (why) {
    dg_text_printf(text, "%s: no score, since %s; %" PRIu64 " of %" PRIu64 " failing\n", noun, why,
                   score.failing, score.planned);
    return;
  }
  dg_text_printf(text, "%s: %s in %" PRIu64 " of %" PRIu64 " (%s)", noun, claim, score.passing,
                 score.planned, dg_percent_of(score.passing, score.planned).text);
  uint64_t partial = score.planned - score.passing - score.failing;
  if (score.failing) dg_text_printf(text, ", %" PRIu64 " failing", score.failing);
  if (partial) dg_text_printf(text, ", %" PRIu64 " partly tested", partial);
  dg_text_add(text, "\n");
}

static void add_failing_models(const dg_run *run, dg_arena *arena, dg_text *text) {
  dg_strings names = dg_model_names(&run, 1, arena);
  size_t count = 0;
  for (size_t i = 0; i < names.count; i++) {
    const dg_subject *model = dg_map_get(&run->tally.models.by_name, names.items[i]);
    if (dg_model_state(run, model) != DG_SOME_FAIL || count++ >= MOST_MODELS) continue;
    dg_text_printf(text, "%s%s (%" PRIu64 " of %" PRIu64 ")",
                   count > 1 ? ", " : "  failing calls: ", model->name,
                   model->attempted - model->passing, model->planned);
  }
  if (count > MOST_MODELS) dg_text_printf(text, " and %zu more models", count - MOST_MODELS);
  if (count > 0) dg_text_add(text, "\n");
}

void dg_run_summarise(const dg_run *run, dg_text *text) {
  dg_arena arena = {0};
  const char *level = dg_run_level(run, &arena);
  if (level) dg_text_printf(text, "%s%s, ", dg_run_is_whole_level(run) ? "level " : "", level);
  add_cases(&run->tally, text);
  add_score(run, "ops", dg_run_is_narrowed(run) ? "all selected cases pass" : "all cases pass",
            dg_run_ops(run), text);
  add_score(run, "models", "all recorded calls pass", dg_run_models(run), text);
  add_failing_models(run, &arena, text);
  dg_caveats caveats = dg_run_caveats(run, &arena);
  for (size_t i = 0; i < caveats.count; i++)
    dg_text_printf(text, "note: %s\n", caveats.items[i].text);
  dg_arena_free(&arena);
}
