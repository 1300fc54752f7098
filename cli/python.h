/* Commands whose work is done by a Python module. */
#ifndef DG_CLI_PYTHON_H
#define DG_CLI_PYTHON_H

#include "cli/command.h"

/* Replaces this process with `python -m MODULE WORD...`; returns only on failure. */
DG_MUST_CHECK dg_status dg_hand_over_words(const char *module, const dg_strings *words,
                                           dg_error *error);
/* As dg_hand_over_words, with the arguments as argparse reads them: each option as "--name=value"
 * ("-o VALUE" for a short one, the name alone for a switch), then "--" and any positional words. */
DG_MUST_CHECK dg_status dg_hand_over(const char *module, const dg_arguments *arguments,
                                     dg_error *error);

#endif
