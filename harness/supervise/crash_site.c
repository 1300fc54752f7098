#include "harness/supervise/crash_site.h"

#include <stdlib.h>
#include <string.h>

/* The frame of at::_ops::mul_Tensor::call is " _ZN2at4_ops10mul_Tensor4call...". */
static const dg_schema *innermost_op(const dg_schemas *schemas, const char *frames) {
  static const char NAMESPACE[] = " _ZN2at4_ops";
  const char *frame = strstr(frames, NAMESPACE);
  char name[128] = {0}, *start = NULL;
  const size_t length = frame ? strtoul(frame + strlen(NAMESPACE), &start, 10) : 0;
  if (length == 0 || length >= sizeof name || strnlen(start, length) < length) return NULL;
  memcpy(name, start, length);
  /* Any underscore may stand for the dot before an overload's name. */
  const dg_schema *found = dg_schemas_find(schemas, name);
  for (size_t i = length; !found && i-- > 0;) {
    if (name[i] != '_') continue;
    name[i] = '.';
    found = dg_schemas_find(schemas, name);
    name[i] = '_';
  }
  return found;
}

/* Harm that was done earlier comes out where memory is allocated, or where deferred work is read.
 */
static bool shows_others_faults(const char *base) {
  static const char *const BASES[] = {"copy",       "to",   "_to_copy",
                                      "_copy_from", "item", "_local_scalar_dense"};
  for (size_t i = 0; i < DG_COUNT(BASES); i++) {
    if (dg_equal(base, BASES[i])) return true;
  }
  return strstr(base, "empty") != NULL;
}

void dg_blame_crash_site(const dg_schemas *schemas, const char *op, dg_observation *seen) {
  const unsigned saw = seen->facts.saw;
  if (!(saw & (DG_SAW_DEATH | DG_SAW_HANG)) ||
      (saw & (DG_SAW_END_AFTERWARDS | DG_SAW_END_IN_REFERENCE)))
    return;
  const dg_schema *site =
      schemas && op ? innermost_op(schemas, dg_text_string(&seen->detail)) : NULL;
  if (!site || seen->facts.blame || shows_others_faults(site->base) || dg_equal(site->base, op))
    return;
  if (dg_starts_with(site->base, op) && dg_starts_with(site->base + strlen(op), "_backward"))
    return;
  dg_observe_blame(seen, DG_BLAME_INNER_OP, site->name);
  dg_text detail = {0};
  dg_text_printf(&detail, "it was inside %s\n%s", site->name, dg_text_string(&seen->detail));
  dg_text_free(&seen->detail);
  seen->detail = detail;
}
