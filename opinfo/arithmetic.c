/* The operators of the table's expressions, with Python's meanings. */
#include <math.h>

#include "opinfo/sample.h"

static dg_value on_tensors(dg_workspace *space, const char *name, dg_value left, dg_value right) {
  static const char *const OPS[][2] = {
      {"+", "add.Tensor"},    {"-", "sub.Tensor"},       {"*", "mul.Tensor"}, {"/", "div.Tensor"},
      {"//", "floor_divide"}, {"%", "remainder.Tensor"}, {"@", "matmul"},     {"==", "eq.Tensor"},
      {"!=", "ne.Tensor"},    {"<", "lt.Tensor"},        {"<=", "le.Tensor"}, {">", "gt.Tensor"},
      {">=", "ge.Tensor"}};
  size_t i = 0;
  while (i + 1 < DG_COUNT(OPS) && !dg_equal(OPS[i][0], name)) i++;
  return DG_CALL(space, OPS[i][1], left, right);
}

static dg_value on_lists(dg_workspace *space, const char *name, dg_value left, dg_value right) {
  if (!dg_equal(name, "*") || right.kind != DG_VALUE_INT || right.integer < 0 ||
      right.integer > 4096) {
    return dg_workspace_fail(space, "a list can only be repeated");
  }
  dg_value list = dg_workspace_list(space, left.count * (int)right.integer);
  for (int i = 0; i < list.count; i++) list.items[i] = left.items[i % left.count];
  return list;
}

static double imaginary(dg_value number) {
  return number.kind == DG_VALUE_COMPLEX ? number.number[1] : 0;
}

static bool are_equal(dg_workspace *space, dg_value left, dg_value right) {
  if (left.kind == DG_VALUE_INT && right.kind == DG_VALUE_INT) return left.integer == right.integer;
  if (dg_is_number(left) && dg_is_number(right))
    return dg_real(left) == dg_real(right) && imaginary(left) == imaginary(right);
  if (left.kind != right.kind) return false;
  switch (left.kind) {
    case DG_VALUE_NONE: return true;
    case DG_VALUE_STRING: return dg_equal(left.string, right.string);
    case DG_VALUE_DTYPE: return left.dtype == right.dtype;
    case DG_VALUE_LIST:
      for (int i = 0; i < left.count && left.count == right.count; i++) {
        if (!are_equal(space, left.items[i], right.items[i])) return false;
      }
      return left.count == right.count;
    default:
      dg_workspace_fail(space, "devices and lists of tensors cannot be compared");
      return false;
  }
}

static dg_value on_complex(dg_workspace *space, const char *name, dg_value left, dg_value right) {
  double a = dg_real(left), b = imaginary(left);
  double c = dg_real(right), d = imaginary(right);
  switch (name[0]) {
    case '+': return (dg_value){.kind = DG_VALUE_COMPLEX, .number = {a + c, b + d}};
    case '-': return (dg_value){.kind = DG_VALUE_COMPLEX, .number = {a - c, b - d}};
    case '*': return (dg_value){.kind = DG_VALUE_COMPLEX, .number = {a * c - b * d, a * d + b * c}};
    default: return dg_workspace_fail(space, "complex numbers have no %s", name);
  }
}

static dg_value on_integers(dg_workspace *space, const char *name, int64_t a, int64_t b) {
  int64_t result = 0;
  bool overflows = a == INT64_MIN && b == -1;
  if (name[0] == '+') {
    overflows = __builtin_add_overflow(a, b, &result);
  } else if (name[0] == '-') {
    overflows = __builtin_sub_overflow(a, b, &result);
  } else if (name[0] == '*') {
    overflows = __builtin_mul_overflow(a, b, &result);
  } else if (b == 0) {
    return dg_workspace_fail(space, "division by zero");
  } else if (!overflows) {
    bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    result = name[0] == '%' ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
  }
  return overflows ? dg_workspace_fail(space, "%s overflows int64", name) : dg_integer(result);
}

static dg_value on_numbers(dg_workspace *space, const char *name, dg_value left, dg_value right) {
  double a = dg_real(left), b = dg_real(right);
  if (name[0] == '<') return dg_boolean(name[1] ? a <= b : a < b);
  if (name[0] == '>') return dg_boolean(name[1] ? a >= b : a > b);
  if (left.kind == DG_VALUE_COMPLEX || right.kind == DG_VALUE_COMPLEX)
    return on_complex(space, name, left, right);
  if (dg_equal(name, "/")) return dg_number(a / b);
  if (left.kind <= DG_VALUE_INT && right.kind <= DG_VALUE_INT)
    return on_integers(space, name, left.integer, right.integer);
  switch (name[0]) {
    case '+': return dg_number(a + b);
    case '-': return dg_number(a - b);
    case '*': return dg_number(a * b);
    case '/': return dg_integer((int64_t)floor(a / b));
    default: return dg_number(a - b * floor(a / b));
  }
}

dg_value dg_apply_operator(dg_workspace *space, const char *name, dg_value left, dg_value right) {
  bool with_none = left.kind == DG_VALUE_NONE || right.kind == DG_VALUE_NONE;
  bool with_tensor = left.kind == DG_VALUE_TENSOR || right.kind == DG_VALUE_TENSOR;
  if (with_tensor && !with_none) return on_tensors(space, name, left, right);
  if (name[0] == '=' || name[0] == '!')
    return dg_boolean(are_equal(space, left, right) == (name[0] == '='));
  if (left.kind == DG_VALUE_LIST) return on_lists(space, name, left, right);
  if (dg_is_number(left) && dg_is_number(right) && name[0] != '@')
    return on_numbers(space, name, left, right);
  return dg_workspace_fail(space, "the operands do not fit %s", name);
}
