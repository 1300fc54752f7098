/* What the profile says of a pytest test, before it runs. */
#include "harness/upstream/session.h"

static dg_dtype dtype_named(const char *name) { return name ? dg_dtype_parse(name) : DG_NO_DTYPE; }

static dg_case read_case(const json_t *json) {
  const json_t *dtypes = json_object_get(json, "dtypes");
  dg_case test = {
      .id = dg_upstream_string(json, "id"),
      .suite = DG_UPSTREAM_SUITE,
      .op = dg_upstream_string(json, "op"),
      .function = dg_upstream_string(json, "function"),
      .dtype = dtype_named(json_string_value(json_array_get(dtypes, 0))),
      .backward = dg_upstream_flag(json, "backward"),
      .module = dg_upstream_string(json, "module"),
      .backend = dg_upstream_string(json, "backend"),
  };
  for (size_t i = 1; i < json_array_size(dtypes); i++) {
    test.other_dtypes |= DG_DTYPE_BIT(dtype_named(json_string_value(json_array_get(dtypes, i))));
  }
  return test;
}

/* The disposition that the case would have with this one decorator. */
static dg_status disposition_under(dg_upstream *self, dg_case test, const json_t *restriction,
                                   dg_disposition *disposition) {
  test.why = dg_upstream_string(restriction, "why");
  test.needs = dg_upstream_strings(restriction, "needs", &self->scratch);
  if (dg_upstream_flag(restriction, "final")) {
    *disposition =
        (dg_disposition){test.needs.count ? DG_DO_UNSUPPORTED : DG_DO_SKIP, .reason = test.why};
    return DG_OK;
  }
  test.only_on = dg_upstream_strings(restriction, "only_on", &self->scratch);
  test.skip_on = dg_upstream_strings(restriction, "skip_on", &self->scratch);
  test.xfail_on = dg_upstream_strings(restriction, "xfail_on", &self->scratch);
  DG_TRY(dg_case_check_needs(self->registry, &test, &self->error));
  *disposition = dg_disposition_of(self->policy, &test);
  if (dg_upstream_flag(restriction, "lenient")) disposition->strict = false;
  return DG_OK;
}

/* A closed case on trial may pass or fail, unless a rule says what to expect of it. */
static void put_on_trial(dg_upstream *self, dg_case test, dg_disposition *disposition) {
  test.why = "closed by PyTorch, and tried by --devgauge-unlock";
  DG_PUSH(&self->scratch, &test.xfail_on, self->profile->device_type);
  const dg_disposition tried = dg_disposition_of(self->policy, &test);
  if (disposition->action != DG_RUN || tried.action != DG_RUN_XFAIL) return;
  *disposition = tried;
  disposition->strict = false;
}

/* Decorators stack: the first that closes the case decides, else the first that expects failure. */
dg_status dg_upstream_disposition(dg_upstream *self, const json_t *json, dg_case *test,
                                  dg_disposition *disposition) {
  *test = read_case(json);
  *disposition = dg_disposition_of(self->policy, test);
  const json_t *restrictions = json_object_get(json, "restrictions");
  const bool trial = dg_upstream_flag(json, "trial");
  bool unlocked = false;
  for (size_t i = 0; i < json_array_size(restrictions) && dg_disposition_runs(disposition); i++) {
    dg_disposition other = {0};
    const json_t *restriction = json_array_get(restrictions, i);
    DG_TRY(disposition_under(self, *test, restriction, &other));
    if (trial && !dg_disposition_runs(&other) && !dg_upstream_flag(restriction, "final"))
      other = (dg_disposition){.action = DG_RUN, .unlocked = true};
    unlocked |= other.unlocked;
    if (!dg_disposition_runs(&other) ||
        (disposition->action == DG_RUN && other.action == DG_RUN_XFAIL))
      *disposition = other;
  }
  if (trial && (unlocked || dg_upstream_flag(json, "restricted")))
    put_on_trial(self, *test, disposition);
  disposition->unlocked = unlocked && dg_disposition_runs(disposition);
  return DG_OK;
}

dg_status dg_upstream_decide(dg_upstream *self, const json_t *request, json_t *reply) {
  dg_case test;
  dg_disposition disposition;
  DG_TRY(dg_upstream_disposition(self, json_object_get(request, "case"), &test, &disposition));
  json_object_set_new(reply, "runs", json_boolean(dg_disposition_runs(&disposition)));
  json_object_set_new(reply, "unlocked", json_boolean(disposition.unlocked));
  json_object_set_new(reply, "rtol", json_real(disposition.tolerance.rtol));
  json_object_set_new(reply, "atol", json_real(disposition.tolerance.atol));
  return DG_OK;
}

static json_t *dtype_names(dg_dtypes dtypes) {
  json_t *names = json_array();
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if (dtypes & DG_DTYPE_BIT(dtype)) {
      json_array_append_new(names, json_string(dg_dtype_table[dtype].name));
    }
  }
  return names;
}

dg_status dg_upstream_dtypes(dg_upstream *self, const json_t *request, json_t *reply) {
  dg_strings names = dg_upstream_strings(request, "names", &self->scratch);
  dg_location at = {.file = dg_upstream_string(request, "file"),
                    .line = (int)json_integer_value(json_object_get(request, "line"))};
  dg_dtypes dtypes = 0;
  DG_TRY(dg_registry_dtypes(self->registry, &names, at, &dtypes, &self->error));
  json_object_set_new(reply, "dtypes", dtype_names(dtypes));
  return DG_OK;
}

dg_status dg_upstream_claims(dg_upstream *self, const json_t *request, json_t *reply) {
  dg_case test = read_case(json_object_get(request, "case"));
  json_object_set_new(reply, "unclaimed", dtype_names(~dg_policy_dtypes(self->policy, &test)));
  return DG_OK;
}

dg_status dg_upstream_backends(dg_upstream *self, const json_t *request, json_t *reply) {
  dg_case test = read_case(json_object_get(request, "case"));
  dg_backends backends = {0};
  test.suite = dg_upstream_string(request, "kind"); /* the suite whose list is wanted */
  dg_policy_backends(self->policy, &test, &self->scratch, &backends);
  json_t *names = json_array();
  for (size_t i = 0; i < backends.count; i++) {
    json_array_append_new(names, json_string(backends.items[i].name));
  }
  json_object_set_new(reply, "backends", names);
  return DG_OK;
}
