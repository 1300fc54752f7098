/* Special values. */
#include "opinfo/dimensions/subject.h"

/* The word that gives values to this operand alone: `all` for the only one that holds data. */
static const char *addressee(const subject *s, const operand *o) {
  return s->data_count > 1 || o->ranged ? o->name : "all";
}

/* Lesser values than `large`, for a ranged operand and for an op whose sums cannot take those. */
static void huge_values(const subject *s, const operand *o) {
  const char *name = addressee(s, o);
  const char *large = dg_arena_printf(s->list->arena, "%s=large", name);
  const char *far = dg_arena_printf(s->list->arena, "%s=far", name);
  for (int dtype = DG_FLOAT16; dtype <= DG_FLOAT64; dtype++) {
    bool lacks_large =
        o->ranged || (s->row->mixes && dg_row_excludes(s->row, DG_FORM_OWN, dtype, large));
    if (lacks_large && !dg_row_excludes(s->row, DG_FORM_OWN, dtype, far))
      ADD(s, DG_DTYPE_BIT(dtype), DG_OWN_FORM, "%s=huge", name);
  }
}

/* Where the row leaves open how far they spread, they must still not vanish. */
static void spreading_values(const subject *s, const operand *o) {
  static const char *const SETS[] = {"nan", "inf"};
  for (size_t i = 0; i < DG_COUNT(SETS) && s->row->spreads; i++) {
    const char *word = dg_arena_printf(s->list->arena, "%s=%s", addressee(s, o), SETS[i]);
    for (int dtype = DG_FLOAT16; dtype <= DG_FLOAT64; dtype++) {
      if (dg_row_excludes(s->row, DG_FORM_OWN, dtype, word))
        ADD(s, DG_DTYPE_BIT(dtype), DG_OWN_FORM, "%s=spreading_%s", o->name, SETS[i]);
    }
  }
}

/* A diverging model gives any value to any operand, whatever its usual range. */
static void ranged_values(const subject *s, const operand *o) {
  static const char *const SETS[] = {"nan", "inf", "denormal", "far"};
  for (size_t i = 0; i < DG_COUNT(SETS); i++)
    ADD(s, FLOATING, DG_OWN_FORM, "%s=%s", o->name, SETS[i]);
  huge_values(s, o);
  spreading_values(s, o);
}

void dg_add_special_values(const subject *s) {
  static const char *const FLOAT_SETS[] = {"nan", "inf", "zeros", "denormal", "far", "large"};
  EACH_OPERAND(s, o) {
    if (!(s->row->scales & DG_PARAMETER_BIT(o->index))) continue;
    ADD(s, FLOATING | COMPLEX, DG_OWN_FORM, "%s=far", o->name);
    ADD(s, FLOATING, DG_OWN_FORM, "%s=huge", o->name);
    ADD(s, FLOATING, DG_OWN_FORM, "%s=denormal", o->name);
    if (!s->row->spreads) continue;
    ADD(s, FLOATING, DG_OWN_FORM, "%s=spreading_nan", o->name);
    ADD(s, FLOATING, DG_OWN_FORM, "%s=spreading_inf", o->name);
  }
  if (s->row->oracle >= DG_ORACLE_RANDOM) return;
  EACH_OPERAND(s, o) {
    if (o->ranged) ranged_values(s, o);
  }
  if (s->data_count == 0) return;
  for (size_t i = 0; i < DG_COUNT(FLOAT_SETS); i++) {
    ADD(s, FLOATING | COMPLEX, DG_OWN_FIRST, "all=%s", FLOAT_SETS[i]);
    /* Alone, a special value cannot be outvoted. */
    if (s->row->mixes && s->row->oracle == DG_ORACLE_EXACT && s->dims.count)
      ADD(s, FLOATING, DG_OWN_FORM, "dims=1,all=%s", FLOAT_SETS[i]);
    EACH_OPERAND(s, o) {
      if (o->data && s->data_count > 1)
        ADD(s, FLOATING, DG_OWN_FORM, "%s=%s", o->name, FLOAT_SETS[i]);
    }
  }
  EACH_OPERAND(s, o) {
    if (o->data) huge_values(s, o);
    if (o->data) spreading_values(s, o);
  }
  ADD(s, FLOATING | COMPLEX, DG_OWN_FIRST, "all=tiny");
  ADD(s, EVERY & ~BIT(BOOL), DG_OWN_FIRST, "all=ties");
  ADD(s, INTEGRAL, DG_OWN_FIRST, "all=wide");
  EACH_OPERAND(s, o) {
    if (o->data && s->data_count > 1)
      ADD(s, BIT(INT32) | BIT(INT64), DG_OWN_FORM, "%s=wide", o->name);
  }
  ADD(s, s->few & FLOATING, DG_OWN_FORM, "all=transposed,all=nan");
}
