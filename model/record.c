#include "model/record.h"

bool dg_record_is_unexpected(const dg_record *record, bool allow_fallback) {
  if (record->status == DG_XPASS && record->lenient) return false;
  return dg_verdict_is_unexpected(record->status, allow_fallback);
}

dg_record dg_record_copy(const dg_record *record, dg_arena *arena) {
  dg_record copy = *record;
  const char **strings[] = {&copy.id,     &copy.suite, &copy.op,   &copy.backend, &copy.reason,
                            &copy.detail, &copy.rule,  &copy.link, &copy.expires, &copy.node};
  for (size_t i = 0; i < DG_COUNT(strings); i++) *strings[i] = dg_arena_strdup(arena, *strings[i]);
  for (int i = 0; i < DG_EVIDENCE_TEXTS; i++)
    copy.evidence.texts[i] = dg_arena_strdup(arena, record->evidence.texts[i]);
  return copy;
}
