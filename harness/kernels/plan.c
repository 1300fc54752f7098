/* Which cases a kernel gets. Each depends on what the earlier ones showed, since only the reference
 * can tell which calls are valid. */
#include <inttypes.h>
#include <math.h>

#include "harness/kernels/trials.h"

/* A long dimension is DG_FAR_END past one of these. */
static const int64_t POWERS[] = {0, 1024, 4096, 65536};
enum {
  SUM_POWER = 4096,
  ALIGNED_END = 96, /* in place of DG_FAR_END, where an odd size is not taken */
  SHRUNK = 2,
};
/* The elements of an operand: past the first, the other dimensions shrink. */
static const double MANY_ELEMENTS = 1 << 17, MOST_ELEMENTS = 600e3;

typedef struct planner {
  dg_trials *trials;
  const dg_kernel_example *example;
  dg_arena *arena;
  bool *shrinks;         /* for each dimension */
  dg_strings reduced;    /* the narrow dtypes that the kernel takes; "" for the example's */
  double given_elements; /* in the example's largest operand */
} planner;

/* Each operand alone, and then all at once. */
static void attempt_operands(const planner *p, const char *before, const char *setting) {
  const dg_word word =
      dg_word_read(p->example, dg_arena_printf(p->arena, "all=%s", setting), p->arena);
  size_t suited = 0;
  for (size_t i = 0; i < p->example->operands.count; i++) {
    const dg_kernel_operand *operand = &p->example->operands.items[i];
    if (!dg_word_suits(&word, operand)) continue;
    dg_trials_attempt(p->trials, "%s,%s=%s", before, operand->name, setting);
    suited++;
  }
  if (suited > 1) dg_trials_attempt(p->trials, "%s,all=%s", before, setting);
}

static void attempt_layouts(const planner *p) {
  static const char *const LAYOUTS[] = {"dense",    "transposed", "sliced",   "padded",
                                        "permuted", "heads",      "expanded", "channels_last",
                                        "offset",   "conj"};
  for (size_t i = 0; i < DG_COUNT(LAYOUTS); i++) attempt_operands(p, "", LAYOUTS[i]);
}

static void attempt_values(const planner *p) {
  static const char *const SETS[] = {"zeros", "nought", "ties", "tiny", "far", "nan", "inf"};
  for (size_t i = 0; i < DG_COUNT(SETS); i++) attempt_operands(p, "", SETS[i]);
  if (!dg_dtype_is_inexact(p->example->dtype)) attempt_operands(p, "", "wide");
}

static void attempt_dtypes(planner *p) {
  static const dg_dtype DTYPES[] = {DG_FLOAT32, DG_FLOAT16, DG_BFLOAT16,  DG_FLOAT64,
                                    DG_INT32,   DG_INT64,   DG_COMPLEX64, DG_COMPLEX128};
  const dg_dtype own = p->example->dtype;
  for (size_t i = 0; i < DG_COUNT(DTYPES); i++) {
    const dg_dtype_info *info = &dg_dtype_table[DTYPES[i]];
    if (info->kind != dg_dtype_table[own].kind) continue;
    const char *word = DTYPES[i] == own ? "" : info->name;
    if (!dg_trial_gave_right_results(dg_trials_attempt(p->trials, "%s", word))) continue;
    if (info->size == 2) DG_PUSH(p->arena, &p->reduced, word);
    if (DTYPES[i] != DG_FLOAT16) continue;
    attempt_operands(p, word, "far");
    attempt_operands(p, word, "huge");
  }
}

/* Beside floats, integers are indices, which come in two widths. */
static void attempt_index_dtypes(const planner *p) {
  for (size_t i = 0; i < p->example->operands.count; i++) {
    const dg_kernel_operand *operand = &p->example->operands.items[i];
    const dg_dtype dtype = operand->shape.dtype;
    if ((dtype == DG_INT32 || dtype == DG_INT64) && dtype != p->example->dtype && !operand->written)
      dg_trials_attempt(p->trials, "%s=%s", operand->name, dtype == DG_INT32 ? "int64" : "int32");
  }
}

static const char *size_word(const planner *p, const dg_kernel_dim *dim, int64_t size) {
  return dg_arena_printf(p->arena, "%s=%" PRId64, dim->name, size);
}

static bool has_over(const planner *p, const dg_strings *words, double elements) {
  return dg_words_elements(p->example, words, p->arena) > fmax(elements, p->given_elements);
}

/* `in_step` scales the dimensions that are multiples of it too. NULL when the call is too large. */
static const char *size_words(const planner *p, const dg_kernel_dim *dim, int64_t size,
                              bool in_step) {
  dg_strings words = {0};
  const size_t count = p->example->dims.count;
  bool *taken = DG_NEW(p->arena, bool, count);
  DG_PUSH(p->arena, &words, size_word(p, dim, size));
  for (size_t i = 0; i < count; i++) {
    const dg_kernel_dim *other = &p->example->dims.items[i];
    taken[i] = other == dim || (in_step && other->size % dim->size == 0);
    if (taken[i] && other != dim)
      DG_PUSH(p->arena, &words, size_word(p, other, other->size / dim->size * size));
  }
  for (size_t i = 0; i < count && has_over(p, &words, MANY_ELEMENTS); i++) {
    if (!taken[i] && p->shrinks[i] && p->example->dims.items[i].size > SHRUNK)
      DG_PUSH(p->arena, &words, size_word(p, &p->example->dims.items[i], SHRUNK));
  }
  return has_over(p, &words, MOST_ELEMENTS) ? NULL : dg_words_join(&words, p->arena);
}

static bool is_turned_down(const dg_kernel_trial *trial) {
  return trial && (trial->outcome == DG_TRIAL_REJECTED || trial->outcome == DG_TRIAL_REFUSED);
}

static const dg_kernel_trial *attempt_size(const planner *p, const dg_kernel_dim *dim, int64_t size,
                                           const char *before, const char *after) {
  const dg_kernel_trial *trial = NULL;
  for (int in_step = 0; in_step <= 1 && (!in_step || is_turned_down(trial)); in_step++) {
    const char *words = size == dim->size ? "" : size_words(p, dim, size, in_step);
    trial = words ? dg_trials_attempt(p->trials, "%s,%s,%s", before, words, after) : trial;
  }
  return trial;
}

/* Of a trial that says something of its size, and is not the example's failure again. */
static bool fails_by_size(const planner *p, const dg_kernel_trial *trial) {
  return trial && trial->trigger &&
         dg_trial_chief_word(p->trials, trial->trigger).kind == DG_WORD_SIZE;
}

/* The powers of two on either side tell a ragged tail from a limit. */
static void surround(const planner *p, const dg_kernel_dim *dim, int64_t size, const char *before) {
  int64_t power = 1;
  while (power <= size) power *= 2;
  attempt_size(p, dim, power, before, "");
  do power /= 2;
  while (power > dim->size && fails_by_size(p, attempt_size(p, dim, power, before, "")));
}

static const dg_kernel_trial *attempt_long(const planner *p, const dg_kernel_dim *dim,
                                           int64_t power, const char *before, const char *after) {
  int64_t size = power + DG_FAR_END;
  const dg_kernel_trial *trial = attempt_size(p, dim, size, before, after);
  if (is_turned_down(trial))
    trial = attempt_size(p, dim, size = power + ALIGNED_END, before, after);
  if (fails_by_size(p, trial) && !*after) surround(p, dim, size, before);
  return trial;
}

/* Whether the reference lets it change alone. One that does not may still take a size of 1 or 2, by
 * broadcasting what has to match. */
static bool is_free(const planner *p, const dg_kernel_dim *dim) {
  static const int64_t SIZES[] = {DG_FAR_END, ALIGNED_END};
  for (size_t i = 0; i < DG_COUNT(SIZES); i++) {
    const char *words = size_words(p, dim, SIZES[i] * (SIZES[i] == dim->size ? 3 : 1), false);
    const dg_kernel_trial *trial = words ? dg_trials_attempt(p->trials, "%s", words) : NULL;
    if (!trial || trial->outcome != DG_TRIAL_REJECTED) return true;
  }
  return false;
}

static void attempt_lengths(const planner *p, const dg_kernel_dim *dim, const char *before) {
  for (size_t i = 0; i < DG_COUNT(POWERS); i++) {
    const dg_kernel_trial *trial = attempt_long(p, dim, POWERS[i], before, "");
    if (fails_by_size(p, trial) || (trial && trial->outcome == DG_TRIAL_UNJUDGED)) break;
    if (i == 0 && is_turned_down(trial)) attempt_size(p, dim, 2 * dim->size, before, "");
    if (trial && trial->outcome == DG_TRIAL_REJECTED) break;
    if (POWERS[i] != SUM_POWER || !dg_trial_gave_right_results(trial)) continue;
    for (size_t k = 0; k < p->reduced.count; k++) {
      const char *words = dg_arena_printf(p->arena, "%s,%s", before, p->reduced.items[k]);
      attempt_long(p, dim, SUM_POWER, words, "all=positive");
    }
  }
}

static void attempt_sizes(const planner *p, const char *before) {
  const dg_kernel_dim *dims = p->example->dims.items;
  for (size_t i = 0; i < p->example->dims.count; i++) {
    if (!is_free(p, &dims[i])) continue;
    p->shrinks[i] = dg_trial_gave_right_results(attempt_size(p, &dims[i], SHRUNK, before, ""));
    attempt_size(p, &dims[i], 1, before, "");
    attempt_size(p, &dims[i], 0, before, "");
  }
  for (size_t i = 0; i < p->example->dims.count; i++) attempt_lengths(p, &dims[i], before);
}

/* What a gradient is at NaN, at infinity and among ties is left open. */
static bool has_gradient(const planner *p, const dg_kernel_trial *forward) {
  const dg_word word = dg_trial_chief_word(p->trials, forward);
  return dg_trial_gave_right_results(forward) && word.kind != DG_WORD_REPEATED &&
         !(word.kind == DG_WORD_VALUES &&
           (word.value == DG_WITH_NAN || word.value == DG_WITH_INF || word.value == DG_ALL_TIES));
}

static void attempt_gradients(const planner *p, size_t unsized) {
  static const char *const INCOMING[] = {"transposed", "sliced", "constant", "offset"};
  if (!dg_dtype_is_inexact(p->example->dtype) ||
      !dg_trial_gave_right_results(dg_trials_attempt(p->trials, "backward")))
    return;
  for (size_t i = 0; i < DG_COUNT(INCOMING); i++)
    dg_trials_attempt(p->trials, "backward,incoming=%s", INCOMING[i]);
  for (size_t i = 1; i < unsized; i++) {
    const dg_kernel_trial *forward = p->trials->list.items[i];
    if (has_gradient(p, forward)) dg_trials_attempt(p->trials, "backward,%s", forward->scenario);
  }
  attempt_sizes(p, "backward");
}

void dg_trials_run_all(dg_trials *trials) {
  planner p = {.trials = trials, .example = &trials->example, .arena = &trials->arena};
  p.shrinks = DG_NEW(p.arena, bool, p.example->dims.count);
  p.given_elements = dg_words_elements(p.example, &(dg_strings){0}, p.arena);
  if (!dg_trial_gave_right_results(dg_trials_run(trials, DG_KERNEL_EXAMPLE))) return;
  dg_trials_attempt(trials, "repeated");
  attempt_layouts(&p);
  attempt_values(&p);
  attempt_dtypes(&p);
  const size_t unsized = trials->list.count;
  attempt_sizes(&p, "");
  attempt_gradients(&p, unsized);
  /* Last, since a kernel that misreads an index may end the device's context. */
  attempt_index_dtypes(&p);
}
