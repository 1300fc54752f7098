#include "opinfo/corpus.h"

#include "tests/support/unit.h"

static dg_corpus_models bit_of(const char *name) {
  const dg_corpus_model *model = dg_corpus_model_find(name);
  ck_assert_ptr_nonnull(model);
  return DG_CORPUS_BIT(model - dg_corpus_get()->models.items);
}

TEST(an_op_names_its_models_and_how_they_use_it) {
  ck_assert_uint_le(dg_corpus_get()->models.count, 8 * sizeof(dg_corpus_models));
  const dg_op_use *bags = dg_corpus_op("_embedding_bag");
  ck_assert_uint_eq(bags->models, bit_of("dlrm") | bit_of("dlrm_training"));
  ck_assert_uint_eq(bags->inference, DG_DTYPE_BIT(DG_FLOAT32));
  ck_assert_uint_eq(dg_corpus_op("gelu_backward")->inference, 0);
  ck_assert(dg_corpus_op("gelu_backward")->training & DG_DTYPE_BIT(DG_FLOAT16));
  ck_assert_str_eq(dg_corpus_overload("add_.Tensor")->base, "add");
  ck_assert_uint_gt(dg_corpus_op("add")->calls, dg_corpus_overload("add.Tensor")->calls);
  ck_assert_ptr_null(dg_corpus_op("add.Tensor"));
  ck_assert_ptr_null(dg_corpus_op(NULL));
  ck_assert_ptr_null(dg_corpus_model_find("add"));
}

TEST(ops_are_ranked_by_models_and_then_by_calls) {
  const dg_op_uses *ops = &dg_corpus_get()->ops;
  ck_assert_uint_gt(ops->count, 100);
  for (size_t i = 1; i < ops->count; i++) {
    const dg_op_use *more = ops->items[i - 1], *less = ops->items[i];
    int lead = dg_corpus_count(more->models) - dg_corpus_count(less->models);
    ck_assert(lead > 0 || (lead == 0 && more->calls >= less->calls));
    ck_assert_uint_eq(less->rank, i);
  }
}
