#include "opinfo/exclusion.h"

#include <stdlib.h>
#include <string.h>

#include "opinfo/scenario.h"
#include "opinfo/sizes.h"

enum { MAX_TEXT = 512, MAX_WORDS = 48 };

typedef struct word {
  const char *text;
  const char *key, *value; /* the sides of its "=", or NULL */
  int64_t number;          /* the value, or -1 when that is no whole number */
} word;

typedef struct wording {
  char whole[MAX_TEXT], parted[MAX_TEXT];
  word items[MAX_WORDS];
  size_t count;
} wording;

static void split(const char *text, wording *words) {
  size_t length = strnlen(text, MAX_TEXT - 1);
  memcpy(words->whole, text, length);
  words->whole[length] = '\0';
  words->count = 0;
  for (size_t at = 0; at < length && words->count < MAX_WORDS;) {
    size_t size = strcspn(words->whole + at, ",");
    words->whole[at + size] = '\0';
    char *key = memcpy(words->parted + at, words->whole + at, size + 1), *equals = strchr(key, '=');
    word *one = &words->items[words->count++];
    *one = (word){.text = words->whole + at, .number = -1};
    at += size + 1;
    if (!equals) continue;
    *equals = '\0';
    one->key = key;
    one->value = equals + 1;
    if (*one->value && !one->value[strspn(one->value, "0123456789")])
      one->number = strtoll(one->value, NULL, 10);
  }
}

static bool any_glob_matches(const dg_strings *globs, const char *text) {
  for (size_t i = 0; i < globs->count; i++) {
    if (dg_glob_matches(globs->items[i], text)) return true;
  }
  return false;
}

static bool is_listed_word(const dg_row *row, const dg_case_filter *filter, const word *one) {
  (void)row;
  return any_glob_matches(&filter->words, one->text);
}

static bool is_second_word(const dg_row *row, const dg_case_filter *filter, const word *one) {
  (void)row;
  return any_glob_matches(&filter->with, one->text);
}

static bool is_backward(const dg_row *row, const dg_case_filter *filter, const word *one) {
  (void)row, (void)filter;
  return dg_equal(one->text, "backward");
}

static bool is_strided(const char *value) {
  int layout = dg_layout_parse(value);
  if (layout == DG_VAST || layout == DG_VAST_LAST) return true;
  return layout > DG_DENSE && layout <= DG_CONSTANT && layout != DG_OFFSET;
}

static bool treats_operand(const dg_row *row, const dg_case_filter *filter, const word *one) {
  if (!one->key || one->number >= 0) return false;
  if (filter->operands.count && !dg_strings_contain(&filter->operands, one->key)) return false;
  if (!filter->given.count || dg_strings_contain(&filter->given, "any")) return true;
  if (!dg_strings_contain(&filter->given, one->value) &&
      !(dg_strings_contain(&filter->given, "strided") && is_strided(one->value)))
    return false;
  /* An option such as `ord=inf` or `dtype=float64` has the same look. */
  int parameter = dg_parameter_index(row->schema, one->key);
  return parameter < 0 || dg_parameter_takes_tensors(&row->schema->parameters.items[parameter]);
}

/* A named size stands for all from its threshold to the next. */
static const char *size_name(int64_t size) {
  for (size_t i = DG_COUNT(DG_NAMED_SIZES); i-- > 0;) {
    if (size > DG_NAMED_SIZES[i].threshold) return DG_NAMED_SIZES[i].name;
  }
  return size ? "" : "empty";
}

static bool sets_size(const dg_row *row, const dg_case_filter *filter, const word *one) {
  if (one->number < 0) return false;
  const bool any = dg_strings_contain(&filter->sizes, "any");
  if (dg_equal(one->key, "total")) return any || dg_strings_contain(&filter->sizes, "largest");
  if (dg_equal(one->key, "dims") || dg_equal(one->key, "rank")) return any;
  size_t index = 0, count = dg_row_dim_count(row);
  while (index < count && !dg_equal(dg_row_dim(row, index)->name, one->key)) index++;
  if (index == count || one->number <= filter->size_over) return false;
  if (filter->dims.count && !dg_strings_contain(&filter->dims, one->key) &&
      !(index < row->batch.count && dg_strings_contain(&filter->dims, "batch")))
    return false;
  return any || !filter->sizes.count || dg_strings_contain(&filter->sizes, size_name(one->number));
}

static bool some_word(bool (*fits)(const dg_row *, const dg_case_filter *, const word *),
                      const dg_row *row, const dg_case_filter *filter, const wording *words) {
  for (size_t i = 0; i < words->count; i++) {
    if (fits(row, filter, &words->items[i])) return true;
  }
  return false;
}

static bool selects_words(const dg_row *row, const dg_case_filter *filter, const wording *words) {
  bool of_operands = filter->operands.count || filter->given.count;
  bool of_sizes = filter->dims.count || filter->sizes.count || filter->size_over >= 0;
  return (!filter->backward || some_word(is_backward, row, filter, words)) &&
         (!filter->words.count || some_word(is_listed_word, row, filter, words)) &&
         (!filter->with.count || some_word(is_second_word, row, filter, words)) &&
         (!of_operands || some_word(treats_operand, row, filter, words)) &&
         (!of_sizes || some_word(sets_size, row, filter, words));
}

/* Sets, for each form, the dtypes in which the filter selects the scenario; false for none. */
static bool select_dtypes(const dg_row *row, const dg_case_filter *filter, const wording *words,
                          dg_dtypes selected[DG_FORM_COUNT]) {
  if (!selects_words(row, filter, words)) return false;
  for (unsigned form = 0; form < DG_FORM_COUNT; form++) {
    bool fits = row->forms[form] && (filter->forms >> form & 1U) &&
                (!filter->ops.count || any_glob_matches(&filter->ops, row->forms[form]->name));
    selected[form] = fits ? filter->dtypes : 0;
  }
  for (size_t i = 0; i < filter->except.count; i++) {
    dg_dtypes spared[DG_FORM_COUNT];
    if (!select_dtypes(row, &filter->except.items[i], words, spared)) continue;
    for (int form = 0; form < DG_FORM_COUNT; form++) selected[form] &= ~spared[form];
  }
  return true;
}

void dg_row_excluded_dtypes(const dg_row *row, const char *words,
                            dg_dtypes excluded[DG_FORM_COUNT]) {
  wording parts;
  split(words, &parts);
  memset(excluded, 0, DG_FORM_COUNT * sizeof *excluded);
  for (size_t i = 0; i < row->exclusions.count; i++) {
    const dg_exclusion *rule = &row->exclusions.items[i];
    dg_dtypes selected[DG_FORM_COUNT];
    if (!select_dtypes(row, &rule->filter, &parts, selected)) continue;
    for (int form = 0; form < DG_FORM_COUNT; form++)
      excluded[form] =
          rule->reason ? excluded[form] | selected[form] : excluded[form] & ~selected[form];
  }
}

const dg_exclusion *dg_row_exclusion(const dg_row *row, dg_form_kind form, dg_dtype dtype,
                                     const char *words) {
  wording parts;
  split(words, &parts);
  const dg_exclusion *found = NULL;
  for (size_t i = row->exclusions.count; i-- > 0;) {
    const dg_exclusion *rule = &row->exclusions.items[i];
    dg_dtypes selected[DG_FORM_COUNT];
    if (!select_dtypes(row, &rule->filter, &parts, selected) ||
        !(selected[form] & DG_DTYPE_BIT(dtype)))
      continue;
    if (!rule->reason) break;
    /* The CPU is blamed only for cases that would otherwise run. */
    if (!rule->cpu_wrong) return rule;
    if (!found) found = rule;
  }
  return found;
}
