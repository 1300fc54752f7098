/* Many calls, new shapes, deterministic mode and threads. */
#include "opinfo/dimensions/subject.h"

/* Enough to see memory grow, after which a case goes on by itself; and to meet a rare race. */
enum { FEW_CALLS = 16, MANY_CALLS = 128 };

/* Whether a kernel's threads share results or scratch memory, as in a sum or a scatter. */
static bool may_race(const subject *s) {
  bool indexes = false;
  EACH_OPERAND(s, o) indexes |= o->indexes;
  return (s->row->mixes || indexes) && s->row->oracle < DG_ORACLE_RANDOM;
}

/* What a kernel allocates on the way depends on the form, the dtype and the layout. */
static void leaks(const subject *s) {
  const dg_row *row = s->row;
  ADD(s, s->few, row->leads ? DG_OWN_FIRST : DG_OWN_FORM, "calls=%d", FEW_CALLS);
  if (row->oracle == DG_ORACLE_RANDOM || !row->leads) return;
  ADD(s, s->few, DG_OWN_FORM, "backward,calls=%d", FEW_CALLS);
  if (s->dims.count) ADD(s, s->few, DG_OWN_FORM, "shapes=%d", FEW_CALLS);
  ADD(s, BIT(FLOAT16), DG_OWN_FORM, "calls=%d", FEW_CALLS);
  if (!row->mixes) return;
  ADD(s, BIT(BFLOAT16), DG_OWN_FORM, "calls=%d", FEW_CALLS);
  if (s->count) ADD(s, s->few, DG_OWN_FORM, "all=transposed,calls=%d", FEW_CALLS);
}

/* Several warps' work, and little more: a factorisation costs far more than its elements. */
static int race_size(const subject *s) {
  if (s->dims.count > 3) return 8;
  return s->row->compare || s->row->scales ? 16 : s->dims.count == 3 ? 32 : 64;
}

static void races(const subject *s) {
  const int size = race_size(s);
  /* Products, convolutions and attention have other kernels for matrix units. */
  const bool has_units = s->row->workload_options.count && s->data_count > 1;
  ADD(s, s->few | (has_units ? BIT(BFLOAT16) : 0), DG_OWN_FORM, "dims=%d,calls=%d", size,
      MANY_CALLS);
  ADD(s, s->few, DG_OWN_FORM, "dims=%d,deterministic,calls=%d", size, FEW_CALLS);
  ADD(s, s->few, DG_OWN_FORM, "backward,dims=%d,deterministic,calls=%d", size, FEW_CALLS);
}

void dg_add_time(const subject *s) {
  const dg_row *row = s->row;
  if (dg_row_is_view(row)) return;
  leaks(s);
  ADD(s, s->few, DG_OWN_FIRST, "deterministic");
  ADD(s, s->few, DG_OWN_FORM, "backward,deterministic");
  if (!row->leads) return;
  if (may_race(s)) races(s);
  /* A backward kernel's operands may depend on the device; its forward op's gradient reaches it. */
  if (row->oracle >= DG_ORACLE_RANDOM || row->forward) return;
  ADD(s, s->few, DG_OWN_FORM, "threads");
  if (may_race(s)) ADD(s, s->few, DG_OWN_FORM, "backward,threads");
}
