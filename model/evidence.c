#include "model/evidence.h"

const char *const dg_symptom_names[DG_SYMPTOM_COUNT] = {
    [DG_WRONG_VALUES] = "wrong_values",
    [DG_NAN] = "nan",
    [DG_NAN_LOST] = "nan_lost",
    [DG_ZERO_SIGN] = "zero_sign",
    [DG_NOT_WRITTEN] = "not_written",
    [DG_INPUT_CHANGED] = "input_changed",
    [DG_OUT_OF_BOUNDS] = "out_of_bounds",
    [DG_ALIASED] = "aliased",
    [DG_WRONG_DEVICE] = "wrong_device",
    [DG_WRONG_DTYPE] = "wrong_dtype",
    [DG_WRONG_SHAPE] = "wrong_shape",
    [DG_WRONG_STRIDES] = "wrong_strides",
    [DG_NOT_REPRODUCIBLE] = "not_reproducible",
    [DG_NOT_RANDOM] = "not_random",
    [DG_WRONG_DISTRIBUTION] = "wrong_distribution",
    [DG_EXCEPTION] = "exception",
    [DG_NO_ERROR] = "no_error",
    [DG_LEAK] = "leak",
};

const char *const dg_pattern_names[DG_PATTERN_COUNT] = {
    [DG_ALL_NEGATED] = "negated",
    [DG_ALL_CONJUGATED] = "conjugated",
    [DG_IMAGINARY_LOST] = "imaginary_lost",
    [DG_LEFT_ZERO] = "zeros",
    [DG_ONLY_LAST] = "last",
    [DG_ONLY_TAIL] = "tail",
    [DG_MISPLACED] = "misplaced",
    [DG_ALL_EQUAL] = "constant",
};

const char *const dg_blame_names[DG_BLAME_COUNT] = {
    [DG_BLAME_TRANSFER] = "transfer", [DG_BLAME_VIEW] = "view",         [DG_BLAME_CAST] = "cast",
    [DG_BLAME_SEEDING] = "seeding",   [DG_BLAME_INNER_OP] = "inner_op",
};

const char *const dg_evidence_keys[DG_EVIDENCE_TEXTS] = {
    [DG_CULPRIT] = "culprit", [DG_TRIGGER] = "trigger",   [DG_SMALLEST] = "smallest",
    [DG_LIKE] = "like",       [DG_OPERANDS] = "operands", [DG_RERUN] = "rerun"};

static int index_of(const char *name, const char *const *names, int count) {
  for (int i = 1; name && i < count; i++) {
    if (dg_equal(names[i], name)) return i;
  }
  return 0;
}

dg_symptom dg_symptom_named(const char *name) {
  return (dg_symptom)index_of(name, dg_symptom_names, DG_SYMPTOM_COUNT);
}

dg_pattern dg_pattern_named(const char *name) {
  return (dg_pattern)index_of(name, dg_pattern_names, DG_PATTERN_COUNT);
}

dg_blame dg_blame_named(const char *name) {
  return (dg_blame)index_of(name, dg_blame_names, DG_BLAME_COUNT);
}
