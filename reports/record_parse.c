/* jansson decides what a line means. The plain lines that dg_record_format writes, which are nearly
 * all of a run, take a quick path that gives the same record. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "reports/json.h"
#include "reports/record_line.h"

/* Over a copy of the line, which ends with a NUL. NULL once the line is not a plain one. */
typedef char *cursor;

#define TAKE(at, literal) take((at), (literal), sizeof(literal) - 1)

static bool take(cursor *at, const char *literal, size_t length) {
  if (!*at || strncmp(*at, literal, length) != 0) return false;
  *at += length;
  return true;
}

static const char *take_string(cursor *at) {
  if (TAKE(at, "null")) return NULL;
  if (!TAKE(at, "\"")) return *at = NULL;
  char *start = *at;
  char *from = start, *to = start;
  for (; *from >= ' ' && *from <= '~' && *from != '"'; from++) {
    bool escaped = *from == '\\';
    from += escaped;
    if (escaped && *from != 'n' && *from != '"' && *from != '\\') return *at = NULL;
    *to++ = *from;
    if (escaped && *from == 'n') to[-1] = '\n';
  }
  if (*from != '"') return *at = NULL;
  *to = '\0';
  *at = from + 1;
  return start;
}

/* Takes `exactly` digits, or else a JSON integer of up to nine. */
static uint32_t take_digits(cursor *at, int exactly) {
  if (!*at) return 0;
  uint32_t value = 0;
  int count = 0;
  for (; count < 9 && (*at)[count] >= '0' && (*at)[count] <= '9'; count++) {
    value = value * 10 + (uint32_t)((*at)[count] - '0');
  }
  bool sound = exactly ? count == exactly : count == 1 || (count > 1 && **at != '0');
  *at = sound ? *at + count : NULL;
  return value;
}

static void skip_digits(cursor *at) {
  size_t count = *at ? strspn(*at, "0123456789") : 0;
  *at = count ? *at + count : NULL;
}

/* Takes a JSON number that has no sign. */
static double take_real(cursor *at) {
  const char *start = *at;
  take_digits(at, 0);
  if (TAKE(at, ".")) skip_digits(at);
  if (TAKE(at, "e-") || TAKE(at, "e")) skip_digits(at);
  double value = *at ? strtod_l(start, NULL, dg_c_locale()) : 0;
  if (!isfinite(value)) *at = NULL;
  return value;
}

/* Takes a member's key, and the comma before it unless it is the first of its object. */
static bool take_key(cursor *at, const char *key) {
  if (!*at) return false;
  cursor next = *at;
  bool found = (next[-1] == '{' || TAKE(&next, ",")) && TAKE(&next, "\"") &&
               take(&next, key, strlen(key)) && TAKE(&next, "\":");
  if (found) *at = next;
  return found;
}

static bool take_evidence(cursor *at, dg_failure_evidence *evidence) {
  dg_extent *extent = &evidence->extent;
  if (take_key(at, "symptom")) evidence->symptom = dg_symptom_named(take_string(at));
  if (take_key(at, "blame")) evidence->blame = dg_blame_named(take_string(at));
  for (int i = 0; i < DG_EVIDENCE_TEXTS; i++) {
    if (take_key(at, dg_evidence_keys[i])) evidence->texts[i] = take_string(at);
  }
  if (take_key(at, "wrong")) extent->wrong = take_digits(at, 0);
  if (take_key(at, "total")) extent->total = take_digits(at, 0);
  if (take_key(at, "error")) extent->error = take_real(at);
  if (take_key(at, "pattern")) extent->pattern = dg_pattern_named(take_string(at));
  const char *precision = take_key(at, "precision") ? take_string(at) : NULL;
  if (precision) extent->precision = dg_dtype_parse(precision);
  return TAKE(at, "}");
}

/* The names that the two paths leave for dg_record_parse to look up. */
typedef struct names {
  const char *dtype, *status, *failure;
} names;

static bool parse_plain(cursor at, size_t length, dg_record *record, names *found) {
  const char *end = at + length;
  if (!TAKE(&at, "{\"id\":")) return false;
  record->id = take_string(&at);
  if (TAKE(&at, ",\"suite\":")) record->suite = take_string(&at);
  if (TAKE(&at, ",\"op\":")) record->op = take_string(&at);
  if (TAKE(&at, ",\"dtype\":")) found->dtype = take_string(&at);
  if (TAKE(&at, ",\"status\":")) found->status = take_string(&at);
  if (TAKE(&at, ",\"checks\":")) record->checks = take_digits(&at, 0);
  if (!TAKE(&at, ",\"seconds\":")) return false;
  double whole = take_digits(&at, 0);
  if (!TAKE(&at, ".")) return false;
  record->seconds = (whole * 1e6 + take_digits(&at, 6)) / 1e6;
  if (TAKE(&at, "}")) return at == end;
  if (TAKE(&at, ",\"backend\":")) record->backend = take_string(&at);
  if (TAKE(&at, ",\"reason\":")) record->reason = take_string(&at);
  if (TAKE(&at, ",\"detail\":")) record->detail = take_string(&at);
  if (TAKE(&at, ",\"rule\":")) record->rule = take_string(&at);
  if (TAKE(&at, ",\"link\":")) record->link = take_string(&at);
  if (TAKE(&at, ",\"expires\":")) record->expires = take_string(&at);
  if (TAKE(&at, ",\"node\":")) record->node = take_string(&at);
  if (TAKE(&at, ",\"failure\":")) found->failure = take_string(&at);
  if (TAKE(&at, ",\"needed\":[\"rule\"]")) {
    record->needed = DG_NEEDED_RULE;
  } else if (TAKE(&at, ",\"needed\":[\"precision\"]")) {
    record->needed = DG_NEEDED_PRECISION;
  }
  if (TAKE(&at, ",\"measured\":{\"rtol\":")) {
    record->measured.rtol = take_real(&at);
    if (TAKE(&at, ",\"atol\":")) record->measured.atol = take_real(&at);
    if (!TAKE(&at, "}")) return false;
  }
  if (TAKE(&at, ",\"evidence\":{") && !take_evidence(&at, &record->evidence)) return false;
  return TAKE(&at, "}") && at == end;
}

static dg_failure_evidence evidence_of(const json_t *object, dg_arena *arena) {
  const char *precision = json_string_value(json_object_get(object, "precision"));
  dg_failure_evidence evidence = {
      .symptom = dg_symptom_named(json_string_value(json_object_get(object, "symptom"))),
      .blame = dg_blame_named(json_string_value(json_object_get(object, "blame"))),
      .extent = {.wrong = json_integer_value(json_object_get(object, "wrong")),
                 .total = json_integer_value(json_object_get(object, "total")),
                 .error = json_number_value(json_object_get(object, "error")),
                 .pattern = dg_pattern_named(json_string_value(json_object_get(object, "pattern"))),
                 .precision = precision ? dg_dtype_parse(precision) : DG_NO_DTYPE}};
  for (int i = 0; i < DG_EVIDENCE_TEXTS; i++)
    evidence.texts[i] = dg_json_text(json_object_get(object, dg_evidence_keys[i]), arena);
  return evidence;
}

static unsigned needed_of(const json_t *list) {
  unsigned needed = 0;
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *name = json_string_value(json_array_get(list, i));
    if (dg_equal(name, "rule")) needed |= DG_NEEDED_RULE;
    if (dg_equal(name, "precision")) needed |= DG_NEEDED_PRECISION;
  }
  return needed;
}

static void read_object(const json_t *object, dg_arena *arena, dg_record *record, names *found) {
  const struct {
    const char *key, **value;
  } strings[] = {
      {"id", &record->id},          {"suite", &record->suite},     {"op", &record->op},
      {"dtype", &found->dtype},     {"status", &found->status},    {"backend", &record->backend},
      {"reason", &record->reason},  {"detail", &record->detail},   {"rule", &record->rule},
      {"link", &record->link},      {"expires", &record->expires}, {"node", &record->node},
      {"failure", &found->failure},
  };
  for (size_t i = 0; i < DG_COUNT(strings); i++) {
    *strings[i].value = dg_json_text(json_object_get(object, strings[i].key), arena);
  }
  double checks = json_number_value(json_object_get(object, "checks"));
  double seconds = json_number_value(json_object_get(object, "seconds"));
  const json_t *measured = json_object_get(object, "measured");
  record->checks = checks > 0 && checks <= UINT32_MAX ? (uint32_t)checks : 0;
  record->seconds = seconds > 0 && seconds < 1e12 ? seconds : 0;
  record->lenient = json_is_false(json_object_get(object, "strict"));
  record->redirected = json_is_true(json_object_get(object, "redirected"));
  record->restricted = json_is_true(json_object_get(object, "restricted"));
  record->needed = needed_of(json_object_get(object, "needed"));
  record->measured.rtol = json_number_value(json_object_get(measured, "rtol"));
  record->measured.atol = json_number_value(json_object_get(measured, "atol"));
  record->evidence = evidence_of(json_object_get(object, "evidence"), arena);
}

/* Release 0.1.0 has no "failure": it starts an xfail's detail with the kind and a colon. */
static dg_verdict failure_of(const char *name, const char *detail) {
  char word[16] = {0};
  size_t length = detail ? strcspn(detail, ":") : 0;
  if (length > 0 && length < sizeof word && detail[length]) memcpy(word, detail, length);
  dg_verdict kind = DG_PASS;
  return dg_verdict_parse(name ? name : word, &kind) && dg_verdict_is_failure(kind) ? kind
                                                                                    : DG_PASS;
}

static dg_status check_fields(dg_record *record, names found, dg_location at, dg_error *error) {
  const char *lacking = NULL;
  if (!record->suite || !*record->suite) lacking = "suite";
  if (!found.status) lacking = "status";
  if (!record->id || !*record->id) lacking = "id";
  if (lacking) return DG_FAIL_AT(error, at, "not a devgauge result: it has no \"%s\"", lacking);
  if (!dg_verdict_parse(found.status, &record->status)) {
    return DG_FAIL_AT(error, at, "unknown status '%.80s'; did you mean '%s'?", found.status,
                      dg_verdict_nearest(found.status));
  }
  if (record->status == DG_XFAIL) record->failure = failure_of(found.failure, record->detail);
  if (!dg_verdict_is_passing(record->status)) record->needed = 0;
  record->dtype = found.dtype ? dg_dtype_parse(found.dtype) : DG_NO_DTYPE;
  return DG_OK;
}

dg_status dg_record_parse(const char *line, size_t length, dg_location at, dg_arena *arena,
                          dg_record *record, dg_error *error) {
  while (length > 0 && (line[length - 1] == '\n' || line[length - 1] == '\r')) length--;
  names found = {0};
  *record = (dg_record){0};
  char *copy = DG_NEW(arena, char, length + 1);
  memcpy(copy, line, length);
  if (parse_plain(copy, length, record, &found)) return check_fields(record, found, at, error);

  json_error_t problem;
  json_t *object = dg_json_load(line, length, &problem);
  if (!object) {
    if (json_error_code(&problem) == json_error_premature_end_of_input && *line == '{') {
      return DG_FAIL_AT(error, at, "the result is truncated: its line ends before its JSON does");
    }
    return DG_FAIL_AT(error, at, "not a devgauge result: invalid JSON: %s", problem.text);
  }
  read_object(object, arena, record, &found);
  json_decref(object);
  return check_fields(record, found, at, error);
}
