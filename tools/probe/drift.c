/* Where a device and its profile have come apart. */
#include "decorators/disposition.h"
#include "tools/probe/findings.h"

typedef struct comparison {
  const dg_findings *found;
  const dg_profile *profile;
  dg_text *text;
  size_t count;
} comparison;

static void differ(comparison *self, bool claimed, const char *subject, const char *what) {
  dg_text_printf(self->text, "%s: %s: %s\n",
                 claimed ? "claimed, but not there" : "there, but not claimed", subject, what);
  self->count++;
}

static void differ_in_dtypes(comparison *self, const char *subject, dg_dtypes lost, dg_dtypes won) {
  if (lost) differ(self, true, subject, dg_findings_spell(self->found, lost));
  if (won) differ(self, false, subject, dg_findings_spell(self->found, won));
}

static void compare_capabilities(comparison *self) {
  const dg_strings *present = &self->found->claims.capabilities, *lacking = &self->found->lacking;
  for (size_t i = 0; i < lacking->count; i++)
    if (dg_profile_has(self->profile, lacking->items[i]))
      differ(self, true, "capability", lacking->items[i]);
  for (size_t i = 0; i < present->count; i++)
    if (!dg_profile_has(self->profile, present->items[i]))
      differ(self, false, "capability", present->items[i]);
}

/* `own` are the device's; the discovery's `registered` list has everyone's. */
static void compare_backends(comparison *self, const char *subject, const dg_backends *listed,
                             const dg_strings *own, const char *registered) {
  dg_strings known = dg_discovered(self->found, registered), claimed = {0};
  for (size_t i = 0; i < listed->count; i++) {
    DG_PUSH(self->found->arena, &claimed, listed->items[i].name);
    if (!dg_strings_contain(&known, claimed.items[i]))
      differ(self, true, subject, claimed.items[i]);
  }
  for (size_t i = 0; i < own->count; i++)
    if (!dg_strings_contain(&claimed, own->items[i])) differ(self, false, subject, own->items[i]);
}

static void compare_precision(comparison *self, dg_dtypes claimed) {
  const dg_claims *found = &self->found->claims;
  for (dg_dtype dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++) {
    dg_dtype declared = self->profile->computed_as[dtype];
    dg_dtype real = found->narrowed[dtype] ? found->narrowed[dtype] : dtype;
    bool tried = dg_dtype_table[dg_dtype_table[dtype].real].size == 8 && dtype != DG_UINT64;
    if (!tried || declared == real || !(claimed & found->dtypes & DG_DTYPE_BIT(dtype))) continue;
    dg_text_printf(self->text, "precision: %s is computed as %s, and the profile says %s\n",
                   dg_dtype_table[dtype].name, dg_dtype_table[real].name,
                   dg_dtype_table[declared].name);
    self->count++;
  }
}

/* `settled` are the dtypes already reported for the whole device. */
static void compare_op(comparison *self, dg_policy *policy, const dg_op_evidence *op,
                       dg_dtypes settled) {
  dg_case test = {.id = "", .suite = "core", .op = op->name};
  dg_dtypes claimed = dg_policy_dtypes(policy, &test);
  dg_dtypes lost = claimed & dg_unsupported(&op->forward) & ~op->backward.taken;
  dg_dtypes won = op->forward.right & ~claimed & ~settled;
  differ_in_dtypes(self, op->name, lost, won);
  test.backward = true;
  claimed = dg_policy_dtypes(policy, &test);
  differ_in_dtypes(self, dg_arena_printf(self->found->arena, "%s, backward", op->name),
                   claimed & dg_unsupported(&op->backward) & ~lost,
                   op->backward.right & ~claimed & ~settled & ~won);
}

size_t dg_describe_drift(const dg_findings *findings, const dg_profile *profile, dg_text *text) {
  comparison self = {findings, profile, text, 0};
  compare_capabilities(&self);
  compare_backends(&self, "dynamo backend", &profile->dynamo_backends, &findings->dynamo_backends,
                   "registered_dynamo");
  compare_backends(&self, "distributed backend", &profile->distributed_backends,
                   &findings->distributed_backends, "registered_distributed");
  dg_policy *policy =
      dg_policy_new(profile, json_string_value(json_object_get(findings->discovery, "torch")));
  dg_dtypes claimed = dg_default_dtypes(policy), held = findings->claims.dtypes;
  /* Any device can hold a dtype as bytes, so an unclaimed one counts only once an op is right. */
  dg_dtypes used = 0;
  for (size_t i = 0; i < findings->evidence.ops.count; i++) {
    const dg_op_evidence *op = findings->evidence.ops.items[i];
    dg_case test = {.id = "", .suite = "core", .op = op->name};
    used |= op->forward.right & ~dg_policy_dtypes(policy, &test);
  }
  differ_in_dtypes(&self, "dtypes", claimed & ~held, used & ~claimed);
  compare_precision(&self, claimed);
  for (size_t i = 0; i < findings->evidence.ops.count; i++)
    compare_op(&self, policy, findings->evidence.ops.items[i], ~claimed);
  dg_policy_free(policy);
  return self.count;
}
