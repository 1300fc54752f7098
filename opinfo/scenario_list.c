#include "opinfo/scenario_list.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "opinfo/sample.h"

enum { MAX_TEXT = 256 };
/* Bytes of a giant tensor that take as long as an element that is drawn and compared. */
enum { BYTES_AS_COSTLY = 32 };

static bool can_be_written(const dg_operand_spec *operand_spec) {
  return !operand_spec->repeat &&
         (!operand_spec->reshape || operand_spec->reshape == DG_SHAPE_MISMATCHED);
}

/* An out= form that torch generates mostly runs the functional one, so only `out` is varied. */
static bool is_plain_destination(const dg_scenario *scenario, dg_reach reach) {
  const dg_input_spec *spec = &scenario->spec;
  return (reach == DG_OUT_FORM || reach == DG_EVERY_FORM) && !spec->choice && !spec->long_size &&
         !scenario->out_dtype && spec->rank == spec->row->batch.count;
}

static dg_dtypes reached(const dg_scenario_list *list, const dg_scenario *scenario, dg_reach reach,
                         dg_form_kind form, dg_dtypes dtypes) {
  const dg_row *row = list->row;
  if (!row->forms[form]) return 0;
  if (form == DG_FORM_OUT && row->forms[form]->generated && !is_plain_destination(scenario, reach))
    return 0;
  if (reach == DG_IN_PLACE_FORM) return form == DG_FORM_IN_PLACE ? dtypes : 0;
  if (reach == DG_OUT_FORM) return form == DG_FORM_OUT ? dtypes : 0;
  if (form == DG_FORM_OWN) return dtypes;
  if (reach == DG_OWN_FORM || scenario->spec.backward) return 0;
  bool is_destination = false;
  if (form == DG_FORM_IN_PLACE) {
    if (!can_be_written(&scenario->spec.operand_specs[0])) return 0;
    dtypes &= row->in_place_dtypes;
    is_destination = scenario->layouts[0] != DG_DENSE && !scenario->spec.long_size;
  }
  bool in_full = reach == DG_EVERY_FORM || is_destination || list->depth == DG_DEEP;
  return in_full ? dtypes : dtypes & list->primary;
}

/* The dtype that an argument such as `dtype: float64` or `values([n], dtype=int32)` names. */
static dg_dtype named_dtype(const dg_input_spec *spec, int index) {
  const dg_parameter *parameter = &spec->row->schema->parameters.items[index];
  const dg_expr *expr = dg_input_spec_generator(spec, index);
  if (expr) expr = dg_expr_argument(expr, SIZE_MAX, "dtype");
  if (dg_starts_with(parameter->type, "ScalarType"))
    expr = dg_input_spec_binding(spec, parameter->name);
  return expr && expr->kind == DG_EXPR_NAME ? dg_dtype_parse(expr->name) : DG_NO_DTYPE;
}

/* A mistake, a call that torch does not promise, a probability that is NaN, an index into nothing.
 */
static bool is_risky(const dg_scenario *scenario) {
  const dg_input_spec *spec = &scenario->spec;
  if (scenario->must_raise || scenario->may_refuse) return true;
  if (!scenario->may_raise) return false;
  bool empty = false;
  for (size_t i = 0; i < spec->rank; i++) empty |= spec->batch[i] == 0;
  for (size_t i = 0; i < spec->row->dims.count; i++) empty |= spec->dims[i] == 0;
  for (int i = 0; i < (int)spec->row->schema->parameters.count; i++) {
    const dg_expr *generator = dg_input_spec_generator(spec, i);
    if (spec->operand_specs[i].set && dg_input_spec_is_ranged(spec, i)) return true;
    if (empty && generator && dg_equal(generator->name, "indices")) return true;
  }
  return false;
}

static bool has_bad_index(const dg_scenario *scenario) {
  const dg_input_spec *spec = &scenario->spec;
  for (size_t i = 0; i < spec->row->schema->parameters.count; i++) {
    if (spec->operand_specs[i].set == DG_OUT_OF_RANGE) return true;
  }
  return scenario->must_raise && spec->choice && dg_equal(spec->choice->name, "index");
}

dg_dtypes dg_other_dtypes(const dg_row *row, const dg_listed_scenario *item, dg_dtype dtype) {
  dg_dtype result = dg_dtype_table[dtype].real == DG_FLOAT64 ? DG_COMPLEX128 : DG_COMPLEX64;
  return item->other_dtypes | (row->makes_complex ? DG_DTYPE_BIT(result) : 0);
}

/* Whatever could make a device compile again: all that words can change, but for values and the
 * checks made after the call. `spec` holds no addresses. */
static uint64_t signature_of(const dg_scenario *scenario, dg_input_spec spec, const char *choice) {
  const char *variant = scenario->spec.row->variant ? scenario->spec.row->variant : "";
  for (int i = 0; i < DG_OPERAND_COUNT; i++) spec.operand_specs[i].set = DG_ORDINARY;
  spec.scalar_set = DG_ORDINARY;
  spec.spreads = false;
  uint64_t hash = dg_hash(scenario->out_dtype * 2 + scenario->history, &spec, sizeof spec);
  hash = dg_hash(hash, scenario->layouts, sizeof scenario->layouts);
  if (dg_scenario_is_huge(scenario)) hash = dg_hash(hash, &scenario->reach, sizeof scenario->reach);
  hash = dg_hash(hash, scenario->shifted, sizeof scenario->shifted);
  return dg_hash(dg_hash(hash, variant, strlen(variant)), choice, strlen(choice));
}

/* torch resolves the lazy bit of a written operand in a copy, and takes the op's first result for
 * that copy. Few ops outside ATen return it. */
static bool loses_lazy_write(const dg_scenario *scenario, int parameter) {
  const dg_schema *schema = scenario->spec.row->schema;
  const dg_layout layout = scenario->layouts[parameter];
  return schema->text && (layout == DG_NEGATED || layout == DG_CONJUGATED) &&
         schema->parameters.items[parameter].written &&
         !(schema->results.count && schema->results.items[0].written);
}

/* False when the scenario would write to an operand whose elements overlap or are too few. */
static bool describe(const dg_scenario *scenario, dg_listed_scenario *item) {
  dg_input_spec spec = scenario->spec;
  const dg_row *row = spec.row;
  for (int i = 0; i < (int)row->schema->parameters.count; i++) {
    if ((row->mutates & DG_PARAMETER_BIT(i)) && !can_be_written(&spec.operand_specs[i]))
      return false;
    if (loses_lazy_write(scenario, i)) return false;
    dg_dtype other =
        spec.operand_specs[i].dtype ? spec.operand_specs[i].dtype : named_dtype(&spec, i);
    if (other) item->other_dtypes |= DG_DTYPE_BIT(other);
    dg_array shape;
    if (!dg_input_spec_shape(&spec, i, &shape)) continue;
    item->shape = dg_hash(item->shape, shape.sizes, sizeof(int64_t) * (size_t)shape.rank);
  }
  if (scenario->out_dtype) item->other_dtypes |= DG_DTYPE_BIT(scenario->out_dtype);
  item->backward = spec.backward;
  item->history = scenario->history;
  item->risky = is_risky(scenario);
  item->bad_index = has_bad_index(scenario);
  item->needs = spec.gigantic ? "large_memory" : scenario->strides ? "strides" : NULL;
  if (dg_scenario_is_huge(scenario)) item->needs = "large_memory";
  if (scenario->stream && !scenario->any_stream) item->needs = "streams";
  if (scenario->threads) item->needs = "threads";
  item->calls = (uint16_t)scenario->calls;
  item->shapes = (uint16_t)scenario->shapes;
  item->elements = dg_input_spec_elements(&spec) +
                   (int64_t)(dg_scenario_giant_bytes(scenario) / BYTES_AS_COSTLY);
  char choice[MAX_TEXT];
  int length = snprintf(choice, sizeof choice, "%s", spec.choice ? spec.choice->name : "");
  for (size_t i = 0; i < DG_MAX_EARLIER_CHOICES && spec.earlier[i] && length < MAX_TEXT; i++) {
    length +=
        snprintf(choice + length, sizeof choice - (size_t)length, ",%s", spec.earlier[i]->name);
    spec.earlier[i] = NULL;
  }
  spec.row = NULL; /* addresses would make the hash differ between runs */
  spec.choice = NULL;
  item->spec = dg_hash(dg_hash(0, choice, strlen(choice)), &spec, sizeof spec);
  item->signature = signature_of(scenario, spec, choice);
  return true;
}

void dg_scenario_list_add(dg_scenario_list *list, dg_dtypes dtypes, dg_reach reach,
                          const char *format, ...) {
  const dg_row *row = list->row;
  char words[MAX_TEXT];
  va_list arguments;
  va_start(arguments, format);
  dg_c_vsnprintf(words, sizeof words, format, arguments);
  va_end(arguments);

  dg_scenario scenario = dg_scenario_plain(row, DG_FORM_OWN, DG_FLOAT32, 0);
  dg_error unfit;
  if (dg_scenario_apply(&scenario, words, &unfit) != DG_OK) return;
  dtypes &= scenario.spec.backward ? row->backward_dtypes : row->dtypes;
  if (!dtypes) return;
  dg_dtypes excluded[DG_FORM_COUNT], any = 0;
  dg_row_excluded_dtypes(row, words, excluded);
  dg_listed_scenario item = {0};
  for (int form = 0; form < DG_FORM_COUNT; form++) {
    any |= item.dtypes[form] = reached(list, &scenario, reach, form, dtypes) & ~excluded[form];
  }
  if (!any || !describe(&scenario, &item)) return;
  if (!row->variant) {
    item.text = dg_arena_strdup(list->arena, words);
  } else {
    item.text = dg_equal(words, "dense")
                    ? row->variant
                    : dg_arena_printf(list->arena, "%s,%s", row->variant, words);
  }
  for (size_t i = 0; i < list->items.count; i++) {
    dg_listed_scenario *earlier = &list->items.items[i];
    if (earlier->spec != item.spec || !dg_equal(earlier->text, item.text)) continue;
    for (int form = 0; form < DG_FORM_COUNT; form++) earlier->dtypes[form] |= item.dtypes[form];
    return;
  }
  DG_PUSH(list->arena, &list->items, item);
}

void dg_scenario_list_add_case(dg_scenario_list *list, dg_form_kind form, dg_dtype dtype,
                               const char *words) {
  static const dg_reach REACHES[DG_FORM_COUNT] = {DG_OWN_FORM, DG_IN_PLACE_FORM, DG_OUT_FORM};
  dg_scenario_list_add(list, DG_DTYPE_BIT(dtype), REACHES[form], "%s", words);
}

void dg_scenario_list_group(dg_scenario_list *list) {
  dg_listed_scenario *items = list->items.items;
  for (size_t end = 1, next = 1; end < list->items.count; next++) {
    if (next == list->items.count) {
      next = end++;
    } else if (items[next].spec == items[end - 1].spec) {
      dg_listed_scenario moved = items[next];
      memmove(&items[end + 1], &items[end], (next - end) * sizeof moved);
      items[end++] = moved;
    }
  }
}
