#include "tools/probe/findings.h"

#include <string.h>

#define EVERY_DTYPE (DG_DTYPE_BIT(DG_DTYPE_COUNT) - DG_DTYPE_BIT(DG_BOOL))
#define NARROWED_TO " is narrowed to "

static dg_status discover(dg_trial *trial, dg_findings *self, dg_error *error) {
  json_t *types = json_array(), *more = json_pack("{so}", "known_types", types);
  const dg_strings *names = dg_registry_names(self->registry);
  for (size_t i = 0; i < names->count; i++) {
    const dg_profile *profile = NULL;
    if (dg_registry_profile(self->registry, names->items[i], &profile, error) == DG_OK)
      json_array_append_new(types, json_string(profile->device_type));
  }
  dg_status status = dg_trial_ask(trial, "discovery", more, &self->discovery, error);
  json_decref(more);
  DG_TRY(status);
  json_object_set(trial->start, "device_type", json_object_get(self->discovery, "device_type"));
  json_object_update(trial->start, json_object_get(self->discovery, "hooks"));
  self->dynamo_backends = dg_discovered(self, "dynamo_backends");
  self->distributed_backends = dg_discovered(self, "distributed_backends");
  return DG_OK;
}

typedef struct claims_reader {
  dg_findings *findings;
  dg_strings present;
  const char *refusal; /* of the last dtype that the device would not hold */
} claims_reader;

/* Reads the cases of suites/core/claims.c. A crash or a hang shows a fault, and not an absence. */
static dg_status read_claim(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  claims_reader *reader = user;
  dg_findings *self = reader->findings;
  if (!dg_verdict_is_attempted(record->status)) return DG_OK;
  bool refused = record->status == DG_MISSING || dg_record_raised(record);
  const char *subject = record->op + strlen("has_");
  if (dg_equal(subject, "precision")) {
    const char *narrowed = record->reason ? strstr(record->reason, NARROWED_TO) : NULL;
    if (narrowed)
      self->claims.narrowed[record->dtype] = dg_dtype_parse(narrowed + strlen(NARROWED_TO));
  } else if (dg_equal(subject, "dtype")) {
    if (!refused) self->claims.dtypes |= DG_DTYPE_BIT(record->dtype);
    if (refused) reader->refusal = dg_arena_strdup(self->arena, record->reason);
  } else {
    dg_strings *list = refused || record->status == DG_FAILED ? &self->lacking : &reader->present;
    DG_PUSH(self->arena, list, dg_arena_strdup(self->arena, subject));
  }
  return DG_OK;
}

/* Those that no case of their own can show. */
static void infer_capabilities(dg_findings *self, dg_strings *present) {
  if (dg_strings_contain(present, "strides") && dg_strings_contain(present, "storage"))
    DG_PUSH(self->arena, present, "native");
  if (json_integer_value(json_object_get(self->discovery, "devices")) > 1)
    DG_PUSH(self->arena, present, "multi_device");
  bool inductor = dg_strings_contain(&self->dynamo_backends, "inductor");
  DG_PUSH(self->arena, inductor ? present : &self->lacking, "inductor");
}

static dg_status try_claims(dg_trial *trial, dg_findings *self, dg_error *error) {
  dg_claims everything = {.dtypes = EVERY_DTYPE};
  /* Only the shipped ones: the trial's runs do not read the user's --registry. */
  dg_registry *shipped = NULL;
  DG_TRY(dg_registry_load(NULL, &shipped, error));
  const dg_strings *declared = dg_registry_capabilities(shipped);
  for (size_t i = 0; i < declared->count; i++)
    DG_PUSH(self->arena, &everything.capabilities,
            dg_arena_strdup(self->arena, declared->items[i]));
  dg_registry_free(shipped);

  claims_reader reader = {.findings = self, .refusal = "no case ran"};
  const char *selection[] = {"--case=core/has_*"};
  DG_TRY(
      dg_trial_run(trial, &everything, &(dg_strings){selection, 1, 0}, read_claim, &reader, error));
  if (!self->claims.dtypes)
    return DG_FAIL(error, DG_UNAVAILABLE, "no tensor can be copied to the device and back: %s",
                   reader.refusal);
  infer_capabilities(self, &reader.present);
  for (size_t i = 0; i < everything.capabilities.count; i++) {
    const char *name = everything.capabilities.items[i];
    if (dg_strings_contain(&reader.present, name))
      DG_PUSH(self->arena, &self->claims.capabilities, name);
  }
  return DG_OK;
}

dg_status dg_probe(dg_trial *trial, const dg_registry *registry, const dg_strings *narrowing,
                   dg_findings *findings, dg_error *error) {
  findings->arena = findings->evidence.arena = trial->arena;
  findings->registry = registry;
  DG_TRY(discover(trial, findings, error));
  DG_TRY(try_claims(trial, findings, error));
  return dg_evidence_gather(&findings->evidence, trial, &findings->claims, narrowing, error);
}

void dg_findings_free(dg_findings *findings) {
  json_decref(findings->discovery);
  dg_evidence_free(&findings->evidence);
}

dg_strings dg_discovered(const dg_findings *findings, const char *key) {
  const json_t *list = json_object_get(findings->discovery, key);
  dg_strings names = {0};
  for (size_t i = 0; i < json_array_size(list); i++)
    DG_PUSH(findings->arena, &names, json_string_value(json_array_get(list, i)));
  return names;
}

const char *dg_findings_spell(const dg_findings *findings, dg_dtypes dtypes) {
  dg_strings names = {0};
  if (dtypes) dg_dtypes_spell(findings->registry, dtypes, findings->arena, &names);
  const char *list = "";
  for (size_t i = 0; i < names.count; i++)
    list = dg_arena_printf(findings->arena, "%s%s%s", list, i ? ", " : "", names.items[i]);
  return list;
}
