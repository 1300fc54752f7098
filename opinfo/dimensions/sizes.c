/* Empty, odd and long dimensions. */
#include "opinfo/dimensions/subject.h"

static void add_size(const subject *s, const dg_dim *dim, int size, dg_dtypes dtypes,
                     dg_reach reach, const char *suffix) {
  if (reaches(dim, size)) ADD(s, dtypes, reach, "%s=%d%s", dim->name, size, suffix);
}

static void sizes_of(const subject *s, const dg_dim *dim) {
  add_size(s, dim, 0, EVERY, DG_OWN_FIRST, "");
  add_size(s, dim, 1, s->few, DG_OWN_FIRST, "");
  add_size(s, dim, PAST_64, dim->most < PAST_1024 ? EVERY : s->few, DG_OWN_FORM, "");
  add_size(s, dim, PAST_512, dim->most < PAST_1024 ? EVERY : s->few, DG_OWN_FIRST, "");
  add_size(s, dim, PAST_1024, EVERY, DG_OWN_FIRST, "");
  add_size(s, dim, PAST_1024, s->few, DG_OUT_FORM, ",out=offset");
  add_size(s, dim, PAST_32768, s->few, DG_OWN_FORM, "");
  add_size(s, dim, PAST_65536, EVERY, DG_OWN_FIRST, "");
  if (s->count == 0) return;
  add_size(s, dim, 1, s->few, DG_OWN_FORM, ",all=transposed");
  add_size(s, dim, PAST_1024, s->few, DG_OWN_FIRST, ",all=offset");
  add_size(s, dim, PAST_1024, s->few, DG_OWN_FIRST, ",all=transposed");
  add_size(s, dim, PAST_65536, s->few, DG_OWN_FORM, ",all=transposed");
  if (s->data_count == 0 || s->row->oracle >= DG_ORACLE_RANDOM) return;
  add_size(s, dim, PAST_1024, s->few & FLOATING, DG_OWN_FORM, ",all=nan");
  if (!s->row->mixes) return;
  add_size(s, dim, PAST_4096, EVERY, DG_OWN_FORM,
           s->row->oracle == DG_ORACLE_EXACT ? ",all=ties" : ",all=positive");
}

/* The dtypes that large tensors mostly have. A row that is too slow in float16 or int32 is so in
 * their kin. Those of int32 count only where they are not first made floats. */
dg_dtypes dg_huge_dtypes(const dg_row *row) {
  if (!row->leads) return 0;
  dg_dtypes dtypes = 0;
  if (!dg_row_excludes(row, DG_FORM_OWN, DG_FLOAT16, "total=4194304")) dtypes |= DG_HALVES;
  if (!dg_row_excludes(row, DG_FORM_OWN, DG_INT32, "total=4194304"))
    dtypes |= BIT(INT32) | (row->in_place_dtypes & (BIT(BOOL) | BIT(UINT8) | BIT(INT64)));
  return dtypes;
}

void dg_add_sizes(const subject *s) {
  if (s->dims.count == 0) return;
  for (size_t i = 0; i < s->dims.count; i++) sizes_of(s, &s->dims.items[i]);
  ADD(s, s->few, DG_OWN_FORM, "dims=1");
  /* Aligned sizes reach the tiled and vectorised kernels, and one more gives each a ragged edge. */
  ADD(s, EVERY, DG_OWN_FIRST, "dims=%d", dg_row_even_size(s->row));
  ADD(s, s->few, DG_OWN_FORM, "dims=%d", dg_row_even_size(s->row) + 1);
  if (s->count && has_images(s->rank))
    ADD(s, FLOATING, DG_OWN_FORM, "dims=%d,all=channels_last", dg_row_even_size(s->row));
  ADD(s, s->few | dg_huge_dtypes(s->row), DG_OWN_FORM, "total=%d", HUGE_TOTAL);
  if (s->list->depth != DG_DEEP || !s->row->leads) return;
  ADD(s, s->row->dtypes & BIT(INT8) ? BIT(INT8) : BIT(BFLOAT16), DG_OWN_FORM, "total=2147483648");
}
