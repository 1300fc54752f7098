#include "tools/causes/common_text.h"

#include <string.h>

enum { LONGEST = 160, SHORTEST = 4 };

static bool is_steady(const char *word, size_t length) {
  return strcspn(word, "0123456789*?") >= length;
}

/* Adds the longest runs of the phrase's steady words that the message has from `*rest` on. */
static void add_shared(const char *phrase, const char **rest, dg_strings *shared, dg_arena *arena) {
  char part[LONGEST + 1];
  while (*phrase) {
    size_t length = 0;
    for (size_t end = 0; phrase[end]; end += phrase[end] == ' ') {
      size_t word = strcspn(phrase + end, " ");
      if (!is_steady(phrase + end, word) || end + word > LONGEST) break;
      end += word;
      memcpy(part, phrase, end);
      part[end] = '\0';
      if (!strstr(*rest, part)) break;
      length = end;
    }
    if (length >= SHORTEST) {
      DG_PUSH(arena, shared, dg_arena_strndup(arena, phrase, length));
      *rest = strstr(*rest, shared->items[shared->count - 1]) + length;
    }
    phrase += length ? length : strcspn(phrase, " ");
    phrase += strspn(phrase, " ");
  }
}

static bool has_all(const char *message, const dg_strings *phrases) {
  for (size_t i = 0; i < phrases->count; i++) {
    message = strstr(message, phrases->items[i]);
    if (!message) return false;
    message += strlen(phrases->items[i]);
  }
  return true;
}

void dg_common_text_add(dg_common_text *common, const char *message, dg_arena *arena) {
  if (common->started && has_all(message, &common->phrases)) return;
  dg_strings shared = {0};
  const char *rest = message;
  if (!common->started)
    add_shared(dg_arena_strndup(arena, message, strnlen(message, LONGEST)), &rest, &shared, arena);
  for (size_t i = 0; i < common->phrases.count; i++)
    add_shared(common->phrases.items[i], &rest, &shared, arena);
  *common = (dg_common_text){shared, true};
}

const char *dg_common_text_pattern(const dg_common_text *common, dg_arena *arena) {
  const char *pattern = "*";
  for (size_t i = 0; i < common->phrases.count; i++)
    pattern =
        dg_arena_printf(arena, "%s%s%s", i ? pattern : "", i ? "*" : "", common->phrases.items[i]);
  return pattern;
}
