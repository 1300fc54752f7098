/* Chooses from helpers.py.in what a script needs. Blank lines part that file into definitions, each
 * of which uses only earlier ones. A line that ends in "#? A|B" is kept where the script's body has
 * the text A or B, and one that ends in "#?" goes with the line before. */
#include <ctype.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "tools/repro/helpers.py.in.h"
#include "tools/repro/script.h"

static bool has_any(const char *body, const char *choices, const char *end) {
  for (size_t length = 0; choices < end; choices += length + 1) {
    length = strcspn(choices, "|\n");
    if (memmem(body, strlen(body), choices, length)) return true;
  }
  return false;
}

static void add_definition(const char *start, const char *end, const char *body, dg_text *text) {
  static const char MARK[] = "  #?";
  bool kept = true;
  for (const char *line = start, *stop = NULL; line < end; line = stop + 1) {
    stop = strchr(line, '\n');
    const char *mark = memmem(line, (size_t)(stop - line), MARK, strlen(MARK));
    if (!mark || mark + strlen(MARK) < stop)
      kept = !mark || has_any(body, mark + strlen(MARK) + 1, stop);
    if (kept) dg_text_printf(text, "%.*s\n", (int)((mark ? mark : stop) - line), line);
  }
}

static bool uses(const char *code, const char *definition) {
  const char *name = definition + (dg_starts_with(definition, "def ") ? strlen("def ") : 0);
  const char *end = code + strlen(code);
  size_t length = strcspn(name, "( ");
  for (const char *at = code; (at = memmem(at, (size_t)(end - at), name, length)); at++) {
    bool continues =
        at > code && (isalnum_l((unsigned char)at[-1], dg_c_locale()) || strchr("_.", at[-1]));
    if (!continues && strchr("(),.]}\n", at[length])) return true;
  }
  return false;
}

/* Adds the definitions from `start` on, the last first, to `users`; and in order to `script`. */
static void choose(const char *start, const char *body, dg_text *users, dg_text *script) {
  const char *gap = strstr(start, "\n\n");
  dg_text later = {0}, own = {0};
  if (gap) choose(gap + 2, body, users, &later);
  if (uses(body, start) || uses(dg_text_string(users), start)) {
    add_definition(start, gap ? gap + 1 : start + strlen(start), body, &own);
    dg_text_add(users, dg_text_string(&own));
    dg_text_printf(script, "\n%s", dg_text_string(&own));
  }
  dg_text_add(script, dg_text_string(&later));
  dg_text_free(&later);
  dg_text_free(&own);
}

bool dg_script_helpers(const char *body, dg_text *script) {
  dg_text users = {0}, chosen = {0};
  choose(dg_asset_helpers_py_in, body, &users, &chosen);
  bool any = chosen.length > 0;
  const char *code = dg_text_string(&users);
  dg_text_add(script, uses(code, "inf ") || uses(body, "inf ") || uses(body, "nan ")
                          ? "aten, inf, nan = torch.ops.aten, torch.inf, torch.nan\n"
                          : "aten = torch.ops.aten\n");
  dg_text_add(script, dg_text_string(&chosen));
  dg_text_free(&users);
  dg_text_free(&chosen);
  return any;
}
