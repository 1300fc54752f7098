#include "harness/kernels/causes.h"

#include <inttypes.h>

static const char *effect_of(const dg_kernel_trial *trial) {
  const bool gradient = dg_starts_with(trial->record.reason, "the gradient");
  if (trial->record.status == DG_CRASH) return "a crash";
  if (trial->record.status == DG_TIMEOUT) return "a hang";
  if (trial->record.status == DG_ERROR) return "no verdict";
  switch (trial->failure.symptom) {
    case DG_INPUT_CHANGED: return "an overwritten input";
    case DG_OUT_OF_BOUNDS: return "a write outside a tensor";
    case DG_ALIASED: return "a result that shares memory with an input";
    case DG_WRONG_DEVICE: return "a result on another device";
    case DG_WRONG_DTYPE: return "the wrong dtype";
    case DG_WRONG_SHAPE: return "the wrong shape";
    case DG_EXCEPTION: return "an error that is no clear refusal";
    default: return gradient ? "a wrong gradient" : "a wrong result";
  }
}

static const char *layout_condition(const dg_word *word, dg_arena *arena) {
  const char *subject = dg_equal(word->subject, "all")        ? "every operand"
                        : dg_equal(word->subject, "incoming") ? "the incoming gradient"
                                                              : word->subject;
  switch (word->value) {
    case DG_DENSE:
      return dg_arena_printf(arena, "when %s is contiguous: are the example's strides assumed?",
                             subject);
    case DG_OFFSET:
      return dg_arena_printf(arena, "when %s starts inside its storage, at an unaligned address",
                             subject);
    case DG_CONJUGATED: return dg_arena_printf(arena, "when %s has the conjugate bit", subject);
    default:
      return dg_arena_printf(arena, "when %s is not contiguous: are all its strides used?",
                             subject);
  }
}

static const char *values_condition(const dg_word *word) {
  switch (word->value) {
    case DG_WITH_NAN: return "when an input holds NaN: does a max, min or comparison drop it?";
    case DG_WITH_INF: return "when an input holds infinity: is inf - inf or 0 * inf computed?";
    case DG_WITH_ZEROS:
    case DG_ALL_NOUGHT: return "when an input holds zeros: is there a division by one, or its log?";
    case DG_ALL_TIES: return "when values are equal, or lie halfway between whole numbers";
    case DG_ALL_DENORMAL:
    case DG_ALL_TINY:
      return "on tiny values: do terms cancel, or is an epsilon in the wrong place?";
    case DG_ALL_POSITIVE: return "in a long sum of positive terms: is the accumulator too narrow?";
    case DG_ALL_WIDE: return "on large integers: do they pass through a float, or a narrower type?";
    default: return "on large values: does an exp, a square or a sum overflow on the way?";
  }
}

/* Failures of one effect with the same condition are one cause. */
static const char *condition_of(dg_trials *trials, const dg_kernel_trial *trial) {
  dg_arena *arena = &trials->arena;
  const dg_word word = dg_trial_chief_word(trials, trial);
  switch (word.kind) {
    case DG_WORD_NONE: return "on the example itself";
    case DG_WORD_BACKWARD: return "in the example's backward pass";
    case DG_WORD_REPEATED: return "after a second call: is a buffer kept between calls?";
    case DG_WORD_LAYOUT: return layout_condition(&word, arena);
    case DG_WORD_VALUES: return values_condition(&word);
    case DG_WORD_SIZE:
      return word.value ? dg_arena_printf(arena, "when %s", word.subject)
                        : "when a tensor is empty";
    default:
      return word.subject ? dg_arena_printf(arena, "when %s is %s", word.subject, word.setting)
                          : "when the dtype is";
  }
}

static int64_t example_size(const dg_trials *trials, const dg_word *word) {
  const dg_kernel_dim *dim = trials->example.dims.items;
  while (!dg_equal(dim->name, word->subject)) dim++;
  return dim->size;
}

/* Sizes of 1 and 2 fail with any ragged tail, so a larger one tells more. */
enum { SMALL = 2 };

/* `passed` holds the cases of the same dimension that pass. */
static const char *size_condition(dg_trials *trials, const dg_word *failed,
                                  const dg_strings *passed) {
  const int64_t given = example_size(trials, failed);
  int64_t below = given < failed->value ? given : 0, above = given > failed->value ? given : 0;
  for (size_t i = 0; i < passed->count; i++) {
    const int64_t size = dg_trial_chief_word(trials, dg_trials_run(trials, passed->items[i])).value;
    if (size < failed->value && size > below) below = size;
    if (size > failed->value) above = size;
  }
  if (failed->value <= SMALL) return dg_arena_printf(&trials->arena, " is %s", failed->setting);
  if (above) return " is no multiple of a block's size: is the tail masked, and computed?";
  return dg_arena_printf(&trials->arena, " is past %" PRId64 ": is it taken to fit in one block?",
                         below);
}

static bool is_plainer(dg_trials *trials, const dg_kernel_trial *trial,
                       const dg_kernel_trial *than) {
  const dg_word word = dg_trial_chief_word(trials, trial),
                other = dg_trial_chief_word(trials, than);
  if (word.kind != DG_WORD_SIZE) return trial->words.count < than->words.count;
  return word.value > SMALL && (other.value <= SMALL || word.value < other.value);
}

static void find_passing(dg_trials *trials, dg_kernel_cause *cause) {
  const char *condition = condition_of(trials, cause->plainest);
  const bool backward = dg_strings_contain(&cause->plainest->words, "backward");
  for (size_t i = 0; i < trials->list.count; i++) {
    const dg_kernel_trial *trial = trials->list.items[i];
    if (!trial->trigger && trial->outcome != DG_TRIAL_RIGHT) continue;
    /* One that only has the example's own fault passes too, for what its words tell. */
    if (trial->trigger && (!dg_trial_gave_right_results(trial) ||
                           dg_equal(condition_of(trials, trial->trigger), condition)))
      continue;
    if (backward == dg_strings_contain(&trial->words, "backward") &&
        dg_equal(condition_of(trials, trial), condition))
      DG_PUSH(&trials->arena, &cause->passing, trial->scenario);
  }
}

dg_kernel_causes dg_kernel_causes_of(dg_trials *trials) {
  dg_arena *arena = &trials->arena;
  dg_kernel_causes causes = {0};
  for (size_t i = 0; i < trials->list.count; i++) {
    const dg_kernel_trial *trial = trials->list.items[i];
    if (trial->trigger != trial) continue;
    const char *summary =
        dg_arena_printf(arena, "%s %s", effect_of(trial), condition_of(trials, trial));
    size_t at = 0;
    while (at < causes.count && !dg_equal(causes.items[at].summary, summary)) at++;
    if (at == causes.count)
      DG_PUSH(arena, &causes, (dg_kernel_cause){.summary = summary, .plainest = trial});
    dg_kernel_cause *cause = &causes.items[at];
    if (is_plainer(trials, trial, cause->plainest)) cause->plainest = trial;
    DG_PUSH(arena, &cause->failing, trial->scenario);
  }
  for (size_t i = 0; i < causes.count; i++) {
    dg_kernel_cause *cause = &causes.items[i];
    find_passing(trials, cause);
    const dg_word word = dg_trial_chief_word(trials, cause->plainest);
    if (word.kind == DG_WORD_DTYPE && !word.subject)
      cause->summary = dg_arena_printf(arena, "%s %s", cause->summary, word.setting);
    if (word.kind != DG_WORD_SIZE || !word.value) continue;
    cause->summary = dg_arena_printf(arena, "%s%s", cause->summary,
                                     size_condition(trials, &word, &cause->passing));
  }
  return causes;
}
