#include "harness/trace/trace.h"

#include "harness/trace/fitted_input.h"
#include "tests/support/op_tables.h"

#define HEADER(calls) "{\"format\":\"devgauge-trace\",\"version\":1,\"calls\":" #calls "}\n"
#define TENSOR(shape, strides) \
  "{\"dtype\":\"float16\",\"shape\":[" shape "],\"strides\":[" strides "]}"
#define ADD(self)                                                                                 \
  "{\"op\":\"add.Tensor\",\"arguments\":{\"self\":" self                                          \
  ",\"other\":{\"dtype\":\"int64\",\"shape\":[3],"                                                \
  "\"strides\":[2],\"offset\":129,\"range\":[0,7]},\"alpha\":{\"real\":\"-inf\"}},\"results\":6}" \
  "\n"
#define CALL ADD(TENSOR("2,3", "1,2"))

static dg_trace trace;
static dg_workspace space;
static dg_scenario scenario;

static dg_status parse(const char *contents) {
  dg_text text = {0};
  dg_text_add(&text, contents);
  dg_trace_free(&trace);
  trace = (dg_trace){0};
  dg_status status = dg_trace_parse(&text, "m.trace", schemas, &trace, &error);
  dg_text_free(&text);
  return status;
}

static dg_status replay(size_t call) {
  return dg_traced_scenario(trace.calls.items[call], &table, 0, &space, &scenario, &error);
}

TEST(joined_traces_give_each_call_once_with_its_strides_and_alignment) {
  ASSERT_OK(load_row(SOUND_ROW), error);
  ASSERT_OK(parse(HEADER(1) CALL HEADER(1) CALL), error);
  ck_assert_uint_eq(trace.calls.count, 1);
  ASSERT_CONTAINS(trace.calls.items[0]->id, "trace/add.Tensor/float16/2x3-");
  ASSERT_OK(replay(0), error);
  ck_assert(scenario.geometries[0]->strides[0] == 1 && scenario.geometries[0]->strides[1] == 2);
  ck_assert(scenario.geometries[1]->strides[0] == 2 && scenario.geometries[1]->offset == 1);
}

static const char *const refused[][2] = {
    {"", "m.trace: the trace is empty"},
    {"{\"traceEvents\":[]}\n", "m.trace:1: this is not a trace"},
    {CALL, "m.trace:1: this is not a trace"},
    {"{\"format\":\"devgauge-trace\",\"version\":2}\n", "format version 2"},
    {HEADER(2) CALL "{\"op\":\"add.Te", "m.trace:3: the line is damaged or cut short"},
    {HEADER(2) CALL, "m.trace:2: the trace is cut short"},
    {HEADER(2) CALL HEADER(1) CALL, "m.trace:3: the trace is cut short"},
    {HEADER(1) "{\"op\":\"a\\nb\",\"arguments\":{}}", "m.trace:2: a call needs"},
    {HEADER(1) ADD(TENSOR("-1", "1")), "m.trace:2: a tensor needs"},
    {HEADER(1) ADD(TENSOR("2,3", "1")), "m.trace:2: a tensor needs"},
    {HEADER(1) ADD("{\"shape\":[1]}"), "m.trace:2: an argument is of no known kind"},
    {HEADER(1) ADD("[[[[[[1]]]]]]"), "m.trace:2: lists are nested"},
};

TEST_EACH(a_bad_trace_is_refused_with_its_line, DG_COUNT(refused)) {
  ASSERT_OK(load_row(SOUND_ROW), error);
  ck_assert_int_eq(parse(refused[_i][0]), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, refused[_i][1]);
}

static const char *const set_aside[][2] = {
    {ADD(TENSOR("4611686018427387904,4", "4,1")), "more than 2^36"},
    {ADD(TENSOR("2", "9223372036854775807")), "more than 2^36"},
    {ADD(TENSOR("1,1,1,1,1,1,1,1,1,1,1,1,1", "1,1,1,1,1,1,1,1,1,1,1,1,1")), "too many dimensions"},
    {ADD("{\"dtype\":\"float3\"}"), "unknown dtype float3"},
    {ADD("{\"opaque\":\"a Stream\"}"), "it takes a Stream"},
    {"{\"op\":\"acme::fused\",\"arguments\":{}}", "not an ATen op"},
};

TEST_EACH(a_call_that_cannot_be_replayed_is_kept_with_the_reason, DG_COUNT(set_aside)) {
  ASSERT_OK(load_row(SOUND_ROW), error);
  ASSERT_OK(parse(dg_arena_printf(&arena, HEADER(1) "%s", set_aside[_i][0])), error);
  ck_assert_int_eq(replay(0), DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, set_aside[_i][1]);
}

TEST(a_mutated_trace_loads_or_is_refused_by_name) {
  static const char SOUND[] = HEADER(1) CALL;
  static const char *const INSERTS[] = {
      "", "0", "-", "9223372036854775807", "99999", "[", "\"", ",1", "'", "null", "e308", "\n"};
  ASSERT_OK(load_row(SOUND_ROW), error);
  int loaded = 0;
  for (int round = 0; round < 5000; round++) {
    int at = (int)(unit_random() % (sizeof SOUND - 3)), dropped = (int)(unit_random() % 3);
    const char *insert = INSERTS[unit_random() % DG_COUNT(INSERTS)];
    if (parse(dg_arena_printf(&arena, "%.*s%s%s", at, SOUND, insert, SOUND + at + dropped)) ==
        DG_OK) {
      loaded += trace.calls.count && replay(0) == DG_OK;
    } else {
      ASSERT_CONTAINS(error.message, "m.trace:");
    }
  }
  ck_assert_int_gt(loaded, 200);
}

TEST(a_step_count_and_an_overflow_flag_are_not_drawn_at_random) {
  ASSERT_OK(load_row(SOUND_ROW), error);
  ASSERT_OK(
      parse(HEADER(1) "{\"op\":\"_fused_adamw_\",\"arguments\":{\"self\":[" TENSOR(
          "2", "1") "],\"state_steps\":[" TENSOR("", "") "],\"found_inf\":" TENSOR("", "") "}}\n"),
      error);
  const dg_traced_call call = *trace.calls.items[0];
  const json_t *steps = json_array_get(json_object_get(call.arguments, "state_steps"), 0);
  const json_t *weights = json_array_get(json_object_get(call.arguments, "self"), 0);
  const json_t *flag = json_object_get(call.arguments, "found_inf");
  ASSERT_CONTAINS(dg_fitted_input(&call, steps, &space.arena), "full(");
  ASSERT_CONTAINS(dg_fitted_input(&call, flag, &space.arena), "zeros(");
  ck_assert_ptr_null(dg_fitted_input(&call, weights, &space.arena));
}
