#include "base/text.h"

#include <string.h>

#include "base/locale/c_locale.h"
#include "base/memory.h"

char *dg_text_reserve(dg_text *text, size_t length) {
  if (text->capacity - text->length <= length) {
    size_t needed = text->length + length + 1;
    size_t doubled = text->capacity ? text->capacity * 2 : 128;
    text->capacity = needed > doubled ? needed : doubled;
    text->data = dg_allocated(realloc(text->data, text->capacity));
    text->data[text->length] = '\0';
  }
  return text->data + text->length;
}

void dg_text_add_bytes(dg_text *text, const char *bytes, size_t length) {
  char *end = dg_text_reserve(text, length);
  if (length) memcpy(end, bytes, length);
  end[length] = '\0';
  text->length += length;
}

void dg_text_add(dg_text *text, const char *string) {
  dg_text_add_bytes(text, string, strlen(string));
}

void dg_text_vprintf(dg_text *text, const char *format, va_list arguments) {
  char *end = dg_text_reserve(text, 64);
  size_t room = text->capacity - text->length;
  va_list again;
  va_copy(again, arguments);
  size_t length = dg_c_vsnprintf(end, room, format, arguments);
  if (length >= room) dg_c_vsnprintf(dg_text_reserve(text, length), length + 1, format, again);
  va_end(again);
  text->length += length;
}

void dg_text_printf(dg_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  dg_text_vprintf(text, format, arguments);
  va_end(arguments);
}

/* The length of the multi-byte character at `bytes`; 0 when it is malformed, a control, or one of
 * the two that XML forbids. */
static size_t clean_character_length(const unsigned char *bytes, size_t available) {
  static const uint32_t smallest[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
  if (bytes[0] < 0xC2 || bytes[0] > 0xF4) return 0;
  size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
  if (length > available) return 0;
  uint32_t code = bytes[0] & (0x7FU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((bytes[i] & 0xC0) != 0x80) return 0;
    code = code << 6 | (bytes[i] & 0x3FU);
  }
  if (code < smallest[length] || code > 0x10FFFF) return 0;
  if ((code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF) return 0;
  return length;
}

void dg_text_add_clean(dg_text *text, const char *bytes, size_t length) {
  const unsigned char *raw = (const unsigned char *)bytes;
  size_t start = 0;
  for (size_t i = 0; i < length;) {
    bool plain = (raw[i] >= ' ' && raw[i] < 0x7F) || raw[i] == '\n' || raw[i] == '\t';
    size_t step = plain ? 1 : clean_character_length(raw + i, length - i);
    i += step;
    if (step) continue;
    dg_text_add_bytes(text, bytes + start, i - start);
    dg_text_printf(text, "\\x%02x", raw[i]);
    start = ++i;
  }
  if (start < length) dg_text_add_bytes(text, bytes + start, length - start);
}

void dg_text_add_shell_word(dg_text *text, const char *word) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
  if (*word && !word[strspn(word, plain)]) {
    dg_text_add(text, word);
    return;
  }
  dg_text_add(text, "'");
  for (const char *special; (special = strpbrk(word, "'`|\t")); word = special + 1) {
    dg_text_add_bytes(text, word, (size_t)(special - word));
    /* The others cannot stand in the code of a Markdown table. */
    if (*special == '\'') {
      dg_text_add(text, "'\\''");
    } else {
      dg_text_printf(text, "'\"$(printf '\\%o')\"'", (unsigned)*special);
    }
  }
  dg_text_add(text, word);
  dg_text_add(text, "'");
}

const char *dg_text_string(const dg_text *text) { return text->data ? text->data : ""; }

void dg_text_truncate(dg_text *text, size_t length) {
  if (length < text->length) text->length = length;
  if (text->data) text->data[text->length] = '\0';
}

void dg_text_clear(dg_text *text) { dg_text_truncate(text, 0); }

void dg_text_free(dg_text *text) {
  free(text->data);
  *text = (dg_text){0};
}
