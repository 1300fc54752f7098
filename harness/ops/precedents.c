/* Each line of the file is a record whose `op` is the row's overload, whose `reason` is the
 * failure's kind, and whose `seconds` are those of its diagnosis. */
#include "harness/ops/precedents.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reports/record_line.h"

/* A small call takes this long only if it is compiled. A worker goes by its own calls once it has
 * made enough, and until then by the time that other workers have spent. */
static const double SLOW_CALL_SECONDS = 0.02, TELLING_SECONDS = 0.5;
enum { TELLING_CALLS = 16 };

static bool is_slow(dg_pace pace) { return pace.seconds > pace.calls * SLOW_CALL_SECONDS; }

static void read_new_lines(dg_precedents *self) {
  FILE *file = self->path ? fopen(self->path, "re") : NULL;
  if (!file) return;
  char *line = NULL;
  size_t room = 0;
  ssize_t length = 0;
  bool placed = fseeko(file, (off_t)self->read, SEEK_SET) == 0;
  while (placed && (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n') {
    dg_record record;
    dg_error ignored;
    self->read += (size_t)length;
    if (dg_record_parse(line, (size_t)length, (dg_location){0}, &self->arena, &record, &ignored) !=
            DG_OK ||
        !record.evidence.texts[DG_TRIGGER] || !record.evidence.texts[DG_SMALLEST])
      continue;
    DG_PUSH(&self->arena, &self->list, record);
    self->seconds += record.seconds;
  }
  free(line);
  fclose(file);
}

bool dg_precedents_apply(dg_precedents *precedents) {
  const bool knows = precedents->pace.calls >= TELLING_CALLS;
  if (knows && !is_slow(precedents->pace)) return false;
  read_new_lines(precedents);
  return knows || precedents->seconds > TELLING_SECONDS;
}

/* Layouts that a kernel which ignores strides gets wrong alike. */
static bool is_strided(const char *word) {
  const int layout = dg_layout_parse(word);
  return layout >= DG_TRANSPOSED && layout <= DG_SCATTERED && layout != DG_CHANNELS_LAST;
}

static bool implies(const char *word, const char *condition) {
  const char *given = strchr(word, '='), *wanted = strchr(condition, '=');
  if (!given || !wanted) return dg_equal(word, condition);
  const bool of_input =
      !dg_starts_with(condition, "out=") && !dg_starts_with(condition, "incoming=");
  if (strncmp(word, condition, (size_t)(wanted - condition) + 1) != 0 &&
      !(of_input && dg_starts_with(word, "all=")))
    return false;
  return dg_equal(given, wanted) || (is_strided(given + 1) && is_strided(wanted + 1));
}

static bool is_past(const dg_input_spec *spec, const char *key, int64_t threshold) {
  if (dg_equal(key, "elements")) return dg_input_spec_elements(spec) > threshold;
  const bool all = dg_equal(key, "dims");
  for (size_t i = 0; i < dg_row_dim_count(spec->row); i++) {
    const bool past = dg_input_spec_size(spec, i) > threshold;
    if (all ? !past : dg_equal(key, dg_row_dim(spec->row, i)->name)) return past;
  }
  return all;
}

static bool holds(const dg_inquiry *q, char *condition, dg_dtype dtype) {
  const dg_input_spec *spec = &q->failed->spec;
  char *over = strchr(condition, '>');
  if (dg_equal(condition, "dense") || dg_equal(condition, "not=aligned")) return true;
  if (dg_equal(condition, "form=out")) return q->failed->form == DG_FORM_OUT;
  if (dg_equal(condition, "form=in_place")) return q->failed->form == DG_FORM_IN_PLACE;
  if (dg_equal(condition, "not=float32"))
    return spec->dtype != DG_FLOAT32 &&
           dg_dtype_table[dtype].kind == dg_dtype_table[spec->dtype].kind;
  for (size_t i = 0; i < q->words.count; i++) {
    if (implies(q->words.items[i], condition)) return true;
  }
  if (!over) return false;
  *over = '\0';
  return is_past(spec, condition, strtoll(over + 1, NULL, 10));
}

static bool has_trigger(dg_inquiry *q, const dg_record *earlier) {
  const char *trigger = earlier->evidence.texts[DG_TRIGGER];
  char *rest = NULL;
  for (char *condition = strtok_r(dg_arena_strdup(&q->arena, trigger), ",", &rest); condition;
       condition = strtok_r(NULL, ",", &rest)) {
    if (!holds(q, condition, earlier->dtype)) return false;
  }
  return true;
}

static bool stands_for(const dg_record *earlier, dg_inquiry *q, const dg_observation *seen) {
  const dg_failure_evidence *evidence = &earlier->evidence;
  const dg_failure failure = {.reason = earlier->reason,
                              .kind = earlier->reason,
                              .symptom = evidence->symptom,
                              .extent = evidence->extent};
  const char *culprit = evidence->texts[DG_CULPRIT];
  if (seen->facts.blame
          ? evidence->blame != seen->facts.blame ||
                !dg_equal(culprit ? culprit : "", dg_text_string(&seen->evidence[DG_CULPRIT]))
          : !dg_equal(earlier->op, q->failed->spec.row->schema->name))
    return false;
  if (!dg_inquiry_follows(q, &failure)) return false;
  if (!q->followed.is_own) return true;
  return !failure.extent.precision == !q->followed.extent.precision && has_trigger(q, earlier);
}

const dg_record *dg_precedents_find(const dg_precedents *precedents, dg_inquiry *q,
                                    const dg_observation *seen) {
  /* A later one has the narrower trigger, or an earlier one would have stood for it. */
  for (size_t i = precedents->list.count; i-- > 0;) {
    if (stands_for(&precedents->list.items[i], q, seen)) return &precedents->list.items[i];
  }
  return NULL;
}

void dg_precedents_add(dg_precedents *precedents, const dg_inquiry *q, const char *id,
                       const dg_observation *seen) {
  precedents->pace.calls += q->pace.calls;
  precedents->pace.seconds += q->pace.seconds;
  FILE *file =
      precedents->path && (q->sparing || is_slow(q->pace)) ? fopen(precedents->path, "ae") : NULL;
  if (!file) return;
  dg_record record = {
      .id = id,
      .suite = "core",
      .op = q->failed->spec.row->schema->name,
      .dtype = q->failed->spec.dtype,
      .status = DG_FAILED,
      .reason = q->followed.kind,
      .seconds = q->pace.seconds,
      .evidence = {q->followed.symptom, seen->facts.blame, q->followed.extent, {0}}};
  for (int i = 0; i < DG_EVIDENCE_TEXTS; i++) record.evidence.texts[i] = seen->evidence[i].data;
  dg_text line = {0};
  dg_record_format(&record, &line);
  fputs(line.data, file); /* one write, which no other worker's can split */
  fclose(file);
  dg_text_free(&line);
}

void dg_precedents_free(dg_precedents *precedents) { dg_arena_free(&precedents->arena); }
