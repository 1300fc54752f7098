#include "cli/python.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/process.h"

dg_status dg_hand_over_words(const char *module, const dg_strings *words, dg_error *error) {
  dg_arena arena = {0};
  const char **command = dg_python_command(&arena, module, words);
  (void)fflush(NULL);
  execvp(command[0], (char *const *)command);
  dg_error_set(error, "cannot start %s: %s; set DEVGAUGE_PYTHON to the Python that has torch",
               command[0], strerror(errno));
  dg_arena_free(&arena);
  return DG_UNAVAILABLE;
}

dg_status dg_hand_over(const char *module, const dg_arguments *arguments, dg_error *error) {
  dg_arena *arena = arguments->arena;
  dg_strings words = {0};
  for (size_t i = 0; i < arguments->names.count; i++) {
    const char *name = arguments->names.items[i];
    const char *value = arguments->values.items[i];
    if (*value && dg_starts_with(name, "--")) {
      DG_PUSH(arena, &words, dg_arena_printf(arena, "%s=%s", name, value));
      continue;
    }
    DG_PUSH(arena, &words, name);
    if (*value) DG_PUSH(arena, &words, value);
  }
  if (arguments->positional.count) DG_PUSH(arena, &words, "--");
  for (size_t i = 0; i < arguments->positional.count; i++) {
    DG_PUSH(arena, &words, arguments->positional.items[i]);
  }
  return dg_hand_over_words(module, &words, error);
}
