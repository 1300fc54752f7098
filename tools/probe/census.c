#include "tools/probe/census.h"

#include "tools/probe/evidence.h"

enum { CORE, INDUCTOR, ALL, SET_COUNT };
static const char *set_names[SET_COUNT] = {"core", "inductor", "all"};
const dg_strings dg_op_sets = {set_names, SET_COUNT, SET_COUNT};

typedef enum standing { NATIVE, DECOMPOSED, FALLBACK, MISSING, STANDING_COUNT } standing;
static const char *const standing_names[] = {"native", "decomposed", "fallback", "missing"};

typedef struct entry {
  standing standing;
  bool tried; /* a case showed it; otherwise only the dispatcher's table did */
} entry;

static entry entry_of(const char *registration, const dg_op_evidence *op) {
  standing registered = NATIVE;
  while (registered < MISSING && !dg_equal(standing_names[registered], registration)) registered++;
  if (op && op->forward.fell_back) return (entry){FALLBACK, true};
  /* A catch-all that computes on the device is as good as a kernel. */
  if (op && op->forward.computed)
    return (entry){registered == DECOMPOSED ? DECOMPOSED : NATIVE, true};
  if (op && dg_unsupported(&op->forward)) return (entry){MISSING, true};
  return (entry){registered, false};
}

/* Other backends' private ops, and those for sparse tensors alone, are no device's debt. */
static bool is_in_set(const dg_schema *schema, entry found, int set) {
  if (!schema->cpu_kernel && !found.tried && found.standing >= FALLBACK) return false;
  return set == ALL || (set == CORE ? schema->core : schema->inductor_fallback);
}

static void add_table(size_t counts[SET_COUNT][STANDING_COUNT + 1], dg_text *text) {
  dg_text_printf(text, "%-8s %10s", "set", "overloads");
  for (int i = 0; i < STANDING_COUNT; i++) dg_text_printf(text, " %10s", standing_names[i]);
  dg_text_printf(text, " %10s\n", "tried");
  for (int set = 0; set < SET_COUNT; set++) {
    size_t total = 0;
    for (int i = 0; i < STANDING_COUNT; i++) total += counts[set][i];
    dg_text_printf(text, "%-8s %10zu", set_names[set], total);
    for (int i = 0; i <= STANDING_COUNT; i++) dg_text_printf(text, " %10zu", counts[set][i]);
    dg_text_add(text, "\n");
  }
}

static void describe(const dg_context *context, const json_t *registrations,
                     const dg_evidence *evidence, const char *listed, dg_text *text) {
  size_t counts[SET_COUNT][STANDING_COUNT + 1] = {{0}};
  for (size_t i = 0; i < context->schemas->all.count; i++) {
    const dg_schema *schema = &context->schemas->all.items[i];
    if (schema->text || !dg_selection_has_op(&context->selection, schema->base)) continue;
    entry found = entry_of(json_string_value(json_object_get(registrations, schema->name)),
                           dg_map_get(&evidence->by_name, schema->name));
    for (int set = 0; set < SET_COUNT; set++) {
      if (!is_in_set(schema, found, set)) continue;
      counts[set][found.standing]++;
      counts[set][STANDING_COUNT] += found.tried;
      if (dg_equal(listed, set_names[set]))
        dg_text_printf(text, "%-10s %-10s %s\n", standing_names[found.standing],
                       found.tried ? "tried" : "registered", schema->name);
    }
  }
  if (!listed) add_table(counts, text);
}

static void claims_of(const dg_context *context, dg_claims *claims) {
  dg_policy *policy = dg_policy_new(context->profile, context->schemas->torch_version);
  *claims = (dg_claims){.dtypes = dg_default_dtypes(policy)};
  dg_policy_free(policy);
  for (dg_dtype dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++)
    if (context->profile->computed_as[dtype] != dtype)
      claims->narrowed[dtype] = context->profile->computed_as[dtype];
}

dg_status dg_census(dg_trial *trial, const dg_context *context, const dg_strings *narrowing,
                    const char *set, dg_text *text, dg_error *error) {
  dg_claims claims;
  claims_of(context, &claims);
  json_t *answer = NULL;
  dg_evidence evidence = {.arena = trial->arena, .by_overload = true};
  dg_status status = dg_trial_ask(trial, "registrations", NULL, &answer, error);
  if (status == DG_OK) status = dg_evidence_gather(&evidence, trial, &claims, narrowing, error);
  if (status == DG_OK) describe(context, json_object_get(answer, "ops"), &evidence, set, text);
  dg_evidence_free(&evidence);
  json_decref(answer);
  return status;
}
