#include "reports/causes/facts.h"

#include <math.h>
#include <string.h>

/* Lower is plainer. */
static int64_t oddity(const dg_failure *failure, const dg_cluster *root) {
  const dg_cluster *own = failure->cluster;
  const dg_op_use *use = dg_corpus_op(failure->op);
  const bool odd[] = {
      failure->record.evidence.texts[DG_LIKE],
      /* A history makes its own earlier calls, and some reasons name the case to run first. */
      root->unsteady && !(failure->given.traits & DG_HAS(HISTORY)),
      root->unsteady && (!failure->unsteady || failure->record.evidence.texts[DG_RERUN]),
      own->effect != root->effect || own->trigger != root->trigger,
      !dg_starts_with(failure->record.id, "core/") || !failure->home->is_op,
      !dg_equal(failure->op, failure->culprit), failure->record.status == DG_FLAKY,
      root->trigger != DG_ON_PLAIN && !(failure->given.traits & dg_triggers[root->trigger].traits),
      failure->record.dtype != DG_FLOAT32,
      failure->given.traits & (DG_HAS(EXPANDED) | DG_HAS(HUGE))};
  int64_t score = 0;
  for (size_t i = 0; i < DG_COUNT(odd); i++) score = 2 * score + odd[i];
  score = 64 * score + __builtin_popcountll(failure->given.traits);
  score = 2 * score + !failure->smallest;
  score = 4096 * score + (use ? (int64_t)use->rank : 4095);
  return score * ((int64_t)1 << 32) + (failure->given.size & UINT32_MAX);
}

/* An op's one result is named after the form of the call, which says nothing of the fault. */
static dg_span subject_of(const dg_failure *failure) {
  const char *end = strstr(failure->reason, " is wrong: ");
  if (!end) end = strstr(failure->reason, " has the wrong ");
  if (!end || !dg_equal(failure->op, failure->culprit)) return (dg_span){"", 0};
  dg_span name = {failure->reason, (size_t)(end - failure->reason)};
  bool sole = dg_span_is(name, "the result") || dg_span_is(name, "out") || dg_span_is(name, "self");
  return (dg_span){name.start, sole ? 0 : name.length};
}

static void count_ignored(dg_cause_facts *found, const dg_failure *failure) {
  const char *text = failure->record.evidence.texts[DG_IGNORED];
  for (unsigned i = 0; i < DG_IGNORED_COUNT; i++) found->ignoring[i] += failure->ignored >> i & 1;
  if (failure->ignored & DG_IGNORES(OPTION))
    found->option = !found->option || dg_equal(found->option, text) ? text : "";
}

static void count_failure(dg_cause_facts *found, const dg_failure *failure, dg_arena *arena) {
  const dg_failure_evidence *evidence = &failure->record.evidence;
  const dg_cluster *root = found->root, *own = failure->cluster;
  int64_t order = found->example ? oddity(failure, root) - oddity(found->example, root) : -1;
  if (order < 0 || (order == 0 && strcmp(failure->record.id, found->example->record.id) < 0))
    found->example = failure;
  if (failure->resolver) DG_PUSH(arena, &found->resolvers, failure->resolver);
  count_ignored(found, failure);
  found->unsteady += failure->unsteady;
  found->flaky += failure->record.status == DG_FLAKY;
  if (!dg_equal(failure->op, failure->culprit)) {
    DG_PUSH(arena, &found->through, failure->op);
    DG_PUSH(arena, &found->culprits, failure->culprit);
    found->cases_through++;
  }
  if (own->indirect != root->indirect || own->effect != root->effect) return;
  found->cases++;
  found->gradients += strstr(failure->culprit, "_backward") ||
                      (!own->indirect && (failure->needed.traits & DG_HAS(BACKWARD)));
  dg_span form = dg_id_parse(failure->record.id).name;
  bool known = !dg_equal(failure->op, failure->culprit) || found->forms.count > DG_FEW;
  for (size_t i = 0; i < found->forms.count; i++) known |= dg_span_is(form, found->forms.items[i]);
  if (!known) DG_PUSH(arena, &found->forms, dg_span_copy(form, arena));
  found->options &= failure->needed.options;
  found->always &= failure->needed.traits;
  found->ever |= failure->needed.traits;
  found->diagnosed += failure->diagnosed;
  found->patterns[evidence->extent.pattern]++;
  found->symptoms[evidence->symptom]++;
  found->of_dtype[failure->record.dtype]++;
  found->error = fmax(found->error, evidence->extent.error);
  if (evidence->extent.precision) found->narrow |= DG_DTYPE_BIT(evidence->extent.precision);
  if (failure->threshold && (!found->threshold || failure->threshold < found->threshold))
    found->threshold = failure->threshold;
  if (failure->threshold > found->greatest_threshold)
    found->greatest_threshold = failure->threshold;
}

static const char *usual_subject(const dg_cause_facts *found, dg_arena *arena) {
  const char *subject = found->example ? dg_span_copy(subject_of(found->example), arena) : "";
  size_t count = 0;
  for (size_t i = 0; i < found->root->tree.count && *subject; i++) {
    const dg_failures *failures = &found->root->tree.items[i]->failures;
    for (size_t k = 0; k < failures->count; k++)
      count += dg_span_is(subject_of(failures->items[k]), subject);
  }
  return 2 * count > found->cases ? subject : "";
}

dg_cause_facts dg_cause_facts_of(const dg_cluster *root, dg_arena *arena) {
  dg_cause_facts found = {.root = root, .always = ~(dg_traits)0, .options = UINT64_MAX};
  for (size_t i = 0; i < root->tree.count; i++) {
    const dg_cluster *cluster = root->tree.items[i];
    for (size_t k = 0; k < cluster->failures.count; k++)
      count_failure(&found, cluster->failures.items[k], arena);
    found.failing |= cluster->failing_dtypes;
    found.spared |= cluster->spared_dtypes;
    if (i > 0 && root->tree.items[i - 1]->site == cluster->site) continue;
    found.passes_with += cluster->passes_with;
    found.passes_without += cluster->passes_without;
  }
  found.spared &= ~found.failing & ~DG_DTYPE_BIT(DG_NO_DTYPE);
  found.failing &= ~DG_DTYPE_BIT(DG_NO_DTYPE);
  found.subject = usual_subject(&found, arena);
  dg_strings_sort(&found.forms);
  dg_ops_sort(&found.through);
  dg_ops_sort(&found.culprits);
  return found;
}
