/* Reads typed values out of a YAML tree. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/locale/c_locale.h"
#include "base/text.h"
#include "base/yaml.h"

enum { LONGEST_WORD = 200 };

dg_status dg_yaml_expected(const dg_yaml *node, const char *what, dg_error *error) {
  if (!node) return DG_FAIL(error, DG_BAD_INPUT, "expected %s, found nothing", what);
  if (node->kind == DG_YAML_SCALAR) {
    return DG_FAIL_AT(error, node->at, "expected %s, found '%.*s'", what, LONGEST_WORD, node->text);
  }
  const char *found = node->kind == DG_YAML_LIST ? "a list" : "a map";
  return DG_FAIL_AT(error, node->at, "expected %s, found %s", what,
                    node->kind == DG_YAML_NULL ? "nothing" : found);
}

void dg_error_unknown(dg_error *error, dg_location at, const char *what, const char *word,
                      const char *const *known, size_t count) {
  dg_text shown = {0};
  dg_text_add_clean(&shown, word, strnlen(word, LONGEST_WORD));
  const char *nearest = dg_nearest_spelling(dg_text_string(&shown), known, count);
  dg_text message = {0};
  dg_text_printf(&message, "unknown %s '%s'", what, dg_text_string(&shown));
  if (nearest) dg_text_printf(&message, "; did you mean '%s'?", nearest);
  if (at.file) {
    dg_error_at(error, at, "%s", dg_text_string(&message));
  } else {
    dg_error_set(error, "%s", dg_text_string(&message));
  }
  dg_text_free(&message);
  dg_text_free(&shown);
}

const dg_yaml *dg_yaml_get(const dg_yaml *map, const char *key) {
  if (!map || map->kind != DG_YAML_MAP) return NULL;
  for (size_t i = 0; i < map->count; i++) {
    if (strcmp(map->keys[i]->text, key) == 0) return map->items[i];
  }
  return NULL;
}

dg_status dg_yaml_choice(const dg_yaml *node, const char *what, const char *const *known,
                         size_t count, size_t *index, dg_error *error) {
  const char *word = NULL;
  DG_TRY(dg_yaml_string(node, &word, error));
  for (*index = 0; *index < count; ++*index) {
    if (dg_equal(word, known[*index])) return DG_OK;
  }
  return DG_FAIL_UNKNOWN(error, node->at, what, word, known, count);
}

dg_status dg_yaml_check_keys(const dg_yaml *map, const char *const *known, size_t count,
                             dg_error *error) {
  if (!map || map->kind != DG_YAML_MAP) return dg_yaml_expected(map, "a map", error);
  for (size_t i = 0; i < map->count; i++) {
    size_t index = 0;
    DG_TRY(dg_yaml_choice(map->keys[i], "key", known, count, &index, error));
  }
  return DG_OK;
}

dg_status dg_yaml_string(const dg_yaml *node, const char **value, dg_error *error) {
  *value = "";
  if (!node || node->kind != DG_YAML_SCALAR) return dg_yaml_expected(node, "text", error);
  *value = node->text;
  return DG_OK;
}

dg_status dg_yaml_bool(const dg_yaml *node, bool *value, dg_error *error) {
  static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
  for (size_t i = 0; node && node->text && i < DG_COUNT(words); i++) {
    if (strcasecmp_l(node->text, words[i], dg_c_locale()) != 0) continue;
    *value = i % 2 == 1;
    return DG_OK;
  }
  return dg_yaml_expected(node, "true or false", error);
}

static bool parse_number(const char *text, double *value) {
  const char *digits = text + (*text == '-' || *text == '+');
  if (strcasecmp_l(digits, ".inf", dg_c_locale()) == 0) {
    *value = *text == '-' ? -INFINITY : INFINITY;
    return true;
  }
  char *end = NULL;
  *value = strtod_l(text, &end, dg_c_locale());
  return end != text && !*end;
}

dg_status dg_yaml_number(const dg_yaml *node, double *value, dg_error *error) {
  if (node && node->text && parse_number(node->text, value)) return DG_OK;
  return dg_yaml_expected(node, "a number", error);
}

dg_status dg_yaml_range(const dg_yaml *node, double least, double most, double *value,
                        dg_error *error) {
  DG_TRY(dg_yaml_number(node, value, error));
  if (*value >= least && *value <= most) return DG_OK;
  return DG_FAIL_AT(error, node->at, "expected a number from %g to %g, found %.*s", least, most,
                    LONGEST_WORD, node->text);
}

size_t dg_yaml_length(const dg_yaml *node) {
  if (!node || node->kind == DG_YAML_NULL) return 0;
  return node->kind == DG_YAML_LIST ? node->count : 1;
}

const dg_yaml *dg_yaml_item(const dg_yaml *node, size_t index) {
  return node->kind == DG_YAML_LIST ? node->items[index] : node;
}

dg_status dg_yaml_strings(const dg_yaml *node, dg_arena *arena, dg_strings *values,
                          dg_error *error) {
  for (size_t i = 0; i < dg_yaml_length(node); i++) {
    const char *value = NULL;
    DG_TRY(dg_yaml_string(dg_yaml_item(node, i), &value, error));
    DG_PUSH(arena, values, value);
  }
  return DG_OK;
}
