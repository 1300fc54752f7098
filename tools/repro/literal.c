#include "tools/repro/literal.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "opinfo/values.h"
#include "tools/repro/packed.h"

/* Of values that are too many, a POOL is sampled and a few are kept. */
enum { POOL = 31, MOST_KEPT = 8 };

void dg_python_string(dg_text *text, const char *string) {
  /* A JSON string is a Python one. */
  json_t *value = json_string(string);
  char *quoted = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
  dg_text_add(text, quoted ? quoted : "\"\"");
  free(quoted);
  json_decref(value);
}

void dg_python_overload(dg_text *text, const char *name) {
  const char *dot = strchr(name, '.');
  const char *colons = strstr(name, "::");
  if (colons) {
    dg_text_printf(text, "torch.ops.%.*s.%s%s", (int)(colons - name), name, colons + 2,
                   dot ? "" : ".default");
  } else if (dg_equal(dot, ".from")) {
    dg_text_printf(text, "getattr(aten.%.*s, \"from\")", (int)(dot - name), name);
  } else {
    dg_text_printf(text, "aten.%s%s", name, dot ? "" : ".default");
  }
}

/* The fewest digits that give the same number in `dtype`. */
static void add_real(dg_text *text, double value, dg_dtype dtype) {
  dg_text spelling = {0};
  double back = NAN, stored = 0;
  for (int count = 1; count <= 17 && isfinite(value) && back != value; count++) {
    dg_text_clear(&spelling);
    dg_text_printf(&spelling, "%.*g", count, value);
    back = strtod_l(spelling.data, NULL, dg_c_locale());
    dg_numbers_write(dtype, &stored, 0, 1, &back);
    dg_numbers_read(dtype, &stored, 0, 1, &back);
  }
  if (!isfinite(value)) dg_text_add(text, isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
  const char *digits = dg_text_string(&spelling);
  dg_text_printf(text, "%s%s", digits, *digits && !strpbrk(digits, ".e") ? ".0" : "");
  dg_text_free(&spelling);
}

static void add_complex(dg_text *text, const double *parts, dg_dtype real) {
  dg_text_add(text, "complex(");
  add_real(text, parts[0], real);
  dg_text_add(text, ", ");
  add_real(text, parts[1], real);
  dg_text_add(text, ")");
}

static bool read_element(const dg_array *array, int64_t index, double parts[2]) {
  const dg_dtype_info *info = &dg_dtype_table[array->dtype];
  int count = info->kind == DG_KIND_COMPLEX ? 2 : 1;
  dg_numbers_read(info->real, array->data, index * count, count, parts);
  return isfinite(parts[0]) && isfinite(parts[count - 1]);
}

static void add_element(dg_text *text, const dg_array *array, int64_t index) {
  const dg_dtype_info *info = &dg_dtype_table[array->dtype];
  double parts[2] = {0};
  read_element(array, index, parts);
  if (info->kind == DG_KIND_COMPLEX) {
    add_complex(text, parts, info->real);
  } else if (info->kind == DG_KIND_FLOAT) {
    add_real(text, parts[0], array->dtype);
  } else if (array->dtype == DG_BOOL) {
    dg_text_add(text, parts[0] != 0 ? "True" : "False");
  } else if (array->dtype == DG_INT64) {
    dg_text_printf(text, "%" PRId64, ((const int64_t *)array->data)[index]);
  } else {
    dg_text_printf(text, "%.0f", parts[0]);
  }
}

/* The last values, which may decide a reduction, and the first that are not finite. */
static void add_kept(dg_text *text, const dg_array *array, int64_t count) {
  double parts[2];
  dg_text_add(text, ", {");
  for (int64_t i = 0, special = 0, written = 0; i < count; i++) {
    if (i < count - MOST_KEPT && (special == MOST_KEPT || read_element(array, i, parts))) continue;
    special += i < count - MOST_KEPT;
    if (written++) dg_text_add(text, ", ");
    dg_text_printf(text, "%" PRId64 ": ", i);
    add_element(text, array, i);
  }
  dg_text_add(text, "}");
}

static void open_call(dg_text *text, dg_workspace *space, const char *name, const dg_array *array) {
  dg_text_printf(text, "%s(torch.%s, ", name, dg_dtype_table[array->dtype].name);
  dg_python_value(text, space, dg_workspace_integers(space, array->sizes, array->rank));
}

typedef struct element {
  double value;
  int64_t index;
} element;

static int ascending(const void *a, const void *b) {
  double x = ((const element *)a)->value, y = ((const element *)b)->value;
  return (x > y) - (x < y);
}

/* Quantiles keep the mean: a pool that leaned to one side would make long sums far larger than
 * those that the tolerance was worked out for. */
static void choose_pool(const dg_array *array, int64_t pool[POOL]) {
  enum { EACH = 128, SURVEYED = POOL * EACH };
  element survey[SURVEYED];
  for (int64_t i = 0; i < SURVEYED; i++) {
    double parts[2];
    int64_t index = i * dg_array_count(array) / SURVEYED;
    read_element(array, index, parts);
    survey[i] = (element){isnan(parts[0]) ? INFINITY : parts[0], index};
  }
  qsort(survey, SURVEYED, sizeof *survey, ascending);
  for (int i = 0; i < POOL; i++) pool[i] = survey[i * EACH + EACH / 2].index;
}

const char *dg_python_dtype(dg_dtype dtype, dg_arena *arena) {
  if (dtype == DG_FLOAT32 || dtype == DG_INT64 || dtype == DG_BOOL) return "";
  return dg_arena_printf(arena, ", dtype=torch.%s", dg_dtype_table[dtype].name);
}

static void add_nested(dg_text *text, const dg_array *array, int dim, int64_t *next) {
  if (dim == array->rank) {
    add_element(text, array, (*next)++);
    return;
  }
  for (int64_t i = 0; i < array->sizes[dim]; i++) {
    dg_text_add(text, i ? ", " : "[");
    add_nested(text, array, dim + 1, next);
  }
  dg_text_add(text, "]");
}

static void add_array(dg_text *text, dg_workspace *space, const dg_array *array, bool may_pack) {
  int64_t count = array->data ? dg_array_count(array) : 0, next = 0, pool[POOL];
  if (count == 0) {
    dg_text_add(text, "torch.empty(");
    dg_python_value(text, space, dg_workspace_integers(space, array->sizes, array->rank));
    dg_text_printf(text, ", dtype=torch.%s", dg_dtype_table[array->dtype].name);
  } else if (count <= DG_MOST_LISTED) {
    dg_text_add(text, "torch.tensor(");
    add_nested(text, array, 0, &next);
    dg_text_add(text, dg_python_dtype(array->dtype, &space->arena));
  } else if (may_pack && dg_can_pack(array)) {
    open_call(text, space, "packed", array);
    dg_pack(text, array);
  } else {
    choose_pool(array, pool);
    open_call(text, space, "sampled", array);
    for (int i = 0; i < POOL; i++) {
      dg_text_add(text, i ? ", " : ", [");
      add_element(text, array, pool[i]);
    }
    dg_text_add(text, "]");
    add_kept(text, array, count);
  }
  dg_text_add(text, ")");
}

/* An operand that will be expanded must stay the same along its first dimension. */
static void add_tensor(dg_text *text, dg_workspace *space, dg_value tensor, bool may_pack) {
  dg_array array = dg_workspace_info(space, dg_workspace_dense(space, tensor)).array, first = array;
  first.sizes[0] = 1;
  size_t size = dg_dtype_table[array.dtype].size;
  size_t all = size * (size_t)dg_array_count(&array), slice = size * (size_t)dg_array_count(&first);
  bool repeats =
      array.data && all > slice && memcmp(array.data, (char *)array.data + slice, all - slice) == 0;
  add_array(text, space, repeats ? &first : &array, may_pack);
  if (!repeats) return;
  dg_text_add(text, ".expand(");
  dg_python_value(text, space, dg_workspace_integers(space, array.sizes, array.rank));
  dg_text_add(text, ").contiguous()");
}

/* Ties would give an op that selects several right answers. */
static bool add_distinct(dg_text *text, dg_workspace *space, dg_value tensor) {
  dg_array array = dg_workspace_info(space, tensor).array;
  if (dg_array_count(&array) <= DG_MOST_LISTED || tensor.kind != DG_VALUE_TENSOR ||
      dg_dtype_table[array.dtype].kind == DG_KIND_COMPLEX)
    return false;
  open_call(text, space, "distinct", &array);
  for (int end = 0; end < 2; end++) {
    dg_value extreme = DG_CALL(space, end ? "max" : "min", tensor);
    dg_text_add(text, ", ");
    add_real(text, dg_real(DG_CALL(space, "_local_scalar_dense", extreme)), array.dtype);
  }
  dg_text_add(text, ")");
  return true;
}

static void add_value(dg_text *text, dg_workspace *space, dg_value value, bool may_pack) {
  switch (value.kind) {
    case DG_VALUE_BOOL: dg_text_add(text, value.integer ? "True" : "False"); return;
    case DG_VALUE_INT: dg_text_printf(text, "%" PRId64, value.integer); return;
    case DG_VALUE_FLOAT: add_real(text, value.number[0], DG_FLOAT64); return;
    case DG_VALUE_COMPLEX: add_complex(text, value.number, DG_FLOAT64); return;
    case DG_VALUE_STRING: dg_python_string(text, value.string); return;
    case DG_VALUE_DTYPE: dg_text_printf(text, "torch.%s", dg_dtype_table[value.dtype].name); return;
    case DG_VALUE_TENSOR: add_tensor(text, space, value, may_pack); return;
    case DG_VALUE_LIST: break;
    default: dg_text_add(text, "None"); return;
  }
  dg_text_add(text, "[");
  for (int i = 0; i < value.count; i++) {
    if (i) dg_text_add(text, ", ");
    add_value(text, space, value.items[i], may_pack);
  }
  dg_text_add(text, "]");
}

void dg_python_value(dg_text *text, dg_workspace *space, dg_value value) {
  add_value(text, space, value, true);
}

void dg_python_like_value(dg_text *text, dg_workspace *space, dg_value value) {
  add_value(text, space, value, false);
}

bool dg_holds_tensors(dg_value value) {
  for (int i = 0; value.kind == DG_VALUE_LIST && i < value.count; i++) {
    if (dg_holds_tensors(value.items[i])) return true;
  }
  return value.kind == DG_VALUE_TENSOR;
}

typedef struct translator {
  dg_text *text;
  dg_sampler sampler;
  const char *operand; /* the format that names one */
} translator;

static void translate(translator *t, const dg_expr *expr);

static void translate_items(translator *t, const dg_expr *expr, const char *opening,
                            const char *closing) {
  dg_text_add(t->text, opening);
  for (size_t i = 0; i < expr->items.count; i++) {
    const dg_expr *item = expr->items.items[i];
    if (i) dg_text_add(t->text, ", ");
    if (item->keyword) dg_text_printf(t->text, "%s=", item->keyword);
    if (item->kind == DG_EXPR_SPREAD) dg_text_add(t->text, "*");
    translate(t, item->kind == DG_EXPR_SPREAD ? item->items.items[0] : item);
  }
  dg_text_add(t->text, closing);
}

static void translate_name(translator *t, const char *name) {
  const dg_input_spec *spec = t->sampler.spec;
  const dg_expr *bound = dg_input_spec_binding(spec, name);
  if (dg_parameter_index(spec->row->schema, name) >= 0) {
    dg_text_printf(t->text, t->operand, name);
  } else if (bound) {
    const char *outer = t->sampler.owner;
    t->sampler.owner = name;
    translate(t, bound);
    t->sampler.owner = outer;
  } else {
    dg_text_add(t->text, name);
  }
}

static void translate_call(translator *t, const dg_expr *call) {
  const dg_expr *const *items = call->items.items;
  if (dg_equal(call->name, "pick")) {
    translate(t, items[dg_real(dg_evaluate(&t->sampler, items[0], NULL)) != 0 ? 1 : 2]);
  } else if (dg_equal(call->name, "cast")) {
    translate(t, items[0]);
    dg_text_printf(t->text, ".to(torch.%s)", dg_dtype_table[t->sampler.spec->dtype].name);
  } else if (dg_equal(call->name, "permutation")) {
    translate_items(t, call, "torch.randperm(", ", generator=chance)");
  } else {
    dg_text_printf(t->text, "aten.%s", call->name);
    translate_items(t, call, "(", ")");
  }
}

/* Whatever holds no tensor is already known, and so is written as its value. */
static void translate(translator *t, const dg_expr *expr) {
  dg_value value = dg_evaluate(&t->sampler, expr, NULL);
  if (!dg_holds_tensors(value) || dg_is_generator(expr)) {
    dg_python_value(t->text, t->sampler.space, value);
  } else if (expr->kind == DG_EXPR_NAME) {
    translate_name(t, expr->name);
  } else if (expr->kind == DG_EXPR_LIST) {
    translate_items(t, expr, "[", "]");
  } else if (expr->kind == DG_EXPR_CALL) {
    translate_call(t, expr);
  } else {
    bool subscripts = expr->kind == DG_EXPR_SUBSCRIPT;
    dg_text_add(t->text, subscripts ? "" : "(");
    translate(t, expr->items.items[0]);
    dg_text_printf(t->text, subscripts ? "[" : " %s ", expr->name);
    translate(t, expr->items.items[1]);
    dg_text_add(t->text, subscripts ? "]" : ")");
  }
}

static translator translator_for(dg_text *text, dg_reference *reference, const char *operand) {
  return (translator){text,
                      dg_sampler_on_results(&reference->space, &reference->spec, &reference->inputs,
                                            reference->cpu.results),
                      operand};
}

bool dg_python_is_exact(dg_workspace *space, dg_value value, bool may_pack) {
  dg_value flat = dg_flattened(space, value);
  for (int i = 0; i < flat.count; i++) {
    dg_array array = dg_workspace_info(space, flat.items[i]).array;
    if (!array.data || dg_array_count(&array) <= DG_VALUE_PERIOD) continue;
    if (!may_pack || !dg_can_pack(&array)) return false;
  }
  return true;
}

void dg_python_like_operand(dg_text *text, dg_reference *reference, int parameter) {
  const dg_input_spec *spec = &reference->spec;
  dg_value value = reference->inputs.arguments[parameter];
  const dg_expr *generator = dg_input_spec_generator(spec, parameter);
  const dg_operand_spec *operand_spec = &spec->operand_specs[parameter];
  if (generator && dg_equal(generator->name, "distinct") && !operand_spec->set &&
      !operand_spec->repeat && add_distinct(text, &reference->space, value)) {
    return;
  }
  /* What is computed from a sampled operand must be computed again, whatever its own size. */
  if (generator) {
    dg_python_like_value(text, &reference->space, value);
    return;
  }
  translator t = translator_for(text, reference, "%s");
  t.sampler.owner = spec->row->schema->parameters.items[parameter].name;
  translate(&t, dg_input_spec_binding(spec, t.sampler.owner));
}

void dg_python_property(dg_text *text, dg_reference *reference, const dg_expr *expr) {
  translator t = translator_for(text, reference, "cast(%s)");
  translate(&t, expr);
}
