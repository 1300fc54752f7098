/* `devgauge devices`: the profiles, and which are present here. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "harness/supervise/fork_server.h"

static const char *profile_argument(const dg_profile *profile, dg_arena *arena) {
  json_t *json = dg_profile_json(profile);
  json_object_del(json, "rules");
  json_object_del(json, "dtypes");
  char *text = json_dumps(json, JSON_ENSURE_ASCII);
  const char *argument = dg_arena_strdup(arena, text);
  free(text);
  json_decref(json);
  return argument;
}

/* The last line that says one of the three things; a backend may print around it. */
static const char *find_answer(const dg_text *output) {
  static const char *const starts[] = {"\nis present: ", "\nis absent: ", "\ndoes not start: "};
  const char *answer = NULL;
  for (size_t i = 0; i < DG_COUNT(starts); i++) {
    const char *found =
        memmem(dg_text_string(output), output->length, starts[i], strlen(starts[i]));
    if (found && (!answer || found > answer)) answer = found + 1;
  }
  return answer;
}

/* Each is tried in a process of its own: PrivateUse1 can be named only once, and a start may crash.
 */
static dg_status examine(const dg_profile *profile, dg_arena *arena, dg_text *line, bool *present,
                         dg_error *error) {
  dg_strings words = {0};
  DG_PUSH(arena, &words, profile_argument(profile, arena));
  dg_launch launch = {.command = dg_python_command(arena, "devgauge._presence", &words),
                      .settings = dg_profile_settings(profile, NULL, arena)};
  dg_text output = {0};
  int ending = 0;
  dg_status status =
      dg_process_run(launch, true, profile->startup_timeout, &output, &ending, error);
  const char *answer = find_answer(&output);
  if (answer) {
    dg_text_add_clean(line, answer, strcspn(answer, "\n"));
  } else {
    dg_text_add(line, "does not start: its process ");
    dg_ending_describe(ending, line);
  }
  *present = answer && ending == 0;
  dg_text_free(&output);
  return status;
}

static dg_status show(const dg_registry *registry, const char *name, int width, dg_arena *arena,
                      bool *present, dg_error *error) {
  const dg_profile *profile = NULL;
  DG_TRY(dg_registry_profile(registry, name, &profile, error));
  dg_text line = {0};
  dg_status status = examine(profile, arena, &line, present, error);
  if (status == DG_OK) printf("%-*s %s\n", width, name, dg_text_string(&line));
  fflush(stdout);
  dg_text_free(&line);
  return status;
}

static dg_status show_all(const dg_arguments *arguments, const dg_registry *registry,
                          dg_error *error) {
  const char *only = dg_argument(arguments, "--device");
  bool present = false;
  if (only) {
    DG_TRY(show(registry, only, 0, arguments->arena, &present, error));
    return present ? DG_OK : DG_UNAVAILABLE;
  }
  const dg_strings *names = dg_registry_names(registry);
  int width = 0;
  for (size_t i = 0; i < names->count; i++) {
    if ((int)strlen(names->items[i]) > width) width = (int)strlen(names->items[i]);
  }
  for (size_t i = 0; i < names->count; i++) {
    if (dg_argument(arguments, "--names")) {
      puts(names->items[i]);
    } else {
      DG_TRY(show(registry, names->items[i], width + 1, arguments->arena, &present, error));
    }
  }
  return DG_OK;
}

static dg_status devices(const dg_arguments *arguments, dg_error *error) {
  dg_registry *registry = NULL;
  DG_TRY(dg_options_registry(arguments, &registry, error));
  dg_status status = show_all(arguments, registry, error);
  dg_registry_free(registry);
  return status;
}

static const dg_option options[] = {
    {"--device", "NAME", "try only this one, and exit 3 unless it is present", false},
    {"--names", NULL, "print the names alone, and try none", false},
    {0},
};

DG_COMMAND(.name = "devices", .usage = "[--device NAME | --names]",
           .summary = "Print the profiles, and which are present here",
           .examples = "devgauge devices\ndevgauge devices --device acme --registry acme.yaml",
           .options = options, .groups = DG_REGISTRY_OPTIONS, .run = devices)
