/* A row as the files of this folder see it. Each adds the scenarios of some kinds of fault. */
#ifndef DG_OPINFO_DIMENSIONS_SUBJECT_H
#define DG_OPINFO_DIMENSIONS_SUBJECT_H

#include "opinfo/sample.h"
#include "opinfo/scenario_list.h"
#include "opinfo/sizes.h"

#define BIT(dtype) DG_DTYPE_BIT(DG_##dtype)
static const dg_dtypes EVERY = ~(dg_dtypes)0;
static const dg_dtypes INTEGRAL = BIT(UINT8) | BIT(INT8) | BIT(INT16) | BIT(INT32) | BIT(INT64);
static const dg_dtypes FLOATING = BIT(FLOAT16) | BIT(BFLOAT16) | BIT(FLOAT32) | BIT(FLOAT64);
static const dg_dtypes COMPLEX = BIT(COMPLEX64) | BIT(COMPLEX128);

typedef struct operand {
  const char *name;
  int index;
  int rank; /* a computed operand is taken to have the rank of the first drawn one */
  bool drawn, data, indexes, in_case_dtype;
  bool ranged; /* drawn real numbers, but with a range or dtype of their own */
} operand;

typedef struct subject {
  dg_scenario_list *list;
  const dg_row *row;
  operand operands[DG_MAX_PARAMETERS];
  int count, data_count;
  DG_LIST_OF(dg_dim) dims;
  int rank;      /* the highest of any operand */
  dg_dtypes few; /* the primary dtype, or all of them at `deep` */
} subject;

#define EACH_OPERAND(s, o) \
  for (const operand *(o) = (s)->operands; (o) < (s)->operands + (s)->count; (o)++)
#define WORDS(s, ...) dg_arena_printf((s)->list->arena, __VA_ARGS__)
#define ADD(s, ...) dg_scenario_list_add((s)->list, __VA_ARGS__)

static inline bool has_images(int rank) { return rank == 4 || rank == 5; }

/* Each result depends on one element of each operand, so shapes choose few kernels. */
static inline bool is_elementwise(const dg_row *row) { return row->keeps_strides && !row->mixes; }

static inline bool reaches(const dg_dim *dim, int64_t size) {
  return dim->size != size && dim->least <= size && size <= dim->most;
}

/* subject.c; it also sets the list's primary dtype. */
subject dg_subject_of(dg_scenario_list *list);
/* One of the row's 16-bit floating dtypes, if it has any; both at `deep`. */
dg_dtypes dg_subject_half(const subject *s);
/* The word that gives the largest operand `rank` dimensions or more, with its comma; "" if it has
 * them, and NULL if it cannot. */
const char *dg_subject_ranked(const subject *s, int rank);

/* layouts.c */
void dg_add_operand_layouts(const subject *s, const char *prefix, const operand *o);
/* Whether the row lets every operand have that layout, and an offset. */
bool dg_all_can_be(const subject *s, const char *prefix, const char *layout);
void dg_add_layouts(const subject *s);
void dg_add_combined_layouts(const subject *s);
void dg_add_aliasing(const subject *s);
void dg_add_ranks(const subject *s);

/* depths.c */
void dg_add_ordering(const subject *s);

/* values.c */
void dg_add_special_values(const subject *s);

/* sizes.c */
void dg_add_sizes(const subject *s);
/* Those that the row has millions of elements in, besides its primary dtype. */
dg_dtypes dg_huge_dtypes(const dg_row *row);

/* models.c */
void dg_add_model_layouts(const subject *s);
void dg_add_vast_layouts(const subject *s);

/* together.c */
void dg_add_sizes_together(const subject *s);
void dg_add_options_together(const subject *s);
void dg_add_workloads(const subject *s);

/* time.c */
void dg_add_time(const subject *s);

/* arguments.c */
void dg_add_broadcasting(const subject *s, const char *prefix);
void dg_add_promotion(const subject *s);
void dg_add_optional_calls(const subject *s);
/* Such an option gives `history` another number to move, or one for an optional parameter. */
bool dg_sets_real_number(const dg_schema *schema, const dg_choice *option);
void dg_add_options(const subject *s);
void dg_add_mistakes(const subject *s);

#endif
