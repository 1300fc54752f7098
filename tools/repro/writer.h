/* What the parts of a script share while one call is written. */
#ifndef DG_TOOLS_REPRO_WRITER_H
#define DG_TOOLS_REPRO_WRITER_H

#include "harness/ops/judge.h"
#include "tools/repro/literal.h"

typedef struct dg_writer {
  dg_judge *judge;
  dg_reference *reference;
  dg_workspace *space;
  const dg_scenario *scenario;
  const dg_row *row;
  dg_text *text;
  dg_execution mirror; /* the CPU's run of the device's call, which tells how operands are placed */
  size_t placed;       /* those of its operands that have been written */
} dg_writer;

#define SAY(w, ...) dg_text_printf((w)->text, __VA_ARGS__)

static inline const char *parameter_name(const dg_writer *w, int index) {
  return w->row->schema->parameters.items[index].name;
}
static inline int parameter_count(const dg_writer *w) {
  return (int)w->row->schema->parameters.count;
}

/* operands.c: a variable for each tensor argument, on the CPU. */
void dg_script_operands(dg_writer *w);
/* call.c: the function on_device(), or call(cast) for the CPU. */
void dg_script_call(dg_writer *w, bool on_device);
/* checks.c: runs both, and asserts what the judge would. */
void dg_script_checks(dg_writer *w);
/* checks.c: opens an `except` clause, whose end is reached where the judge sees a refusal. */
void dg_script_except_refusal(dg_writer *w);

#endif
