#include <string.h>

#include "reports/causes/failure.h"

enum { LONGEST_KEY = 160, LONGEST_WORD = 128 };

static const char WORD_BYTES[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

static bool names_dtype(const char *word) {
  static const char *const OTHERS[] = {"Byte", "Char", "pred", "PRED"};
  for (size_t i = 0; i < DG_COUNT(OTHERS); i++) {
    if (dg_equal(word, OTHERS[i])) return true;
  }
  return dg_dtype_parse(word) != DG_NO_DTYPE || dg_starts_with(word, "Complex") ||
         (dg_starts_with(word, "CPU") && dg_ends_with(word, "Type"));
}

/* `before` is what is kept so far. */
static bool varies(const char *word, const char *after, const char *before, const char *op) {
  bool is_op = dg_starts_with(word, op) ? !word[strlen(op)] || word[strlen(op)] == '_'
                                        : strchr(word, '_') && strstr(word, op);
  return is_op || dg_starts_with(word, "__") || dg_starts_with(after, "()") ||
         strpbrk(word, "0123456789") || names_dtype(word) ||
         dg_ends_with(before, "keyword argument ");
}

/* Autograd's engine passes a message on without its Python type. */
static const char *without_type(const char *message) {
  if (dg_starts_with(message, "raised: ")) message += strlen("raised: ");
  const char *colon = strstr(message, ": "), *error = strstr(message, "Error");
  bool typed = colon && error && error < colon && error < message + strspn(message, WORD_BYTES);
  return typed && strchr(colon + 2, ' ') ? colon + 2 : message;
}

const char *dg_message_key(const char *message, const char *op, dg_arena *arena) {
  char key[LONGEST_KEY + LONGEST_WORD + 1] = "", word[LONGEST_WORD];
  size_t used = 0;
  for (const char *at = without_type(message);
       *at && *at != '\n' && used < LONGEST_KEY && !dg_starts_with(at, ", when called again ");) {
    size_t length = strspn(at, WORD_BYTES);
    if (dg_starts_with(at, "aten::")) {
      at += strcspn(at, " ,'\"(\n");
      continue;
    }
    if (*at == '%') { /* a value's name in a compiler's IR */
      at += 1 + strspn(at + 1, WORD_BYTES);
      continue;
    }
    if (length > 0 && length < sizeof word) {
      memcpy(word, at, length);
      word[length] = '\0';
      if (!varies(word, at + length, key, op)) {
        memcpy(key + used, word, length);
        used += length;
        key[used++] = ' ';
      }
    }
    at += length ? length : 1;
  }
  return dg_arena_strdup(arena, key);
}
