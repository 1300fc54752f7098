/* Tells the op's faults from those of the ops that its call dispatches: a gradient's formula, a
 * composite's parts, the copies that resolve a lazy bit. Those are at fault whose replacement by
 * the CPU's makes the case pass. */
#include <string.h>

#include "decorators/decide.h"
#include "harness/ops/fewest.h"
#include "harness/ops/judge.h"

static bool is_right_without(dg_judge *judge, const dg_scenario *failed, dg_strings ops) {
  dg_scenario trial = *failed;
  dg_observation seen = {0};
  trial.diverted = &ops;
  dg_judge_scenario(judge, &trial, &seen);
  dg_verdict verdict = dg_verdict_of(&seen, judge->device->profile);
  bool answered = seen.facts.exception == DG_CALL_OK; /* a refusal may pass too */
  dg_observation_free(&seen);
  return answered && (verdict == DG_PASS || verdict == DG_FALLBACK);
}

/* Any overload of the op, in place or not, or its backward kernel. */
static bool is_own(const dg_scenario *scenario, const char *op) {
  const dg_row *row = scenario->spec.row;
  if (dg_equal(op, row->forms[scenario->form]->name)) return true;
  if (!dg_starts_with(op, row->schema->base)) return false;
  const char *rest = op + strlen(row->schema->base);
  if (dg_starts_with(rest, "_backward")) return true;
  if (*rest == '_') rest++;
  return !*rest || *rest == '.';
}

/* Those that the trials have dispatched since this was last asked. */
static dg_strings others_met(dg_judge *judge, const dg_scenario *scenario, dg_arena *arena) {
  dg_value met = dg_workspace_call(&judge->space, "devgauge::take_ops_met", NULL, NULL, 0);
  dg_strings others = {0};
  for (int i = 0; i < met.count; i++) {
    const char *op = met.items[i].string;
    if (!is_own(scenario, op)) DG_PUSH(arena, &others, dg_arena_strdup(arena, op));
  }
  return others;
}

typedef struct suspicion {
  dg_judge *judge;
  const dg_scenario *failed;
} suspicion;

static bool explain(void *user, const dg_strings *ops) {
  const suspicion *self = user;
  for (size_t i = 0; i < ops->count; i++) {
    if (*ops->items[i]) return is_right_without(self->judge, self->failed, *ops);
  }
  return false;
}

/* A lazy bit is resolved by clone. Where that works, a stand-in has only hidden the bit's origin.
 */
static bool is_sound_clone(dg_judge *judge, const dg_scenario *failed, const char *op) {
  if (!dg_equal(op, "clone")) return false;
  for (int i = 0; i < DG_OPERAND_COUNT; i++) {
    const dg_layout layout = failed->layouts[i];
    if (layout == DG_NEGATED || layout == DG_CONJUGATED)
      return dg_clone_resolves(judge, layout, failed->spec.dtype);
  }
  return false;
}

static dg_strings ops_at_fault(dg_judge *judge, const dg_scenario *failed, const char *suspects,
                               dg_arena *arena) {
  const dg_strings none = {0};
  dg_strings ops = {0}, fewest = {0};
  char *rest = NULL;
  for (char *op = suspects ? strtok_r(dg_arena_strdup(arena, suspects), ",", &rest) : NULL; op;
       op = strtok_r(NULL, ",", &rest))
    DG_PUSH(arena, &ops, op);
  if (ops.count == 1 && is_right_without(judge, failed, ops)) return ops;
  others_met(judge, failed, arena);
  /* Under a mode, autograd may take another formula. */
  if (is_right_without(judge, failed, none)) return none;
  ops = others_met(judge, failed, arena);
  /* An exception hides the ops after it, which then run on the device. */
  if (ops.count == 0 || !is_right_without(judge, failed, ops)) return none;
  dg_keep_fewest(&ops, explain, &(suspicion){judge, failed});
  for (size_t i = 0; i < ops.count; i++) {
    if (*ops.items[i] && is_sound_clone(judge, failed, ops.items[i])) return none;
    if (*ops.items[i]) DG_PUSH(arena, &fewest, ops.items[i]);
  }
  return fewest;
}

void dg_blame_inner_ops(dg_judge *judge, const dg_scenario *failed, const char *suspects,
                        dg_observation *seen) {
  /* The CPU's checks would pass for the device's, and a download would hide a race. */
  if (seen->facts.expected == DG_EXPECT_ERROR || failed->stream || failed->freed) return;
  if (failed->spec.gigantic || seen->facts.blame || (seen->facts.saw & DG_SAW_PLAIN_CALL_RAISE))
    return;
  dg_arena arena = {0};
  dg_strings ops = ops_at_fault(judge, failed, suspects, &arena);
  const char *names = "", *culprit = "";
  for (size_t i = 0; i < ops.count; i++) {
    culprit = dg_arena_printf(&arena, "%s%s%s", culprit, i ? "," : "", ops.items[i]);
    names = dg_arena_printf(&arena, "%s%s%s", names, i ? " and " : "", ops.items[i]);
  }
  if (ops.count) dg_observe_blame(seen, DG_BLAME_INNER_OP, culprit);
  if (ops.count && seen->facts.exception != DG_CALL_OK) {
    dg_observe(seen, 0, "%s, in %s and not in the op", dg_text_string(&seen->reason), names);
  } else if (ops.count) {
    dg_observe(seen, 0, "the fault is in %s, so the op cannot be judged: %s", names,
               dg_text_string(&seen->reason));
  }
  dg_arena_free(&arena);
}
