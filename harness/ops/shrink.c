/* Makes a failing call's tensors small, with few words. */
#include <inttypes.h>
#include <math.h>

#include "harness/ops/inquiry.h"

/* Many ops define a size of 1 apart, and it hides strides. */
enum { SHRUNK = 2 };

/* Among a few values, any two faults spoil about the same share. So where the op has a second one,
 * the call must also differ from the same without the trigger. */
static bool is_only_the_other(dg_inquiry *q, const char *word) {
  if (!dg_failures_of_a_kind(&q->other, &q->followed)) return false;
  const dg_input_spec *spec = &q->failed->spec;
  const dg_extent with = q->last.extent;
  const char *plain =
      dg_arena_printf(&q->arena, "%s,%s,%s", spec->row->variant ? spec->row->variant : "dense",
                      spec->backward ? "backward" : "dense", word);
  const dg_failure without = dg_inquiry_try(q, q->form, spec->dtype, plain);
  return without.reason && without.extent.wrong == with.wrong &&
         fabs(without.extent.error - with.error) <= with.error / 2;
}

static int64_t sum_of_sizes(const dg_input_spec *spec) {
  int64_t sum = 0;
  for (size_t i = 0; i < dg_row_dim_count(spec->row); i++) sum += dg_input_spec_size(spec, i);
  return sum;
}

/* The word goes before the sizes that the failure needs, which then override it. It stays only
 * where it makes the tensors smaller: an option may set the size itself. */
static bool add_size(dg_inquiry *q, const char *key, int64_t size) {
  const char *word = dg_arena_printf(&q->arena, "%s=%" PRId64, key, size);
  const dg_input_spec now = dg_inquiry_spec(q, SIZE_MAX, NULL);
  size_t index = 0;
  while (index < q->words.count &&
         (!dg_inquiry_is_size(q, index) || dg_starts_with(q->words.items[index], "dims=")))
    index++;
  DG_PUSH(&q->arena, &q->words, "");
  for (size_t i = q->words.count - 1; i > index; i--) q->words.items[i] = q->words.items[i - 1];
  q->words.items[index] = "";
  const dg_input_spec then = dg_inquiry_spec(q, index, word);
  const double before = q->footprint;
  if (then.row && sum_of_sizes(&then) < sum_of_sizes(&now) && dg_inquiry_replace(q, index, word) &&
      q->footprint < before && !is_only_the_other(q, word))
    return true;
  q->words.items[index] = "";
  q->footprint = before;
  return false;
}

void dg_shrink(dg_inquiry *q) {
  const dg_row *row = q->failed->spec.row;
  for (size_t i = 0; i < q->trigger.count; i++) {
    const char *condition = q->trigger.items[i];
    if (dg_starts_with(condition, "elements>") || dg_starts_with(condition, "dims") ||
        dg_starts_with(condition, "total=") || dg_ends_with(condition, "=giant"))
      return;
  }
  if (add_size(q, "dims", SHRUNK)) return;
  add_size(q, "dims", SHRUNK + 1);
  for (size_t i = 0; i < dg_row_dim_count(row) && !q->sparing; i++) {
    const dg_dim *dim = dg_row_dim(row, i);
    const dg_input_spec spec = dg_inquiry_spec(q, SIZE_MAX, NULL);
    /* A word that saves a third is not worth its place. */
    if (dg_input_spec_size(&spec, i) > SHRUNK + 1)
      add_size(q, dim->name, dim->least > SHRUNK ? dim->least : SHRUNK);
  }
}
