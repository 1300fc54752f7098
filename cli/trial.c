#include "cli/trial.h"

#include <signal.h>

#include "base/system.h"
#include "cli/options.h"
#include "reports/command.h"

/* Ctrl-C stops the child, and this process then removes its folder. */
static void outlive_the_child(int number) { (void)number; }

static const char *doctor_command(const dg_arguments *arguments, const dg_registry *registry) {
  const char *device = dg_argument(arguments, "--device");
  dg_strings options = dg_options_to_repeat(arguments, registry);
  dg_text text = {0};
  dg_command_begin(&text, "doctor", device, &options);
  if (!device) dg_command_add_option(&text, "--import", dg_argument(arguments, "--import"));
  const char *command = dg_arena_strdup(arguments->arena, text.data);
  dg_text_free(&text);
  return command;
}

dg_status dg_options_trial(const dg_arguments *arguments, const dg_registry *registry,
                           json_t *start, dg_trial *trial, dg_strings *narrowing, dg_error *error) {
  *trial = (dg_trial){.arena = arguments->arena,
                      .command = dg_own_program(),
                      .start = start,
                      .doctor = doctor_command(arguments, registry)};
  for (size_t i = 0; i < arguments->names.count; i++) {
    const char *name = arguments->names.items[i];
    const char *word = dg_arena_printf(trial->arena, "%s=%s", name, arguments->values.items[i]);
    if (dg_equal(name, "--op") || dg_equal(name, "--dtype")) DG_PUSH(trial->arena, narrowing, word);
    if (dg_equal(name, "--jobs") || dg_equal(name, "--timeout"))
      DG_PUSH(trial->arena, &trial->options, word);
  }
  struct sigaction action = {.sa_handler = outlive_the_child,
                             .sa_flags = SA_RESETHAND | SA_RESTART};
  sigaction(SIGINT, &action, NULL);
  return dg_trial_open(trial, error);
}
