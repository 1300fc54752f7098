/* What `devgauge import`, which is Python, borrows from the library's readers. */
#include "base/text.h"
#include "base/yaml.h"
#include "registry/review.h"
#include "reports/results.h"
#include "tools/check/whole_run.h"

typedef void (*dg_text_sink)(const char *text);

/* Each gives `sink` its texts and returns 0, or gives it an error's message last. */
DG_API int dg_import_yaml_as_json(const char *path, dg_text_sink sink);
DG_API int dg_import_run_ids(const char *folder, dg_text_sink sink);
DG_API int dg_import_load_layer(const char *path, dg_text_sink sink);

int dg_import_yaml_as_json(const char *path, dg_text_sink sink) {
  dg_arena arena = {0};
  dg_error error;
  const dg_yaml *root = NULL;
  dg_status status = dg_yaml_load(path, &arena, &root, &error);
  sink(status == DG_OK ? dg_yaml_as_json(root, &arena) : error.message);
  dg_arena_free(&arena);
  return (int)status;
}

static dg_status give_id(void *sink, const dg_record *record, dg_error *error) {
  (void)error;
  (*(dg_text_sink *)sink)(record->id);
  return DG_OK;
}

int dg_import_run_ids(const char *folder, dg_text_sink sink) {
  dg_run run = {0};
  dg_error error;
  dg_status status = dg_run_load(folder, &run, &error);
  bool whole = false;
  if (status == DG_OK) status = dg_run_is_whole(&run, folder, &whole, &error);
  if (status == DG_OK && !whole) {
    status =
        DG_FAIL(&error, DG_BAD_INPUT,
                "%s is incomplete, a shard or a selection, so it does not list every test", folder);
  }
  if (status == DG_OK) status = dg_results_read(folder, true, give_id, (void *)&sink, &error);
  if (status != DG_OK) sink(error.message);
  dg_run_free(&run);
  return (int)status;
}

static dg_status give_warnings(const dg_registry *registry, const char *path, dg_text_sink sink,
                               dg_error *error) {
  dg_arena arena = {0};
  dg_review review = {.arena = &arena};
  const dg_strings *names = dg_registry_names(registry);
  dg_status status = DG_OK;
  for (size_t i = 0; status == DG_OK && i < names->count; i++) {
    const dg_profile *profile = NULL;
    status = dg_registry_profile(registry, names->items[i], &profile, error);
    if (status == DG_OK) status = dg_review_profile(&review, profile, error);
  }
  for (size_t i = 0; i < review.warnings.count; i++) {
    const dg_warning *warning = &review.warnings.items[i];
    if (dg_starts_with(warning->at.file, path)) sink(warning->message);
  }
  dg_arena_free(&arena);
  return status;
}

int dg_import_load_layer(const char *path, dg_text_sink sink) {
  dg_registry *registry = NULL;
  dg_error error;
  dg_status status = dg_registry_load(&(dg_strings){.items = &path, .count = 1}, &registry, &error);
  if (status == DG_OK) status = give_warnings(registry, path, sink, &error);
  if (status != DG_OK) sink(error.message);
  dg_registry_free(registry);
  return (int)status;
}
