/* A resolved profile as JSON, in the registry's own keys. */
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "registry/dictionary.h"
#include "registry/registry.h"
#include "registry/rules.h"

enum { MOST_PATTERNS_SHOWN = 2000 };

static void set_text(json_t *object, const char *key, const char *text) {
  if (text) json_object_set_new(object, key, json_string(text));
}

static void set_number(json_t *object, const char *key, double number) {
  if (number >= 0) json_object_set_new(object, key, json_real(number));
}

static json_t *strings_json(const dg_strings *strings) {
  json_t *list = json_array();
  for (size_t i = 0; i < strings->count; i++) {
    json_array_append_new(list, json_string(strings->items[i]));
  }
  return list;
}

static json_t *selector_json(const dg_yaml *node) {
  if (node->text) return json_string(node->text);
  json_t *list = json_array();
  for (size_t i = 0; i < node->count; i++) {
    json_array_append_new(list, json_string(node->items[i]->text));
  }
  return list;
}

static json_t *dtypes_json(dg_dtypes dtypes) {
  json_t *list = json_array();
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if (!(dtypes & DG_DTYPE_BIT(dtype))) continue;
    json_array_append_new(list, json_string(dg_dtype_table[dtype].name));
  }
  return list;
}

static json_t *backends_json(const dg_backends *backends) {
  json_t *list = json_array();
  for (size_t i = 0; i < backends->count; i++) {
    dg_backend backend = backends->items[i];
    json_array_append_new(list, backend.options
                                    ? json_pack("{ssso}", "name", backend.name, "options",
                                                json_loads(backend.options, 0, NULL))
                                    : json_string(backend.name));
  }
  return list;
}

static json_t *rule_json(const dg_rule *rule) {
  json_t *object = json_object();
  if (rule->match) json_object_set_new(object, "match", selector_json(rule->match));
  if (rule->ops) json_object_set_new(object, "ops", selector_json(rule->ops));
  if (rule->tests) json_object_set_new(object, "tests", selector_json(rule->tests));
  if (rule->dtypes) json_object_set_new(object, "dtypes", dtypes_json(rule->dtypes));
  set_text(object, "torch", rule->torch);
  if (rule->expect != DG_RULE_SILENT) set_text(object, "expect", dg_expect_names[rule->expect]);
  set_text(object, "error", rule->error);
  if (rule->sets_strict) json_object_set_new(object, "strict", json_boolean(rule->strict));
  if (rule->sets_dangerous) json_object_set_new(object, "dangerous", json_boolean(rule->dangerous));
  if (rule->rtol >= 0 || rule->atol >= 0) {
    json_t *tolerance = json_object();
    set_number(tolerance, "rtol", rule->rtol);
    set_number(tolerance, "atol", rule->atol);
    json_object_set_new(object, "tolerance", tolerance);
  }
  if (rule->add_backends.count) {
    json_object_set_new(object, "add_backends", backends_json(&rule->add_backends));
  }
  if (rule->remove_backends.count) {
    json_object_set_new(object, "remove_backends", backends_json(&rule->remove_backends));
  }
  set_text(object, "reason", rule->reason);
  set_text(object, "link", rule->link);
  set_text(object, "expires", rule->expires);
  return object;
}

static int collect(const char *bytes, size_t length, void *text) {
  dg_text_add_bytes(text, bytes, length);
  return 0;
}

static void set_rules(json_t *object, const dg_rules *rules) {
  json_t *list = json_array();
  dg_text text = {0};
  uint64_t digest = 0;
  size_t patterns = 0;
  for (size_t i = 0; i < rules->count; i++) {
    json_t *rule = rule_json(rules->items[i]);
    dg_text_clear(&text);
    json_dump_callback(rule, collect, &text, JSON_COMPACT);
    digest = dg_hash(digest, dg_text_string(&text), text.length);
    patterns += rules->items[i]->match ? dg_yaml_length(rules->items[i]->match) : 1;
    if (patterns <= MOST_PATTERNS_SHOWN) json_array_append(list, rule);
    json_decref(rule);
  }
  if (patterns <= MOST_PATTERNS_SHOWN) json_object_set(object, "rules", list);
  json_object_set_new(object, "rules_digest", json_sprintf("%016" PRIx64, digest));
  json_decref(list);
  dg_text_free(&text);
}

static json_t *entry_json(const dg_dtype_entry *entry) {
  json_t *forward = dtypes_json(entry->forward.dtypes);
  if (entry->forward.dtypes == entry->backward.dtypes) return forward;
  return json_pack("{soso}", "forward", forward, "backward", dtypes_json(entry->backward.dtypes));
}

static json_t *entries_json(const dg_dtype_entries *entries) {
  json_t *object = json_object();
  for (size_t i = 0; i < entries->count; i++) {
    json_object_set_new(object, entries->items[i]->name, entry_json(entries->items[i]));
  }
  return object;
}

static json_t *tables_json(const dg_profile *profile) {
  json_t *names = json_array();
  for (size_t i = 0; i < profile->tables.count; i++)
    json_array_append_new(names, json_string(basename(profile->tables.items[i])));
  return names;
}

static json_t *env_json(const dg_profile *profile) {
  json_t *env = json_object();
  for (size_t i = 0; i < profile->env.count; i++) {
    set_text(env, profile->env.items[i].name, profile->env.items[i].value);
  }
  return env;
}

static json_t *precision_json(const dg_profile *profile) {
  json_t *narrowed = json_object();
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if (profile->computed_as[dtype] == (dg_dtype)dtype) continue;
    set_text(narrowed, dg_dtype_table[dtype].name,
             dg_dtype_table[profile->computed_as[dtype]].name);
  }
  return json_pack("{sbso}", "tf32", profile->tf32, "narrowed", narrowed);
}

/* The object under `key`, which is made if there is none. */
static json_t *member(json_t *object, const char *key) {
  if (!json_object_get(object, key)) json_object_set_new(object, key, json_object());
  return json_object_get(object, key);
}

static json_t *gate_json(const dg_profile *profile) {
  json_t *gate = json_object();
  for (size_t i = 0; i < profile->gate.count; i++) {
    const dg_thresholds *least = &profile->gate.items[i];
    json_t *object = gate;
    if (least->suite) object = member(member(gate, "suites"), least->suite);
    if (least->level) object = member(member(gate, "levels"), least->level);
    for (size_t key = 0; key < DG_THRESHOLD_COUNT; key++)
      set_number(object, dg_threshold_keys[key], least->percent[key]);
  }
  return gate;
}

json_t *dg_profile_json(const dg_profile *profile) {
  json_t *object = json_object();
  if (profile->lineage.count > 1) set_text(object, "extends", profile->lineage.items[1]);
  set_text(object, "device_type", profile->device_type);
  json_object_set_new(object, "import", strings_json(&profile->imports));
  if (profile->tables.count) json_object_set_new(object, "tables", tables_json(profile));
  json_object_set_new(object, "autoload", json_boolean(profile->autoload));
  set_text(object, "setup", profile->setup);
  set_text(object, "present_if", profile->present_if);
  json_object_set_new(object, "env", env_json(profile));
  set_text(object, "visible_devices_env", profile->visible_devices_env);
  set_text(object, "device_env", profile->device_env);
  set_text(object, "cannot_run", profile->cannot_run);
  set_text(object, "tf32_switch", profile->tf32_switch);
  json_object_set_new(object, "capabilities", strings_json(&profile->capabilities));
  json_object_set_new(object, "dynamo_backends", backends_json(&profile->dynamo_backends));
  json_object_set_new(object, "distributed_backends",
                      backends_json(&profile->distributed_backends));
  set_text(object, "start", profile->fork ? "fork" : "spawn");
  set_text(object, "synchronize", profile->synchronize);
  set_text(object, "seed", profile->seed);
  json_object_set_new(object, "workers_per_device", json_integer(profile->workers_per_device));
  set_number(object, "timeout", profile->timeout);
  set_number(object, "startup_timeout", profile->startup_timeout);
  set_text(object, "recover_command", profile->recover_command);
  json_object_set_new(object, "allow_fallback", json_boolean(profile->allow_fallback));
  set_text(object, "fallback_counter", profile->fallback_counter);
  json_object_set_new(object, "missing_messages", strings_json(&profile->missing_messages));
  json_object_set_new(object, "precision", precision_json(profile));
  set_text(object, "like", profile->like);
  set_text(object, "redirect", profile->redirect);
  json_object_set_new(object, "gate", gate_json(profile));
  set_text(object, "verified", profile->verified);
  set_rules(object, profile->rules);
  const dg_dtype_dictionary *dictionary = profile->dictionary;
  json_object_set_new(
      object, "dtypes",
      json_pack("{sososo}", "default", entry_json(&dictionary->standard), "ops",
                entries_json(&dictionary->ops), "modules", entries_json(&dictionary->modules)));
  return object;
}
