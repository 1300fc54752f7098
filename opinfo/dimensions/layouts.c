/* Strides, offsets, ranks and aliasing. */
#include "opinfo/dimensions/subject.h"

/* `prefix` is "" or "backward,". */
void dg_add_operand_layouts(const subject *s, const char *prefix, const operand *o) {
  dg_dtypes rarer = *prefix ? s->few : EVERY;
  ADD(s, rarer, DG_OWN_FIRST, "%s%s=offset", prefix, o->name);
  if (o->rank >= 1)
    ADD(s, o->rank == 1 ? EVERY : rarer, DG_OWN_FIRST, "%s%s=sliced", prefix, o->name);
  if (o->rank >= 2) ADD(s, EVERY, DG_OWN_FIRST, "%s%s=transposed", prefix, o->name);
  if (o->rank >= 2) ADD(s, s->few, DG_OWN_FIRST, "%s%s=padded", prefix, o->name);
  if (o->rank >= 3) ADD(s, s->few, DG_OWN_FIRST, "%s%s=permuted", prefix, o->name);
  if (has_images(o->rank)) ADD(s, EVERY, DG_OWN_FIRST, "%s%s=channels_last", prefix, o->name);
  /* Of computed operands, only the first is free to repeat itself: the rest depend on others. */
  if (o->rank >= 1 && (o->drawn || o == s->operands))
    ADD(s, rarer, DG_OWN_FIRST, "%s%s=expanded", prefix, o->name);
  if (*prefix) return;
  if (o->drawn && !o->in_case_dtype) {
    if (o->ranged) ADD(s, s->few, DG_OWN_FORM, "%s=neg", o->name);
    return;
  }
  ADD(s, COMPLEX, DG_OWN_FIRST, "%s=conj", o->name);
  ADD(s, FLOATING | COMPLEX, DG_OWN_FIRST, "%s=neg", o->name);
  if (o->drawn) ADD(s, BIT(UINT8) | BIT(INT32) | BIT(INT64), DG_OWN_FORM, "%s=neg", o->name);
}

void dg_add_layouts(const subject *s) {
  static const char *const DESTINATIONS[] = {"transposed", "sliced", "offset", "resized"};
  ADD(s, EVERY, DG_EVERY_FORM, "dense");
  EACH_OPERAND(s, o) dg_add_operand_layouts(s, "", o);
  for (size_t i = 0; i < DG_COUNT(DESTINATIONS); i++)
    ADD(s, EVERY, DG_OUT_FORM, "out=%s", DESTINATIONS[i]);
  ADD(s, s->few, DG_OUT_FORM, "out=padded");
  if (has_images(s->rank)) ADD(s, EVERY, DG_OUT_FORM, "out=channels_last");
  if (s->count == 0) return;
  ADD(s, s->few, DG_OUT_FORM, "all=transposed,out=transposed");
  ADD(s, s->few, DG_OUT_FORM, "all=offset,out=sliced");
  if (s->count == 1) return;
  ADD(s, EVERY, DG_OWN_FIRST, "all=transposed");
  ADD(s, s->few, DG_OWN_FIRST, "all=offset");
  ADD(s, s->few, DG_OWN_FIRST, "%s=transposed,%s=sliced", s->operands[0].name, s->operands[1].name);
  if (has_images(s->rank)) ADD(s, EVERY, DG_OWN_FIRST, "all=channels_last");
}

bool dg_all_can_be(const subject *s, const char *prefix, const char *layout) {
  EACH_OPERAND(s, o) {
    const char *words =
        dg_arena_printf(s->list->arena, "%s%s=%s,%s=offset", prefix, o->name, layout, o->name);
    if (dg_row_excludes(s->row, DG_FORM_OWN, DG_FLOAT32, words)) return false;
    if (dg_equal(layout, "expanded") && !o->drawn) return false;
  }
  return true;
}

/* Several layouts at once, so that each meets every form, dtype and gradient in few cases. */
void dg_add_combined_layouts(const subject *s) {
  static const char *const LAYOUTS[] = {"sliced", "expanded", "channels_last"};
  if (s->count == 0 || s->rank == 0) return;
  for (int backward = 0; backward <= 1; backward++) {
    const char *prefix = backward ? "backward," : "";
    for (size_t i = 0; i < DG_COUNT(LAYOUTS) - !has_images(s->rank); i++) {
      if (dg_all_can_be(s, prefix, LAYOUTS[i]))
        ADD(s, EVERY, DG_EVERY_FORM, "%sall=%s,all=offset", prefix, LAYOUTS[i]);
    }
  }
  ADD(s, EVERY, DG_OUT_FORM, "all=offset,out=sliced,out=offset");
  if (s->row->dims.count) ADD(s, EVERY, DG_OUT_FORM, "dims=3,all=offset,out=offset");
  if (s->count == 1) return;
  ADD(s, EVERY, DG_EVERY_FORM, "%s=transposed,%s=offset", s->operands[0].name, s->operands[1].name);
  if (s->row->dims.count == 0) return;
  /* With all sizes equal and odd, unlike operands have one shape, and can be taken for each other.
   */
  EACH_OPERAND(s, o) {
    if (o->rank >= 2) ADD(s, EVERY, DG_OWN_FORM, "dims=3,%s=transposed", o->name);
  }
}

/* Many ops leave zeros as they are, which invites a short cut that returns the input itself. */
static void idle_call(const subject *s) {
  const operand *o = s->operands;
  if (!o->data || dg_row_is_view(s->row)) return;
  const char *words = dg_arena_printf(s->list->arena, "%s=zeros", o->name);
  for (int dtype = DG_BOOL; dtype <= DG_COMPLEX128; dtype++) {
    if (!dg_row_excludes(s->row, DG_FORM_OWN, dtype, words))
      ADD(s, DG_DTYPE_BIT(dtype), DG_OWN_FORM, "%s=nought", o->name);
  }
}

void dg_add_aliasing(const subject *s) {
  if (s->count == 0 || s->row->mutates || s->row->oracle >= DG_ORACLE_RANDOM) return;
  idle_call(s);
  bool is_view = dg_row_is_view(s->row);
  ADD(s, is_view ? EVERY : s->few, DG_OWN_FORM, "alias");
  if (!is_view && !s->row->keeps_strides) return;
  ADD(s, EVERY, DG_OWN_FORM, "all=transposed,strides");
  ADD(s, s->few, DG_OWN_FORM, "strides");
  ADD(s, s->few, DG_OWN_FORM, "%sall=channels_last,strides", has_images(s->rank) ? "" : "rank=4,");
}

/* Gives each operand in turn four dimensions, and then six, by the length of its batch. */
static void operand_ranks(const subject *s, const operand *o) {
  int rest = o->rank - (int)s->row->batch.count;
  if (rest < 0) return;
  if (rest < 4 && o->rank != 4)
    ADD(s, EVERY, o == s->operands && rest ? DG_EVERY_FORM : DG_OWN_FIRST,
        "rank=%d,%s=channels_last", 4 - rest, o->name);
  if (rest < 6) ADD(s, EVERY, DG_OWN_FIRST, "rank=%d,%s=permuted", 6 - rest, o->name);
}

void dg_add_ranks(const subject *s) {
  if (s->row->batch.count == 0) return;
  for (int rank = 0; rank <= 3; rank++) {
    if (rank != (int)s->row->batch.count)
      ADD(s, rank < 2 ? EVERY : s->few, DG_OWN_FIRST, "rank=%d", rank);
  }
  ADD(s, s->few, DG_OUT_FORM, "rank=0,out=offset");
  ADD(s, s->few, DG_OUT_FORM, "rank=4,out=channels_last");
  ADD(s, s->few, DG_OUT_FORM, "rank=6,out=permuted");
  ADD(s, s->few, DG_OWN_FIRST, "rank=5");
  if (s->count == 0) return;
  const char *first = s->operands[0].name;
  ADD(s, EVERY, DG_OWN_FIRST, "rank=0,all=offset");
  ADD(s, EVERY, DG_OWN_FIRST, "rank=4,%s=channels_last", first);
  ADD(s, EVERY, DG_OWN_FIRST, "rank=6,%s=permuted", first);
  ADD(s, s->few, DG_OWN_FIRST, "rank=5,all=permuted");
  ADD(s, s->few, DG_OWN_FIRST, "rank=8,all=permuted");
  /* A batch of matrices reaches six dimensions sooner. */
  if (s->row->most_rank < 5) ADD(s, EVERY, DG_OWN_FIRST, "rank=%d,all=permuted", s->row->most_rank);
  if (s->count > 1) ADD(s, s->few, DG_OWN_FIRST, "rank=4,all=channels_last");
  if (s->count > 1) ADD(s, s->few, DG_OWN_FIRST, "rank=4,%s=channels_last", s->operands[1].name);
  if (s->count > 1) ADD(s, s->few, DG_OWN_FIRST, "rank=6,%s=permuted", s->operands[1].name);
  EACH_OPERAND(s, o) operand_ranks(s, o);
}
