/* A subcommand of `devgauge`. Each is one file, which registers itself. */
#ifndef DG_CLI_COMMAND_H
#define DG_CLI_COMMAND_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct dg_option {
  const char *name;  /* "--out", or "-o" */
  const char *value; /* its placeholder in --help ("DIR"), or NULL for a switch */
  const char *help;
  bool repeats;
} dg_option;

typedef struct dg_arguments {
  dg_arena *arena; /* freed when the command ends */
  dg_strings positional;
  dg_strings names, values; /* the options given, in order; a switch's value is "" */
} dg_arguments;

/* Groups of options that several commands share. */
enum { DG_REGISTRY_OPTIONS = 1, DG_SELECTION_OPTIONS = 2 };

typedef struct dg_command {
  const char *name;
  const char *usage; /* what follows the name: "DIR... --format F --out PATH" */
  const char *summary;
  const char *examples;     /* one a line */
  const dg_option *options; /* ends with a zeroed one; may be NULL */
  unsigned groups;
  int min_positional, max_positional; /* -1 for no most */
  bool passes_on; /* all words from the first positional one on are positional */
  /* May be NULL. Comes before `run`, and also when the arguments are refused, with the sound ones.
   */
  void (*prepare)(const dg_arguments *arguments);
  /* The status is the exit code. main prints the error's message unless it is empty. */
  dg_status (*run)(const dg_arguments *arguments, dg_error *error);
} dg_command;

void dg_command_register(const dg_command *command);

#define DG_COMMAND(...)                                             \
  __attribute__((constructor)) static void register_command(void) { \
    static const dg_command command = {__VA_ARGS__};                \
    dg_command_register(&command);                                  \
  }

/* The option's last value, or NULL when it was not given. */
const char *dg_argument(const dg_arguments *arguments, const char *name);
dg_strings dg_argument_all(const dg_arguments *arguments, const char *name);
DG_MUST_CHECK dg_status dg_argument_required(const dg_arguments *arguments, const char *name,
                                             const char **value, dg_error *error);
/* Leaves `value` as it is when the option was not given. */
DG_MUST_CHECK dg_status dg_argument_number(const dg_arguments *arguments, const char *name,
                                           double least, double most, double *value,
                                           dg_error *error);

#endif
