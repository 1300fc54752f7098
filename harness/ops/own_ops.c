/* Which of the ops that an op case dispatches are its own, so that the others can be blamed. */
#include <string.h>

#include "harness/ops/foundation_trials.h"
#include "harness/ops/inner_ops.h"
#include "harness/ops/judge.h"

typedef struct op_case {
  dg_judge *judge;
  const dg_scenario *scenario;
} op_case;

static void run(void *user, const dg_strings *diverted, dg_observation *seen) {
  const op_case *self = user;
  dg_scenario trial = *self->scenario;
  trial.diverted = diverted;
  dg_judge_scenario(self->judge, &trial, seen);
}

/* A lazy bit is resolved by a copy. Where that works, a stand-in only hides the bit's origin. */
static bool resolves_lazy_bit(const op_case *self) {
  for (int i = 0; i < DG_OPERAND_COUNT; i++) {
    const dg_layout layout = self->scenario->layouts[i];
    if (layout != DG_NEGATED && layout != DG_CONJUGATED) continue;
    return dg_clone_resolves(&self->judge->space, self->judge->device->profile,
                             self->scenario->spec.dtype, layout);
  }
  return false;
}

bool dg_row_copies(const dg_row *row) {
  const char *base = row->schema->base;
  return dg_equal(base, "copy") || dg_equal(base, "_to_copy") || dg_equal(base, "to");
}

/* Any overload of the op, in place or not, or its backward kernel. */
static bool is_own(void *user, const char *op) {
  const op_case *self = user;
  const dg_row *row = self->scenario->spec.row;
  if (dg_equal(op, row->forms[self->scenario->form]->name)) return true;
  if (dg_row_copies(row) && (strchr(op, '>') || dg_equal(op, "copy_"))) return true;
  if ((dg_equal(op, "clone") || dg_equal(op, "copy_")) && resolves_lazy_bit(self)) return true;
  if (!dg_starts_with(op, row->schema->base)) return false;
  const char *rest = op + strlen(row->schema->base);
  if (dg_starts_with(rest, "_backward")) return true;
  if (*rest == '_') rest++;
  return !*rest || *rest == '.';
}

void dg_blame_inner_ops(dg_judge *judge, const dg_scenario *failed, dg_observation *seen) {
  /* A download would hide a race. */
  if (failed->stream || failed->freed || failed->spec.gigantic) return;
  dg_blame_dispatched(
      &(dg_repeatable){judge->device, "the op", run, is_own, &(op_case){judge, failed}}, seen);
}
