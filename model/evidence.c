#include "model/evidence.h"

#include <string.h>

#include "model/id.h"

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

const char *const dg_ignored_names[DG_IGNORED_COUNT] = {
    [DG_IGNORES_OPTION] = "option",           [DG_IGNORES_STRIDES] = "strides",
    [DG_IGNORES_UNLIKE] = "unlike",           [DG_IGNORES_OFFSET] = "offset",
    [DG_IGNORES_OUT_STRIDES] = "out_strides", [DG_IGNORES_OUT_OFFSET] = "out_offset",
};

const char *const dg_evidence_keys[DG_EVIDENCE_TEXTS] = {
    [DG_CULPRIT] = "culprit", [DG_TRIGGER] = "trigger",   [DG_SMALLEST] = "smallest",
    [DG_LIKE] = "like",       [DG_OPERANDS] = "operands", [DG_RERUN] = "rerun",
    [DG_IGNORED] = "ignored"};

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

unsigned dg_ignored_in(const char *text) {
  unsigned found = 0;
  for (const char *at = text; at && *at; at += strcspn(at, ","), at += *at == ',') {
    for (unsigned i = 0; i < DG_IGNORED_COUNT; i++)
      found |= (unsigned)dg_span_is((dg_span){at, strcspn(at, ",=")}, dg_ignored_names[i]) << i;
  }
  return found;
}

void dg_ignored_describe(const char *text, dg_text *sentence) {
  static const char *const SENTENCES[DG_IGNORED_COUNT] = {
      [DG_IGNORES_OPTION] = "optional arguments are ignored",
      [DG_IGNORES_STRIDES] = "an input's strides are ignored",
      [DG_IGNORES_UNLIKE] = "each input is read with the first one's strides",
      [DG_IGNORES_OFFSET] = "an input's storage offset is ignored",
      [DG_IGNORES_OUT_STRIDES] = "the result's strides are ignored",
      [DG_IGNORES_OUT_OFFSET] = "the destination's storage offset is ignored"};
  const unsigned found = dg_ignored_in(text);
  if (!found) return;
  const char *name = strchr(text, '=');
  if (name && !dg_equal(name, "=all")) {
    dg_text_printf(sentence, "the argument %s is ignored", name + 1);
  } else {
    dg_text_add(sentence, SENTENCES[__builtin_ctz(found)]);
  }
}
