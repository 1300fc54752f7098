/* Writes records by hand, since building a jansson object for each would cost more than most cases
 * do. record_parse.c's quick path relies on the order of the keys. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "reports/escape.h"
#include "reports/record_line.h"

#define ADD(line, literal) dg_text_add_bytes((line), (literal), sizeof(literal) - 1)

/* Keeps both ends, since a traceback names its cause last. */
static void add_cut(dg_text *line, const char *value) {
  dg_text cut = {0};
  dg_text_add(&cut, value);
  dg_cut_text(&cut, DG_RECORD_STRING_LIMIT);
  dg_add_json(line, dg_text_string(&cut));
  dg_text_free(&cut);
}

static void add_value(dg_text *line, const char *value) {
  if (!value) {
    ADD(line, "null");
  } else if (strlen(value) > DG_RECORD_STRING_LIMIT) {
    add_cut(line, value);
  } else {
    dg_add_json(line, value);
  }
}

static void add_optional(dg_text *line, const char *key, const char *value) {
  if (!value || !*value) return;
  dg_text_add(line, key);
  add_value(line, value);
}

static void add_measured(dg_text *line, dg_rule_tolerance measured) {
  if (!isfinite(measured.rtol) || !isfinite(measured.atol)) return;
  if (measured.rtol <= 0 && measured.atol <= 0) return;
  char bytes[96];
  json_t *object = json_pack("{sfsf}", "rtol", measured.rtol, "atol", measured.atol);
  size_t length = json_dumpb(object, bytes, sizeof bytes, JSON_COMPACT);
  json_decref(object);
  if (length == 0 || length > sizeof bytes) return;
  ADD(line, ",\"measured\":");
  dg_text_add_bytes(line, bytes, length);
}

static void add_needed(dg_text *line, unsigned needed) {
  if (!needed) return;
  ADD(line, ",\"needed\":[");
  if (needed & DG_NEEDED_RULE) ADD(line, "\"rule\"");
  if (needed == (DG_NEEDED_RULE | DG_NEEDED_PRECISION)) ADD(line, ",");
  if (needed & DG_NEEDED_PRECISION) ADD(line, "\"precision\"");
  ADD(line, "]");
}

void dg_record_format(const dg_record *record, dg_text *line) {
  const char *reason = record->reason;
  if (record->status != DG_PASS && (!reason || !*reason)) reason = "no reason was given";

  ADD(line, "{\"id\":");
  add_value(line, record->id);
  ADD(line, ",\"suite\":");
  add_value(line, record->suite);
  ADD(line, ",\"op\":");
  add_value(line, record->op);
  ADD(line, ",\"dtype\":");
  add_value(line, dg_dtype_table[record->dtype].name);
  ADD(line, ",\"status\":");
  add_value(line, dg_verdict_name(record->status));
  ADD(line, ",\"checks\":");
  dg_add_integer(line, record->checks);
  ADD(line, ",\"seconds\":");
  dg_add_seconds(line, record->seconds, 6);
  add_optional(line, ",\"backend\":", record->backend);
  add_optional(line, ",\"reason\":", reason);
  add_optional(line, ",\"detail\":", record->detail);
  add_optional(line, ",\"rule\":", record->rule);
  add_optional(line, ",\"link\":", record->link);
  add_optional(line, ",\"expires\":", record->expires);
  add_optional(line, ",\"node\":", record->node);
  if (record->status == DG_XFAIL && dg_verdict_is_failure(record->failure))
    add_optional(line, ",\"failure\":", dg_verdict_name(record->failure));
  if (dg_verdict_is_passing(record->status)) add_needed(line, record->needed);
  if (record->lenient && record->status == DG_XPASS) ADD(line, ",\"strict\":false");
  if (record->redirected) ADD(line, ",\"redirected\":true");
  if (record->restricted) ADD(line, ",\"restricted\":true");
  add_measured(line, record->measured);
  ADD(line, "}\n");
}
