/* Finds what a profile may say, but says more often by mistake, and to its score's advantage. */
#ifndef DG_REGISTRY_REVIEW_H
#define DG_REGISTRY_REVIEW_H

#include "registry/registry.h"

typedef struct dg_warning {
  dg_location at;
  const char *message;
} dg_warning;

/* The caller fills in all but `warnings`. */
typedef struct dg_review {
  dg_arena *arena;
  dg_strings suites; /* those that a gate may name */
  dg_strings ops;    /* ATen's base names, or none when they are not known */
  bool expiry;       /* also warn of rules that have expired */
  DG_LIST_OF(dg_warning) warnings;
} dg_review;

/* Appends the profile's warnings. Fails on a gate for a suite that is nearly one of `suites`. */
DG_MUST_CHECK dg_status dg_review_profile(dg_review *review, const dg_profile *profile,
                                          dg_error *error);
/* The warnings as lines for a run to print: the first few, and a count of the rest. */
dg_strings dg_review_lines(const dg_review *review);

#endif
