/* What the parts of a script share while one call is written. */
#ifndef DG_TOOLS_REPRO_WRITER_H
#define DG_TOOLS_REPRO_WRITER_H

#include "harness/compare/tolerance.h"
#include "harness/ops/judge.h"
#include "tools/repro/literal.h"
#include "tools/repro/parts.h"

/* What a script does with one of the mirror's operands. */
typedef struct dg_operand_use {
  bool on_host, leaf;
} dg_operand_use;

/* How a call counts. */
typedef enum dg_role {
  DG_JUDGED,
  DG_LATER, /* a history's later call, which counts only where it can be judged */
  DG_PLAIN, /* the plain call, which only has to work */
  DG_ASIDE, /* a call that is only asked whether its results are wrong */
} dg_role;

/* How a dtype among the arguments is written for the CPU. */
typedef enum dg_cpu_dtypes { DG_DTYPES_BY_CAST, DG_DTYPES_SAME, DG_DTYPES_WIDE } dg_cpu_dtypes;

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
  dg_role role;
  const char *device; /* as an argument */
  dg_cpu_dtypes cpu_dtypes;
  bool may_sample; /* a long operand is replaced by like values, though it could be packed */

  bool exact; /* set by dg_script_values: the script has the run's very values */
  /* Set by dg_script_arguments. */
  DG_LIST_OF(dg_operand_use) uses;
  const char *given[2 * DG_MAX_PARAMETERS]; /* for each parameter of the form that holds tensors */
  const char *incoming;
  const char *written; /* the items of a list of what the call wrote, once that is read back */
} dg_writer;

#define SAY(w, ...) dg_text_printf((w)->text, __VA_ARGS__)
#define SPELL(w, ...) dg_arena_printf(&(w)->space->arena, __VA_ARGS__)
/* Opens a block in which CPU tensors pass through none of the modes that a vendor has switched on.
 */
#define DG_UNMODED "with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():\n"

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

static inline bool is_saved(const dg_writer *w, int index) {
  return !w->scenario->spec.backward && index < DG_MAX_PARAMETERS &&
         (w->row->saves & DG_PARAMETER_BIT(index));
}

/* verdict.c: prepares the judge's reference, and runs the mirror. */
dg_writer dg_script_writer(dg_judge *judge, const dg_scenario *scenario, dg_text *text);
/* verdict.c: one whole call. Fails for one that the judge never makes. */
DG_MUST_CHECK dg_status dg_script_call(dg_judge *judge, const dg_scenario *scenario, dg_role role,
                                       dg_parts *whole, dg_error *error);

/* operands.c: only the variables. */
void dg_script_values(dg_writer *w);
/* operands.c: "1, 2, 3". */
const char *dg_script_integers(dg_writer *w, const int64_t *numbers, int count);
/* operands.c: a tensor like that one, as dg_poisoned_tensor fills it. */
const char *dg_script_poison(dg_writer *w, dg_value like);

/* An argument as the device is given it, and as it is read back afterwards. */
typedef struct dg_spelling {
  const char *given, *read;
} dg_spelling;
/* For the mirror's `number`th operand. `source` names its values; a destination has none. */
typedef dg_spelling (*dg_speller)(dg_writer *w, size_t number, const char *source, void *user);
/* operands.c: goes through the operands in the order in which dg_execute places them. */
void dg_script_arguments(dg_writer *w, dg_speller spell, void *user);
/* operands.c: a variable for each tensor argument, and `buffers`, which hold them as laid out. */
void dg_script_operands(dg_writer *w);
/* operands.c: the lines of on_device() that set `held`, the buffers there, and `given`, the views.
 */
void dg_script_placing(dg_writer *w);

/* call.c: the call itself. `given` spells the arguments that hold tensors. */
const char *dg_script_call_text(dg_writer *w, const dg_schema *form, const char *const *given,
                                bool on_device);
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

/* values.c: of the larger part; 0 for a value that is not finite. */
double dg_script_magnitude(const dg_array *array, int64_t index);
/* values.c: how far the judge lets that value be from the reference. */
double dg_script_allowed(const dg_tolerance *tolerance, const dg_expectation *expectation,
                         int64_t index);
/* values.c: `before`, and the factor by which conditioning widens each value's tolerance, if any.
 */
void dg_script_slack(dg_writer *w, const char *before, const dg_tolerance *tolerance,
                     dg_expectation expectation);
/* values.c: asserts that the Python expression `got` is as near to `wanted` as the judge demands.
 * `usual` spells the expectation's narrow array. */
void dg_script_compare(dg_writer *w, const char *got, dg_dtype dtype, const char *wanted,
                       const char *usual, const dg_expectation *expectation);

/* saved.c: sets `own` to what the device's forward op saves, where that means something else than
 * the CPU's; otherwise to None. */
void dg_script_own_saved(dg_judge *judge, const dg_input_spec *spec, dg_parts *parts);
/* saved.c: has on_device() pass those. */
void dg_script_pass_own_saved(dg_writer *w);

/* refusal.c: the body of an `except` clause, whose end is reached where the judge sees a refusal.
 */
void dg_script_refusal(dg_writer *w);

#endif
