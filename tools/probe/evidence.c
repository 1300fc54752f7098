#include "tools/probe/evidence.h"

#include <stdlib.h>
#include <string.h>

#include "model/id.h"

bool dg_record_raised(const dg_record *record) {
  return record->status == DG_FAILED && record->reason && strstr(record->reason, "raised: ");
}

/* Backends also refuse a dtype in words of their own. */
static bool is_refusal(const dg_record *record) {
  if (record->status == DG_MISSING) return true;
  if (!dg_record_raised(record) || !strcasestr(record->reason, "type")) return false;
  return strcasestr(record->reason, "support") || strcasestr(record->reason, "implemented");
}

static dg_op_evidence *evidence_of(dg_evidence *self, const dg_record *record) {
  const char *name = record->op;
  if (self->by_overload) {
    dg_span form = dg_id_parse(record->id).name;
    name = dg_arena_strndup(self->arena, form.start, strcspn(form.start, "/:@"));
  }
  dg_op_evidence *op = dg_map_get(&self->by_name, name);
  if (op) return op;
  op = DG_NEW(self->arena, dg_op_evidence, 1);
  op->name = dg_arena_strdup(self->arena, name);
  dg_map_put(&self->by_name, op->name, op);
  DG_PUSH(self->arena, &self->ops, op);
  return op;
}

static dg_status add_record(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  dg_evidence *self = user;
  if (!dg_verdict_is_attempted(record->status)) return DG_OK;
  dg_op_evidence *op = evidence_of(self, record);
  dg_seen *seen = dg_ends_with(record->id, "/backward") ? &op->backward : &op->forward;
  dg_dtypes dtype = DG_DTYPE_BIT(record->dtype);
  self->cases++;
  if (is_refusal(record)) {
    seen->refused |= dtype;
    return DG_OK;
  }
  bool right = record->status == DG_PASS || record->status == DG_FALLBACK;
  seen->taken |= dtype;
  if (right) seen->right |= dtype;
  if (right || (record->status == DG_FAILED && !dg_record_raised(record))) seen->computed |= dtype;
  if (record->status == DG_FALLBACK) seen->fell_back |= dtype;
  self->fallbacks += record->status == DG_FALLBACK;
  self->failures += !right;
  if (!right && !dg_strings_contain(&self->failing_ops, op->name))
    DG_PUSH(self->arena, &self->failing_ops, op->name);
  return DG_OK;
}

static int by_name(const void *a, const void *b) {
  return strcmp((*(dg_op_evidence *const *)a)->name, (*(dg_op_evidence *const *)b)->name);
}

dg_status dg_evidence_gather(dg_evidence *evidence, dg_trial *trial, const dg_claims *claims,
                             const dg_strings *narrowing, dg_error *error) {
  dg_strings words = {0};
  DG_PUSH(evidence->arena, &words, "--case=core/*/dense");
  if (!evidence->by_overload) DG_PUSH(evidence->arena, &words, "--case=core/*/backward");
  for (size_t i = 0; i < narrowing->count; i++)
    DG_PUSH(evidence->arena, &words, narrowing->items[i]);
  DG_TRY(dg_trial_run(trial, claims, &words, add_record, evidence, error));
  if (evidence->ops.count)
    qsort(evidence->ops.items, evidence->ops.count, sizeof *evidence->ops.items, by_name);
  return DG_OK;
}

void dg_evidence_free(dg_evidence *evidence) { dg_map_free(&evidence->by_name); }
