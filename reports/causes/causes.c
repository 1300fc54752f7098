#include "reports/causes/causes.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"

struct dg_evidence {
  dg_map by_key;
  DG_LIST_OF(dg_root_cause *) found;
};

static dg_severity severity_of(const dg_record *record, const char *reason) {
  switch (record->status == DG_XFAIL ? record->failure : record->status) {
    case DG_CRASH:
    case DG_TIMEOUT: return DG_SEVERITY_CRASH;
    case DG_MISSING: return DG_SEVERITY_MISSING;
    case DG_FALLBACK: return DG_SEVERITY_FALLBACK;
    case DG_XPASS: return DG_SEVERITY_STALE_RULE;
    case DG_ERROR: return DG_SEVERITY_NOT_JUDGED;
    default: break;
  }
  if (dg_starts_with(reason, "no error")) return DG_SEVERITY_NO_ERROR;
  return dg_starts_with(reason, "raised") ? DG_SEVERITY_REFUSAL : DG_SEVERITY_WRONG;
}

void dg_causes_add(dg_causes *causes, const dg_record *record) {
  dg_arena *arena = &causes->arena;
  if (!causes->evidence) causes->evidence = DG_NEW(arena, struct dg_evidence, 1);
  const char *op = record->op ? record->op : record->id;
  const char *reason = record->reason ? record->reason : "";
  dg_severity severity = severity_of(record, reason);
  const char *key = dg_arena_printf(arena, "%d %s", (int)severity, op);
  dg_root_cause *cause = dg_map_get(&causes->evidence->by_key, key);
  if (!cause) {
    cause = DG_NEW(arena, dg_root_cause, 1);
    cause->severity = severity;
    DG_PUSH(arena, &cause->ops, dg_arena_strdup(arena, op));
    dg_map_put(&causes->evidence->by_key, key, cause);
    DG_PUSH(arena, &causes->evidence->found, cause);
  }
  if (!cause->example.id || strcmp(record->id, cause->example.id) < 0) {
    cause->example = dg_record_copy(record, arena);
    cause->summary = dg_arena_printf(arena, "%s: %s", op, reason);
    cause->smallest = dg_equal(record->suite, "core") ? cause->example.id : NULL;
  }
  if (record->dtype != DG_NO_DTYPE) cause->dtypes |= DG_DTYPE_BIT(record->dtype);
  DG_PUSH(arena, &cause->ids, dg_arena_strdup(arena, record->id));
  causes->cases++;
}

void dg_causes_note(dg_causes *causes, const dg_record *record) { (void)causes, (void)record; }

static int by_harm(const void *a, const void *b) {
  const dg_root_cause *left = a, *right = b;
  if (left->severity != right->severity) return left->severity < right->severity ? -1 : 1;
  if (left->ids.count != right->ids.count) return left->ids.count > right->ids.count ? -1 : 1;
  return strcmp(left->example.id, right->example.id);
}

void dg_causes_find(dg_causes *causes) {
  if (!causes->evidence) return;
  for (size_t i = 0; i < causes->evidence->found.count; i++) {
    dg_strings_sort(&causes->evidence->found.items[i]->ids);
    DG_PUSH(&causes->arena, &causes->list, *causes->evidence->found.items[i]);
  }
  if (causes->list.count)
    qsort(causes->list.items, causes->list.count, sizeof(dg_root_cause), by_harm);
}

void dg_causes_free(dg_causes *causes) {
  if (causes->evidence) dg_map_free(&causes->evidence->by_key);
  dg_arena_free(&causes->arena);
  *causes = (dg_causes){0};
}
