#include "harness/kernels/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const dg_kernel_dim *dim_named(const dg_kernel_example *example, const char *name) {
  for (size_t i = 0; i < example->dims.count; i++) {
    if (dg_equal(example->dims.items[i].name, name)) return &example->dims.items[i];
  }
  return NULL;
}

static void read_setting(const dg_kernel_example *example, dg_word *word) {
  if (dim_named(example, word->subject)) {
    char *end = NULL;
    word->value = strtoll(word->setting, &end, 10);
    if (end != word->setting && !*end && word->value >= 0) word->kind = DG_WORD_SIZE;
    return;
  }
  for (int set = DG_ORDINARY + 1; set < DG_VALUE_SET_COUNT; set++) {
    if (!dg_equal(word->setting, dg_value_set_names[set]) || set == DG_OUT_OF_RANGE) continue;
    word->kind = DG_WORD_VALUES;
    word->value = set;
    return;
  }
  word->value = dg_layout_parse(word->setting);
  word->kind = DG_WORD_LAYOUT;
  if (word->value >= 0 && word->value <= DG_CONJUGATED) return;
  word->value = dg_dtype_parse(word->setting);
  word->kind = word->value ? DG_WORD_DTYPE : DG_WORD_NONE;
}

dg_word dg_word_read(const dg_kernel_example *example, const char *text, dg_arena *arena) {
  const char *equals = strchr(text, '=');
  dg_word word = {.setting = equals ? equals + 1 : text};
  if (equals) word.subject = dg_arena_strndup(arena, text, (size_t)(equals - text));
  if (dg_equal(text, "backward")) {
    word.kind = DG_WORD_BACKWARD;
  } else if (dg_equal(text, "repeated")) {
    word.kind = DG_WORD_REPEATED;
  } else {
    read_setting(example, &word);
  }
  if (!equals && word.kind > DG_WORD_DTYPE) word.kind = DG_WORD_NONE;
  return word;
}

dg_strings dg_words_split(const char *scenario, dg_arena *arena) {
  dg_strings words = {0};
  while (*scenario) {
    const size_t length = strcspn(scenario, ",");
    const char *word = dg_arena_strndup(arena, scenario, length);
    if (length && !dg_equal(word, DG_KERNEL_EXAMPLE)) DG_PUSH(arena, &words, word);
    scenario += length + (scenario[length] == ',');
  }
  return words;
}

const char *dg_words_join(const dg_strings *words, dg_arena *arena) {
  const char *joined = NULL;
  for (size_t i = 0; i < words->count; i++) {
    const char *word = words->items[i];
    if (*word) joined = joined ? dg_arena_printf(arena, "%s,%s", joined, word) : word;
  }
  return joined ? joined : DG_KERNEL_EXAMPLE;
}

bool dg_word_is_left_out(const dg_kernel_example *example, const char *text, dg_arena *arena) {
  static const char *const KINDS[] = {[DG_WORD_DTYPE] = "dtypes",
                                      [DG_WORD_LAYOUT] = "layouts",
                                      [DG_WORD_SIZE] = "sizes",
                                      [DG_WORD_VALUES] = "values"};
  const char *kind = KINDS[dg_word_read(example, text, arena).kind];
  for (size_t i = 0; i < example->without.count; i++) {
    const char *glob = example->without.items[i];
    if (dg_glob_matches(glob, text) || dg_equal(glob, kind)) return true;
  }
  return false;
}

/* A vector that is to be reordered or padded is sliced, which has a word of its own. */
static bool layout_suits(dg_layout layout, const dg_kernel_operand *operand) {
  const dg_array *shape = &operand->shape;
  switch (layout) {
    case DG_DENSE: return !operand->dense;
    case DG_OFFSET: return true;
    case DG_CONJUGATED: return dg_dtype_table[shape->dtype].kind == DG_KIND_COMPLEX;
    case DG_SLICED: return shape->rank > 0;
    case DG_HEADS:
    case DG_PERMUTED: return shape->rank > 2;
    case DG_CHANNELS_LAST: return shape->rank == 4 || shape->rank == 5;
    case DG_EXPANDED:
    case DG_BROADCAST:
    case DG_CONSTANT: return shape->rank > 0 && !operand->written && !operand->rigid;
    default: return shape->rank > 1;
  }
}

bool dg_word_suits(const dg_word *word, const dg_kernel_operand *operand) {
  if (word->kind == DG_WORD_LAYOUT) return layout_suits((dg_layout)word->value, operand);
  if (word->kind != DG_WORD_VALUES) return word->kind == DG_WORD_DTYPE;
  const dg_dtype dtype = operand->shape.dtype;
  if (operand->blank || operand->rigid) return false;
  return word->value == DG_ALL_WIDE ? dg_dtype_table[dtype].kind == DG_KIND_INTEGER
                                    : dg_dtype_is_inexact(dtype);
}

static bool addresses(const dg_kernel_example *example, const dg_word *word,
                      const dg_kernel_operand *operand, dg_arena *arena) {
  if (!word->subject) return operand->shape.dtype == example->dtype;
  if (!dg_equal(word->subject, "all")) return dg_equal(word->subject, operand->name);
  const char *own = dg_arena_printf(arena, "%s=%s", operand->name, word->setting);
  return !dg_word_is_left_out(example, own, arena);
}

static bool change_operands(const dg_kernel_example *example, const dg_word *word, json_t *call,
                            dg_arena *arena) {
  const char *key = word->kind == DG_WORD_DTYPE    ? "dtype"
                    : word->kind == DG_WORD_LAYOUT ? "layout"
                                                   : "values";
  const char *setting =
      word->kind == DG_WORD_DTYPE ? dg_dtype_table[word->value].name : word->setting;
  bool changed = false;
  for (size_t i = 0; i < example->operands.count; i++) {
    const dg_kernel_operand *operand = &example->operands.items[i];
    if (!dg_word_suits(word, operand) || !addresses(example, word, operand, arena)) continue;
    json_object_set_new(json_array_get(json_object_get(call, "operands"), i), key,
                        json_string(setting));
    changed = true;
  }
  if (!word->subject) json_object_set_new(call, "dtype", json_string(setting));
  return changed;
}

static bool apply(const dg_kernel_example *example, const dg_word *word, json_t *call,
                  dg_arena *arena) {
  if (word->kind == DG_WORD_NONE) return false;
  if (word->kind <= DG_WORD_REPEATED) {
    json_object_set_new(call, word->setting, json_true());
  } else if (word->kind == DG_WORD_SIZE) {
    const json_int_t size = dim_named(example, word->subject)->size;
    json_array_append_new(json_object_get(call, "resized"),
                          json_pack("[II]", size, (json_int_t)word->value));
  } else if (word->kind == DG_WORD_LAYOUT && dg_equal(word->subject, "incoming")) {
    json_object_set_new(call, "incoming", json_string(word->setting));
    return json_is_true(json_object_get(call, "backward"));
  } else {
    return change_operands(example, word, call, arena);
  }
  return true;
}

json_t *dg_words_call(const dg_kernel_example *example, const dg_strings *words, dg_arena *arena) {
  json_t *call = json_pack("{ss s[] s[] ss sb}", "case", dg_words_join(words, arena), "operands",
                           "resized", "dtype", dg_dtype_table[example->dtype].name, "unchanged",
                           !dg_strings_contain(&example->without, "unchanged"));
  for (size_t i = 0; i < example->operands.count; i++)
    json_array_append_new(json_object_get(call, "operands"), json_object());
  for (size_t i = 0; i < words->count; i++) {
    const dg_word word = dg_word_read(example, words->items[i], arena);
    if (apply(example, &word, call, arena)) continue;
    json_decref(call);
    return NULL;
  }
  return call;
}

static int64_t size_under(const dg_kernel_example *example, const dg_strings *words, int64_t size,
                          dg_arena *arena) {
  for (size_t i = 0; i < words->count; i++) {
    const dg_word word = dg_word_read(example, words->items[i], arena);
    if (word.kind == DG_WORD_SIZE && dim_named(example, word.subject)->size == size)
      return word.value;
  }
  return size;
}

double dg_words_elements(const dg_kernel_example *example, const dg_strings *words,
                         dg_arena *arena) {
  double most = 0;
  for (size_t i = 0; i < example->operands.count; i++) {
    const dg_array *shape = &example->operands.items[i].shape;
    double count = 1;
    for (int dim = 0; dim < shape->rank; dim++)
      count *= (double)size_under(example, words, shape->sizes[dim], arena);
    most = fmax(most, count);
  }
  return most;
}
