/* A row's `only`, `include` and `exclude`: which scenarios do not fit its op, and why. */
#ifndef DG_OPINFO_EXCLUSION_H
#define DG_OPINFO_EXCLUSION_H

#include "opinfo/row.h"

/* Selects the cases of which all its conditions hold. An empty list is no condition. */
typedef struct dg_case_filter {
  const dg_yaml *node;
  dg_dtypes dtypes;
  unsigned forms; /* a bit for each dg_form_kind */
  bool backward;
  dg_strings ops, words;      /* globs */
  dg_strings with;            /* globs, for a second word */
  dg_strings operands, given; /* the two sides of one word */
  dg_strings dims, sizes;     /* likewise */
  int64_t size_over;          /* or -1 */
  DG_LIST_OF(struct dg_case_filter) except;
} dg_case_filter;

struct dg_exclusion {
  dg_case_filter filter;
  const char *reason; /* NULL where the cases are included again */
  bool cpu_wrong;     /* the calls are valid, but the CPU cannot be their reference */
};

/* Appends the rules of one of a row's layers. */
DG_MUST_CHECK dg_status dg_exclusions_read(const dg_yaml *layer, const dg_registry *registry,
                                           dg_arena *arena, dg_row *row, dg_error *error);

/* For each form, the dtypes in which the row excludes a scenario. */
void dg_row_excluded_dtypes(const dg_row *row, const char *words,
                            dg_dtypes excluded[DG_FORM_COUNT]);
/* The rule that excludes a case, or NULL. */
const dg_exclusion *dg_row_exclusion(const dg_row *row, dg_form_kind form, dg_dtype dtype,
                                     const char *words);
static inline bool dg_row_excludes(const dg_row *row, dg_form_kind form, dg_dtype dtype,
                                   const char *words) {
  return dg_row_exclusion(row, form, dtype, words) != NULL;
}

#endif
