/* The cases of the levels: a stored list, the same whatever torch is installed. It needs no torch
 * and no op table. See docs/levels.md. */
#ifndef DG_OPINFO_LEVELS_H
#define DG_OPINFO_LEVELS_H

#include "model/selection.h"

typedef struct dg_level_case {
  dg_level level; /* the first that holds it */
  const char *id;
  const char *op; /* as in dg_case */
  bool is_c_test;
} dg_level_case;
typedef DG_LIST_OF(dg_level_case) dg_level_cases;

/* Those of every level; an op's are adjacent. They last as long as the process. */
const dg_level_cases *dg_level_cases_all(void);
dg_level_cases dg_level_cases_of(const char *op);

/* Whether the level has a case of that base op. Each level holds those before it. */
bool dg_level_has_op(dg_level level, const char *op);
bool dg_level_has_case(dg_level level, const char *id);

#endif
