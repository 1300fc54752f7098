/* Which cases a command is about. */
#ifndef DG_MODEL_SELECTION_H
#define DG_MODEL_SELECTION_H

#include "model/case.h"

typedef enum dg_depth { DG_SMOKE, DG_STANDARD, DG_DEEP } dg_depth;
#define DG_DEFAULT_SEED 0

/* The suites that devgauge ships; the first is the default. */
extern const dg_strings dg_shipped_suites;

/* An empty list or set selects everything. */
typedef struct dg_selection {
  dg_strings suites, ops, cases;
  dg_dtypes dtypes;
  dg_depth depth;
  int shard, shards; /* from 1; both 1 when not sharded */
  uint64_t seed;
  bool dangerous;    /* the cases that a rule calls so run too */
  const char *trace; /* a trace to replay, or NULL */
} dg_selection;

bool dg_selection_has_suite(const dg_selection *selection, const char *suite);
/* "--op gelu" also selects gelu_backward. */
bool dg_op_selects(const char *selected, const char *op);
bool dg_selection_has_op(const dg_selection *selection, const char *op);
/* Whether an id that starts with `prefix` could be selected; lets a source skip whole ops. */
bool dg_selection_may_have(const dg_selection *selection, const char *prefix);
/* Applies everything but the depth and the shard. */
bool dg_selection_has(const dg_selection *selection, const dg_case *test);

const char *dg_depth_name(dg_depth depth);
bool dg_depth_parse(const char *name, dg_depth *depth);

#endif
