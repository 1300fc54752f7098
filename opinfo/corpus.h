/* The shipped models, and which ops they use. Needs no torch and opens no trace: it reads
 * corpus.tsv, an index of the traces in suites/models that is compiled in. See docs/models.md. */
#ifndef DG_OPINFO_CORPUS_H
#define DG_OPINFO_CORPUS_H

#include "base/arena.h"
#include "base/dtype.h"

/* One architecture, run one way in one dtype. Its cases are "models/NAME/OP/DTYPE/SHAPE-HASH". */
typedef struct dg_corpus_model {
  const char *name; /* "llama", or "llama_training" */
  const char *kind; /* "decoder", "cnn", "speech", ... */
  dg_dtype dtype;   /* that its matrix products have */
  bool training;    /* a step with gradients and an optimiser; otherwise inference */
  size_t calls;     /* distinct ones, each a case */
} dg_corpus_model;

/* Bit i stands for `models.items[i]`. */
typedef uint64_t dg_corpus_models;
#define DG_CORPUS_BIT(index) ((dg_corpus_models)1 << (index))

/* The use of a base op ("add"), or of one overload ("add_.Tensor"). */
typedef struct dg_op_use {
  const char *name;
  const char *base; /* as in dg_case.op */
  dg_corpus_models models;
  /* The dtypes of its cases. `inference` is empty for an op that only training uses. */
  dg_dtypes inference, training;
  size_t calls; /* distinct ones, summed over the models */
  size_t rank;  /* its place in its list, from 0 */
} dg_op_use;
typedef DG_LIST_OF(dg_op_use *) dg_op_uses;

typedef struct dg_corpus {
  DG_LIST_OF(dg_corpus_model) models;
  /* The most used first: by the number of models, then of calls, then by name. */
  dg_op_uses ops, overloads;
} dg_corpus;

/* Never NULL. All that these return lasts as long as the process. */
const dg_corpus *dg_corpus_get(void);
/* NULL when there is no such model, or no model uses it. `name` may be NULL. */
const dg_corpus_model *dg_corpus_model_find(const char *name);
const dg_op_use *dg_corpus_op(const char *name);
const dg_op_use *dg_corpus_overload(const char *name);
int dg_corpus_count(dg_corpus_models models);

#endif
