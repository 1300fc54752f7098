/* The table of commands, and the reading of a command line against it. */
#ifndef DG_CLI_PARSER_H
#define DG_CLI_PARSER_H

#include "cli/command.h"

typedef DG_LIST_OF(const dg_option *) dg_options;

/* The public ones, sorted by name. */
const dg_command *const *dg_commands(size_t *count);
DG_MUST_CHECK dg_status dg_command_find(const char *name, const dg_command **command,
                                        dg_error *error);
/* The command's own options, then those of its groups, then --help. */
dg_options dg_command_options(const dg_command *command, dg_arena *arena);
/* Stops at --help, which is then among the options given. */
DG_MUST_CHECK dg_status dg_command_parse(const dg_command *command, char *const *words, int count,
                                         dg_arguments *arguments, dg_error *error);

#endif
