#include "model/id.h"

#include "tests/support/unit.h"

static const struct {
  const char *id, *suite, *name, *base;
  dg_dtype dtype;
  const char *scenario, *backend;
} IDS[] = {
    {"core/add_.Tensor/float32/self=transposed", "core", "add_.Tensor", "add", DG_FLOAT32,
     "self=transposed", ""},
    {"core/__and__.Tensor/bool/dense", "core", "__and__.Tensor", "__and__", DG_BOOL, "dense", ""},
    {"core/seeding/twice", "core", "seeding", "seeding", DG_NO_DTYPE, "twice", ""},
    {"dynamo/mlp/float16/backend=eager", "dynamo", "mlp", "mlp", DG_FLOAT16, "", "eager"},
    {"dynamo/mlp/backend=eager", "dynamo", "mlp", "mlp", DG_NO_DTYPE, "", "eager"},
    {"upstream/test_ops/TestCommon/test_out_int8", "upstream", "test_ops", "test_ops", DG_INT8,
     "TestCommon/test_out_int8", ""},
    {"core/cast_to_int8", "core", "cast_to_int8", "cast_to_int8", DG_NO_DTYPE, "", ""},
    {"models/vit/add_.Tensor/float16/8-ab", "models", "add_.Tensor", "add", DG_FLOAT16, "8-ab", ""},
    {"co*", "co*", "", "", DG_NO_DTYPE, "", ""},
    {"", "", "", "", DG_NO_DTYPE, "", ""},
};

TEST_EACH(an_id_is_taken_apart, DG_COUNT(IDS)) {
  dg_id id = dg_id_parse(IDS[_i].id);
  ck_assert(dg_span_is(id.suite, IDS[_i].suite));
  ck_assert(dg_span_is(id.model, dg_span_is(id.suite, "models") ? "vit" : ""));
  ck_assert(dg_span_is(id.name, IDS[_i].name));
  ck_assert(dg_span_is(dg_id_base_name(&id), IDS[_i].base));
  ck_assert_int_eq(id.dtype, IDS[_i].dtype);
  ck_assert(dg_span_is(id.scenario, IDS[_i].scenario));
  ck_assert(dg_span_is(id.backend, IDS[_i].backend));
}
