/* Tells the faults of transfers, views, casts and seeding from the op's, by repeating them without
 * the op. */
#include <ctype.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "decorators/decide.h"
#include "harness/ops/foundation_trials.h"
#include "harness/ops/judge.h"

/* Ends a trial. One that raised shows nothing about values. */
static bool went_wrong(dg_judge *judge, bool right) {
  bool wrong = !right && judge->space.status == DG_CALL_OK;
  judge->space.status = DG_CALL_OK;
  return wrong;
}

static const dg_dtype *computed_as(const dg_judge *judge) {
  return judge->device->profile->computed_as;
}

static bool copy_spoils(dg_judge *judge, dg_operand operand) {
  bool intact = true;
  operand.written = false;
  dg_operand_place(&judge->space, &operand, true);
  dg_operand_read_back(&judge->space, &operand, computed_as(judge), &intact);
  return went_wrong(judge, intact);
}

static bool read_spoils(dg_judge *judge, dg_operand operand) {
  dg_operand_place(&judge->space, &operand, true);
  dg_value back = dg_workspace_download(&judge->space, operand.tensor);
  return went_wrong(judge, dg_same_values(&judge->space, back, operand.values, computed_as(judge)));
}

static bool write_spoils(dg_judge *judge, dg_operand operand, bool zeroes) {
  dg_workspace *space = &judge->space;
  dg_array shape = dg_workspace_info(space, operand.values).array;
  dg_value values = dg_draw_tensor(space, &shape, &(dg_draw){.low = -2, .high = 2}, DG_DENSE);
  if (zeroes) DG_CALL(space, "zero_", values);
  dg_value source = dg_workspace_upload(space, values);
  dg_operand_place(space, &operand, true);
  if (zeroes) {
    DG_CALL(space, "zero_", operand.tensor);
  } else {
    DG_CALL(space, "copy_", operand.tensor, source);
  }
  bool intact = true;
  dg_value back = dg_operand_read_back(space, &operand, computed_as(judge), &intact);
  return went_wrong(judge, intact && dg_same_values(space, back, values, computed_as(judge)));
}

/* An expected result that does not survive the trip that the op's own took, or None. */
static dg_value spoilt_result(dg_judge *judge, const dg_execution *done) {
  dg_workspace *space = &judge->space;
  dg_value expected = dg_flattened(space, judge->reference.cpu.results);
  for (size_t i = 0; i < done->returned.count && (int)i < expected.count; i++) {
    const dg_tensor_info *info = &done->returned.items[i];
    dg_array shape = dg_workspace_info(space, expected.items[i]).array;
    if (expected.items[i].kind != DG_VALUE_TENSOR || !dg_array_same_shape(&shape, &info->array))
      continue;
    if (dg_array_repeats(&info->array)) continue; /* it could not hold the expected values */
    dg_geometry geometry = {.offset = info->offset};
    memcpy(geometry.strides, info->array.strides, sizeof geometry.strides);
    if (!dg_computes_views(judge->device->profile) &&
        (info->offset || !dg_array_is_dense(&info->array)))
      dg_geometry_fit(&geometry, &shape);
    dg_operand result = {.values = expected.items[i], .exact_geometry = &geometry};
    if (read_spoils(judge, result)) return result.values;
  }
  return dg_none();
}

static const char *view_named(dg_judge *judge, const dg_operand *operand) {
  const char *views = operand->on_device ? dg_operand_views(&judge->space, operand) : NULL;
  return views ? dg_arena_printf(&judge->space.arena, "the view of %s (%s)", operand->name, views)
               : NULL;
}

/* With storage, a write through a view is the op's own work. */
static bool write_is_replayed(const dg_judge *judge, const dg_operand *operand) {
  return operand->written && dg_computes_views(judge->device->profile);
}

/* An op cannot vouch for itself, so no trial writes with the case's own. */
static bool is_case_of(const dg_scenario *scenario, const char *op) {
  return dg_equal(scenario->spec.row->schema->base, op);
}

/* Whether a write that is right without the view is wrong with it. */
static bool view_loses_write(dg_judge *judge, const dg_scenario *scenario, dg_operand operand) {
  bool zeroes = is_case_of(scenario, "copy");
  dg_operand dense = {.values = operand.values, .written = true};
  return write_spoils(judge, operand, zeroes) && !write_spoils(judge, dense, zeroes);
}

static bool view_is_copy(dg_judge *judge, dg_operand operand) {
  dg_operand_place(&judge->space, &operand, true);
  const dg_tensor_info buffer = dg_workspace_info(&judge->space, operand.buffer),
                       view = dg_workspace_info(&judge->space, operand.tensor);
  return went_wrong(judge, buffer.storage == view.storage);
}

static const char *blame_transfer(dg_judge *judge, dg_value values, dg_observation *seen) {
  dg_dtype dtype = dg_workspace_info(&judge->space, values).array.dtype;
  dg_observe_blame(seen, DG_BLAME_TRANSFER, dg_dtype_table[dtype].name);
  return "copies to or from the device change values";
}

static void blame_view(dg_judge *judge, const dg_operand *operand, dg_observation *seen) {
  dg_observe_blame(seen, DG_BLAME_VIEW, NULL);
  for (const char *c = dg_operand_views(&judge->space, operand); *c; c++) {
    if (*c != ' ') dg_text_add_bytes(&seen->evidence[DG_CULPRIT], c, 1);
  }
}

static const char *blame_cast(dg_judge *judge, dg_value values, dg_dtype to, dg_observation *seen) {
  dg_workspace *space = &judge->space;
  const dg_dtype from = dg_workspace_info(space, values).array.dtype;
  if (!from || !to || from == to || !dg_cast_spoils(space, judge->device->profile, values, to))
    return NULL;
  const char *first = dg_dtype_table[from].name, *second = dg_dtype_table[to].name;
  dg_observe_blame(seen, DG_BLAME_CAST, dg_arena_printf(&space->arena, "%s>%s", first, second));
  return dg_arena_printf(&space->arena, "the cast from %s to %s changes values", first, second);
}

/* The casts that promotion makes: of the operands that hold data to the dtype in which the op
 * computes, and from that to a destination's. Others, such as of a float to argmax's index, are no
 * part of the op. */
static const char *spoiling_cast(dg_judge *judge, const dg_scenario *scenario,
                                 const dg_execution *done, dg_observation *seen) {
  dg_workspace *space = &judge->space;
  const dg_input_spec *spec = &scenario->spec;
  const dg_value results = dg_flattened(space, judge->reference.cpu.results);
  const dg_value result = results.count && !spec->backward ? results.items[0] : dg_none();
  dg_dtype promoted = spec->dtype, common = dg_workspace_info(space, result).array.dtype;
  dg_dtypes data = DG_DTYPE_BIT(spec->dtype);
  for (int i = 0; i < DG_MAX_PARAMETERS; i++) {
    const dg_dtype other = spec->operand_specs[i].dtype;
    if (!other) continue;
    data |= DG_DTYPE_BIT(other);
    promoted =
        DG_CALL(space, "promote_types", dg_dtype_value(promoted), dg_dtype_value(other)).dtype;
  }
  space->status = DG_CALL_OK;
  if (!common || dg_dtype_table[common].kind < dg_dtype_table[promoted].kind) common = promoted;
  const char *cause = NULL;
  for (size_t i = 0; i < done->operands.count && !cause; i++) {
    const dg_operand *operand = &done->operands.items[i];
    const dg_dtype dtype = dg_workspace_info(space, operand->values).array.dtype;
    if (operand->on_device && !operand->written && (data & DG_DTYPE_BIT(dtype)))
      cause = blame_cast(judge, operand->values, common, seen);
  }
  return cause
             ? cause
             : blame_cast(judge, result, dg_expected_dtype(judge, scenario, 0, DG_NO_DTYPE), seen);
}

/* Blames what changes values without the op, and gives the words for it; or NULL. */
static const char *spoiler(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                           dg_observation *seen) {
  dg_arena *arena = &judge->space.arena;
  for (size_t i = 0; i < done->operands.count; i++) {
    if (copy_spoils(judge, done->operands.items[i]))
      return blame_transfer(judge, done->operands.items[i].values, seen);
  }
  for (size_t i = 0; i < done->operands.count; i++) {
    const dg_operand *operand = &done->operands.items[i];
    const char *view = view_named(judge, operand);
    if (view && read_spoils(judge, *operand)) {
      blame_view(judge, operand, seen);
      return dg_arena_printf(arena, "%s has other values than it should", view);
    }
    if (view && operand->written &&
        (write_is_replayed(judge, operand) ? view_loses_write(judge, scenario, *operand)
                                           : view_is_copy(judge, *operand))) {
      blame_view(judge, operand, seen);
      return dg_arena_printf(arena, "a write through %s goes astray", view);
    }
  }
  /* A result may lie in a huge buffer, which the host is not to hold. */
  dg_value spoilt = dg_scenario_is_huge(scenario) ? dg_none() : spoilt_result(judge, done);
  if (spoilt.kind == DG_VALUE_TENSOR) return blame_transfer(judge, spoilt, seen);
  const dg_symptom symptom = seen->facts.symptom;
  if ((symptom == DG_NOT_REPRODUCIBLE || symptom == DG_NOT_RANDOM) &&
      dg_seeding_fault(&judge->space, scenario->spec.row->schema->base) == symptom) {
    dg_observe_blame(seen, DG_BLAME_SEEDING, NULL);
    return "seeding the device does not work";
  }
  if (!seen->facts.extent.wrong) return NULL;
  const char *cast = spoiling_cast(judge, scenario, done, seen);
  return dg_row_copies(scenario->spec.row) ? NULL : cast;
}

/* Whether a write alone raises or falls back as the call did. It is not made with copy_, within
 * which nothing is a fallback. A counter names no op, so then the op must be seen not to make it
 * grow by itself. */
static bool write_repeats(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                          dg_operand operand) {
  dg_workspace *space = &judge->space;
  dg_fallback_report report;
  dg_operand_place(space, &operand, true);
  /* A device that defers its work may raise the op's error again here, which tells nothing. */
  dg_workspace_synchronize(space);
  if (space->status != DG_CALL_OK) {
    space->status = DG_CALL_OK;
    return false;
  }
  space->torch->observe_begin();
  DG_CALL(space, "zero_", operand.tensor);
  dg_workspace_synchronize(space);
  space->torch->observe_end(&report);
  bool raised = space->status != DG_CALL_OK;
  space->status = DG_CALL_OK;
  if (done->status != DG_CALL_OK) return raised && dg_equal(done->message, space->error.message);
  if (!report.fell_back || !dg_equal(report.fallback_op, done->fallback.fallback_op)) return false;
  return *report.fallback_op ||
         !dg_plain_call(&judge->plain, judge->device, scenario)->facts.fallback.fell_back;
}

/* Whether the error is about the case's own op, in any of its forms. */
static bool names_own_op(const dg_scenario *scenario, const char *message) {
  static const char NAMESPACE[] = "aten::";
  const char *name = strstr(message, NAMESPACE), *base = scenario->spec.row->schema->base;
  if (!name || !dg_starts_with(name += strlen(NAMESPACE), base)) return false;
  name += strlen(base);
  name += *name == '_';
  return *name != '_' && !isalnum_l((unsigned char)*name, dg_c_locale());
}

static void blame_writes(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                         dg_observation *seen) {
  for (size_t i = 0; i < done->operands.count; i++) {
    const dg_operand *operand = &done->operands.items[i];
    const char *view = view_named(judge, operand);
    if (!view || !write_is_replayed(judge, operand) || is_case_of(scenario, "zero") ||
        !write_repeats(judge, scenario, done, *operand))
      continue;
    blame_view(judge, operand, seen);
    dg_observe(seen, 0, ", in a write through %s and not in the op", view);
    return;
  }
}

/* The first operand that was left without a buffer is the one whose transfer raised. */
static void blame_placing(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                          dg_observation *seen) {
  if (!strchr(done->attempted, ' ')) { /* an op's name */
    dg_observe_blame(seen, DG_BLAME_VIEW, done->attempted);
    return;
  }
  dg_observe_blame(seen, DG_BLAME_TRANSFER, dg_dtype_table[scenario->spec.dtype].name);
  for (size_t i = 0; i < done->operands.count; i++) {
    if (done->operands.items[i].buffer.kind == DG_VALUE_TENSOR) continue;
    blame_transfer(judge, done->operands.items[i].values, seen);
    return;
  }
}

void dg_blame_foundations(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done,
                          dg_observation *seen) {
  dg_verdict verdict = dg_verdict_of(seen, judge->device->profile);
  if (verdict != DG_FAILED && verdict != DG_MISSING && verdict != DG_FALLBACK) return;
  if (seen->facts.saw & DG_SAW_PLAIN_CALL_RAISE) return;
  if (done->status != DG_CALL_OK && done->step != DG_CALLING) {
    dg_observe(seen, 0, ", in %s", done->attempted);
    if (done->step == DG_PLACING) blame_placing(judge, scenario, done, seen);
  } else if (done->status == DG_CALL_OK && verdict == DG_FAILED) {
    const char *cause = spoiler(judge, scenario, done, seen);
    if (cause) {
      dg_observe(seen, 0, "%s, so the op cannot be judged: %s", cause,
                 dg_text_string(&seen->reason));
    }
  } else if (done->status != DG_CALL_OK || done->fallback.fell_back) {
    /* The trial would cost a compilation, and the error has already said what is missing. */
    if (verdict == DG_MISSING && done->message && names_own_op(scenario, done->message)) return;
    blame_writes(judge, scenario, done, seen);
  } else if (done->aside.fell_back) {
    dg_observe_blame(seen, DG_BLAME_VIEW, NULL);
    dg_observe(seen, 0, ", in a view that was %s and not in the op",
               done->aside_step == DG_PLACING ? "made for an operand" : "read back");
  }
}
