#include "reports/standing.h"

#include <ctype.h>
#include <string.h>

#include "base/locale/c_locale.h"

int dg_standing_code(dg_standing standing) {
  return standing.failure == DG_PASS ? (int)standing.status
                                     : DG_VERDICT_COUNT + (int)standing.failure;
}

dg_standing dg_standing_from_code(int code) {
  if (code < DG_VERDICT_COUNT) return (dg_standing){.status = (dg_verdict)code};
  return (dg_standing){DG_XFAIL, (dg_verdict)(code - DG_VERDICT_COUNT)};
}

dg_standing dg_standing_of(const dg_record *record) {
  return (dg_standing){record->status, record->status == DG_XFAIL ? record->failure : DG_PASS};
}

const char *dg_standing_name(dg_standing standing, dg_arena *arena) {
  const char *status = dg_verdict_name(standing.status);
  if (standing.failure == DG_PASS) return status;
  return dg_arena_printf(arena, "%s:%s", status, dg_verdict_name(standing.failure));
}

static dg_status parse_status(const char *name, dg_location at, dg_verdict *status,
                              dg_error *error) {
  if (dg_verdict_parse(name, status)) return DG_OK;
  return DG_FAIL_AT(error, at, "unknown status '%.80s'; did you mean '%s'?", name,
                    dg_verdict_nearest(name));
}

dg_status dg_standing_parse(char *name, dg_location at, dg_standing *standing, dg_error *error) {
  for (char *c = name; *c; c++) *c = (char)tolower_l((unsigned char)*c, dg_c_locale());
  *standing = (dg_standing){0};
  char *kind = strchr(name, ':');
  if (kind) *kind++ = '\0';
  DG_TRY(parse_status(name, at, &standing->status, error));
  if (!kind) return DG_OK;
  DG_TRY(parse_status(kind, at, &standing->failure, error));
  if (standing->status == DG_XFAIL && dg_verdict_is_failure(standing->failure)) return DG_OK;
  return DG_FAIL_AT(
      error, at, "only xfail takes a kind, which is a failure: xfail:crash, not %s:%s", name, kind);
}
