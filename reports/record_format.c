/* Writes records by hand, since building a jansson object for each would cost more than most cases
 * do. record_parse.c's quick path relies on the order of the keys. */
#include <inttypes.h>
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

/* With two digits, in any locale. */
static void add_error(dg_text *line, double error) {
  if (!(error > 1e-300) || !isfinite(error)) return;
  int exponent = (int)floor(log10(error));
  int digits = (int)fmin(round(error / pow(10, exponent - 1)), 99);
  dg_text_printf(line, ",\"error\":%d.%de%d", digits / 10, digits % 10, exponent);
}

static void add_evidence(dg_text *line, const dg_failure_evidence *evidence) {
  const size_t before = line->length;
  ADD(line, ",\"evidence\":");
  const size_t start = line->length;
  add_optional(line, ",\"symptom\":", dg_symptom_names[evidence->symptom]);
  add_optional(line, ",\"blame\":", dg_blame_names[evidence->blame]);
  for (int i = 0; i < DG_EVIDENCE_TEXTS; i++) {
    if (!evidence->texts[i] || !*evidence->texts[i]) continue;
    dg_text_printf(line, ",\"%s\":", dg_evidence_keys[i]);
    add_value(line, evidence->texts[i]);
  }
  const dg_extent *extent = &evidence->extent;
  if (extent->total > 0) {
    dg_text_printf(line, ",\"wrong\":%" PRId64 ",\"total\":%" PRId64, extent->wrong, extent->total);
    add_error(line, extent->error);
    add_optional(line, ",\"pattern\":", dg_pattern_names[extent->pattern]);
    add_optional(line, ",\"precision\":", dg_dtype_table[extent->precision].name);
  }
  if (line->length == start) {
    dg_text_truncate(line, before);
  } else {
    line->data[start] = '{';
    ADD(line, "}");
  }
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
  if (record->status != DG_PASS) add_evidence(line, &record->evidence);
  ADD(line, "}\n");
}
