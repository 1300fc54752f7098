/* One overload's row of the op table, with its families merged in. See docs/op-table.md. */
#ifndef DG_OPINFO_ROW_H
#define DG_OPINFO_ROW_H

#include "opinfo/expr.h"
#include "opinfo/schemas.h"
#include "registry/registry.h"

enum { DG_MAX_PARAMETERS = 32, DG_MAX_BATCH = 8, DG_MAX_DIMS = 8 };

/* A size that the generator may vary between `least` and `most`. */
typedef struct dg_dim {
  const char *name;
  int64_t size, least, most;
} dg_dim;

typedef struct dg_binding {
  const char *name;
  const dg_expr *expr;
} dg_binding;
typedef DG_LIST_OF(dg_binding) dg_bindings;

/* Arguments that differ from the row's own: an option, or a mistake that must raise. */
typedef struct dg_choice {
  const char *name; /* its word in a scenario */
  dg_bindings bindings;
} dg_choice;
typedef DG_LIST_OF(dg_choice) dg_choices;

typedef enum dg_form_kind {
  DG_FORM_OWN,
  DG_FORM_IN_PLACE,
  DG_FORM_OUT,
  DG_FORM_COUNT
} dg_form_kind;

typedef enum dg_oracle {
  DG_ORACLE_FLOAT64,  /* the CPU in float64 */
  DG_ORACLE_OWN,      /* the CPU in the case's dtype, with a tolerance */
  DG_ORACLE_EXACT,    /* the CPU in the case's dtype, with none */
  DG_ORACLE_RANDOM,   /* reproducibility and statistics */
  DG_ORACLE_METADATA, /* the values are unspecified */
} dg_oracle;

/* A bit for each parameter of the row's schema. */
typedef uint32_t dg_parameters;
#define DG_PARAMETER_BIT(index) ((dg_parameters)1 << (index))

typedef struct dg_exclusion dg_exclusion;

typedef struct dg_row {
  dg_location at;
  const dg_user_table *table; /* NULL for a shipped row */
  const dg_yaml *reference;   /* "module:callable", which stands for the CPU's kernel; or NULL */
  const dg_schema *schema;
  const dg_schema *forms[DG_FORM_COUNT]; /* NULL where the op has no such form */
  const char *variant;                   /* the first word of its scenarios, or NULL */
  bool leads;                            /* the first overload of its entry, and no variant */
  dg_dtypes dtypes, in_place_dtypes, backward_dtypes;

  DG_LIST_OF(dg_dim) batch, dims;
  int least_rank, most_rank; /* of `batch` */
  double domain[2];
  uint8_t usual;        /* the dg_value_set of an operand that is given no other */
  dg_bindings bindings; /* arguments and `let` names */
  dg_choices options, errors;
  DG_LIST_OF(dg_exclusion) exclusions; /* the last that selects a case decides */
  dg_choices workload_options;         /* planned only where a workload names them */
  DG_LIST_OF(const struct dg_workload *) workloads;
  dg_strings needs;

  dg_parameters broadcast, promotes, differentiable, mutates, host, unwidened, scales;
  uint32_t differentiated; /* a bit for each result that takes an incoming gradient */

  dg_strings results; /* their names in messages, where the schema has none */
  dg_oracle oracle;
  const dg_expr *compare; /* a list of what to compare in place of the results, or NULL */
  const dg_expr *holds;   /* a list of what must be true of the results, or NULL */
  const dg_expr *length;  /* terms in each sum, or NULL to estimate it */
  /* Of a backward op: the forward op's call, and the parameter that takes each of its results. */
  const dg_expr *forward;
  dg_strings saved;
  uint32_t saves; /* of a forward op: a bit for each compared value that only its backward reads */
  const char *read_with; /* an op that makes a dense tensor of a sparse or quantised result */
  double steps;
  double slowness; /* time for each element, against a usual op's; 0 for the same */
  bool mixes, signed_zero, keeps_strides;
  bool spreads;   /* NaN and infinity reach the results, though how far is open */
  bool may_alias; /* a result may share an operand's memory, though the schema does not say so */
  bool makes_complex; /* of real operands */
} dg_row;

/* The maps that make up a row, nearest first: a variant, the entry, then its families. */
typedef struct dg_row_layers {
  const dg_yaml *maps[12];
  size_t count;
} dg_row_layers;

/* The nearest layer's value for `key`, or NULL. */
const dg_yaml *dg_row_setting(const dg_row_layers *layers, const char *key);
/* Reads everything but `forms`, `variant` and `leads`, for the schema already in `row`. */
DG_MUST_CHECK dg_status dg_row_read(const dg_row_layers *layers, const dg_registry *registry,
                                    dg_arena *arena, dg_row *row, dg_error *error);
/* The part of dg_row_read that reads `args`, `let`, `options` and `errors`. */
DG_MUST_CHECK dg_status dg_row_read_arguments(const dg_row_layers *layers, dg_arena *arena,
                                              dg_row *row, dg_error *error);

/* Adds a workload's map of options to `workload_options`. */
DG_MUST_CHECK dg_status dg_row_read_workload_options(const dg_yaml *map, dg_arena *arena,
                                                     dg_row *row, dg_error *error);

/* -1 when the schema has no such parameter. */
int dg_parameter_index(const dg_schema *schema, const char *name);
bool dg_parameter_takes_tensors(const dg_parameter *parameter);
/* The last binding of that name, or NULL. */
const dg_expr *dg_binding_find(const dg_bindings *bindings, const char *name);
const dg_choice *dg_choice_find(const dg_choices *choices, const char *name);
/* The dimensions of `batch`, and then those of `dims`. */
size_t dg_row_dim_count(const dg_row *row);
const dg_dim *dg_row_dim(const dg_row *row, size_t index);
/* The size at which every dimension at once still gives a small tensor. */
int dg_row_even_size(const dg_row *row);
/* Whether the op returns a view of an operand. */
bool dg_row_is_view(const dg_row *row);

#endif
