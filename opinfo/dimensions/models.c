/* The layouts that models make, and offsets as large as theirs. */
#include "opinfo/dimensions/subject.h"

/* A row that declines any strided layout for an operand wants it dense. */
static bool may_be_strided(const subject *s, const char *prefix, const char *name) {
  static const char *const LAYOUTS[] = {"transposed", "padded", "sliced", "offset"};
  const dg_form_kind form = dg_equal(name, "out") ? DG_FORM_OUT : DG_FORM_OWN;
  for (size_t i = 0; i < DG_COUNT(LAYOUTS); i++) {
    const char *words = WORDS(s, "%s%s=%s", prefix, name, LAYOUTS[i]);
    if (dg_row_excludes(s->row, form, __builtin_ctz(s->list->primary), words)) return false;
  }
  return true;
}

static bool all_may_be_strided(const subject *s, const char *prefix) {
  EACH_OPERAND(s, o) {
    if (!may_be_strided(s, prefix, o->name)) return false;
  }
  return true;
}

void dg_add_model_layouts(const subject *s) {
  static const char *const LAYOUTS[] = {"chunk", "cache", "heads", "fused"};
  const char *rank = dg_subject_ranked(s, 4);
  if (!rank) rank = dg_subject_ranked(s, 3);
  if (!rank) rank = "";
  if (s->count == 0) return;
  dg_dtypes half = s->row->mixes ? dg_subject_half(s) : 0;
  bool all = all_may_be_strided(s, "");
  for (size_t i = 0; i < DG_COUNT(LAYOUTS) && all; i++)
    ADD(s, s->few | half, i < 2 ? DG_OWN_FIRST : DG_OWN_FORM, "%sall=%s", rank, LAYOUTS[i]);
  EACH_OPERAND(s, o) {
    if (s->count == 1 || (o->rank < 3 && !*rank) || !may_be_strided(s, "", o->name)) continue;
    ADD(s, s->few, DG_OWN_FORM, "%s%s=chunk", rank, o->name);
    if (!is_elementwise(s->row)) ADD(s, s->few, DG_OWN_FORM, "%s%s=heads", rank, o->name);
  }
  if (may_be_strided(s, "", "out")) ADD(s, s->few, DG_OUT_FORM, "%sout=cache", rank);
  if (!may_be_strided(s, "backward,", "incoming")) return;
  ADD(s, s->few, DG_OWN_FORM, "backward,%sincoming=chunk", rank); /* as the gradient of cat is */
  if (!is_elementwise(s->row) && all && all_may_be_strided(s, "backward,"))
    ADD(s, s->few, DG_OWN_FORM, "backward,%sall=fused,incoming=heads", rank);
}

static dg_dtypes narrowest(const subject *s) {
  static const dg_dtype BY_SIZE[] = {DG_UINT8,    DG_INT8,    DG_FLOAT16,
                                     DG_BFLOAT16, DG_FLOAT32, DG_INT32};
  for (size_t i = 0; i < DG_COUNT(BY_SIZE); i++) {
    if (s->row->dtypes & DG_DTYPE_BIT(BY_SIZE[i])) return DG_DTYPE_BIT(BY_SIZE[i]);
  }
  return s->list->primary;
}

/* 2^32 bytes are 2^31 elements of 16 bits and 2^32 of 8. An op with no such dtype goes twice as
 * far.
 */
void dg_add_vast_layouts(const subject *s) {
  if (dg_row_is_view(s->row)) return;
  const dg_dtypes half = dg_subject_half(s), one = half ? half : s->list->primary;
  const dg_dtypes least = narrowest(s);
  EACH_OPERAND(s, o) {
    if (o->rank == 0 || !may_be_strided(s, "", o->name)) continue;
    /* Each tensor of a list would take as much. */
    if (dg_ends_with(s->row->schema->parameters.items[o->index].type, "[]")) continue;
    ADD(s, one, DG_OWN_FORM, "%s=vast", o->name);
    if (s->row->mixes && o->rank >= 2) ADD(s, one, DG_OWN_FORM, "%s=vast_last", o->name);
    if (o != s->operands) continue;
    ADD(s, s->list->primary, DG_OWN_FORM, "%s=vast", o->name);
    ADD(s, least, DG_OWN_FORM, "%s=vast%s", o->name,
        least & (BIT(UINT8) | BIT(INT8)) ? "" : ",reach=8589934592");
    ADD(s, one & s->row->in_place_dtypes, DG_IN_PLACE_FORM, "%s=vast", o->name);
  }
  const dg_schema *out = s->row->forms[DG_FORM_OUT];
  if (out && !out->generated && out->results.count == 1 && may_be_strided(s, "", "out"))
    ADD(s, one, DG_OUT_FORM, "out=vast");
}
