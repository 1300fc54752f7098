#include "tools/probe/trial.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/process.h"

#define TRIAL_PROFILE "on-trial"

enum { USUAL_STARTUP_TIMEOUT = 300, LAST_WORDS = 1500 };

json_t *dg_start_keys(const dg_profile *profile) {
  static const char *const keys[] = {"device_type",
                                     "import",
                                     "autoload",
                                     "setup",
                                     "present_if",
                                     "env",
                                     "start",
                                     "visible_devices_env",
                                     "device_env",
                                     "timeout",
                                     "startup_timeout",
                                     "synchronize",
                                     "seed",
                                     "recover_command",
                                     "workers_per_device",
                                     "fallback_counter"};
  json_t *whole = dg_profile_json(profile), *start = json_object();
  for (size_t i = 0; i < DG_COUNT(keys); i++) {
    json_t *value = json_object_get(whole, keys[i]);
    bool empty = (json_is_array(value) && !json_array_size(value)) ||
                 (json_is_object(value) && !json_object_size(value));
    if (value && !json_is_null(value) && !empty) json_object_set(start, keys[i], value);
  }
  json_decref(whole);
  return start;
}

dg_status dg_trial_open(dg_trial *trial, dg_error *error) {
  return dg_folder_make_temporary(trial->arena, &trial->folder, error);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts, (void)kind, (void)place;
  remove(path);
  return 0;
}

void dg_trial_close(dg_trial *trial) {
  if (trial->folder) nftw(trial->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  json_decref(trial->start);
}

static const char *question_profile(const dg_trial *trial, json_t *more) {
  json_t *profile = json_copy(trial->start);
  if (more) json_object_update(profile, more);
  char *text = json_dumps(profile, JSON_ENSURE_ASCII);
  const char *copy = dg_arena_strdup(trial->arena, text);
  free(text);
  json_decref(profile);
  return copy;
}

static void explain_silence(int ending, const dg_text *output, dg_error *error) {
  dg_text text = {0};
  dg_ending_describe(ending, &text);
  size_t shown = output->length < LAST_WORDS ? output->length : LAST_WORDS;
  dg_text_add(&text, shown ? ", after printing:\n" : "");
  dg_text_add_clean(&text, dg_text_string(output) + output->length - shown, shown);
  dg_error_set(error, "the device does not start: its process %s", dg_text_string(&text));
  dg_text_free(&text);
}

dg_status dg_trial_ask(const dg_trial *trial, const char *question, json_t *more, json_t **answer,
                       dg_error *error) {
  const char *path = dg_arena_printf(trial->arena, "%s/%s.json", trial->folder, question);
  const char *words[] = {question, question_profile(trial, more), path};
  dg_launch launch = {.command = dg_python_command(trial->arena, "devgauge._examine",
                                                   &(dg_strings){words, DG_COUNT(words), 0})};
  double timeout = json_number_value(json_object_get(trial->start, "startup_timeout"));
  dg_text output = {0};
  int ending = 0;
  dg_status status = dg_process_run(launch, true, timeout > 0 ? timeout : USUAL_STARTUP_TIMEOUT,
                                    &output, &ending, error);
  *answer = status == DG_OK ? json_load_file(path, 0, NULL) : NULL;
  if (status == DG_OK && !*answer) explain_silence(ending, &output, error);
  dg_text_free(&output);
  DG_TRY(status);
  if (!*answer) return DG_UNAVAILABLE;
  const char *cause = json_string_value(json_object_get(*answer, "unavailable"));
  if (!cause) return DG_OK;
  return DG_FAIL(error, DG_UNAVAILABLE, "the device %s: %s\nthis may say more: %s",
                 json_string_value(json_object_get(*answer, "phrase")), cause, trial->doctor);
}

static json_t *registry_for(const dg_trial *trial, const dg_claims *claims) {
  json_t *capabilities = json_array(), *dtypes = json_array(), *narrowed = json_object();
  for (size_t i = 0; i < claims->capabilities.count; i++)
    json_array_append_new(capabilities, json_string(claims->capabilities.items[i]));
  for (dg_dtype dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++) {
    const char *name = dg_dtype_table[dtype].name;
    if (claims->dtypes & DG_DTYPE_BIT(dtype)) json_array_append_new(dtypes, json_string(name));
    if (claims->narrowed[dtype])
      json_object_set_new(narrowed, name,
                          json_string(dg_dtype_table[claims->narrowed[dtype]].name));
  }
  json_t *profile =
      json_pack("{sos{so}}", "capabilities", capabilities, "precision", "narrowed", narrowed);
  json_object_update(profile, trial->start);
  return json_pack("{sis{so}s{s{so}}}", "version", 1, "devices", TRIAL_PROFILE, profile, "dtypes",
                   TRIAL_PROFILE, "default", dtypes);
}

static dg_status write_registry(const dg_trial *trial, const dg_claims *claims, const char *path,
                                dg_error *error) {
  json_t *registry = registry_for(trial, claims);
  bool failed = json_dump_file(registry, path, JSON_INDENT(1));
  json_decref(registry);
  return failed ? DG_FAIL(error, DG_SYSTEM, "cannot write %s: %s", path, strerror(errno)) : DG_OK;
}

static void add_words(dg_arena *arena, dg_strings *words, const char *const *more, size_t count) {
  for (size_t i = 0; i < count; i++) DG_PUSH(arena, words, more[i]);
}

dg_status dg_trial_run(dg_trial *trial, const dg_claims *claims, const dg_strings *selection,
                       dg_record_sink sink, void *user, dg_error *error) {
  dg_arena *arena = trial->arena;
  const char *out = dg_arena_printf(arena, "%s/run-%d", trial->folder, ++trial->runs);
  const char *registry = dg_arena_printf(arena, "%s.yaml", out);
  DG_TRY(write_registry(trial, claims, registry, error));
  const char *first[] = {trial->command, "run",    "--device", TRIAL_PROFILE,
                         "--registry",   registry, "--out",    out};
  dg_strings words = {0};
  add_words(arena, &words, first, DG_COUNT(first));
  add_words(arena, &words, trial->options.items, trial->options.count);
  add_words(arena, &words, selection->items, selection->count);
  DG_PUSH(arena, &words, NULL);

  dg_text summary = {0};
  int ending = 0;
  dg_status status =
      dg_process_run((dg_launch){.command = words.items}, false, 0, &summary, &ending, error);
  dg_text_free(&summary);
  DG_TRY(status);
  if (!WIFEXITED(ending)) return DG_FAIL(error, DG_UNAVAILABLE, "the run was stopped");
  int code = WEXITSTATUS(ending);
  /* The run has printed its own cause. */
  if (code == DG_BAD_INPUT || code == DG_UNAVAILABLE)
    return DG_FAIL(error, (dg_status)code, "%s", "");
  return dg_results_read(out, code != DG_EMPTY, sink, user, error);
}
