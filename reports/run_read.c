#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "reports/json.h"
#include "reports/run.h"
#include "reports/timestamp.h"

#define MOST_CASES ((json_int_t)1 << 40)
#define MOST_SHARDS 1000000

static const char *text_of(const json_t *object, const char *key, dg_run *run) {
  return dg_json_text(json_object_get(object, key), &run->arena);
}

static dg_strings list_of(const json_t *object, const char *key, dg_run *run) {
  const json_t *list = json_object_get(object, key);
  dg_strings strings = {0};
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *item = dg_json_text(json_array_get(list, i), &run->arena);
    if (item) DG_PUSH(&run->arena, &strings, item);
  }
  return strings;
}

static dg_strings pairs_of(const json_t *object, const char *key, dg_run *run) {
  dg_strings pairs = {0};
  const char *name = NULL;
  json_t *node = NULL;
  json_object_foreach(json_object_get(object, key), name, node) {
    const char *value = dg_json_text(node, &run->arena);
    if (value) DG_PUSH(&run->arena, &pairs, dg_arena_printf(&run->arena, "%s=%s", name, value));
  }
  return pairs;
}

static uint64_t unsigned_of(const json_t *object, const char *key, int base) {
  const json_t *node = json_object_get(object, key);
  if (json_is_string(node)) return strtoull(json_string_value(node), NULL, base);
  return (uint64_t)json_integer_value(node);
}

static dg_status read_selection(const json_t *object, dg_location at, dg_run *run,
                                dg_error *error) {
  dg_selection *selection = &run->selection;
  selection->suites = list_of(object, "suites", run);
  selection->ops = list_of(object, "ops", run);
  selection->cases = list_of(object, "cases", run);
  selection->trace = text_of(object, "trace", run);
  selection->dangerous = json_is_true(json_object_get(object, "dangerous"));
  dg_strings dtypes = list_of(object, "dtypes", run);
  for (size_t i = 0; i < dtypes.count; i++) {
    dg_dtype dtype = dg_dtype_parse(dtypes.items[i]);
    if (dtype == DG_NO_DTYPE) return DG_FAIL_AT(error, at, "unknown dtype '%s'", dtypes.items[i]);
    selection->dtypes |= DG_DTYPE_BIT(dtype);
  }
  const char *depth = text_of(object, "depth", run);
  selection->depth = DG_STANDARD;
  if (depth && !dg_depth_parse(depth, &selection->depth))
    return DG_FAIL_AT(error, at, "unknown depth '%s'", depth);
  const char *level = text_of(object, "level", run);
  if (level && !dg_level_parse(level, &selection->level))
    return DG_FAIL_AT(error, at, "unknown level '%s'", level);
  json_int_t version = json_integer_value(json_object_get(object, "level_version"));
  if (level && (version < 1 || version > INT16_MAX))
    return DG_FAIL_AT(error, at, "a level needs a \"level_version\", from 1");
  selection->level_version = level ? (int)version : 0;

  bool sharded = json_object_get(object, "shards") != NULL;
  json_int_t shard = sharded ? json_integer_value(json_object_get(object, "shard")) : 1;
  json_int_t shards = sharded ? json_integer_value(json_object_get(object, "shards")) : 1;
  if (shard < 1 || shard > shards || shards > MOST_SHARDS) {
    return DG_FAIL_AT(error, at, "\"shard\" must be from 1 to \"shards\", at most %d", MOST_SHARDS);
  }
  selection->shard = (int)shard;
  selection->shards = (int)shards;
  return DG_OK;
}

static dg_status check_header(const json_t *root, dg_location at, dg_error *error) {
  json_int_t version = json_integer_value(json_object_get(root, "version"));
  if (version > DG_RUN_VERSION) {
    return DG_FAIL_AT(error, at,
                      "format version %" JSON_INTEGER_FORMAT
                      " is newer than version %d, which this "
                      "devgauge reads; upgrade devgauge",
                      version, DG_RUN_VERSION);
  }
  const json_t *planned = json_object_get(root, "planned");
  const char *lacking = NULL;
  if (!json_is_object(json_object_get(root, "counts"))) lacking = "counts";
  if (!json_is_integer(planned) || json_integer_value(planned) < 0 ||
      json_integer_value(planned) > MOST_CASES) {
    lacking = "planned";
  }
  if (!json_is_boolean(json_object_get(root, "complete"))) lacking = "complete";
  if (!json_is_string(json_object_get(root, "device"))) lacking = "device";
  if (version < 1) lacking = "version";
  if (lacking) return DG_FAIL_AT(error, at, "not a devgauge run: it has no valid \"%s\"", lacking);
  return DG_OK;
}

static dg_status read_run(const json_t *root, dg_location at, dg_run *run, dg_error *error) {
  DG_TRY(check_header(root, at, error));
  DG_TRY(read_selection(json_object_get(root, "selection"), at, run, error));
  run->device = text_of(root, "device", run);
  run->profile = json_incref(json_object_get(root, "profile"));
  run->hardware = text_of(root, "hardware", run);
  run->torch_version = text_of(root, "torch_version", run);
  run->devgauge_version = text_of(root, "devgauge_version", run);
  run->vendor_versions = pairs_of(root, "vendor_versions", run);
  run->labels = pairs_of(root, "labels", run);
  run->tables = list_of(root, "tables", run);
  run->mixed_labels = list_of(root, "mixed_labels", run);
  run->fallback_detection = text_of(root, "fallback_detection", run);
  run->selection.seed = unsigned_of(root, "seed", 10);
  const json_t *deselected = json_object_get(root, "deselected");
  run->deselected = unsigned_of(deselected, "count", 10);
  run->deselected_by = list_of(deselected, "options", run);
  if (run->deselected > MOST_CASES)
    return DG_FAIL_AT(error, at, "not a devgauge run: it has no valid \"deselected\"");
  run->rerun_options = list_of(root, "rerun_options", run);
  run->started = dg_time_parse(text_of(root, "started", run));
  run->seconds = json_number_value(json_object_get(root, "seconds"));
  run->superseded = dg_time_parse(text_of(root, "superseded", run));
  run->complete = json_is_true(json_object_get(root, "complete")) && !run->superseded;
  run->cpu_wrong = unsigned_of(root, "cpu_wrong", 10);
  run->kept = unsigned_of(root, "kept", 10);
  run->planned = unsigned_of(root, "planned", 10);
  run->plan_digest = unsigned_of(root, "plan_digest", 16);
  run->tally.digest = unsigned_of(root, "results_digest", 16);
  for (int status = 0; status < DG_VERDICT_COUNT; status++) {
    run->tally.total.of[status] =
        unsigned_of(json_object_get(root, "counts"), dg_verdict_name((dg_verdict)status), 10);
  }
  return DG_OK;
}

dg_status dg_run_parse(const dg_text *contents, const char *path, dg_run *run, dg_error *error) {
  json_error_t problem;
  json_t *root = dg_json_load(dg_text_string(contents), contents->length, &problem);
  if (!root) {
    dg_location at = {path, problem.line > 0 ? problem.line : 0, 0};
    if (json_error_code(&problem) == json_error_premature_end_of_input || contents->length == 0) {
      return DG_FAIL_AT(error, at, "the file is truncated: it ends before its JSON does");
    }
    return DG_FAIL_AT(error, at, "not a devgauge run: invalid JSON: %s", problem.text);
  }
  dg_status status = read_run(root, (dg_location){.file = path}, run, error);
  json_decref(root);
  return status;
}

dg_status dg_run_read(const char *folder, dg_run *run, dg_error *error) {
  const char *path = dg_arena_printf(&run->arena, "%s/" DG_RUN_FILE, folder);
  if (!dg_is_folder(folder)) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s: %s; give the folder that a run's --out named", folder,
                   access(folder, F_OK) == 0 ? "not a folder" : "no such folder");
  }
  if (access(path, F_OK) != 0) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s: not a run's folder: it has no " DG_RUN_FILE, folder);
  }
  dg_text contents = {0};
  dg_status status = dg_file_read_text(path, DG_RUN_FILE_LIMIT, &contents, error);
  if (status == DG_OK) status = dg_run_parse(&contents, path, run, error);
  dg_text_free(&contents);
  return status;
}
