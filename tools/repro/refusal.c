/* The errors that a script does not take for a refusal: decorators/cause.c, as Python. */
#include <string.h>

#include "decorators/cause.h"
#include "tools/repro/writer.h"

static void add_escaped(dg_text *pattern, const char *words, bool is_glob) {
  for (const char *at = words; *at; at++) {
    if (is_glob && (*at == '*' || *at == '?')) {
      dg_text_add(pattern, *at == '*' ? "(?s:.*)" : "(?s:.)");
    } else {
      dg_text_printf(pattern, "%s%c", strchr("\\^$.|?*+()[]{}", *at) ? "\\" : "", *at);
    }
  }
}

/* A regular expression for the signs of a refusal, or for the others. */
static void say_signs(dg_writer *w, bool of_refusal) {
  dg_text pattern = {0};
  int count = 0;
  SAY(w, "re.search(");
  for (const dg_sign *sign = dg_signs; sign->phrase; sign++) {
    if (dg_cause_is_refusal(sign->cause, w->invalid_dtype) != of_refusal) continue;
    dg_text_add(&pattern, count++ ? "|" : "");
    add_escaped(&pattern, sign->phrase, false);
    dg_text_add(&pattern, *sign->then ? ".*" : "");
    add_escaped(&pattern, sign->then, false);
  }
  for (size_t i = 0; i < w->profile->missing_messages.count && !of_refusal; i++) {
    dg_text_add(&pattern, "|");
    add_escaped(&pattern, w->profile->missing_messages.items[i], true);
  }
  dg_python_string(w->text, dg_text_string(&pattern));
  SAY(w, ", str(error))");
  dg_text_free(&pattern);
}

void dg_script_refusal(dg_writer *w) {
  SAY(w, "# A lack of a kernel or of memory is no refusal.\nlacks = ");
  say_signs(w, false);
  if (w->invalid_dtype && w->profile->missing_messages.count) {
    SAY(w, " and not ");
    say_signs(w, true);
  }
  SAY(w, "\nif lacks or isinstance(error, %s):\n    raise\n",
      w->invalid_dtype ? "torch.OutOfMemoryError"
                       : "(NotImplementedError, torch.OutOfMemoryError)");
}
