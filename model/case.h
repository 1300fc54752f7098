/* What the rules can see of a case, and what can become of one. */
#ifndef DG_MODEL_CASE_H
#define DG_MODEL_CASE_H

#include "base/arena.h"
#include "base/dtype.h"
#include "base/text.h"
#include "model/status.h"

typedef struct dg_case {
  const char *id; /* "suite/name/dtype/scenario", with no device and no counter */
  const char *suite;
  const char *op;         /* the ATen base name ("add" for add_.Tensor), or a C test's name */
  const char *function;   /* the test function that it is a variant of, or NULL when that is `op` */
  dg_dtype dtype;         /* DG_NO_DTYPE when it has none */
  dg_dtypes other_dtypes; /* further dtypes that the device must hold, as in a cast */
  bool backward;          /* read the backward dtype dictionary */
  bool absent;            /* a level holds it, but this torch lacks its op */
  const char *module;     /* read the module dictionary under this name ("nn.LSTM"), or NULL */
  const char *backend;    /* the compile or collective backend, or NULL */

  /* The test's own decorators. A device is a profile's name, an ancestor's, or a device type. */
  dg_strings needs; /* capabilities */
  dg_strings only_on, skip_on, xfail_on;
  const char *why;       /* the reason for skip_on and xfail_on */
  const char *why_xfail; /* the reason for xfail_on where it has its own, or NULL */

  /* Hints. Adjacent cases of one non-zero `group` share work, so they stay in one worker. */
  uint64_t group;
  uint64_t shape;           /* a hash of the operands' shapes; 0 when unknown */
  uint64_t signature;       /* a hash of op, dtypes, shapes and strides; 0 when unknown */
  uint8_t later_signatures; /* of the further calls that it makes */
  uint32_t cost; /* a rough time in microseconds, the same on every machine; 0 when unknown */
  /* It starts processes of its own on the devices. It runs with no other worker alive, in one that
   * sees every device and has opened none. */
  bool exclusive;
  /* Its call is invalid, or may be, in a way that a kernel can answer with a device-side assertion
   * or a stray access. Either may end the device's context. */
  bool risky;
  bool bad_index; /* the risk is an index out of range, which on a GPU does end it */
} dg_case;

/* A rule's tolerance: |got - expected| <= atol + rtol * |expected| also passes. Zero for none. */
typedef struct dg_rule_tolerance {
  double rtol, atol;
} dg_rule_tolerance;

#endif
