/* The calls that make up a case. */
#include "tools/repro/script.h"

#include "tools/repro/short.h"

dg_status dg_check_parse(const char *name, dg_check *check, dg_error *error) {
  static const char *const NAMES[] = {NULL,    "values",   "operands", "call",
                                      "error", "fallback", "all"};
  for (*check = DG_CHECK_USUAL; *check <= DG_CHECK_ALL; ++*check) {
    if (name ? NAMES[*check] && dg_equal(name, NAMES[*check]) : !NAMES[*check]) return DG_OK;
  }
  return DG_FAIL(error, DG_BAD_INPUT,
                 "--check takes values, operands, call, error, fallback or all, not '%s'", name);
}

static dg_status write_history(dg_judge *judge, const dg_scenario *first, dg_parts *whole,
                               dg_error *error) {
  dg_status status = DG_OK;
  for (size_t i = 0; i < DG_HISTORY_STEPS && status == DG_OK; i++) {
    dg_scenario step;
    const char *change = NULL;
    dg_parts call = {0};
    if (!dg_history_step(first, i, &step, &change)) continue;
    dg_status written = dg_script_call(judge, &step, i ? DG_LATER : DG_JUDGED, &call, error);
    if (i == 0) status = written;
    if (call.trial.length) {
      const char *name = dg_arena_printf(&judge->space.arena, "call%zu", i);
      if (change) dg_text_printf(&whole->host, "\n# Again, with %s.", change);
      dg_parts_nest(whole, name, &call);
      dg_text_printf(&whole->trial, "next(%s, None)\n", name);
    }
    dg_parts_free(&call);
  }
  return status;
}

/* As the trace's source chooses between a backward op and the forward op's gradient. */
static dg_status write_either_gradient(dg_judge *judge, const dg_scripted_case *test,
                                       dg_parts *whole, dg_error *error) {
  dg_parts kernel = {0}, gradient = {0};
  dg_status status = dg_script_call(judge, &test->scenario, DG_JUDGED, &kernel, error);
  if (status == DG_OK) status = dg_script_call(judge, &test->gradient, DG_JUDGED, &gradient, error);
  dg_parts_nest(whole, "by_backward_op", &kernel);
  dg_parts_nest(whole, "by_autograd", &gradient);
  dg_text_printf(&whole->trial,
                 "next(by_autograd if has_own_gradient(\"aten::%s\") else by_backward_op, None)\n",
                 test->gradient.spec.row->schema->name);
  dg_parts_free(&kernel);
  dg_parts_free(&gradient);
  return status;
}

dg_status dg_script_write(dg_judge *judge, const dg_scripted_case *test, dg_text *script,
                          dg_error *error) {
  const dg_profile *profile = judge->device->profile;
  const dg_scenario *scenario = &test->scenario;
  const char *needs = dg_uses_streams(scenario, profile) ? "streams"
                      : scenario->strides                ? "strides"
                                                         : NULL;
  if (needs && !dg_profile_has(profile, needs)) {
    return DG_FAIL(error, DG_BAD_INPUT,
                   "the case cannot be judged: the profile lacks the capability %s", needs);
  }
  if (scenario->shapes)
    return DG_FAIL(error, DG_BAD_INPUT, "a case of many shapes has no script; use `run --case`");
  if (dg_short_script_write(judge, test, script)) return DG_OK;
  dg_parts whole = {0};
  dg_status status = test->gradient.spec.row ? write_either_gradient(judge, test, &whole, error)
                     : scenario->history
                         ? write_history(judge, scenario, &whole, error)
                         : dg_script_call(judge, scenario, DG_JUDGED, &whole, error);
  if (status == DG_OK) {
    dg_script_frame(profile, test->id, scenario, dg_text_string(&whole.host),
                    dg_text_string(&whole.trial), script);
  }
  dg_parts_free(&whole);
  return status;
}
