/* What the parts of a script share while one call is written. */
#ifndef DG_TOOLS_REPRO_WRITER_H
#define DG_TOOLS_REPRO_WRITER_H

#include "harness/ops/judge.h"
#include "tools/repro/literal.h"

/* What a script does with one of the mirror's operands. */
typedef struct dg_operand_use {
  bool on_host, leaf;
} dg_operand_use;

typedef struct dg_writer {
  dg_judge *judge;
  const dg_profile *profile;
  dg_reference *reference;
  dg_workspace *space;
  const dg_scenario *scenario;
  const dg_row *row;
  dg_text *text;
  dg_execution mirror; /* the CPU's run of the device's call, which tells how operands are placed */
  dg_expected expected;
  bool invalid_dtype; /* as DG_SAW_INVALID_DTYPE */
  bool later;         /* a history's later call, which counts only where it can be judged */
  bool unchecked;     /* the plain call, which only has to work */

  /* Set by dg_script_operands. */
  bool exact; /* the script has the run's very values */
  DG_LIST_OF(dg_operand_use) uses;
  const char *given[2 * DG_MAX_PARAMETERS]; /* for each parameter of the form that holds tensors */
  const char *incoming;
  const char *written; /* the items of a list of what the call wrote, once that is read back */
} dg_writer;

#define SAY(w, ...) dg_text_printf((w)->text, __VA_ARGS__)
#define SPELL(w, ...) dg_arena_printf(&(w)->space->arena, __VA_ARGS__)

static inline const char *parameter_name(const dg_writer *w, int index) {
  return w->row->schema->parameters.items[index].name;
}
static inline int parameter_count(const dg_writer *w) {
  return (int)w->row->schema->parameters.count;
}
/* The row's parameter behind one of a form's. */
static inline int own_index(const dg_writer *w, const dg_schema *form, int index) {
  int own = dg_parameter_index(w->row->schema, form->parameters.items[index].name);
  return own < 0 ? index : own;
}
static inline bool is_out(const dg_writer *w, const dg_schema *form, int index) {
  return form != w->row->schema && form->parameters.items[index].out;
}
static inline bool is_written(const dg_writer *w, const dg_schema *form, int index) {
  return form->parameters.items[index].written ||
         (w->row->mutates & DG_PARAMETER_BIT(own_index(w, form, index)));
}
static inline bool takes_gradient(const dg_writer *w, const dg_schema *form, int index) {
  return w->scenario->spec.backward && !is_written(w, form, index) &&
         (w->row->differentiable & DG_PARAMETER_BIT(own_index(w, form, index)));
}
/* Whether the vendor's code is loaded, which may switch on modes that CPU tensors pass through. */
static inline bool has_vendor(const dg_profile *profile) {
  return profile->imports.count || profile->setup || profile->autoload;
}

/* operands.c: a variable for each tensor argument, and `buffers`, which hold them as laid out. */
void dg_script_operands(dg_writer *w);
/* operands.c: the lines of on_device() that set `held`, the buffers there, and `given`, the views.
 */
void dg_script_placing(dg_writer *w);

/* call.c: on_cpu(cast) gives the reference's results. */
void dg_script_on_cpu(dg_writer *w);
/* call.c: on_device() gives what was returned and what is held, read back; or None for a refusal.
 */
void dg_script_on_device(dg_writer *w);

/* checks.c: asserts of `returned` and `after` what the judge would. */
void dg_script_checks(dg_writer *w);
/* checks.c: computes what those `checks` need of the CPU. */
void dg_script_reference(dg_writer *w, const char *checks);
/* checks.c: further calls on the device that the checks need. */
void dg_script_draws(dg_writer *w);

/* values.c: asserts that the Python expression `got` is as near to `wanted` as the judge demands.
 * `usual` spells the expectation's narrow array. */
void dg_script_compare(dg_writer *w, const char *got, dg_dtype dtype, const char *wanted,
                       const char *usual, const dg_expectation *expectation);

/* refusal.c: the body of an `except` clause, whose end is reached where the judge sees a refusal.
 */
void dg_script_refusal(dg_writer *w);

/* script.c: adds `lines`, one level deeper. */
void dg_script_indent(dg_text *text, const dg_text *lines);

#endif
