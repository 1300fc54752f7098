/* copy_ and `to` in every direction. Whole buffers are compared, so a stray write shows too. */
#include <string.h>

#include "suites/core/operands.h"

static dg_arg shape_of(dg_test *t) {
  static const struct {
    const char *name;
    int rank;
    int64_t sizes[8];
  } shapes[] = {
      {"", 4, {2, 3, 5, 7}},   {"scalar", 0, {0}},      {"single", 1, {1}},
      {"empty", 2, {0, 7}},    {"tail", 2, {3, 1031}},  {"rank8", 8, {2, 3, 2, 2, 3, 2, 2, 3}},
      {"wide", 2, {2, 65539}}, {"tall", 2, {65539, 2}}, {"large", 2, {2053, 2053}},
  };
  const char *name = dg_setting_of(t, "shape");
  size_t i = 0;
  while (i + 1 < DG_COUNT(shapes) && !dg_equal(shapes[i].name, name)) i++;
  return (dg_arg){.kind = DG_ARG_INTS, .count = shapes[i].rank, .data = shapes[i].sizes};
}

/* Values for which every device must give one answer when they are cast. */
static dg_tensor *castable(dg_test *t, dg_dtype to, dg_arg shape) {
  const dg_dtype_info *source = &dg_dtype_table[t->dtype], *target = &dg_dtype_table[to];
  const dg_dtype *held_as = t->device->profile->computed_as;
  bool both_integers = source->kind == DG_KIND_INTEGER && target->kind == DG_KIND_INTEGER;
  if (both_integers && dg_dtype_table[held_as[to]].size > source->size)
    return dg_payload(t, t->dtype, shape);
  dg_tensor *values = dg_random(t, shape);
  bool leaves_range = source->kind != DG_KIND_BOOL && to == DG_UINT8;
  if (!leaves_range) return values;
  return DG_OP(t, "to.dtype", DG_OP(t, "abs", values), DG_DTYPE(source->name));
}

/* `role` is "src" or "dst". */
static dg_tensor *operand(dg_test *t, dg_tensor *buffer, const dg_arrangement *arrangement,
                          const char *role) {
  dg_tensor *view = dg_view_in(t, buffer, arrangement);
  if (strstr(dg_setting_of(t, "conj"), role)) view = DG_OP(t, "_conj", view);
  if (strstr(dg_setting_of(t, "neg"), role)) view = DG_OP(t, "_neg_view", view);
  return view;
}

static void check_copy(dg_test *t, dg_arg from, dg_arg to) {
  dg_arrangement src = dg_arrange(t, dg_setting_of(t, "src"), shape_of(t));
  dg_arrangement dst = dg_arrange(t, dg_setting_of(t, "dst"), shape_of(t));
  dg_dtype cast = dg_dtype_parse(dg_setting_of(t, "to"));
  bool computes = cast || *dg_setting_of(t, "neg") || *dg_setting_of(t, "conj");
  dg_tensor *values =
      computes ? castable(t, cast, src.buffer) : dg_payload(t, t->dtype, src.buffer);
  dg_tensor *expected = dg_payload(t, cast ? cast : t->dtype, dst.buffer);

  dg_tensor *source = dg_put(t, values, from), *destination = dg_put(t, expected, to);
  DG_CALL(t, "copy_", operand(t, destination, &dst, "dst"), operand(t, source, &src, "src"),
          *dg_setting_of(t, "non_blocking") != '\0');
  if (*dg_setting_of(t, "non_blocking")) dg_synchronize(t);
  DG_CALL(t, "copy_", operand(t, expected, &dst, "dst"), operand(t, values, &src, "src"));
  DG_EXPECT_EQUAL(t, destination, expected);
  DG_EXPECT_EQUAL(t, source, values);
}

#define IN_EACH_DIRECTION(name, ...)                                                 \
  DG_TEST(core, upload_##name, __VA_ARGS__) { check_copy(t, DG_HOST, DG_DEVICE); }   \
  DG_TEST(core, download_##name, __VA_ARGS__) { check_copy(t, DG_DEVICE, DG_HOST); } \
  DG_TEST(core, device_copy_##name, __VA_ARGS__) { check_copy(t, DG_DEVICE, DG_DEVICE); }

IN_EACH_DIRECTION(dense, DG_EVERY_DTYPE,
                  DG_SCENARIOS("plain", "shape=scalar", "shape=single", "shape=empty", "shape=tail",
                               "non_blocking=true"))

IN_EACH_DIRECTION(strided, DG_DTYPES("all"), DG_REQUIRES("strides"),
                  DG_SCENARIOS("src=offset", "src=transposed", "src=channels_last", "src=rows",
                               "src=sliced", "src=expanded", "src=broadcast", "dst=offset",
                               "dst=transposed", "dst=channels_last", "dst=rows", "dst=sliced",
                               "src=transposed,dst=transposed", "src=reversed,dst=reversed",
                               "src=sliced,dst=sliced", "src=channels_last,dst=transposed",
                               "shape=scalar,src=offset", "shape=scalar,dst=offset",
                               "shape=empty,src=offset,dst=offset",
                               "shape=tail,src=offset,dst=offset", "shape=rank8,src=reversed",
                               "shape=rank8,dst=reversed",
                               "src=transposed,dst=sliced,non_blocking=true",
                               "src=offset,dst=offset,non_blocking=true"))

/* A program makes these views on any device, with real strides or without. */
#define VIEWS                                                                               \
  DG_DTYPES("bool", "int64", "float16", "bfloat16", "float32"), DG_DEPTH("standard"),       \
      DG_SCENARIOS("src=transposed,dst=offset", "src=offset,dst=sliced",                    \
                   "src=channels_last,non_blocking=true", "src=expanded,dst=channels_last", \
                   "shape=rank8,src=reversed", "shape=scalar,src=offset,dst=offset",        \
                   "shape=wide,src=sliced,dst=rows")

DG_TEST(core, upload_view, VIEWS) { check_copy(t, DG_HOST, DG_DEVICE); }
DG_TEST(core, download_view, VIEWS) { check_copy(t, DG_DEVICE, DG_HOST); }

IN_EACH_DIRECTION(long, DG_DTYPES("uint8", "float16", "float32", "int64"), DG_DEPTH("standard"),
                  DG_REQUIRES("strides"),
                  DG_SCENARIOS("shape=wide", "shape=wide,src=transposed", "shape=wide,dst=rows",
                               "shape=tall,src=transposed", "shape=tall,dst=rows"))

IN_EACH_DIRECTION(large, DG_DTYPES("uint8", "float32"), DG_DEPTH("standard"),
                  DG_SCENARIOS("shape=large"))

#define CASTS(more)                                                                               \
  DG_SCENARIOS("to=bool" more, "to=uint8" more, "to=int8" more, "to=int16" more, "to=int32" more, \
               "to=int64" more, "to=float16" more, "to=bfloat16" more, "to=float32" more,         \
               "to=float64" more, "to=complex64" more, "to=complex128" more)

IN_EACH_DIRECTION(cast, DG_DTYPES("all"), CASTS(""))

IN_EACH_DIRECTION(strided_cast, DG_DTYPES("int64", "float16", "float32"), DG_REQUIRES("strides"),
                  CASTS(",src=reversed,dst=offset"))

IN_EACH_DIRECTION(offset_cast, DG_DTYPES("int64", "float16", "float32"), DG_DEPTH("standard"),
                  DG_REQUIRES("strides"), CASTS(",src=offset,dst=offset"))

IN_EACH_DIRECTION(cut, DG_DTYPES("uint8", "float16", "float32", "int64"), DG_DEPTH("standard"),
                  DG_REQUIRES("strides"),
                  DG_SCENARIOS("src=chunk", "src=heads", "src=fused", "dst=chunk", "dst=cache",
                               "src=fused,dst=cache"))

IN_EACH_DIRECTION(conjugated, DG_DTYPES("complex"), DG_REQUIRES("strides"),
                  DG_SCENARIOS("conj=src", "conj=dst", "conj=src+dst", "conj=src,neg=src",
                               "conj=src,src=transposed", "conj=dst,dst=sliced",
                               "conj=src,to=complex128", "conj=src,non_blocking=true"))

IN_EACH_DIRECTION(negated, DG_DTYPES("inexact"), DG_REQUIRES("strides"),
                  DG_SCENARIOS("neg=src", "neg=dst", "neg=src+dst", "neg=src,src=sliced"))

static void check_broadcast(dg_test *t, dg_arg from, dg_arg to) {
  dg_arg shape = dg_equal(t->scenario, "scalar") ? DG_SHAPE() : DG_SHAPE(3, 1, 7);
  dg_tensor *values = dg_payload(t, t->dtype, shape);
  dg_tensor *expected = dg_payload(t, t->dtype, DG_SHAPE(2, 3, 5, 7));
  dg_tensor *destination = dg_put(t, expected, to);
  DG_CALL(t, "copy_", destination, dg_put(t, values, from));
  DG_EXPECT_EQUAL(t, destination, DG_OP(t, "copy_", expected, values));
}

DG_TEST(core, copy_broadcasts, DG_DTYPES("all"), DG_SCENARIOS("scalar", "rows")) {
  t->step = "an upload";
  check_broadcast(t, DG_HOST, DG_DEVICE);
  t->step = "a download";
  check_broadcast(t, DG_DEVICE, DG_HOST);
  t->step = "a copy on the device";
  check_broadcast(t, DG_DEVICE, DG_DEVICE);
}

/* `to` keeps the strides of a tensor that has no gaps, and makes any other dense. */
static void check_move(dg_test *t, dg_arg from, dg_arg to) {
  dg_arrangement src = dg_arrange(t, dg_setting_of(t, "src"), shape_of(t));
  dg_arg format = DG_NAMED("memory_format", dg_setting_of(t, "format"));
  if (!*format.string) format.string = "preserve";
  dg_tensor *values = dg_payload(t, t->dtype, src.buffer), *source = dg_put(t, values, from);
  dg_tensor *moved =
      DG_OP(t, "_to_copy", dg_view_in(t, source, &src), DG_NAMED("device", to), format);
  dg_tensor *expected = DG_OP(t, "_to_copy", dg_view_in(t, values, &src), format);
  DG_EXPECT(t, dg_is_on(t, moved, to));
  DG_EXPECT_EQUAL(t, moved, expected);
  DG_EXPECT(t, dg_same_strides(t, moved, expected));
  DG_EXPECT(t, !dg_share_storage(t, moved, source));
}

#define MOVES                                                                                  \
  DG_DTYPES("bool", "int64", "float16", "float32", "complex64"), DG_REQUIRES("strides"),       \
      DG_SCENARIOS("plain", "src=offset", "src=transposed", "src=channels_last", "src=sliced", \
                   "src=expanded", "src=broadcast", "format=channels_last",                    \
                   "src=channels_last,format=contiguous", "shape=scalar,src=offset")

DG_TEST(core, move_to_device, MOVES) { check_move(t, DG_HOST, DG_DEVICE); }
DG_TEST(core, move_to_host, MOVES) { check_move(t, DG_DEVICE, DG_HOST); }
DG_TEST(core, move_on_device, MOVES) { check_move(t, DG_DEVICE, DG_DEVICE); }
