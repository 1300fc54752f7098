#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "reports/json.h"
#include "reports/run.h"
#include "reports/scores.h"
#include "reports/timestamp.h"

static json_t *list_json(const dg_strings *strings) {
  json_t *list = json_array();
  for (size_t i = 0; i < strings->count; i++)
    json_array_append_new(list, dg_json_string(strings->items[i]));
  return list;
}

static json_t *pairs_json(const dg_strings *pairs) {
  json_t *object = json_object();
  dg_text key = {0};
  for (size_t i = 0; i < pairs->count; i++) {
    const char *pair = pairs->items[i];
    size_t length = strcspn(pair, "=");
    dg_text_clear(&key);
    dg_text_add_clean(&key, pair, length);
    json_object_set_new(object, dg_text_string(&key),
                        dg_json_string(pair[length] ? pair + length + 1 : ""));
  }
  dg_text_free(&key);
  return object;
}

static json_t *selection_json(const dg_selection *selection) {
  json_t *dtypes = json_array();
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if (!(selection->dtypes & DG_DTYPE_BIT(dtype))) continue;
    json_array_append_new(dtypes, json_string(dg_dtype_table[dtype].name));
  }
  bool sharded = selection->shards > 1;
  json_t *object = json_pack(
      "{so so so so ss si si so}", "suites", list_json(&selection->suites), "ops",
      list_json(&selection->ops), "dtypes", dtypes, "cases", list_json(&selection->cases), "depth",
      dg_depth_name(selection->depth), "shard", sharded ? selection->shard : 1, "shards",
      sharded ? selection->shards : 1, "trace", dg_json_string(selection->trace));
  if (selection->level) {
    json_object_set_new(object, "level", json_string(dg_level_name(selection->level)));
    json_object_set_new(object, "level_version", json_integer(selection->level_version));
  }
  if (selection->dangerous) json_object_set_new(object, "dangerous", json_true());
  return object;
}

static json_t *counts_json(const dg_counts *counts) {
  static const char *const percent_keys[] = {"pass_percent", "coverage_percent", "score_percent"};
  json_t *by_status = json_object();
  for (int status = 0; status < DG_VERDICT_COUNT; status++) {
    json_object_set_new(by_status, dg_verdict_name((dg_verdict)status),
                        json_integer((json_int_t)counts->of[status]));
  }
  json_t *object = json_pack("{sI so sI}", "planned", (json_int_t)counts->planned, "counts",
                             by_status, "unexpected", (json_int_t)counts->unexpected);
  for (int measure = 0; measure < DG_MEASURE_COUNT; measure++) {
    dg_percent percent = dg_counts_percent(counts, (dg_measure)measure);
    json_object_set_new(object, percent_keys[measure],
                        percent.whole ? json_real(percent.value) : json_null());
  }
  return object;
}

static json_t *suites_json(const dg_tally *tally) {
  json_t *suites = json_object();
  json_t *backends = NULL;
  for (size_t i = 0; i < tally->parts.count; i++) {
    const dg_part *part = &tally->parts.items[i];
    json_t *counts = counts_json(&part->counts);
    if (part->backend) {
      json_object_set_new(backends, part->backend, counts);
    } else {
      backends = json_object();
      json_object_set_new(counts, "backends", backends);
      if (json_object_set_new(suites, part->suite, counts) != 0) backends = NULL;
    }
  }
  return suites;
}

static json_t *digest_json(uint64_t digest) {
  return digest ? json_sprintf("%016" PRIx64, digest) : json_null();
}

static json_t *time_json(int64_t when) {
  char text[DG_TIME_SIZE];
  dg_time_format(when, text);
  return when ? json_string(text) : json_null();
}

static json_t *run_json(const dg_run *run) {
  uint64_t seed = run->selection.seed;
  dg_counts total = run->tally.total;
  dg_counts_add_unreported(&total, run->planned);

  json_t *root = json_pack("{si so sb}", "version", DG_RUN_VERSION, "device",
                           dg_json_string(run->device), "complete", run->complete);
  json_object_update_new(root, counts_json(&total));
  json_object_update_new(root, dg_run_scores_json(run));
  const struct {
    const char *key;
    json_t *value;
  } fields[] = {
      {"superseded", time_json(run->superseded)},
      {"kept", json_integer((json_int_t)run->kept)},
      {"started", time_json(run->started)},
      {"seconds", json_real(run->seconds)},
      {"hardware", dg_json_string(run->hardware)},
      {"torch_version", dg_json_string(run->torch_version)},
      {"devgauge_version", dg_json_string(run->devgauge_version)},
      {"vendor_versions", pairs_json(&run->vendor_versions)},
      {"labels", pairs_json(&run->labels)},
      {"mixed_labels", list_json(&run->mixed_labels)},
      {"fallback_detection", dg_json_string(run->fallback_detection)},
      /* jansson's integers are signed. */
      {"seed", seed <= INT64_MAX ? json_integer((json_int_t)seed) : json_sprintf("%" PRIu64, seed)},
      {"selection", selection_json(&run->selection)},
      {"tables", list_json(&run->tables)},
      {"deselected", json_pack("{sI so}", "count", (json_int_t)run->deselected, "options",
                               list_json(&run->deselected_by))},
      {"cpu_wrong", json_integer((json_int_t)run->cpu_wrong)},
      {"rerun_options", list_json(&run->rerun_options)},
      {"plan_digest", digest_json(run->plan_digest)},
      {"results_digest", digest_json(run->tally.digest)},
      {"suites", suites_json(&run->tally)},
      {"profile", run->profile ? json_incref(run->profile) : json_object()},
  };
  for (size_t i = 0; i < DG_COUNT(fields); i++)
    json_object_set_new(root, fields[i].key, fields[i].value);
  return root;
}

static int append(const char *bytes, size_t length, void *text) {
  dg_text_add_bytes(text, bytes, length);
  return 0;
}

/* Takes over `root`. */
static dg_status write_json(json_t *root, const char *folder, dg_error *error) {
  dg_text path = {0};
  dg_text contents = {0};
  dg_text_printf(&path, "%s/" DG_RUN_FILE, folder);
  bool encoded = json_dump_callback(root, append, &contents, JSON_INDENT(2)) == 0;
  json_decref(root);
  dg_text_add(&contents, "\n");
  dg_status status = encoded ? dg_file_write(path.data, contents.data, contents.length, error)
                             : DG_FAIL(error, DG_SYSTEM, "%s: cannot encode the run", path.data);
  dg_text_free(&path);
  dg_text_free(&contents);
  return status;
}

dg_status dg_run_write(const dg_run *run, const char *folder, dg_error *error) {
  return write_json(run_json(run), folder, error);
}

dg_status dg_run_supersede(const char *folder, int64_t when, dg_error *error) {
  dg_text path = {0};
  dg_text contents = {0};
  dg_text_printf(&path, "%s/" DG_RUN_FILE, folder);
  dg_status status = dg_file_read_text(path.data, DG_RUN_FILE_LIMIT, &contents, error);
  if (status == DG_OK) {
    json_t *root = dg_json_load(dg_text_string(&contents), contents.length, NULL);
    json_object_set_new(root, "complete", json_false());
    json_object_set_new(root, "superseded", time_json(when));
    status = write_json(root, folder, error);
  }
  dg_text_free(&path);
  dg_text_free(&contents);
  return status;
}
