/* Case ids: "SUITE/NAME[/DTYPE][/SCENARIO][/backend=BACKEND]". Only this file takes one apart. */
#ifndef DG_MODEL_ID_H
#define DG_MODEL_ID_H

#include "base/arena.h"
#include "base/dtype.h"
#include "devgauge/export.h"

/* Part of an id, with no terminator. An absent part is empty. */
typedef struct dg_span {
  const char *start;
  size_t length;
} dg_span;

typedef struct dg_id {
  dg_span suite;
  dg_span model; /* in the `models` suite, a further component before the name */
  dg_span name;  /* an op's form ("add_.Tensor"), or a test's name */
  /* The component after the name or, in the `upstream` suite, the end of the test's name. */
  dg_dtype dtype;
  dg_span dtype_name, scenario, backend;
  size_t name_end; /* the length of "SUITE/NAME" */
  size_t stem_end; /* the length without the backend */
} dg_id;

/* Any text parses, a pattern too. The parts point into it. */
dg_id dg_id_parse(const char *text);
/* For Python: where the suite, the name, the dtype, the scenario and the stem start and end. */
DG_API void dg_id_bounds(const char *text, size_t bounds[5][2]);
/* Never 0. */
uint64_t dg_id_hash(const char *id);
/* The base name in an op's form: "add" in "add_.Tensor". */
dg_span dg_id_base_name(const dg_id *id);
/* Whether it names a program's call, whose scenario is a shape and a hash, and has no words. */
bool dg_id_is_of_call(const dg_id *id);

bool dg_span_is(dg_span span, const char *text);
const char *dg_span_copy(dg_span span, dg_arena *arena);

#endif
