#include "reports/json.h"

#include <ctype.h>
#include <string.h>

#include "base/locale/c_locale.h"

/* Whether `at` starts \uD800 to \uDFFF, with its second digit among `digits`. */
static bool is_surrogate(const char *at, const char *end, const char *digits) {
  return end - at >= 6 && at[0] == '\\' && at[1] == 'u' &&
         tolower_l((unsigned char)at[2], dg_c_locale()) == 'd' && at[3] && strchr(digits, at[3]);
}

static size_t repair_escape(const char *at, const char *end, dg_text *repaired) {
  size_t length = end - at >= 2 ? 2 : 1;
  if (is_surrogate(at, end, "89abAB") && is_surrogate(at + 6, end, "cdefCDEF")) {
    length = 12;
  } else if (is_surrogate(at, end, "89abcdefABCDEF")) {
    dg_text_add(repaired, "\\");
  }
  dg_text_add_bytes(repaired, at, length);
  return length;
}

static bool is_raw(char byte) {
  return (unsigned char)byte >= 0x80 ||
         (byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t');
}

static size_t repair_raw(const char *at, const char *end, dg_text *repaired) {
  size_t length = 0;
  while (at + length < end && is_raw(at[length])) length++;
  dg_text clean = {0};
  dg_text_add_clean(&clean, at, length);
  for (size_t i = 0; i < clean.length; i++) {
    if (clean.data[i] == '\\') dg_text_add(repaired, "\\");
    dg_text_add_bytes(repaired, &clean.data[i], 1);
  }
  dg_text_free(&clean);
  return length;
}

json_t *dg_json_load(const char *bytes, size_t length, json_error_t *error) {
  const size_t flags = JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
  json_t *root = json_loadb(bytes, length, flags, error);
  if (root) return root;

  dg_text repaired = {0};
  for (const char *at = bytes, *end = bytes + length; at < end;) {
    if (*at == '\\') {
      at += repair_escape(at, end, &repaired);
    } else if (is_raw(*at)) {
      at += repair_raw(at, end, &repaired);
    } else {
      dg_text_add_bytes(&repaired, at++, 1);
    }
  }
  root = json_loadb(dg_text_string(&repaired), repaired.length, flags, error);
  dg_text_free(&repaired);
  return root;
}

const char *dg_json_text(const json_t *node, dg_arena *arena) {
  if (!json_is_string(node)) return NULL;
  dg_text clean = {0};
  dg_text_add_clean(&clean, json_string_value(node), json_string_length(node));
  const char *text = dg_arena_strdup(arena, dg_text_string(&clean));
  dg_text_free(&clean);
  return text;
}

json_t *dg_json_string(const char *string) {
  if (!string) return json_null();
  dg_text clean = {0};
  dg_text_add_clean(&clean, string, strlen(string));
  json_t *node = json_string(dg_text_string(&clean));
  dg_text_free(&clean);
  return node;
}
