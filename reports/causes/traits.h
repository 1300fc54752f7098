/* What a case's id says about its call, in terms that mean the same in every op. */
#ifndef DG_REPORTS_CAUSES_TRAITS_H
#define DG_REPORTS_CAUSES_TRAITS_H

#include "model/evidence.h"
#include "model/id.h"

typedef enum dg_trait {
  DG_HAS_TRANSPOSED,
  DG_HAS_GAPS,
  DG_HAS_PERMUTED,
  DG_HAS_CHANNELS_LAST,
  DG_HAS_EXPANDED,
  DG_HAS_OFFSET,
  DG_HAS_OUT_STRIDED,
  DG_HAS_OUT_OFFSET,
  DG_HAS_OUT_RESIZED,
  DG_HAS_NEG,
  DG_HAS_CONJ,
  DG_HAS_NAN,
  DG_HAS_INF,
  DG_HAS_ZEROS,
  DG_HAS_DENORMAL,
  DG_HAS_TINY,
  DG_HAS_FAR,
  DG_HAS_HUGE,
  DG_HAS_WIDE,
  DG_HAS_TIES,
  DG_HAS_EMPTY,
  DG_HAS_SIZE_ONE,
  DG_HAS_LONG,
  DG_HAS_VAST,
  DG_HAS_ZERO_DIM,
  DG_HAS_HOST,
  DG_HAS_BROADCAST,
  DG_HAS_OTHER_DTYPE,
  DG_HAS_HISTORY,
  DG_HAS_STREAM,
  DG_HAS_FREED,
  DG_HAS_SAVED,
  DG_HAS_ALIAS,
  DG_HAS_HIGH_RANK,
  DG_HAS_MISTAKE,
  DG_HAS_OPTION,
  DG_HAS_OTHER_RANK,
  DG_HAS_BACKWARD,
  DG_HAS_IN_PLACE,
  DG_HAS_OUT,
  DG_HAS_REPEATS,        /* the op is called many times */
  DG_HAS_TWICE,          /* the gradient is differentiated again */
  DG_HAS_LIKE_LAYOUTS,   /* every input has the same layout */
  DG_HAS_UNLIKE_LAYOUTS, /* inputs of one shape differ in strides; only operands tell this */
  DG_HAS_STRIDED_RESULT, /* and this */
  DG_HAS_SEEN,           /* the operands are known */
  DG_TRAIT_COUNT,
} dg_trait;

typedef uint64_t dg_traits;
#define DG_HAS(name) ((dg_traits)1 << DG_HAS_##name)
#define DG_HAS_STRIDES \
  (DG_HAS(TRANSPOSED) | DG_HAS(GAPS) | DG_HAS(PERMUTED) | DG_HAS(CHANNELS_LAST) | DG_HAS(EXPANDED))
#define DG_HAS_FORM (DG_HAS(IN_PLACE) | DG_HAS(OUT))

/* What some words of a scenario ask for. */
typedef struct dg_demands {
  dg_traits traits;
  uint64_t options; /* a bit for the hash of each word that only its op knows */
  int64_t size;     /* the largest that a word gives */
  dg_dtypes others; /* that words give to single operands */
} dg_demands;

/* Of the id's form and scenario. */
dg_demands dg_demands_of(const dg_id *id);
/* Of `words`, which may be a record's trigger, in the id's form. */
dg_demands dg_demands_in(const dg_id *id, dg_span words);

/* A threshold from here on is one of a launch grid, which counts all the elements. */
enum { DG_GRID_FROM = 1 << 19 };
/* Of a record's `operands`. Its `others` are all the dtypes, and it has no traits for NULL. */
dg_demands dg_demands_met(const char *operands);

/* The traits that one fault usually needs any one of. Where a failure needs several and nothing
 * else decides, the earliest is held to be its trigger. */
typedef enum dg_trigger {
  DG_ON_NEG,
  DG_ON_CONJ,
  DG_ON_RESIZED,
  DG_ON_STREAM,
  DG_ON_FREED,
  DG_ON_HOST,
  DG_ON_EMPTY,
  DG_ON_NAN,
  DG_ON_INF,
  DG_ON_DENORMAL,
  DG_ON_HUGE,
  DG_ON_ZEROS,
  DG_ON_WIDE,
  DG_ON_DTYPES,
  DG_ON_OUT_STRIDES,
  DG_ON_OUT_OFFSET,
  DG_ON_STRIDES,
  DG_ON_OFFSET,
  DG_ON_VAST,
  DG_ON_LONG,
  DG_ON_ZERO_DIM,
  DG_ON_HISTORY,
  DG_ON_SAVED,
  DG_ON_ALIAS,
  DG_ON_TINY,
  DG_ON_TIES,
  DG_ON_BROADCAST,
  DG_ON_SIZE_ONE,
  DG_ON_HIGH_RANK,
  /* From here on, triggers say too little to join the failures of different ops. */
  DG_ON_MISTAKE,
  DG_ON_OPTION,
  DG_ON_RANK,
  DG_ON_BACKWARD,
  DG_ON_PLAIN,
  DG_TRIGGER_COUNT,
} dg_trigger;

/* The telling triggers, a bit for each. */
#define DG_TELLING ((1ULL << DG_ON_MISTAKE) - 1)

typedef struct dg_trigger_info {
  dg_traits traits;
  bool unusual;     /* an ordinary model never meets it */
  const char *when; /* "an input holds NaN" */
} dg_trigger_info;

extern const dg_trigger_info dg_triggers[DG_TRIGGER_COUNT];

/* A bit for each trigger that the traits have. */
uint64_t dg_triggers_in(dg_traits traits);
/* The triggers among the traits, a bit for each; only the telling ones, if there are any. */
uint64_t dg_triggers_among(dg_traits traits);

/* Whether the wrong values are so few and scattered that a call of `share` times the size may meet
 * none by chance. That it passes then shows no threshold. */
static inline bool dg_may_pass_by_chance(const dg_extent *extent, double share) {
  return extent->total > 64 && 16 * extent->wrong < extent->total &&
         extent->pattern != DG_ONLY_LAST && extent->pattern != DG_ONLY_TAIL &&
         share * (double)extent->wrong < 4;
}

/* One fault may show on both NaN and infinity. */
static inline dg_trigger dg_family_of(dg_trigger trigger) {
  return trigger == DG_ON_INF ? DG_ON_NAN : trigger;
}

static inline bool dg_trigger_is_lazy(dg_trigger trigger) { return trigger <= DG_ON_CONJ; }

static inline bool dg_trigger_is_of_values(dg_trigger trigger) {
  return (trigger >= DG_ON_NAN && trigger <= DG_ON_WIDE) || trigger == DG_ON_TINY ||
         trigger == DG_ON_TIES;
}

/* These need the whole range of a dtype. */
static inline bool dg_trigger_is_of_range(dg_trigger trigger) {
  return trigger == DG_ON_DENORMAL || trigger == DG_ON_HUGE || trigger == DG_ON_TINY;
}

static inline bool dg_trigger_is_telling(dg_trigger trigger) { return trigger < DG_ON_MISTAKE; }

#endif
