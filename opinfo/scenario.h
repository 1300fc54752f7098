/* The last part of a case id: words, joined by commas, that each change one thing about a call.
 * Any combination can be run, planned or not, which is how a failure is narrowed down. */
#ifndef DG_OPINFO_SCENARIO_H
#define DG_OPINFO_SCENARIO_H

#include "opinfo/layout.h"
#include "opinfo/row.h"
#include "opinfo/values.h"

typedef enum dg_reshape {
  DG_SHAPE_KEPT,
  DG_SHAPE_COLUMN,     /* the last dimension is 1 */
  DG_SHAPE_ROW,        /* the first dimension is gone */
  DG_SHAPE_SCALAR,     /* 0-dim */
  DG_SHAPE_HOST,       /* 0-dim, and left on the CPU */
  DG_SHAPE_MISMATCHED, /* cannot be broadcast */
  DG_RESHAPE_COUNT,
} dg_reshape;

/* What is done to the values of one operand. */
typedef struct dg_operand_spec {
  uint8_t set;     /* dg_value_set */
  uint8_t reshape; /* dg_reshape */
  uint8_t dtype;   /* dg_dtype, when it is not the case's */
  uint8_t repeat;  /* dg_layout, when it is one that repeats values */
} dg_operand_spec;

/* The operands are the row's parameters, then these. */
enum { DG_OUT_OPERAND = DG_MAX_PARAMETERS, DG_INCOMING_OPERAND, DG_OPERAND_COUNT };

/* Inputs that no word gives, which the judge asks for once it has seen the device. */
typedef enum dg_derived {
  DG_FROM_FORWARD = 1, /* saved operands are just what the row's `forward` returns */
  DG_CAST_BACK = 2,    /* an operand of a foreign dtype has those values in its usual one */
  DG_FROM_PROGRAM = 4, /* the values are a running program's, and so of any size */
} dg_derived;

enum { DG_MAX_EARLIER_CHOICES = 7 };

/* All that decides a call's values, and so its reference. It has no padding: memcmp compares. */
typedef struct dg_input_spec {
  const dg_row *row;
  const dg_choice *choice;
  const dg_choice *earlier[DG_MAX_EARLIER_CHOICES]; /* further choices, the latest first */
  int64_t batch[DG_MAX_BATCH], dims[DG_MAX_DIMS];
  int64_t long_size; /* of a dimension that probes a threshold, or 0 */
  double nudge;      /* the share by which floating-point arguments are moved */
  uint64_t seed;
  dg_operand_spec operand_specs[DG_OPERAND_COUNT];
  uint8_t dtype, rank;
  uint8_t scalar_set; /* dg_value_set, for scalar() */
  uint8_t backward;   /* how many times the call is differentiated */
  bool scribble;      /* the inputs are zeroed after the call, which shows what aliases them */
  bool gigantic;      /* too large for a float64 copy */
  bool spreads;       /* NaN or infinity in an operand need only show somewhere in the results */
  uint8_t derived;    /* dg_derived */
} dg_input_spec;

typedef struct dg_scenario {
  dg_input_spec spec;
  dg_form_kind form;
  uint8_t layouts[DG_OPERAND_COUNT]; /* dg_layout */
  bool shifted[DG_OPERAND_COUNT];    /* it has an odd storage offset besides its layout */
  bool aligned;                      /* odd offsets give way to aligned ones; only in a diagnosis */
  /* A trace's own strides: for each operand, NULL or one geometry for each of its tensors. */
  const dg_geometry *const *geometries;
  /* The ops that the CPU computes where the device's call dispatches them; NULL but in a trial. */
  const dg_strings *diverted;
  const char *substitute; /* an op of the same schema that the device is given instead, or NULL */
  dg_dtype out_dtype;     /* when it is not the result's */
  int64_t reach;          /* the bytes past which a huge layout goes */
  unsigned named;         /* a bit for each of dg_row_dim's dimensions that a word has set alone */
  bool must_raise;
  bool may_raise;  /* the op may define this input as an error; then the device must raise too */
  bool may_refuse; /* torch does not promise this call on a device: it may raise, or be right */
  bool strides;    /* the results' strides are checked */
  bool saved;      /* only what the row `saves` is checked */
  bool stream;     /* the op runs on a side stream, and is read from one that waited for it */
  bool any_stream; /* likewise, but a device without streams runs both on its only one */
  bool freed;      /* the inputs are freed, and their memory reused, before the results are read */
  bool history;    /* the op is called several times, with small changes */
  bool deterministic; /* torch's mode of that name is on */
  bool threads;       /* several host threads make the call at once */
  int64_t calls;      /* it is made at least this many times, while memory is watched; or 0 */
  int64_t shapes;     /* likewise, each time with other sizes */
} dg_scenario;

/* The scenario "dense". */
dg_scenario dg_scenario_plain(const dg_row *row, dg_form_kind form, dg_dtype dtype, uint64_t seed);
/* Applies the words of `text` to a plain scenario. */
DG_MUST_CHECK dg_status dg_scenario_apply(dg_scenario *scenario, const char *text, dg_error *error);
/* Whether `X=word` is a scenario's word for an operand X; and the chief words that are. */
bool dg_is_operand_word(const char *word);
dg_strings dg_operand_words(dg_arena *arena);

/* The expression that the input spec binds to a name, or NULL. */
const dg_expr *dg_input_spec_binding(const dg_input_spec *spec, const char *name);
/* Whether the word names one of its options or mistakes. */
bool dg_input_spec_has_choice(const dg_input_spec *spec, const char *word);
/* The generator that draws a parameter's tensor, or the first of its list; NULL when the tensor is
 * computed from others. Only a drawn operand can be reshaped, or hold a few special values. */
const dg_expr *dg_input_spec_generator(const dg_input_spec *spec, int parameter);
/* The dtype to which an operand that the op does not promote is cast once all are made, if any. */
dg_dtype dg_input_spec_foreign_dtype(const dg_input_spec *spec, int parameter);
/* Whether any operand is. */
bool dg_scenario_has_foreign_dtype(const dg_scenario *scenario);
/* Whether any operand or destination has a huge layout. */
bool dg_scenario_is_huge(const dg_scenario *scenario);
/* About what its giant operands and a result of their size take; 0 when it has none. */
double dg_scenario_giant_bytes(const dg_scenario *scenario);
/* Whether the device may accept the call where the CPU refuses a dtype, provided that it is right.
 */
bool dg_scenario_may_take_dtype(const dg_scenario *scenario);
/* Whether a parameter is given any tensor that goes to the device. */
bool dg_input_spec_has_operand(const dg_input_spec *spec, int parameter);
/* Whether it is drawn in the case's dtype over the row's domain, so that it may be made hostile. */
bool dg_input_spec_is_data(const dg_input_spec *spec, int parameter);
/* Whether it is drawn as real numbers, though not as data: a weight, a variance, a probability. */
bool dg_input_spec_is_ranged(const dg_input_spec *spec, int parameter);
/* Whether it is drawn in the case's dtype. */
bool dg_input_spec_has_case_dtype(const dg_input_spec *spec, int parameter);
bool dg_input_spec_has_values(const dg_input_spec *spec, dg_value_set set);
bool dg_input_spec_has_special_values(const dg_input_spec *spec);
/* Of the dimension that dg_row_dim gives. */
int64_t dg_input_spec_size(const dg_input_spec *spec, size_t index);
/* The product of all its dimensions. */
int64_t dg_input_spec_volume(const dg_input_spec *spec);
/* The elements of the largest operand whose shape is known without torch; else the volume. */
int64_t dg_input_spec_elements(const dg_input_spec *spec);

#endif
