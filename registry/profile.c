#include "registry/profile.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "model/selection.h"
#include "registry/backends.h"
#include "registry/dictionary.h"
#include "registry/rules.h"

enum { MOST_WORKERS = 4096, MOST_SECONDS = 1000000, MOST_SETTINGS = 1000, WHOLE_PERCENT = 100 };

/* Each reader fills the member at `field`, or some members of the profile at `field`. */
typedef dg_status (*key_reader)(const dg_reading *reading, const dg_yaml *node, void *field);

static dg_status read_text(const dg_reading *reading, const dg_yaml *node, void *field) {
  return dg_yaml_string(node, field, reading->error);
}

static dg_status read_device_type(const dg_reading *reading, const dg_yaml *node, void *field) {
  return dg_read_name(reading, node, "", "a device type such as 'xpu', with no index", field);
}

static dg_status read_variable(const dg_reading *reading, const dg_yaml *node, void *field) {
  return dg_read_name(reading, node, ".-", "an environment variable's name", field);
}

static dg_status read_callable(const dg_reading *reading, const dg_yaml *node, void *field) {
  return dg_read_callable(reading, node, field);
}

static dg_status read_bool(const dg_reading *reading, const dg_yaml *node, void *field) {
  return dg_yaml_bool(node, field, reading->error);
}

static dg_status read_seconds(const dg_reading *reading, const dg_yaml *node, void *field) {
  const double millisecond = 0.001;
  return dg_yaml_range(node, millisecond, MOST_SECONDS, field, reading->error);
}

static dg_status read_workers(const dg_reading *reading, const dg_yaml *node, void *field) {
  double count = 0;
  DG_TRY(dg_yaml_range(node, 1, MOST_WORKERS, &count, reading->error));
  *(int *)field = (int)count;
  return (int)count == count ? DG_OK : dg_yaml_expected(node, "a whole number", reading->error);
}

static dg_status read_start(const dg_reading *reading, const dg_yaml *node, void *field) {
  static const char *const ways[] = {"spawn", "fork"};
  size_t way = 0;
  DG_TRY(dg_yaml_choice(node, "way to start", ways, DG_COUNT(ways), &way, reading->error));
  *(bool *)field = way == 1;
  return DG_OK;
}

/* PyTorch's tests are written for one device, and the plugin knows the names of no other. */
static dg_status read_redirect(const dg_reading *reading, const dg_yaml *node, void *field) {
  static const char *const devices[] = {"cuda"};
  size_t device = 0;
  DG_TRY(dg_yaml_choice(node, "device to redirect", devices, DG_COUNT(devices), &device,
                        reading->error));
  *(const char **)field = devices[device];
  return DG_OK;
}

static dg_status read_imports(const dg_reading *reading, const dg_yaml *node, void *field) {
  dg_strings *imports = field;
  *imports = (dg_strings){0};
  for (size_t i = 0; i < dg_yaml_length(node); i++) {
    const char *name = NULL;
    DG_TRY(dg_read_name(reading, dg_yaml_item(node, i), ".", "a Python module's name", &name));
    DG_PUSH(reading->arena, imports, name);
  }
  return DG_OK;
}

/* A path is relative to the file that gives it. */
static dg_status read_tables(const dg_reading *reading, const dg_yaml *node, void *field) {
  dg_strings *paths = field;
  *paths = (dg_strings){0};
  for (size_t i = 0; i < dg_yaml_length(node); i++) {
    const dg_yaml *item = dg_yaml_item(node, i);
    const char *path = NULL, *slash = strrchr(item->at.file, '/');
    DG_TRY(dg_yaml_string(item, &path, reading->error));
    if (*path != '/' && slash) {
      path = dg_arena_printf(reading->arena, "%.*s/%s", (int)(slash - item->at.file), item->at.file,
                             path);
    }
    if (access(path, R_OK) != 0)
      return DG_FAIL_AT(reading->error, item->at, "the table %s: %s", path, strerror(errno));
    DG_PUSH(reading->arena, paths, path);
  }
  return DG_OK;
}

/* They add to the inherited ones. */
static dg_status read_messages(const dg_reading *reading, const dg_yaml *node, void *field) {
  dg_strings *globs = field;
  for (size_t i = 0; i < dg_yaml_length(node); i++) {
    const dg_yaml *item = dg_yaml_item(node, i);
    const char *glob = NULL;
    DG_TRY(dg_yaml_string(item, &glob, reading->error));
    if (!glob[strspn(glob, "*? ")]) {
      return DG_FAIL_AT(reading->error, item->at,
                        "'%s' would take every error for a missing kernel", glob);
    }
    if (globs->count == MOST_SETTINGS) {
      return DG_FAIL_AT(reading->error, item->at, "more than %d messages", MOST_SETTINGS);
    }
    if (!dg_strings_contain(globs, glob)) DG_PUSH(reading->arena, globs, glob);
  }
  return DG_OK;
}

static dg_status read_capabilities(const dg_reading *reading, const dg_yaml *node, void *field) {
  return dg_read_capabilities(reading, node, field);
}

static dg_status read_backends(const dg_reading *reading, const dg_yaml *node, void *field) {
  return dg_read_backends(reading, node, field);
}

/* A variable with no value drops the inherited one. */
static dg_status read_env(const dg_reading *reading, const dg_yaml *node, void *field) {
  dg_profile *profile = field;
  DG_TRY(dg_expect_map(node, reading->error));
  if (profile->env.count + node->count > MOST_SETTINGS) {
    return DG_FAIL_AT(reading->error, node->at, "more than %d variables", MOST_SETTINGS);
  }
  for (size_t i = 0; i < node->count; i++) {
    dg_setting setting = {0};
    DG_TRY(read_variable(reading, node->keys[i], &setting.name));
    size_t kept = 0;
    for (size_t k = 0; k < profile->env.count; k++) {
      dg_setting earlier = profile->env.items[k];
      if (!dg_equal(earlier.name, setting.name)) profile->env.items[kept++] = earlier;
    }
    profile->env.count = kept;
    if (!dg_is_given(node->items[i])) continue;
    DG_TRY(dg_yaml_string(node->items[i], &setting.value, reading->error));
    DG_PUSH(reading->arena, &profile->env, setting);
  }
  return DG_OK;
}

static dg_status read_precision(const dg_reading *reading, const dg_yaml *node, void *field) {
  static const char *const keys[] = {"tf32", "narrowed"};
  dg_profile *profile = field;
  DG_TRY(dg_yaml_check_keys(node, keys, DG_COUNT(keys), reading->error));
  const dg_yaml *tf32 = dg_yaml_get(node, "tf32");
  if (tf32) DG_TRY(dg_yaml_bool(tf32, &profile->tf32, reading->error));
  const dg_yaml *narrowed = dg_yaml_get(node, "narrowed");
  DG_TRY(dg_expect_map(narrowed, reading->error));
  for (size_t i = 0; narrowed && i < narrowed->count; i++) {
    dg_dtype from = DG_NO_DTYPE, to = DG_NO_DTYPE;
    DG_TRY(dg_read_dtype(reading, narrowed->keys[i], &from));
    DG_TRY(dg_read_dtype(reading, narrowed->items[i], &to));
    const dg_dtype_info *wide = &dg_dtype_table[from], *narrow = &dg_dtype_table[to];
    if (narrow->kind != wide->kind || narrow->size > wide->size) {
      return DG_FAIL_AT(reading->error, narrowed->items[i]->at, "%s is not a narrower form of %s",
                        narrow->name, wide->name);
    }
    if (from != to && narrow->kind == DG_KIND_FLOAT && narrow->size == 1) {
      return DG_FAIL_AT(reading->error, narrowed->items[i]->at,
                        "at the precision of %s, wrong answers pass; if the device cannot compute "
                        "in %s, take it out of the profile's dtypes",
                        narrow->name, wide->name);
    }
    profile->computed_as[from] = to;
    profile->narrowed_at[from] = narrowed->keys[i]->at;
  }
  return DG_OK;
}

const char *const dg_threshold_keys[] = {"min_pass", "min_coverage", "min_score", "min_ops"};

/* `scope` says which thresholds these are, and where. */
static dg_status read_thresholds(const dg_reading *reading, const dg_yaml *node,
                                 dg_thresholds scope, dg_profile *profile) {
  const char *keys[DG_THRESHOLD_COUNT + 2] = {[DG_THRESHOLD_COUNT] = "suites", "levels"};
  memcpy((void *)keys, (const void *)dg_threshold_keys, sizeof dg_threshold_keys);
  size_t count =
      scope.suite ? DG_THRESHOLD_COUNT - 1 : (scope.level ? DG_THRESHOLD_COUNT : DG_COUNT(keys));
  DG_TRY(dg_yaml_check_keys(node, keys, count, reading->error));
  bool any = false;
  for (size_t key = 0; key < DG_THRESHOLD_COUNT; key++) {
    any |= dg_yaml_get(node, keys[key]) != NULL;
    scope.percent[key] = -1;
  }
  if (!any) return DG_OK;
  size_t i = 0;
  while (i < profile->gate.count && !(dg_equal(profile->gate.items[i].suite, scope.suite) &&
                                      dg_equal(profile->gate.items[i].level, scope.level)))
    i++;
  if (i == MOST_SETTINGS) {
    return DG_FAIL_AT(reading->error, node->at, "more than %d suites", MOST_SETTINGS);
  }
  if (i == profile->gate.count) DG_PUSH(reading->arena, &profile->gate, scope);
  dg_thresholds *least = &profile->gate.items[i];
  least->at = scope.at;
  for (size_t key = 0; key < DG_THRESHOLD_COUNT; key++) {
    const dg_yaml *given = dg_yaml_get(node, keys[key]);
    if (given) DG_TRY(dg_yaml_range(given, 0, WHOLE_PERCENT, &least->percent[key], reading->error));
  }
  return DG_OK;
}

static dg_status read_gate(const dg_reading *reading, const dg_yaml *node, void *field) {
  DG_TRY(read_thresholds(reading, node, (dg_thresholds){.at = node->at}, field));
  const dg_yaml *suites = dg_yaml_get(node, "suites"), *levels = dg_yaml_get(node, "levels");
  DG_TRY(dg_expect_map(suites, reading->error));
  for (size_t i = 0; suites && i < suites->count; i++) {
    dg_thresholds scope = {.suite = suites->keys[i]->text, .at = suites->keys[i]->at};
    DG_TRY(read_thresholds(reading, suites->items[i], scope, field));
  }
  if (!levels) return DG_OK;
  const char *names[] = {dg_level_name(DG_BRINGUP), dg_level_name(DG_INFERENCE),
                         dg_level_name(DG_TRAINING)};
  DG_TRY(dg_yaml_check_keys(levels, names, DG_COUNT(names), reading->error));
  for (size_t i = 0; i < levels->count; i++) {
    dg_thresholds scope = {.level = levels->keys[i]->text, .at = levels->keys[i]->at};
    DG_TRY(read_thresholds(reading, levels->items[i], scope, field));
  }
  return DG_OK;
}

typedef struct profile_key {
  const char *name;
  key_reader read;
  size_t offset;
  bool clears; /* a string that `null` resets; other keys with no value are as if absent */
} profile_key;

#define AT(member) offsetof(dg_profile, member)

static const profile_key profile_keys[] = {
    {"extends", NULL, 0, false},
    {"abstract", NULL, 0, false},
    {"rules", NULL, 0, false},
    {"device_type", read_device_type, AT(device_type), false},
    {"import", read_imports, AT(imports), false},
    {"tables", read_tables, AT(tables), false},
    {"autoload", read_bool, AT(autoload), false},
    {"setup", read_callable, AT(setup), true},
    {"present_if", read_callable, AT(present_if), true},
    {"env", read_env, 0, false},
    {"visible_devices_env", read_variable, AT(visible_devices_env), true},
    {"device_env", read_variable, AT(device_env), true},
    {"cannot_run", read_text, AT(cannot_run), true},
    {"tf32_switch", read_callable, AT(tf32_switch), true},
    {"capabilities", read_capabilities, AT(capabilities), false},
    {"dynamo_backends", read_backends, AT(dynamo_backends), false},
    {"distributed_backends", read_backends, AT(distributed_backends), false},
    {"start", read_start, AT(fork), false},
    {"synchronize", read_callable, AT(synchronize), true},
    {"seed", read_callable, AT(seed), true},
    {"workers_per_device", read_workers, AT(workers_per_device), false},
    {"timeout", read_seconds, AT(timeout), false},
    {"startup_timeout", read_seconds, AT(startup_timeout), false},
    {"recover_command", read_text, AT(recover_command), true},
    {"allow_fallback", read_bool, AT(allow_fallback), false},
    {"fallback_counter", read_callable, AT(fallback_counter), true},
    {"missing_messages", read_messages, AT(missing_messages), false},
    {"precision", read_precision, 0, false},
    {"like", read_text, AT(like), true},
    {"redirect", read_redirect, AT(redirect), true},
    {"gate", read_gate, 0, false},
    {"verified", read_text, AT(verified), true},
};

dg_status dg_profile_check_keys(const dg_yaml *part, dg_error *error) {
  const char *names[DG_COUNT(profile_keys)];
  for (size_t i = 0; i < DG_COUNT(profile_keys); i++) names[i] = profile_keys[i].name;
  const dg_yaml *dtypes = dg_yaml_get(part, "dtypes");
  if (dtypes) {
    return DG_FAIL_AT(error, dtypes->at,
                      "a profile's dtypes go under the file's own 'dtypes' key, beside 'devices'");
  }
  return dg_yaml_check_keys(part, names, DG_COUNT(names), error);
}

dg_status dg_profile_merge(const dg_reading *reading, const dg_yaml *part, dg_profile *profile) {
  for (const profile_key *key = profile_keys; key < profile_keys + DG_COUNT(profile_keys); key++) {
    const dg_yaml *node = key->read ? dg_yaml_get(part, key->name) : NULL;
    void *field = (char *)profile + key->offset;
    if (dg_is_given(node)) {
      DG_TRY(key->read(reading, node, field));
    } else if (node && key->clears) {
      *(const char **)field = NULL;
    }
  }
  return DG_OK;
}

const char *dg_fallback_detection(const dg_profile *profile) {
  if (dg_profile_is_reference(profile))
    return profile->fallback_counter ? "the profile's counter" : "none: the device is the CPU";
  return profile->fallback_counter ? "host copies, and the profile's counter" : "host copies";
}

bool dg_profile_has(const dg_profile *profile, const char *capability) {
  return dg_strings_contain(&profile->capabilities, capability);
}

bool dg_profile_is_reference(const dg_profile *profile) {
  return dg_equal(profile->device_type, "cpu");
}

static dg_status check_ops(const dg_profile *profile, const dg_strings *ops, const dg_map *known,
                           dg_error *error) {
  for (size_t r = 0; r < profile->rules->count; r++) {
    const dg_rule *rule = profile->rules->items[r];
    if (!rule->ops || rule->torch || dg_rule_needs_run(rule)) continue;
    for (size_t i = 0; i < dg_yaml_length(rule->ops); i++) {
      const dg_yaml *op = dg_yaml_item(rule->ops, i);
      if (dg_map_get(known, op->text)) continue;
      return DG_FAIL_UNKNOWN(error, op->at, "op", op->text, ops->items, ops->count);
    }
  }
  for (size_t i = 0; i < profile->dictionary->ops.count; i++) {
    const dg_dtype_entry *entry = profile->dictionary->ops.items[i];
    if (dg_map_get(known, entry->name)) continue;
    return DG_FAIL_UNKNOWN(error, entry->at, "op", entry->name, ops->items, ops->count);
  }
  return DG_OK;
}

dg_status dg_profile_check_ops(const dg_profile *profile, const dg_strings *ops, dg_error *error) {
  dg_map known = {0};
  for (size_t i = 0; i < ops->count; i++) dg_map_put(&known, ops->items[i], (void *)ops->items[i]);
  dg_status status = check_ops(profile, ops, &known, error);
  dg_map_free(&known);
  return status;
}
