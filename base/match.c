/* The tests on strings that text.h declares. */
#include "base/match.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "base/text.h"

/* Most callers search a list of names, where the first letter usually settles it. */
bool dg_equal(const char *a, const char *b) {
  return a == b || (a && b && *a == *b && strcmp(a, b) == 0);
}

bool dg_starts_with(const char *string, const char *prefix) {
  return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool dg_ends_with(const char *string, const char *suffix) {
  size_t length = strlen(string), tail = strlen(suffix);
  return length >= tail && memcmp(string + length - tail, suffix, tail) == 0;
}

bool dg_strings_contain(const dg_strings *strings, const char *string) {
  for (size_t i = 0; i < strings->count; i++)
    if (dg_equal(strings->items[i], string)) return true;
  return false;
}

static const char *next_character(const char *string) {
  do string++;
  while ((*string & 0xC0) == 0x80);
  return string;
}

/* Only the latest `*` ever needs to take more, which bounds the work by the two lengths' product.
 */
bool dg_glob_matches(const char *pattern, const char *string) {
  const char *after_star = NULL, *retry = NULL;
  while (*string) {
    if (*pattern == '*') {
      after_star = ++pattern;
      if (!*pattern) return true;
      retry = string;
    } else if (*pattern == '?') {
      pattern++;
      string = next_character(string);
    } else if (*pattern == *string) {
      pattern++;
      string++;
    } else if (after_star) {
      pattern = after_star;
      string = retry = next_character(retry);
    } else {
      return false;
    }
  }
  return !pattern[strspn(pattern, "*")];
}

enum { SPELLING_LIMIT = 128, SHORT_WORD = 5 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Ignores case, counts a swap of neighbours as one edit, and reads SPELLING_LIMIT bytes at most. */
static size_t edit_distance(const char *a, const char *b) {
  size_t a_length = strnlen(a, SPELLING_LIMIT), b_length = strnlen(b, SPELLING_LIMIT);
  size_t rows[3][SPELLING_LIMIT + 1] = {{0}};
  for (size_t j = 0; j <= b_length; j++) rows[0][j] = j;
  for (size_t i = 1; i <= a_length; i++) {
    size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
    row[0] = i;
    for (size_t j = 1; j <= b_length; j++) {
      bool differ = tolower_l((unsigned char)a[i - 1], dg_c_locale()) !=
                    tolower_l((unsigned char)b[j - 1], dg_c_locale());
      row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + differ);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = least(row[j], two_above[j - 2] + 1);
    }
  }
  return rows[a_length % 3][b_length];
}

bool dg_is_misspelling(const char *word, const char *name) {
  return edit_distance(word, name) <= (strlen(name) > SHORT_WORD ? 2 : 1);
}

const char *dg_nearest_spelling(const char *word, const char *const *candidates, size_t count) {
  const char *nearest = NULL;
  size_t best = SIZE_MAX;
  for (size_t i = 0; i < count; i++) {
    size_t distance = candidates[i] ? edit_distance(word, candidates[i]) : SIZE_MAX;
    if (distance < best) {
      best = distance;
      nearest = candidates[i];
    }
  }
  return nearest;
}

static int compare_strings(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void dg_strings_sort(dg_strings *strings) {
  if (strings->count > 1)
    qsort((void *)strings->items, strings->count, sizeof(char *), compare_strings);
}

bool dg_glob_occurs(const char *pattern, const char *text) {
  dg_text anywhere = {0};
  dg_text_printf(&anywhere, "*%s*", pattern);
  bool occurs = dg_glob_matches(dg_text_string(&anywhere), text);
  dg_text_free(&anywhere);
  return occurs;
}
