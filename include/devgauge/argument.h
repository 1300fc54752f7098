/* The arguments and results of DG_CALL. Include devgauge/test.h to use them.
 *
 * A tensor, an integer, a double or a string is passed as it is; a string also names a memory
 * format or a layout ("channels_last"). The macros here write the other kinds. */
#ifndef DG_ARGUMENT_H
#define DG_ARGUMENT_H

#include <stdbool.h>
#include <stdint.h>

typedef struct dg_tensor dg_tensor;

typedef enum dg_arg_kind {
  DG_ARG_END, /* follows the last argument */
  DG_ARG_NONE,
  DG_ARG_BOOL,
  DG_ARG_INT,
  DG_ARG_FLOAT,
  DG_ARG_COMPLEX,
  DG_ARG_STRING,
  DG_ARG_DTYPE,
  DG_ARG_DEVICE,
  DG_ARG_TENSOR,
  DG_ARG_INTS,
  DG_ARG_LIST,
  DG_ARG_OBJECT, /* a result that is good only as an argument */
} dg_arg_kind;

/* Fields that the kind does not use are zero, so any of them may be read. */
typedef struct dg_arg {
  dg_arg_kind kind;
  int count;        /* of a list */
  const char *name; /* passes it by keyword */
  int64_t integer;  /* also a bool */
  double number, imaginary;
  const char *string; /* also a dtype */
  dg_tensor *tensor;  /* in a result that is a list, its first item's */
  const void *data;
} dg_arg;

#define DG_NONE ((dg_arg){.kind = DG_ARG_NONE})
/* C's `true` is an integer, which fits a bool parameter. This makes a Scalar a bool. */
#define DG_BOOLEAN(value) ((dg_arg){.kind = DG_ARG_BOOL, .integer = (value) != 0})
#define DG_COMPLEX(re, im) ((dg_arg){.kind = DG_ARG_COMPLEX, .number = (re), .imaginary = (im)})
#define DG_DTYPE(spelling) ((dg_arg){.kind = DG_ARG_DTYPE, .string = (spelling)})
#define DG_HOST ((dg_arg){.kind = DG_ARG_DEVICE, .integer = 0})
#define DG_DEVICE ((dg_arg){.kind = DG_ARG_DEVICE, .integer = 1})
/* Any list of integers, the empty one too. Lists last until the end of the enclosing block. */
#define DG_SHAPE(...)                                                                  \
  ((dg_arg){.kind = DG_ARG_INTS,                                                       \
            .count = (int)(sizeof((int64_t[]){0, __VA_ARGS__}) / sizeof(int64_t)) - 1, \
            .data = (const int64_t[]){0, __VA_ARGS__} + 1})
/* A list of one to twelve arguments. */
#define DG_LIST(...) dg_arg_list_(DG_ARGS_(__VA_ARGS__))
#define DG_NAMED(keyword, value) dg_arg_named_((keyword), DG_ARG_(value))

/* What the macros above expand to. */
static inline dg_arg dg_arg_same_(dg_arg value) { return value; }
static inline dg_arg dg_arg_int_(int64_t value) {
  return (dg_arg){.kind = DG_ARG_INT, .integer = value};
}
static inline dg_arg dg_arg_bool_(bool value) { return DG_BOOLEAN(value); }
static inline dg_arg dg_arg_float_(double value) {
  return (dg_arg){.kind = DG_ARG_FLOAT, .number = value};
}
static inline dg_arg dg_arg_string_(const char *value) {
  return (dg_arg){.kind = DG_ARG_STRING, .string = value};
}
static inline dg_arg dg_arg_tensor_(dg_tensor *value) {
  return (dg_arg){.kind = DG_ARG_TENSOR, .tensor = value};
}
static inline dg_arg dg_arg_list_(const dg_arg *items) {
  dg_arg list = {.kind = DG_ARG_LIST, .data = items};
  while (items[list.count].kind != DG_ARG_END) list.count++;
  return list;
}
static inline dg_arg dg_arg_named_(const char *name, dg_arg value) {
  value.name = name;
  return value;
}

/* clang-format off */
#define DG_ARG_(value)                                                                  \
  _Generic((value), dg_arg: dg_arg_same_, dg_tensor *: dg_arg_tensor_,                  \
           char *: dg_arg_string_, const char *: dg_arg_string_, bool: dg_arg_bool_,    \
           float: dg_arg_float_, double: dg_arg_float_, default: dg_arg_int_)(value)
#define DG_END_ {.kind = DG_ARG_END}
#define DG_OP_AND_ARGS_(...) DG_PICK_(__VA_ARGS__, DG_SOME_, DG_SOME_, DG_SOME_, DG_SOME_, \
  DG_SOME_, DG_SOME_, DG_SOME_, DG_SOME_, DG_SOME_, DG_SOME_, DG_SOME_, DG_SOME_,         \
  DG_BARE_, )(__VA_ARGS__)
#define DG_BARE_(op) (op), (const dg_arg[]){DG_END_}
#define DG_SOME_(op, ...) (op), DG_ARGS_(__VA_ARGS__)
#define DG_PICK_(a, b, c, d, e, f, g, h, i, j, k, l, m, chosen, ...) chosen
#define DG_ARGS_(...) (const dg_arg[]){DG_PICK_(, __VA_ARGS__, DG_12_, DG_11_, DG_10_, DG_9_, \
  DG_8_, DG_7_, DG_6_, DG_5_, DG_4_, DG_3_, DG_2_, DG_1_, , )(__VA_ARGS__), DG_END_}
#define DG_1_(first) DG_ARG_(first)
#define DG_2_(first, ...) DG_ARG_(first), DG_1_(__VA_ARGS__)
#define DG_3_(first, ...) DG_ARG_(first), DG_2_(__VA_ARGS__)
#define DG_4_(first, ...) DG_ARG_(first), DG_3_(__VA_ARGS__)
#define DG_5_(first, ...) DG_ARG_(first), DG_4_(__VA_ARGS__)
#define DG_6_(first, ...) DG_ARG_(first), DG_5_(__VA_ARGS__)
#define DG_7_(first, ...) DG_ARG_(first), DG_6_(__VA_ARGS__)
#define DG_8_(first, ...) DG_ARG_(first), DG_7_(__VA_ARGS__)
#define DG_9_(first, ...) DG_ARG_(first), DG_8_(__VA_ARGS__)
#define DG_10_(first, ...) DG_ARG_(first), DG_9_(__VA_ARGS__)
#define DG_11_(first, ...) DG_ARG_(first), DG_10_(__VA_ARGS__)
#define DG_12_(first, ...) DG_ARG_(first), DG_11_(__VA_ARGS__)
/* clang-format on */

#endif
