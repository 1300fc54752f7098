/* Finds what a kernel has ignored, by having the CPU ignore it too: an optional argument, strides
 * or a storage offset. */
#include <string.h>

#include "harness/ops/judge.h"
#include "opinfo/exclusion.h"

/* A smaller case of the same fault will tell. */
enum { MOST_ELEMENTS = 1 << 18 };
enum { EVERY = -1 };

typedef struct trials {
  dg_judge *judge;
  dg_scenario scenario; /* of the call that was judged last */
  dg_judge other;
} trials;

/* How a kernel may take an operand. */
typedef enum misreading { AS_CONTIGUOUS, FROM_START, LIKE_FIRST } misreading;

static bool agrees(dg_judge *judge, const dg_scenario *scenario, const dg_execution *done) {
  dg_observation found = {0};
  const dg_agreement agreement = dg_inspect(judge, scenario, done, &found);
  dg_observation_free(&found);
  return agreement == DG_AGREES;
}

static bool is_answer_to(trials *t, const dg_inputs *inputs) {
  dg_reference *reference = &t->other.reference;
  dg_workspace_reset(&t->other.space, t->judge->device->torch);
  dg_reference_of_inputs(reference, t->judge->device, &t->scenario.spec, inputs);
  return !reference->problem && reference->cpu.status == DG_CALL_OK &&
         agrees(&t->other, &t->scenario, &t->judge->last);
}

/* Whether one of the row's options is just to leave that parameter out. */
static bool may_be_left_out(const dg_row *row, const dg_parameter *parameter) {
  for (size_t i = 0; i < row->options.count; i++) {
    const dg_bindings *bindings = &row->options.items[i].bindings;
    const dg_expr *expr = dg_binding_find(bindings, parameter->name);
    if (expr && bindings->count == 1 && expr->kind == DG_EXPR_CONSTANT &&
        expr->constant.kind == DG_VALUE_NONE)
      return true;
  }
  return false;
}

/* Without a default, None may crash the CPU's kernel: another argument may call for that tensor,
 * or a backward op's mask for those sizes. */
static bool is_option(const dg_input_spec *spec, const dg_parameter *parameter, dg_value value) {
  const bool backward = strstr(spec->row->schema->base, "_backward");
  const bool nullable = dg_ends_with(parameter->type, "?") &&
                        (dg_starts_with(parameter->type, "Tensor")
                             ? !backward && !spec->backward && may_be_left_out(spec->row, parameter)
                             : !backward || !strchr(parameter->type, '['));
  const bool is_unset = value.kind == DG_VALUE_DEFAULT ||
                        (value.kind == DG_VALUE_NONE &&
                         (!parameter->default_text || dg_equal(parameter->default_text, "None")));
  return (parameter->default_text || nullable) && !parameter->written && !is_unset &&
         value.kind != DG_VALUE_DEVICE;
}

/* Returns how many it has put back to their defaults. */
static int drop_options(const dg_input_spec *spec, int which, dg_inputs *inputs) {
  const dg_schema *schema = spec->row->schema;
  int count = 0;
  for (int i = 0; i < (int)schema->parameters.count; i++) {
    const dg_parameter *parameter = &schema->parameters.items[i];
    if ((which != EVERY && which != i) || !is_option(spec, parameter, inputs->arguments[i]))
      continue;
    inputs->arguments[i].kind = parameter->default_text ? DG_VALUE_DEFAULT : DG_VALUE_NONE;
    count++;
  }
  return count;
}

/* The parameter's name, "all", or NULL. */
static const char *ignored_option(trials *t) {
  const dg_schema *schema = t->scenario.spec.row->schema;
  for (int i = 0; i < (int)schema->parameters.count; i++) {
    dg_inputs inputs = t->judge->reference.inputs;
    if (drop_options(&t->scenario.spec, i, &inputs) && is_answer_to(t, &inputs))
      return schema->parameters.items[i].name;
  }
  dg_inputs inputs = t->judge->reference.inputs;
  return drop_options(&t->scenario.spec, EVERY, &inputs) > 1 && is_answer_to(t, &inputs) ? "all"
                                                                                         : NULL;
}

static dg_array strided_as(dg_array shape, const int64_t *strides) {
  int64_t step = 1;
  for (int dim = shape.rank - 1; dim >= 0; dim--) {
    shape.strides[dim] = strides ? strides[dim] : step;
    step *= shape.sizes[dim];
  }
  return shape;
}

/* The values that lie there in a CPU tensor's storage; None if that reaches past its end. */
static dg_value values_at(dg_workspace *space, dg_value buffer, dg_array where, int64_t offset) {
  const dg_value values =
      dg_workspace_download(space, dg_as_strided(space, buffer, &where, where.strides, offset));
  space->status = DG_CALL_OK;
  return values;
}

static dg_array placed_shape(const dg_workspace *space, const dg_operand *operand) {
  return strided_as(dg_workspace_info(space, operand->values).array,
                    operand->geometry.extent ? operand->geometry.strides : NULL);
}

/* What the operand is in `buffer` to such a kernel; None when that makes no difference. */
static dg_value misread(dg_workspace *space, const dg_operand *operand, dg_value buffer,
                        misreading how, const dg_operand *first) {
  const dg_array right = placed_shape(space, operand);
  const dg_array wrong = how == AS_CONTIGUOUS ? strided_as(right, NULL)
                         : how == LIKE_FIRST  ? placed_shape(space, first)
                                              : right;
  const int64_t offset = how == FROM_START ? 0 : operand->geometry.offset;
  if (operand->lazy_bit || buffer.kind != DG_VALUE_TENSOR || !dg_array_same_shape(&right, &wrong) ||
      (offset == operand->geometry.offset &&
       memcmp(right.strides, wrong.strides, (size_t)right.rank * sizeof *right.strides) == 0))
    return dg_none();
  return values_at(space, dg_workspace_dense(space, buffer), wrong, offset);
}

typedef struct misread_inputs {
  dg_judge *judge;
  misreading how;
  const dg_operand *first;
  bool changed;
} misread_inputs;

static const dg_operand *operand_of(const dg_execution *done, dg_value values) {
  for (size_t i = 0; i < done->operands.count && values.kind == DG_VALUE_TENSOR; i++) {
    if (done->operands.items[i].values.tensor == values.tensor) return &done->operands.items[i];
  }
  return NULL;
}

/* What lies in a guard band could crash or hang the CPU's kernel, unless the operand may hold any
 * value. Other integers are indices. */
static bool is_safe(dg_workspace *space, dg_value values, bool takes_any) {
  const dg_dtype dtype = dg_workspace_info(space, values).array.dtype;
  return values.kind == DG_VALUE_TENSOR &&
         (takes_any || dtype == DG_BOOL ||
          (dg_dtype_is_inexact(dtype) && dg_all_finite(space, values)));
}

static dg_value misread_argument(misread_inputs *m, dg_value value, bool takes_any) {
  dg_workspace *space = &m->judge->space;
  if (value.kind == DG_VALUE_LIST) {
    dg_value list = dg_workspace_list(space, value.count);
    for (int i = 0; i < value.count; i++)
      list.items[i] = misread_argument(m, value.items[i], takes_any);
    return list;
  }
  const dg_operand *operand = operand_of(&m->judge->last, value);
  if (!operand) return value;
  const dg_value wrong = misread(space, operand, operand->before, m->how, m->first);
  if (!is_safe(space, wrong, takes_any)) return value;
  m->changed = true;
  return wrong;
}

static const dg_operand *first_input(const trials *t) {
  const dg_value *arguments = t->judge->reference.inputs.arguments;
  for (size_t i = 0; i < t->scenario.spec.row->schema->parameters.count; i++) {
    const bool is_list = arguments[i].kind == DG_VALUE_LIST && arguments[i].count;
    const dg_operand *found =
        operand_of(&t->judge->last, is_list ? arguments[i].items[0] : arguments[i]);
    if (found) return found;
  }
  return NULL;
}

/* Every input, or just one. */
static bool misreads_inputs(trials *t, misreading how) {
  const dg_input_spec *spec = &t->scenario.spec;
  const dg_inputs *given = &t->judge->reference.inputs;
  const int count = (int)spec->row->schema->parameters.count;
  misread_inputs m = {.judge = t->judge, .how = how, .first = first_input(t)};
  const bool takes_nan = !dg_row_excludes(spec->row, DG_FORM_OWN, spec->dtype, "all=nan");
  dg_inputs all = *given;
  dg_parameters changed = 0;
  if (!m.first) return false;
  for (int i = 0; i < count; i++) {
    m.changed = false;
    all.arguments[i] =
        misread_argument(&m, given->arguments[i], takes_nan && dg_input_spec_is_data(spec, i));
    if (m.changed) changed |= DG_PARAMETER_BIT(i);
  }
  m.changed = false;
  all.incoming = misread_argument(&m, given->incoming, true);
  if ((changed || m.changed) && is_answer_to(t, &all)) return true;
  for (int i = 0; i < count && __builtin_popcountll(changed) + m.changed > 1; i++) {
    dg_inputs one = *given;
    one.arguments[i] = all.arguments[i];
    if ((changed & DG_PARAMETER_BIT(i)) && is_answer_to(t, &one)) return true;
  }
  return false;
}

/* A call's results in the order in which dg_read_back has made them. */
typedef struct miswritten {
  dg_judge *judge;
  misreading how;
  size_t returned, written; /* how many of each have been met */
  bool changed;
} miswritten;

static dg_value in_new_result(miswritten *m, dg_value values) {
  dg_workspace *space = &m->judge->space;
  const dg_array *made = &m->judge->last.returned.items[m->returned++].array;
  if (m->how != AS_CONTIGUOUS || dg_array_is_dense(made) || dg_array_repeats(made))
    return dg_none();
  const dg_value memory = DG_CALL(space, "new_empty_strided", values,
                                  dg_workspace_integers(space, made->sizes, made->rank),
                                  dg_workspace_integers(space, made->strides, made->rank));
  DG_CALL(space, "copy_", memory, values);
  return values_at(space, memory, strided_as(*made, NULL), 0);
}

static dg_value in_destination(miswritten *m) {
  const dg_execution *done = &m->judge->last;
  while (m->written < done->operands.count && !done->operands.items[m->written].written)
    m->written++;
  if (m->written == done->operands.count) return dg_none();
  const dg_operand *operand = &done->operands.items[m->written++];
  return misread(&m->judge->space, operand, operand->buffer, m->how, NULL);
}

static dg_value as_written(miswritten *m, dg_value value) {
  if (value.kind == DG_VALUE_LIST) {
    dg_value list = dg_workspace_list(&m->judge->space, value.count);
    for (int i = 0; i < value.count; i++) list.items[i] = as_written(m, value.items[i]);
    return list;
  }
  if (value.kind != DG_VALUE_TENSOR) return value;
  const dg_value found =
      m->returned < m->judge->last.returned.count ? in_new_result(m, value) : in_destination(m);
  m->changed |= found.kind == DG_VALUE_TENSOR;
  return found.kind == DG_VALUE_TENSOR ? found : value;
}

/* Whether the right values lie where such a kernel puts them. */
static bool miswrites(trials *t, misreading how) {
  miswritten m = {.judge = t->judge, .how = how};
  dg_execution done = t->judge->last;
  done.results = as_written(&m, done.results);
  done.damage = NULL;
  return m.changed && agrees(t->judge, &t->scenario, &done);
}

static void try_layouts(trials *t, bool has_wrong_numbers, dg_text *found) {
  static const struct {
    bool (*test)(trials *, misreading);
    misreading how;
  } WAYS[DG_IGNORED_COUNT] = {[DG_IGNORES_STRIDES] = {misreads_inputs, AS_CONTIGUOUS},
                              [DG_IGNORES_UNLIKE] = {misreads_inputs, LIKE_FIRST},
                              [DG_IGNORES_OFFSET] = {misreads_inputs, FROM_START},
                              [DG_IGNORES_OUT_STRIDES] = {miswrites, AS_CONTIGUOUS},
                              [DG_IGNORES_OUT_OFFSET] = {miswrites, FROM_START}};
  for (int i = DG_IGNORES_STRIDES; i < DG_IGNORED_COUNT; i++) {
    /* NaN alone may come from anywhere. */
    if (!has_wrong_numbers && WAYS[i].test == misreads_inputs) continue;
    if (WAYS[i].test(t, WAYS[i].how))
      dg_text_printf(found, "%s%s", found->length ? "," : "", dg_ignored_names[i]);
  }
}

/* A truth value or a NaN or two, the last value, zeros in place of denormals, or a result that is
 * only known to be finite, may be due to anything. A Hermitian matrix's conjugate is also its
 * transpose. */
static bool may_match_by_chance(const dg_observation *seen, const dg_input_spec *spec) {
  const dg_extent *extent = &seen->facts.extent;
  if (spec->spreads && seen->facts.symptom == DG_NAN_LOST) return true;
  if (extent->pattern == DG_LEFT_ZERO && dg_input_spec_has_values(spec, DG_ALL_DENORMAL))
    return true;
  if (extent->pattern == DG_ONLY_LAST || extent->pattern == DG_ALL_CONJUGATED) return true;
  return extent->wrong > 0 && extent->wrong <= 2 && (extent->error == 0 || extent->error == 1);
}

void dg_find_ignored(dg_judge *judge, const dg_scenario *failed, dg_observation *seen) {
  const dg_reference *reference = &judge->reference;
  const dg_extent *extent = &seen->facts.extent;
  if (seen->facts.blame || seen->facts.exception != DG_CALL_OK || reference->problem ||
      judge->last.damage_kind == DG_INPUT_CHANGED || dg_scenario_is_huge(failed) ||
      dg_input_spec_elements(&reference->spec) > MOST_ELEMENTS ||
      may_match_by_chance(seen, &reference->spec))
    return;
  trials t = {judge, *failed, {.device = judge->device, .tolerance = judge->tolerance}};
  t.scenario.spec = reference->spec;
  /* Some failures are not in what a reference decides. */
  const bool answered = reference->cpu.status == DG_CALL_OK;
  dg_execution undamaged = judge->last;
  undamaged.damage = NULL;
  if (answered && agrees(judge, &t.scenario, &undamaged)) return;
  dg_text *found = &seen->evidence[DG_IGNORED];
  const char *option = ignored_option(&t);
  if (option) {
    dg_text_printf(found, "%s=%s", dg_ignored_names[DG_IGNORES_OPTION], option);
  } else if (answered && failed->spec.row->oracle < DG_ORACLE_RANDOM) {
    try_layouts(&t, extent->error > 0, found);
  }
  dg_judge_free(&t.other);
}
