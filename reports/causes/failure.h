/* What one record says of a failure: from its evidence or, in older records, from its words. */
#ifndef DG_REPORTS_CAUSES_FAILURE_H
#define DG_REPORTS_CAUSES_FAILURE_H

#include "model/record.h"
#include "reports/causes/traits.h"

/* What went wrong, as coarsely as one fault varies from case to case. */
typedef enum dg_effect {
  DG_GIVES_WRONG_VALUES,
  DG_GIVES_WRONG_SHAPE,
  DG_GIVES_WRONG_DTYPE,
  DG_GIVES_STRAY_WRITE,
  DG_GIVES_CHANGED_INPUT,
  DG_GIVES_ALIAS,
  DG_GIVES_WRONG_DEVICE,
  DG_GIVES_UNSEEDED,
  DG_GIVES_REPEATS,
  DG_GIVES_WRONG_DISTRIBUTION,
  DG_GIVES_CRASH,
  DG_GIVES_HANG,
  DG_GIVES_LEAK,
  DG_GIVES_EXCEPTION,
  DG_GIVES_WRONG_STRIDES,
  DG_GIVES_SMALL_ERRORS,
  DG_GIVES_NO_ERROR,
  DG_GIVES_NO_DTYPE, /* the kernel lacks one */
  DG_GIVES_NO_KERNEL,
  DG_GIVES_FALLBACK,
  DG_GIVES_NO_VERDICT,
  DG_GIVES_XPASS,
  DG_EFFECT_COUNT,
} dg_effect;

static inline bool dg_is_wrong_result(dg_effect effect) {
  return effect <= DG_GIVES_STRAY_WRITE || effect == DG_GIVES_SMALL_ERRORS ||
         effect == DG_GIVES_WRONG_DISTRIBUTION;
}

/* What a kernel may also do when it misreads an operand. */
static inline bool dg_is_fallout(dg_effect effect) {
  return effect <= DG_GIVES_CHANGED_INPUT ||
         (effect >= DG_GIVES_WRONG_DISTRIBUTION && effect <= DG_GIVES_NO_ERROR);
}

static inline bool dg_ends_worker(dg_effect effect) {
  return effect == DG_GIVES_CRASH || effect == DG_GIVES_HANG;
}

/* Whether it, with its key, tells the cause; the trigger is then needed only to describe it. */
static inline bool dg_effect_tells(dg_effect effect) {
  return (effect >= DG_GIVES_STRAY_WRITE && effect <= DG_GIVES_REPEATS) ||
         effect == DG_GIVES_EXCEPTION || effect == DG_GIVES_WRONG_STRIDES ||
         effect >= DG_GIVES_NO_ERROR;
}

#define DG_IGNORES(name) (1U << DG_IGNORES_##name)

typedef struct dg_failure {
  dg_record record;     /* with the symptom, blame and extent filled in where its words tell them */
  const char *reason;   /* what was seen, without what a diagnosis or a rule adds */
  const char *op;       /* the case's own */
  const char *culprit;  /* the base op at fault, which may be `op` */
  const char *resolver; /* the copy that a diagnosis blames for a lazy bit, or NULL */
  dg_blame foundation;  /* a transfer, view, cast or seeding that is at fault, or DG_NO_BLAME */
  dg_effect effect;
  const char *key; /* what else failures of this effect must share, such as a message; or "" */
  dg_demands given;
  dg_demands needed;    /* those of `given` that are not known to be needless */
  dg_demands met;       /* by the kernel at fault, if the record lists its operands */
  unsigned ignored;     /* a bit for each dg_ignored that gives the same answer */
  uint64_t twin;        /* the same for the same call in another dtype */
  bool unsteady;        /* it passes after other calls */
  bool stands;          /* it does not, though other failures of its op do */
  bool cleared;         /* nor can it spoil a cache for itself */
  bool diagnosed;       /* so that all of `needed` are known to be needed */
  bool over_other;      /* without some of those, it fails in another way */
  bool unaligned;       /* it passes at an aligned offset */
  bool reorders;        /* the values are right, but not their places or their indices */
  bool rare;            /* it spoils so few values that a call which passes shows nothing */
  const char *smallest; /* an id, or NULL */
  dg_dtype returned;    /* where the dtype is wrong */
  bool widens;          /* to that one */
  double worst;         /* the size of the most wrong value */
  dg_traits lost;       /* the special value that was due in its place, if any */
  bool has_twin;        /* in its cluster */
  int64_t threshold;    /* the size past which it fails, or 0 */
  const struct dg_failure *simpler; /* that would account for it, but for its diagnosis */
  struct dg_cluster *cluster;
  struct dg_site *home; /* of `op` */
} dg_failure;

/* Of an xfail, the status that it hides. */
dg_verdict dg_failure_status(const dg_record *record);
/* Whether it passed in a new worker. */
bool dg_depends_on_history(const dg_record *record);
uint64_t dg_twin_of(const dg_id *id);
/* Its strings are in `arena`. */
dg_failure dg_failure_read(const dg_record *record, dg_arena *arena);
/* What was seen, without what a diagnosis or a rule adds; the first line, in `arena`. */
const char *dg_bare_reason(const dg_record *record, dg_arena *arena);
/* "add" for "aten::add_.Tensor" and whatever follows. */
const char *dg_base_op(const char *text, dg_arena *arena);

/* message.c: the message without what varies between cases: numbers, shapes, dtypes, ops' names. */
const char *dg_message_key(const char *message, const char *op, dg_arena *arena);

#endif
