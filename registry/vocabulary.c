#include "registry/vocabulary.h"

#include <string.h>
#include <strings.h>

#include "base/locale/c_locale.h"
#include "base/text.h"

enum { MOST_WORDS = 256, LONGEST_NAME = 200 };

dg_status dg_expect_map(const dg_yaml *node, dg_error *error) {
  if (!dg_is_given(node) || node->kind == DG_YAML_MAP) return DG_OK;
  return dg_yaml_expected(node, "a map", error);
}

static bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

dg_status dg_read_name(const dg_reading *reading, const dg_yaml *node, const char *marks,
                       const char *what, const char **name) {
  const char *text = node->text ? node->text : "";
  bool valid = is_word_character(*text) && strlen(text) <= LONGEST_NAME;
  for (const char *c = text; valid && *c; c++) valid = is_word_character(*c) || strchr(marks, *c);
  *name = text;
  return valid ? DG_OK : dg_yaml_expected(node, what, reading->error);
}

dg_status dg_read_callable(const dg_reading *reading, const dg_yaml *node, const char **name) {
  const char *what = "MODULE:ATTRIBUTE, such as torch.xpu:synchronize";
  DG_TRY(dg_read_name(reading, node, ".:", what, name));
  const char *colon = strchr(*name, ':');
  if (colon && colon[1] && !strchr(colon + 1, ':')) return DG_OK;
  return dg_yaml_expected(node, what, reading->error);
}

static const dg_dtype_group *find_group(const dg_vocabulary *words, const char *name) {
  for (size_t i = 0; i < words->groups.count; i++) {
    if (strcasecmp_l(words->groups.items[i].name, name, dg_c_locale()) == 0)
      return &words->groups.items[i];
  }
  return NULL;
}

/* Other libraries' names are nearer in spelling to the wrong dtype: fp16 to int16, bf16 to bool. */
static const char *torch_spelling(const char *word, dg_arena *arena) {
  static const char *const stems[][2] = {{"fp", "float"}, {"f", "float"}, {"bf", "bfloat"},
                                         {"i", "int"},    {"s", "int"},   {"si", "int"},
                                         {"u", "uint"},   {"ui", "uint"}, {"c", "complex"}};
  static const char *const words[][2] = {{"single", "float32"}, {"byte", "uint8"},
                                         {"char", "int8"},      {"boolean", "bool"},
                                         {"bhalf", "bfloat16"}, {"bfloat", "bfloat16"}};
  size_t letters = strcspn(word, "0123456789");
  for (size_t i = 0; word[letters] && i < DG_COUNT(stems); i++) {
    if (strlen(stems[i][0]) == letters &&
        strncasecmp_l(word, stems[i][0], letters, dg_c_locale()) == 0)
      return dg_arena_printf(arena, "%s%s", stems[i][1], word + letters);
  }
  for (size_t i = 0; i < DG_COUNT(words); i++) {
    if (strcasecmp_l(word, words[i][0], dg_c_locale()) == 0) return words[i][1];
  }
  return word;
}

static dg_status unknown_dtype(const dg_reading *reading, dg_location at, const char *word,
                               dg_strings known) {
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    DG_PUSH(reading->arena, &known, dg_dtype_table[dtype].name);
  }
  if (dg_starts_with(word, "torch.")) word += strlen("torch.");
  const char *nearest =
      dg_nearest_spelling(torch_spelling(word, reading->arena), known.items, known.count);
  return DG_FAIL_UNKNOWN(reading->error, at, "dtype", word, &nearest, 1);
}

dg_status dg_read_dtype(const dg_reading *reading, const dg_yaml *node, dg_dtype *dtype) {
  const char *word = NULL;
  DG_TRY(dg_yaml_string(node, &word, reading->error));
  *dtype = dg_dtype_parse(word);
  return *dtype == DG_NO_DTYPE ? unknown_dtype(reading, node->at, word, (dg_strings){0}) : DG_OK;
}

static dg_status dtypes_named(const dg_reading *reading, dg_location at, const char *word,
                              const dg_dtype_group *extra, dg_dtypes *dtypes) {
  const dg_vocabulary *words = reading->words;
  const dg_dtype_group *group = extra && strcasecmp_l(word, extra->name, dg_c_locale()) == 0
                                    ? extra
                                    : find_group(words, word);
  dg_dtype dtype = dg_dtype_parse(word);
  *dtypes = group ? group->dtypes : DG_DTYPE_BIT(dtype);
  if (group || dtype != DG_NO_DTYPE) return DG_OK;

  dg_strings known = {0};
  if (extra) DG_PUSH(reading->arena, &known, extra->name);
  for (size_t i = 0; i < words->groups.count; i++) {
    DG_PUSH(reading->arena, &known, words->groups.items[i].name);
  }
  return unknown_dtype(reading, at, word, known);
}

/* One item of a list that adds and removes. Starting with a removal would silently give nothing,
 * so the error suggests `start`. */
static dg_status read_term(const dg_reading *reading, const dg_yaml *list, size_t index,
                           const char *start, const char **word, bool *removes) {
  const dg_yaml *item = dg_yaml_item(list, index);
  DG_TRY(dg_yaml_string(item, word, reading->error));
  if (strpbrk(*word, ", ")) {
    return DG_FAIL_AT(reading->error, item->at, "'%.200s' is one item; write a list as [a, b]",
                      *word);
  }
  *removes = **word == '-';
  if (*removes && index == 0) {
    return DG_FAIL_AT(reading->error, item->at, "nothing to remove from; write [%s, %.200s]", start,
                      *word);
  }
  *word += *removes;
  return DG_OK;
}

dg_status dg_read_dtypes(const dg_reading *reading, const dg_yaml *list,
                         const dg_dtype_group *extra, dg_dtypes *dtypes) {
  if (!dg_is_given(list)) return dg_yaml_expected(list, "dtypes ([] for none)", reading->error);
  dg_dtypes result = 0;
  for (size_t i = 0; i < dg_yaml_length(list); i++) {
    const char *word = NULL;
    bool removes = false;
    dg_dtypes named = 0;
    DG_TRY(read_term(reading, list, i, extra ? extra->name : "all", &word, &removes));
    DG_TRY(dtypes_named(reading, dg_yaml_item(list, i)->at, word, extra, &named));
    result = removes ? result & ~named : result | named;
  }
  *dtypes = result;
  return DG_OK;
}

dg_status dg_read_capabilities(const dg_reading *reading, const dg_yaml *list,
                               dg_strings *capabilities) {
  const dg_strings *known = &reading->words->capabilities;
  bool has[MOST_WORDS] = {0};
  for (size_t i = 0; i < dg_yaml_length(list); i++) {
    const char *word = NULL;
    bool removes = false;
    DG_TRY(read_term(reading, list, i, "inherited", &word, &removes));
    bool inherited = dg_equal(word, "inherited");
    if (!inherited && !dg_strings_contain(known, word)) {
      return DG_FAIL_UNKNOWN(reading->error, dg_yaml_item(list, i)->at, "capability", word,
                             known->items, known->count);
    }
    for (size_t k = 0; k < known->count; k++) {
      const char *name = known->items[k];
      if (inherited ? dg_strings_contain(capabilities, name) : dg_equal(word, name)) {
        has[k] = !removes;
      }
    }
  }
  *capabilities = (dg_strings){0};
  for (size_t k = 0; k < known->count; k++) {
    if (has[k]) DG_PUSH(reading->arena, capabilities, known->items[k]);
  }
  return DG_OK;
}

static dg_status read_new_word(const dg_reading *reading, const dg_yaml *key, size_t declared,
                               const char **name) {
  DG_TRY(dg_read_name(reading, key, ".-", "a name of letters, digits and _.-", name));
  if (strcasecmp_l(*name, "inherited", dg_c_locale()) == 0 ||
      strcasecmp_l(*name, "default", dg_c_locale()) == 0) {
    return DG_FAIL_AT(reading->error, key->at, "'%s' is reserved", *name);
  }
  if (declared < MOST_WORDS) return DG_OK;
  return DG_FAIL_AT(reading->error, key->at, "more than %d of these are declared", MOST_WORDS);
}

/* Declaring one again is allowed, so that a vendor's word may later be shipped. */
static dg_status declare_capability(const dg_reading *reading, const dg_yaml *key,
                                    const dg_yaml *meaning, dg_strings *known) {
  const char *name = NULL;
  DG_TRY(read_new_word(reading, key, known->count, &name));
  if (!meaning->text) return dg_yaml_expected(meaning, "its meaning, in a line", reading->error);
  if (!dg_strings_contain(known, name)) DG_PUSH(reading->arena, known, name);
  return DG_OK;
}

/* The op table is written in groups, so changing one would make the plan depend on a layer. */
static dg_status declare_group(const dg_reading *reading, const dg_yaml *key, const dg_yaml *list,
                               dg_vocabulary *words) {
  dg_dtype_group group = {.at = key->at};
  DG_TRY(read_new_word(reading, key, reading->words->groups.count, &group.name));
  DG_TRY(dg_read_dtypes(reading, list, NULL, &group.dtypes));
  const dg_dtype_group *earlier = find_group(reading->words, group.name);
  if (earlier && earlier->dtypes != group.dtypes) {
    return DG_FAIL_AT(reading->error, key->at, "the group '%s' is already defined at %s:%d",
                      group.name, earlier->at.file, earlier->at.line);
  }
  if (dg_dtype_parse(group.name) != DG_NO_DTYPE) {
    return DG_FAIL_AT(reading->error, key->at, "'%s' is already a dtype", group.name);
  }
  if (!earlier) DG_PUSH(reading->arena, &words->groups, group);
  return DG_OK;
}

dg_status dg_vocabulary_declare(const dg_reading *reading, const dg_yaml *file,
                                dg_vocabulary *words) {
  const dg_yaml *capabilities = dg_yaml_get(file, "capabilities");
  DG_TRY(dg_expect_map(capabilities, reading->error));
  for (size_t i = 0; capabilities && i < capabilities->count; i++) {
    DG_TRY(declare_capability(reading, capabilities->keys[i], capabilities->items[i],
                              &words->capabilities));
  }
  const dg_yaml *groups = dg_yaml_get(file, "dtype_groups");
  DG_TRY(dg_expect_map(groups, reading->error));
  for (size_t i = 0; groups && i < groups->count; i++) {
    DG_TRY(declare_group(reading, groups->keys[i], groups->items[i], words));
  }
  return DG_OK;
}

const dg_strings *dg_registry_capabilities(const dg_registry *registry) {
  return &dg_registry_vocabulary(registry)->capabilities;
}

dg_status dg_registry_dtypes(const dg_registry *registry, const dg_strings *names, dg_location at,
                             dg_dtypes *dtypes, dg_error *error) {
  dg_arena scratch = {0};
  dg_yaml list = {.kind = DG_YAML_LIST, .at = at, .count = names->count};
  list.items = DG_NEW(&scratch, const dg_yaml *, names->count);
  for (size_t i = 0; i < names->count; i++) {
    dg_yaml *item = DG_NEW(&scratch, dg_yaml, 1);
    *item = (dg_yaml){.kind = DG_YAML_SCALAR, .at = at, .text = names->items[i]};
    list.items[i] = item;
  }
  const dg_reading reading = {&scratch, dg_registry_vocabulary(registry), error};
  dg_status status = dg_read_dtypes(&reading, &list, NULL, dtypes);
  dg_arena_free(&scratch);
  return status;
}

/* Greedy: each step adds or removes the group or dtype that leaves the fewest dtypes wrong. */
void dg_dtypes_spell(const dg_registry *registry, dg_dtypes dtypes, dg_arena *arena,
                     dg_strings *names) {
  const dg_vocabulary *words = dg_registry_vocabulary(registry);
  dtypes &= DG_DTYPE_BIT(DG_DTYPE_COUNT) - DG_DTYPE_BIT(DG_NO_DTYPE + 1);
  for (dg_dtypes so_far = 0; so_far != dtypes;) {
    int single = __builtin_ctz(so_far ^ dtypes);
    const char *name = dg_dtype_table[single].name;
    dg_dtypes best = so_far ^ DG_DTYPE_BIT(single);
    for (size_t i = 0; i < 2 * words->groups.count; i++) {
      const dg_dtype_group *group = &words->groups.items[i / 2];
      dg_dtypes next = i % 2 ? so_far & ~group->dtypes : so_far | group->dtypes;
      if (__builtin_popcount(next ^ dtypes) >= __builtin_popcount(best ^ dtypes)) continue;
      best = next;
      name = group->name;
    }
    DG_PUSH(arena, names, dg_arena_printf(arena, "%s%s", best & ~so_far ? "" : "-", name));
    so_far = best;
  }
}
