/* Which cases a command is about. */
#ifndef DG_MODEL_SELECTION_H
#define DG_MODEL_SELECTION_H

#include "model/case.h"

typedef enum dg_depth { DG_SMOKE, DG_STANDARD, DG_DEEP } dg_depth;
/* Frozen lists of cases (opinfo/levels.h). Each holds those before it, and `standard` holds all. */
typedef enum dg_level { DG_NO_LEVEL, DG_BRINGUP, DG_INFERENCE, DG_TRAINING } dg_level;
/* Of the lists that this devgauge runs. Scores compare only within one version. */
#define DG_LEVEL_VERSION 1
#define DG_DEFAULT_SEED 0

/* The suites that devgauge ships; the first is the default. */
extern const dg_strings dg_shipped_suites;

/* An empty list or set selects everything. */
typedef struct dg_selection {
  dg_strings suites, ops, cases;
  dg_dtypes dtypes;
  dg_depth depth;    /* DG_STANDARD when there is a level */
  dg_level level;    /* only its cases, or DG_NO_LEVEL */
  int level_version; /* 0 when there is none */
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
/* Applies everything but the depth, the level and the shard. */
bool dg_selection_has(const dg_selection *selection, const dg_case *test);

const char *dg_depth_name(dg_depth depth);
bool dg_depth_parse(const char *name, dg_depth *depth);
/* NULL for DG_NO_LEVEL. */
const char *dg_level_name(dg_level level);
bool dg_level_parse(const char *name, dg_level *level);

#endif
