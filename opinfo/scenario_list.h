/* The scenarios that are planned for a row, each with the forms and dtypes that run it. */
#ifndef DG_OPINFO_SCENARIO_LIST_H
#define DG_OPINFO_SCENARIO_LIST_H

#include "model/selection.h"
#include "opinfo/exclusion.h"
#include "opinfo/scenario.h"

typedef struct dg_listed_scenario {
  const char *text;
  dg_dtypes dtypes[DG_FORM_COUNT];
  dg_dtypes other_dtypes;
  bool backward, history;
  bool risky, bad_index; /* as in dg_case */
  const char *needs;     /* a capability beyond the row's, or NULL */
  int64_t elements;
  uint16_t calls, shapes; /* after the first call: like it, and with other sizes */
  uint64_t spec;          /* equal for items that share a reference; those are adjacent */
  uint64_t shape;
  uint64_t signature; /* of all but the form, the dtype and the values */
} dg_listed_scenario;

typedef struct dg_scenario_list {
  const dg_row *row;
  dg_depth depth;
  dg_arena *arena;
  dg_dtypes primary; /* one dtype, which gets the combinations that the others are spared */
  DG_LIST_OF(dg_listed_scenario) items;
} dg_scenario_list;

/* Which of a scenario's forms run in all of its dtypes. `deep` runs them all. */
typedef enum dg_reach {
  DG_OWN_FORM,  /* and no other form */
  DG_OWN_FIRST, /* the other forms run in the primary dtype */
  DG_EVERY_FORM,
  DG_IN_PLACE_FORM, /* and no other form */
  DG_OUT_FORM,      /* and no other form */
} dg_reach;

/* Applies every dimension of the generator that fits the row (dimensions/). */
dg_scenario_list dg_scenario_list_for(const dg_row *row, dg_depth depth, dg_arena *arena);

/* The row's cases in a level. Those that the row does not allow are left out. */
dg_scenario_list dg_scenario_list_of_level(const dg_row *row, dg_level level, dg_arena *arena);

/* What the device must hold to run the item, besides `dtype`. */
dg_dtypes dg_other_dtypes(const dg_row *row, const dg_listed_scenario *item, dg_dtype dtype);

/* Adds a scenario, less what the row excludes and what the op cannot be given. */
void dg_scenario_list_add(dg_scenario_list *list, dg_dtypes dtypes, dg_reach reach,
                          const char *format, ...) DG_PRINTF(4, 5);
/* The same, for one case. */
void dg_scenario_list_add_case(dg_scenario_list *list, dg_form_kind form, dg_dtype dtype,
                               const char *words);
/* Brings together the items that share a reference. */
void dg_scenario_list_group(dg_scenario_list *list);

#endif
