#include "model/reason.h"

#include <ctype.h>
#include <string.h>

#include "base/locale/c_locale.h"

#define CAUSE_LIMIT 200

static bool is_word(char c) { return isalnum_l((unsigned char)c, dg_c_locale()) || c == '_'; }

/* The length of the number at `at`, with its sign, point, exponent or hexadecimal digits. */
static size_t number_length(const char *at) {
  size_t length = *at == '-';
  if (!isdigit((unsigned char)at[length])) return 0;
  bool hexadecimal = at[length + 1] == 'x';
  for (length++;; length++) {
    char c = at[length];
    bool joins = c && strchr(".,e-+", c) && isdigit((unsigned char)at[length + 1]);
    bool exponent = c == 'e' && (at[length + 1] == '-' || at[length + 1] == '+');
    if (!isdigit((unsigned char)c) && !joins && !exponent && !(hexadecimal && is_word(c))) break;
  }
  return length;
}

static bool is_name(const char *word, size_t length, const char *name) {
  return name && strlen(name) == length && memcmp(word, name, length) == 0;
}

/* Where a message names the op as "aten::add_.out", the length of that name. */
static size_t operator_length(const char *at) {
  if (!dg_starts_with(at, "aten::")) return 0;
  size_t length = strlen("aten::");
  while (is_word(at[length]) || (at[length] == '.' && is_word(at[length + 1]))) length++;
  return length;
}

void dg_record_cause(const dg_record *record, dg_text *cause) {
  const char *at = record->reason ? record->reason : "";
  size_t start = cause->length;
  while (*at && *at != '\n') {
    /* Never inside a UTF-8 sequence. */
    if (cause->length - start >= CAUSE_LIMIT && (*at & 0xc0) != 0x80) break;
    size_t word = 0;
    while (is_word(at[word])) word++;
    size_t length = number_length(at);
    if (length > 0) {
      dg_text_add(cause, "N");
    } else if ((length = operator_length(at)) > 0) {
      dg_text_add(cause, "OP");
    } else if (is_name(at, word, dg_dtype_table[record->dtype].name)) {
      length = word;
      dg_text_add(cause, "DTYPE");
    } else {
      length = word ? word : 1;
      dg_text_add_bytes(cause, at, length);
    }
    at += length;
  }
}
