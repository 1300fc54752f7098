#include "harness/trace/synthetic_input.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "harness/trace/fitted_input.h"
#include "opinfo/sample.h"

static void add_sizes(dg_text *text, const dg_array *array, bool collapse) {
  dg_text_add(text, "[");
  for (int dim = 0; dim < array->rank; dim++) {
    bool repeats = collapse && array->strides[dim] == 0 && array->sizes[dim] > 1;
    dg_text_printf(text, "%s%" PRId64, dim ? "," : "", repeats ? 1 : array->sizes[dim]);
  }
  dg_text_add(text, "]");
}

static bool may_repeat_places(const json_t *index) {
  bool may = json_object_get(index, "range") != NULL;
  for (size_t i = 0; i < json_array_size(index); i++) {
    if (json_is_true(json_object_get(json_array_get(index, i), "distinct"))) return false;
    may |= may_repeat_places(json_array_get(index, i));
  }
  return may && !json_is_true(json_object_get(index, "distinct"));
}

/* Synthetic indices may name a place twice, and then any of the values written there may win. So
 * those values must all be alike. */
static bool must_be_uniform(const dg_synthetic_input *s, const json_t *tensor) {
  static const char *const WRITERS[][3] = {{"scatter", "index", "src"},
                                           {"index_copy", "index", "source"},
                                           {"put", "index", "source"},
                                           {"index_put", "indices", "values"},
                                           {"_index_put_impl", "indices", "values"},
                                           {"max_unpool2d", "indices", "self"},
                                           {"max_unpool3d", "indices", "self"}};
  const json_t *arguments = s->call->arguments;
  if (json_is_true(json_object_get(arguments, "accumulate"))) return false;
  for (size_t i = 0; i < DG_COUNT(WRITERS); i++) {
    if (dg_equal(s->call->op, WRITERS[i][0]) && json_object_get(arguments, WRITERS[i][2]) == tensor)
      return may_repeat_places(json_object_get(arguments, WRITERS[i][1]));
  }
  return false;
}

/* Floating-point values are drawn as the op's own row draws them. */
static void add_draw(const dg_synthetic_input *s, const json_t *tensor, const dg_expr *usual,
                     dg_text *text) {
  dg_array array = dg_traced_tensor(tensor);
  bool inexact = dg_dtype_is_inexact(array.dtype);
  const char *function = json_is_true(json_object_get(tensor, "distinct")) ? "distinct" : "values";
  if (inexact && usual && dg_generator_has_case_dtype(usual)) function = usual->name;
  dg_text_printf(text, "%s(", function);
  add_sizes(text, &array, true);
  const json_t *range = json_object_get(tensor, "range");
  for (size_t end = 0; end < 2; end++) {
    const char *keyword = end ? "high" : "low";
    const dg_expr *bound = inexact && usual ? dg_expr_argument(usual, end + 1, keyword) : NULL;
    dg_workspace scratch = {0};
    dg_value value =
        bound ? dg_evaluate(&(dg_sampler){.space = &scratch, .spec = s->usual}, bound, NULL)
              : dg_none();
    dg_workspace_free(&scratch);
    if (json_array_size(range) == 2)
      value = dg_number(json_number_value(json_array_get(range, end)));
    if (must_be_uniform(s, tensor)) value = dg_number(1);
    if (dg_is_number(value)) dg_text_printf(text, ",%s=%.17g", keyword, dg_real(value));
  }
  if (array.dtype != s->call->dtype || !inexact)
    dg_text_printf(text, ",dtype=%s", dg_dtype_table[array.dtype].name);
  dg_text_add(text, ")");
}

static void add_tensor(const dg_synthetic_input *s, const json_t *tensor, const dg_expr *usual,
                       dg_text *text) {
  dg_array array = dg_traced_tensor(tensor);
  const bool repeats = dg_array_repeats(&array);
  if (repeats) dg_text_add(text, "expand(");
  const char *fitted = dg_fitted_input(s->call, tensor, s->arena);
  if (!fitted) add_draw(s, tensor, usual, text);
  for (const char *at = fitted; at && *at; at++) {
    if (*at == '$') {
      add_sizes(text, &array, true);
    } else {
      dg_text_add_bytes(text, at, 1);
    }
  }
  if (!repeats) return;
  dg_text_add(text, ",");
  add_sizes(text, &array, false);
  dg_text_add(text, ")");
}

static void add_number(dg_text *text, const json_t *number) {
  /* JSON has no NaN or infinity, so those are strings. */
  double value = json_is_string(number) ? strtod_l(json_string_value(number), NULL, dg_c_locale())
                                        : json_number_value(number);
  dg_text_printf(text, "%.17e", isnan(value) ? NAN : value);
}

void dg_synthetic_input_spell(const dg_synthetic_input *s, const json_t *value,
                              const dg_expr *usual, dg_text *text) {
  const json_t *inner = NULL;
  if (json_is_array(value)) {
    dg_text_add(text, "[");
    for (size_t i = 0; i < json_array_size(value); i++) {
      if (i) dg_text_add(text, ",");
      dg_synthetic_input_spell(s, json_array_get(value, i), usual, text);
    }
    dg_text_add(text, "]");
  } else if (json_object_get(value, "shape") && json_object_get(value, "dtype")) {
    add_tensor(s, value, usual, text);
  } else if ((inner = json_object_get(value, "dtype"))) {
    dg_text_add(text, dg_dtype_table[dg_dtype_parse(json_string_value(inner))].name);
  } else if (json_object_get(value, "device")) {
    dg_text_add(text, "tested_device");
  } else if ((inner = json_object_get(value, "real")) || json_is_real(value)) {
    add_number(text, inner ? inner : value);
    if (!json_object_get(value, "imag")) return;
    dg_text_add(text, "+1j*");
    add_number(text, json_object_get(value, "imag"));
  } else if (json_is_integer(value)) {
    /* The parser negates a positive number, and the least int64 has no positive twin. */
    json_int_t integer = json_integer_value(value);
    dg_text_printf(text, integer == INT64_MIN ? "%lld-1" : "%lld",
                   (long long)(integer + (integer == INT64_MIN)));
  } else if (json_is_string(value)) {
    /* Expressions have no escapes, and no op's option has a quote. */
    const char *string = json_string_value(value);
    dg_text_printf(text, "'%.*s'", (int)strcspn(string, "'"), string);
  } else {
    dg_text_add(text, json_is_true(value) ? "True" : json_is_false(value) ? "False" : "None");
  }
}
