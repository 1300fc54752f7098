#include "reports/wanted_text.h"

enum { MOST_OPS = 3 };

static const char *plural(size_t count) { return count == 1 ? "" : "s"; }

void dg_wanted_kernel_describe(const dg_wanted_kernel *kernel, dg_text *text) {
  dg_text_printf(text, "%s in %zu case%s", kernel->missing ? "missing" : "falls back",
                 kernel->cases, plural(kernel->cases));
  if (kernel->completed_level) {
    dg_text_printf(text, "; the last gap found in %s", dg_level_name(kernel->completed_level));
  } else if (kernel->level) {
    dg_text_printf(text, "; needed for %s", dg_level_name(kernel->level));
  }
  if (kernel->models)
    dg_text_printf(text, "; used by %zu model%s", kernel->models, plural(kernel->models));
  if (kernel->completed_models)
    dg_text_printf(text, ", and the last gap in %zu", kernel->completed_models);
  for (size_t i = 0; i < kernel->blocked.count && i < MOST_OPS; i++)
    dg_text_printf(text, "%s%s", i ? ", " : "; unblocks ", kernel->blocked.items[i]);
  if (kernel->blocked.count > MOST_OPS)
    dg_text_printf(text, " and %zu more", kernel->blocked.count - MOST_OPS);
}

void dg_wanted_describe(const dg_causes *causes, size_t most, dg_text *text) {
  size_t count = causes->wanted.count;
  if (count == 0) return;
  dg_text_printf(text, "what to write next, of %zu kernel%s:\n", count, plural(count));
  for (size_t i = 0; i < count && i < most; i++) {
    dg_text_printf(text, "%2zu. %s: ", i + 1, causes->wanted.items[i].op);
    dg_wanted_kernel_describe(&causes->wanted.items[i], text);
    dg_text_add(text, "\n");
  }
}
