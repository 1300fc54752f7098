#include "opinfo/dimensions/subject.h"

static void find_operands(subject *s) {
  dg_input_spec spec = dg_scenario_plain(s->row, DG_FORM_OWN, DG_FLOAT32, 0).spec;
  int usual_rank = -1;
  for (int i = 0; i < (int)s->row->schema->parameters.count; i++) {
    if (!dg_input_spec_has_operand(&spec, i)) continue;
    const dg_expr *generator = dg_input_spec_generator(&spec, i);
    dg_array shape;
    operand *o = &s->operands[s->count++];
    *o = (operand){
        .name = s->row->schema->parameters.items[i].name,
        .index = i,
        .rank = dg_input_spec_shape(&spec, i, &shape) ? shape.rank : -1,
        .drawn = generator != NULL,
        .data = dg_input_spec_is_data(&spec, i),
        .indexes = generator && dg_equal(generator->name, "indices"),
        .in_case_dtype = dg_input_spec_has_case_dtype(&spec, i),
        .ranged = dg_input_spec_is_ranged(&spec, i),
    };
    s->data_count += o->data;
    if (usual_rank < 0) usual_rank = o->rank;
    if (o->rank > s->rank) s->rank = o->rank;
  }
  if (usual_rank < 0) s->rank = usual_rank = 2;
  for (int i = 0; i < s->count; i++) {
    if (s->operands[i].rank < 0) s->operands[i].rank = usual_rank;
  }
}

static dg_dtypes primary_of(dg_dtypes dtypes) {
  static const dg_dtype PREFERRED[] = {DG_FLOAT32, DG_INT64, DG_COMPLEX64};
  for (size_t i = 0; i < DG_COUNT(PREFERRED); i++) {
    if (dtypes & DG_DTYPE_BIT(PREFERRED[i])) return DG_DTYPE_BIT(PREFERRED[i]);
  }
  return dtypes & ~(dtypes - 1);
}

subject dg_subject_of(dg_scenario_list *list) {
  const dg_row *row = list->row;
  list->primary = primary_of(row->dtypes);
  subject s = {.list = list, .row = row, .few = list->depth == DG_DEEP ? EVERY : list->primary};
  find_operands(&s);
  for (size_t i = 0; i < dg_row_dim_count(row); i++)
    DG_PUSH(list->arena, &s.dims, *dg_row_dim(row, i));
  return s;
}

dg_dtypes dg_subject_half(const subject *s) {
  dg_dtypes held = s->row->dtypes & DG_HALVES;
  return s->list->depth == DG_DEEP ? held : held & ~(held - 1);
}

const char *dg_subject_ranked(const subject *s, int rank) {
  int batch = (int)s->row->batch.count, wanted = batch + rank - s->rank;
  if (s->rank >= rank) return "";
  return batch && wanted <= s->row->most_rank ? WORDS(s, "rank=%d,", wanted) : NULL;
}
