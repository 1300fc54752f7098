#include "harness/ops/inner_ops.h"

#include <string.h>

#include "decorators/decide.h"
#include "harness/ops/failure.h"
#include "harness/ops/fewest.h"
#include "harness/ops/foundation_trials.h"

typedef struct search {
  const dg_repeatable *failed;
  const dg_observation *seen;
  dg_workspace space;
  dg_text own; /* the case's own ops among those met, joined by commas */
} search;

/* The ops that this worker has found at fault before, which are tried first. */
static struct {
  dg_arena arena;
  dg_strings ops;
} known;

static void repeat(const search *s, const dg_strings *diverted, dg_observation *trial) {
  const dg_device *device = s->failed->device;
  device->publish(s->seen); /* which also gives the trial a time limit of its own */
  *device->phase = DG_PHASE_DIAGNOSIS;
  s->failed->run(s->failed->user, diverted, trial);
}

static bool is_right_without(void *user, const dg_strings *ops) {
  const search *s = user;
  size_t named = 0;
  for (size_t i = 0; i < ops->count; i++) named += *ops->items[i] != '\0';
  if (named == 0) return false;
  dg_observation trial = {0};
  repeat(s, ops, &trial);
  dg_verdict verdict = dg_verdict_of(&trial, s->failed->device->profile);
  bool answered = trial.facts.exception == DG_CALL_OK; /* a refusal may pass too */
  dg_observation_free(&trial);
  return answered && (verdict == DG_PASS || verdict == DG_FALLBACK);
}

/* Under a mode, autograd or a module may take another way, and a kernel may not work at all. */
static bool fails_when_watched(search *s, bool looks_inside) {
  const dg_profile *profile = s->failed->device->profile;
  dg_observation trial = {0};
  DG_CALL(&s->space, "devgauge::watch_ops", dg_boolean(looks_inside));
  repeat(s, &(dg_strings){0}, &trial);
  const dg_verdict verdict = dg_verdict_of(&trial, profile);
  const dg_failure then = dg_failure_of(s->seen, profile, &s->space.arena),
                   now = dg_failure_of(&trial, profile, &s->space.arena);
  dg_observation_free(&trial);
  return verdict == dg_verdict_of(s->seen, profile) &&
         (verdict != DG_FAILED || dg_failures_of_a_kind(&then, &now));
}

/* Leaves "" in the place of the others. */
static dg_strings ops_at_fault(search *s) {
  dg_strings ops = {0}, suspects = {0};
  if (!fails_when_watched(s, true) && !fails_when_watched(s, false)) return ops;
  const dg_value met = dg_workspace_call(&s->space, "devgauge::ops_met", NULL, NULL, 0);
  for (int i = 0; i < met.count; i++) {
    const char *op = met.items[i].string;
    if (s->failed->is_own && s->failed->is_own(s->failed->user, op)) {
      dg_text_printf(&s->own, "%s,", op);
      continue;
    }
    DG_PUSH(&s->space.arena, &ops, op);
    if (dg_strings_contain(&known.ops, op)) DG_PUSH(&s->space.arena, &suspects, op);
  }
  if (suspects.count < ops.count && is_right_without(s, &suspects)) {
    ops = suspects;
  } else if (!is_right_without(s, &ops)) {
    return (dg_strings){0}; /* also when an exception has hidden a second fault after it */
  }
  dg_keep_fewest(&ops, is_right_without, s);
  return ops;
}

static bool is_last(const dg_strings *ops, size_t index) {
  while (++index < ops->count && !*ops->items[index]) continue;
  return index == ops->count;
}

/* A cast is met as "float32>int64". */
static void add_name(dg_text *text, const char *op) {
  const char *to = strchr(op, '>');
  if (to) {
    dg_text_printf(text, "the cast from %.*s to %s", (int)(to - op), op, to + 1);
  } else {
    dg_text_add(text, op);
  }
}

static bool is_seeding(search *s, const char *op, const dg_observation *seen) {
  if (seen->facts.exception != DG_CALL_OK) return false;
  return DG_CALL(&s->space, "devgauge::draws_numbers", {.kind = DG_VALUE_STRING, .string = op})
             .integer &&
         dg_seeding_fault(&s->space, NULL);
}

bool dg_blame_is_open(const dg_observation *seen, const dg_profile *profile) {
  const dg_verdict verdict = dg_verdict_of(seen, profile);
  const bool unnamed = verdict == DG_MISSING && seen->facts.exception != DG_CALL_OK &&
                       !strstr(dg_text_string(&seen->message), "aten::");
  /* The CPU's checks would pass for the device's. */
  return (verdict == DG_FAILED || unnamed) && !seen->facts.blame &&
         seen->facts.expected != DG_EXPECT_ERROR && !(seen->facts.saw & DG_SAW_PLAIN_CALL_RAISE);
}

void dg_blame_dispatched(const dg_repeatable *failed, dg_observation *seen) {
  if (!dg_blame_is_open(seen, failed->device->profile)) return;
  search s = {.failed = failed, .seen = seen};
  dg_workspace_reset(&s.space, failed->device->torch);
  const dg_strings ops = ops_at_fault(&s);
  dg_text names = {0}, culprit = {0};
  dg_blame blame = DG_NO_BLAME;
  for (size_t i = 0; i < ops.count; i++) {
    const char *op = ops.items[i];
    if (!*op) continue;
    if (!dg_strings_contain(&known.ops, op))
      DG_PUSH(&known.arena, &known.ops, dg_arena_strdup(&known.arena, op));
    if (blame) dg_text_add(&names, is_last(&ops, i) ? " and " : ", ");
    add_name(&names, op);
    dg_text_printf(&culprit, "%s%s", blame ? "," : "", op);
    blame = !blame && strchr(op, '>') ? DG_BLAME_CAST : DG_BLAME_INNER_OP;
  }
  const dg_value at_fault = {.kind = DG_VALUE_STRING,
                             .string = dg_text_string(blame ? &culprit : &s.own)};
  const dg_value operands = DG_CALL(&s.space, "devgauge::operands_met", at_fault);
  if (operands.kind == DG_VALUE_STRING) dg_observe_evidence(seen, DG_OPERANDS, operands.string);
  const char *reason = dg_text_string(&seen->reason);
  if (blame && is_seeding(&s, culprit.data, seen)) {
    dg_observe_blame(seen, DG_BLAME_SEEDING, NULL);
    dg_observe(seen, 0, "seeding the device does not work, so %s cannot be judged: %s",
               failed->subject, reason);
  } else if (blame && seen->facts.exception != DG_CALL_OK) {
    dg_observe_blame(seen, blame, culprit.data);
    dg_observe(seen, 0, "%s, in %s and not in %s", reason, names.data, failed->subject);
  } else if (blame) {
    dg_observe_blame(seen, blame, culprit.data);
    dg_observe(seen, 0, "the fault is in %s, so %s cannot be judged: %s", names.data,
               failed->subject, reason);
  }
  failed->device->publish(seen);
  dg_text_free(&s.own);
  dg_text_free(&names);
  dg_text_free(&culprit);
  dg_workspace_free(&s.space);
}
