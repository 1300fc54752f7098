#include "harness/cache.h"

#include <string.h>

#include "base/process.h"

dg_status dg_cache_fill(const char *part, dg_arena *arena, const char **folder, dg_error *error) {
  dg_strings words = {0};
  DG_PUSH(arena, &words, part);
  dg_launch launch = {.command = dg_python_command(arena, "devgauge._cache", &words)};
  dg_text output = {0};
  int ending = 0;
  dg_status status = dg_process_run(launch, false, 0, &output, &ending, error);
  if (status == DG_OK && ending == 0 && output.length > 1) {
    /* The last line, since a site's start-up files may print too. */
    output.data[output.length - 1] = '\0';
    const char *newline = strrchr(output.data, '\n');
    *folder = dg_arena_strdup(arena, newline ? newline + 1 : output.data);
  } else if (status == DG_OK) {
    status = DG_FAIL(error, DG_UNAVAILABLE,
                     "torch is not usable from %s; `devgauge doctor` checks the set-up",
                     launch.command[0]);
  }
  dg_text_free(&output);
  return status;
}
