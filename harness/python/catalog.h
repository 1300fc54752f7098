/* The Python suites' cases, read from the cache so that planning needs no torch. */
#ifndef DG_HARNESS_PYTHON_CATALOG_H
#define DG_HARNESS_PYTHON_CATALOG_H

#include "harness/source.h"

/* Gives the cases of the selected suites and depth. Fills the cache first if it has to. */
DG_MUST_CHECK dg_status dg_catalog_list(const dg_environment *environment, dg_case_sink sink,
                                        void *user, dg_error *error);

#endif
