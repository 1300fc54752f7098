/* A growing string, and tests on strings. */
#ifndef DG_BASE_TEXT_H
#define DG_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"

/* Zero-initialise to use. */
typedef struct dg_text {
  char *data;
  size_t length, capacity;
} dg_text;

/* Makes room for `length` more bytes and a terminator; returns where they go. */
char *dg_text_reserve(dg_text *text, size_t length) __attribute__((returns_nonnull));
/* What is added must not point into `text`. */
void dg_text_add(dg_text *text, const char *string);
void dg_text_add_bytes(dg_text *text, const char *bytes, size_t length);
void dg_text_printf(dg_text *text, const char *format, ...) DG_PRINTF(2, 3);
void dg_text_vprintf(dg_text *text, const char *format, va_list arguments) DG_PRINTF(2, 0);
/* Adds `bytes` as valid UTF-8, with bad bytes and controls other than \n and \t spelled \xNN. */
void dg_text_add_clean(dg_text *text, const char *bytes, size_t length);
/* Adds `word` so that a POSIX shell reads it as one word, quoting only where needed. */
void dg_text_add_shell_word(dg_text *text, const char *word);
/* Never NULL; valid until the next change. */
const char *dg_text_string(const dg_text *text);
/* Keeps at most `length` bytes. */
void dg_text_truncate(dg_text *text, size_t length);
void dg_text_clear(dg_text *text);
void dg_text_free(dg_text *text);

/* NULL equals only NULL. */
bool dg_equal(const char *a, const char *b);
bool dg_starts_with(const char *string, const char *prefix);
bool dg_ends_with(const char *string, const char *suffix);
bool dg_strings_contain(const dg_strings *strings, const char *string);
/* By bytes. */
void dg_strings_sort(dg_strings *strings);
/* Only `*` and `?` are special, and `*` crosses `/`. Never exponential. */
bool dg_glob_matches(const char *pattern, const char *string);
/* Whether the pattern matches some part of the text. */
bool dg_glob_occurs(const char *pattern, const char *text);
/* The candidate with the smallest edit distance from `word`, or NULL when there are none. */
const char *dg_nearest_spelling(const char *word, const char *const *candidates, size_t count);
/* The same on every machine and in every release: values and shards depend on it. */
uint64_t dg_hash(uint64_t seed, const void *bytes, size_t length);

#endif
