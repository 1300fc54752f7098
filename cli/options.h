/* The registry and selection options that several commands share. */
#ifndef DG_CLI_OPTIONS_H
#define DG_CLI_OPTIONS_H

#include "cli/command.h"
#include "harness/plan/context.h"
#include "harness/plan/plan.h"

/* What DG_REGISTRY_OPTIONS and DG_SELECTION_OPTIONS add. A command declares --device itself. */
extern const dg_option dg_registry_options[], dg_selection_options[];

/* Loads the shipped registry under the user's layers. Needs no torch. */
DG_MUST_CHECK dg_status dg_options_registry(const dg_arguments *arguments, dg_registry **registry,
                                            dg_error *error);
/* Opens the registry, the profile of --device when that is given, the selection and this torch's
 * schemas. Close the context whatever the status. */
DG_MUST_CHECK dg_status dg_options_context(const dg_arguments *arguments, dg_context *context,
                                           dg_error *error);
/* As dg_options_context, but needs --device and plans the selection too. */
DG_MUST_CHECK dg_status dg_options_plan(const dg_arguments *arguments, dg_context *context,
                                        dg_plan *plan, dg_error *error);
/* Marks the results in --out as superseded, so that they do not stand for this command's. */
void dg_options_supersede(const dg_arguments *arguments);
/* What a printed command must repeat to mean the same in another folder and shell: the
 * `rerun_options` of dg_run. */
dg_strings dg_options_to_repeat(const dg_arguments *arguments, const dg_registry *registry);
/* As dg_argument_number, for a whole number. */
DG_MUST_CHECK dg_status dg_argument_whole(const dg_arguments *arguments, const char *name,
                                          uint64_t least, uint64_t most, uint64_t *value,
                                          dg_error *error);

#endif
