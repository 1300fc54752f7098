/* Writes findings as a registry file that a person would be glad to edit. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "tools/probe/findings.h"

enum { MOST_OPS_NAMED = 12 };

/* JSON is YAML too, so it serves for any word that YAML might read as something else. */
static void add_json(dg_text *yaml, const json_t *value) {
  char *text = json_dumps(value, JSON_ENCODE_ANY);
  dg_text_add(yaml, text ? text : "null");
  free(text);
}

static void add_word(dg_text *yaml, const char *word) {
  bool plain = (isalpha_l((unsigned char)*word, dg_c_locale()) || *word == '_') &&
               strcasecmp_l(word, "null", dg_c_locale()) != 0;
  for (const char *c = word; *c; c++)
    plain &= isalnum_l((unsigned char)*c, dg_c_locale()) || strchr("_.-", *c);
  json_t *string = plain ? NULL : json_string(word);
  if (plain) dg_text_add(yaml, word);
  if (!plain) add_json(yaml, string);
  json_decref(string);
}

static void add_list(dg_text *yaml, const char *key, const dg_strings *words) {
  dg_text_printf(yaml, "    %s: [", key);
  for (size_t i = 0; i < words->count; i++) {
    dg_text_add(yaml, i ? ", " : "");
    add_word(yaml, words->items[i]);
  }
  dg_text_add(yaml, "]\n");
}

static void add_start_key(const dg_findings *self, const char *key, json_t *value, dg_text *yaml) {
  if (json_is_array(value)) {
    dg_strings words = {0};
    for (size_t i = 0; i < json_array_size(value); i++)
      DG_PUSH(self->arena, &words, json_string_value(json_array_get(value, i)));
    add_list(yaml, key, &words);
    return;
  }
  dg_text_printf(yaml, "    %s: ", key);
  if (json_is_string(value)) {
    add_word(yaml, json_string_value(value));
  } else {
    add_json(yaml, value);
  }
  dg_text_add(yaml, "\n");
}

static void add_summary(const dg_evidence *evidence, dg_text *yaml) {
  dg_text_printf(yaml, "# Drafted by `devgauge probe` from %" PRIu64 " cases of %zu op%s.\n",
                 evidence->cases, evidence->ops.count, evidence->ops.count == 1 ? "" : "s");
  if (evidence->fallbacks)
    dg_text_printf(
        yaml, "# %" PRIu64 " ran on the CPU, and stay claimed: the command `ops` lists them.\n",
        evidence->fallbacks);
  if (!evidence->failures) return;
  dg_text_printf(yaml, "# %" PRIu64 " failed, and stay claimed so that runs report them:\n#  ",
                 evidence->failures);
  const dg_strings *ops = &evidence->failing_ops;
  for (size_t i = 0; i < ops->count && i < MOST_OPS_NAMED; i++)
    dg_text_printf(yaml, " %s", ops->items[i]);
  if (ops->count > MOST_OPS_NAMED)
    dg_text_printf(yaml, " and %zu more", ops->count - MOST_OPS_NAMED);
  dg_text_add(yaml, "\n");
}

static void add_precision(const dg_claims *claims, dg_text *yaml) {
  bool any = false;
  for (dg_dtype dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++) {
    if (!claims->narrowed[dtype]) continue;
    dg_text_add(yaml, any ? ", "
                          : "    # The device narrows these without saying so. If that is a fault, "
                            "delete the line.\n    precision: {narrowed: {");
    dg_text_printf(yaml, "%s: %s", dg_dtype_table[dtype].name,
                   dg_dtype_table[claims->narrowed[dtype]].name);
    any = true;
  }
  if (any) dg_text_add(yaml, "}}\n");
}

/* The shorter of naming what is left and taking from the default. */
static const char *list_without(const dg_findings *self, dg_dtypes unsupported) {
  const char *left = dg_findings_spell(self, self->claims.dtypes & ~unsupported);
  if (!unsupported) return "[default]";
  dg_strings removed = {0};
  dg_dtypes_spell(self->registry, unsupported, self->arena, &removed);
  const char *taken = "default";
  for (size_t i = 0; i < removed.count && taken; i++)
    taken = removed.items[i][0] == '-'
                ? NULL
                : dg_arena_printf(self->arena, "%s, -%s", taken, removed.items[i]);
  return dg_arena_printf(self->arena, "[%s]",
                         taken && strlen(taken) <= strlen(left) + strlen("default") ? taken : left);
}

/* An op that works in no dtype is missing in those that were not tried as well. */
static dg_dtypes unsupported_in(const dg_findings *self, const dg_seen *seen) {
  return seen->refused && !seen->taken ? self->claims.dtypes : dg_unsupported(seen);
}

static void add_ops(const dg_findings *self, dg_text *yaml) {
  bool any = false;
  for (size_t i = 0; i < self->evidence.ops.count; i++) {
    const dg_op_evidence *op = self->evidence.ops.items[i];
    dg_dtypes forward = unsupported_in(self, &op->forward) & ~op->backward.taken;
    dg_dtypes backward = forward | unsupported_in(self, &op->backward);
    if (!backward) continue;
    dg_text_printf(yaml, "%s      %s: ", any ? "" : "    ops:\n", op->name);
    if (backward == forward) {
      dg_text_printf(yaml, "%s\n", list_without(self, forward));
    } else {
      dg_text_printf(yaml, "{forward: %s, backward: %s}\n", list_without(self, forward),
                     list_without(self, backward));
    }
    any = true;
  }
}

void dg_draft_profile(const dg_findings *findings, const char *name, json_t *start, dg_text *yaml) {
  add_summary(&findings->evidence, yaml);
  dg_text_add(yaml, "version: 1\ndevices:\n  ");
  add_word(yaml, name);
  dg_text_add(yaml, ":\n");
  add_start_key(findings, "device_type", json_object_get(start, "device_type"), yaml);
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach(start, key, value) {
    if (!dg_equal(key, "device_type")) add_start_key(findings, key, value, yaml);
  }
  add_list(yaml, "capabilities", &findings->claims.capabilities);
  add_precision(&findings->claims, yaml);
  dg_text_add(yaml, "    # Registered with torch. The dynamo and distributed suites try them.\n");
  add_list(yaml, "dynamo_backends", &findings->dynamo_backends);
  add_list(yaml, "distributed_backends", &findings->distributed_backends);
  dg_text_add(yaml, "dtypes:\n  ");
  add_word(yaml, name);
  dg_text_printf(yaml, ":\n    default: [%s]\n",
                 dg_findings_spell(findings, findings->claims.dtypes));
  add_ops(findings, yaml);
}
