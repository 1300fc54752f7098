#include "reports/tally.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "model/id.h"
#include "model/suite.h"

void dg_counts_add(dg_counts *counts, const dg_record *record, bool allow_fallback) {
  counts->of[record->status]++;
  counts->planned++;
  counts->attempted += dg_verdict_is_attempted(record->status);
  counts->passing += dg_verdict_is_passing(record->status);
  counts->unexpected += dg_record_is_unexpected(record, allow_fallback);
  counts->needed_rule += (record->needed & DG_NEEDED_RULE) != 0;
  counts->needed_precision += (record->needed & DG_NEEDED_PRECISION) != 0;
  counts->seconds += record->seconds;
}

void dg_counts_add_unreported(dg_counts *counts, uint64_t planned) {
  if (counts->planned >= planned) return;
  counts->of[DG_NOT_RUN] += planned - counts->planned;
  counts->unexpected += planned - counts->planned;
  counts->planned = planned;
}

static int compare_part(const dg_part *part, const char *suite, const char *backend) {
  int order = strcmp(part->suite, suite);
  return order ? order : strcmp(part->backend ? part->backend : "", backend ? backend : "");
}

static dg_counts *counts_of(dg_tally *tally, const char *suite, const char *backend) {
  size_t at = 0;
  for (; at < tally->parts.count; at++) {
    int order = compare_part(&tally->parts.items[at], suite, backend);
    if (order == 0) return &tally->parts.items[at].counts;
    if (order > 0) break;
  }
  dg_part part = {.suite = dg_arena_strdup(&tally->arena, suite),
                  .backend = backend ? dg_arena_strdup(&tally->arena, backend) : NULL};
  DG_PUSH(&tally->arena, &tally->parts, part);
  dg_part *items = tally->parts.items;
  memmove(items + at + 1, items + at, (tally->parts.count - 1 - at) * sizeof *items);
  items[at] = part;
  return &items[at].counts;
}

static void add_to_subject(dg_subjects *subjects, const char *name, bool lists, dg_verdict status,
                           dg_arena *arena) {
  dg_subject *subject = dg_map_get(&subjects->by_name, name);
  if (!subject) {
    subject = DG_NEW(arena, dg_subject, 1);
    subject->name = dg_arena_strdup(arena, name);
    dg_map_put(&subjects->by_name, subject->name, subject);
  }
  if (lists && !subject->is_listed) DG_PUSH(arena, &subjects->list, subject);
  subject->is_listed |= lists;
  subject->planned++;
  subject->attempted += dg_verdict_is_attempted(status);
  subject->passing += dg_verdict_is_passing(status);
}

static void add_to_subjects(dg_tally *tally, const dg_record *record) {
  const dg_suite suite = dg_suite_named(record->suite);
  if (record->op && suite.runner != DG_BY_PYTEST) {
    add_to_subject(&tally->ops, record->op, suite.of_ops, record->status, &tally->arena);
  }
  if (!dg_equal(record->suite, "models")) return;
  dg_span model = dg_id_parse(record->id).model;
  if (model.length == 0) return;
  dg_text_clear(&tally->scratch);
  dg_text_add_bytes(&tally->scratch, model.start, model.length);
  add_to_subject(&tally->models, tally->scratch.data, true, record->status, &tally->arena);
}

void dg_tally_add(dg_tally *tally, const dg_record *record) {
  dg_counts_add(&tally->total, record, tally->allow_fallback);
  dg_counts_add(counts_of(tally, record->suite, NULL), record, tally->allow_fallback);
  if (record->backend && *record->backend) {
    dg_counts_add(counts_of(tally, record->suite, record->backend), record, tally->allow_fallback);
  }
  add_to_subjects(tally, record);
  const char *status = dg_verdict_name(record->status);
  uint64_t seed = dg_hash(record->status == DG_XPASS && record->lenient, status, strlen(status));
  size_t length = strlen(record->id);
  tally->digest += dg_hash(seed, record->id, length);
  tally->id_bytes += length;
}

void dg_tally_deselect(dg_tally *tally, uint64_t count) {
  tally->total.deselected = count;
  for (size_t i = 0; i < tally->parts.count; i++) {
    if (!tally->parts.items[i].backend) tally->parts.items[i].counts.deselected = count;
  }
}

const dg_counts *dg_tally_suite(const dg_tally *tally, const char *suite) {
  for (size_t i = 0; i < tally->parts.count; i++) {
    if (compare_part(&tally->parts.items[i], suite, NULL) == 0)
      return &tally->parts.items[i].counts;
  }
  return NULL;
}

void dg_tally_free(dg_tally *tally) {
  dg_map_free(&tally->ops.by_name);
  dg_map_free(&tally->models.by_name);
  dg_text_free(&tally->scratch);
  dg_arena_free(&tally->arena);
  *tally = (dg_tally){0};
}

dg_percent dg_percent_of(uint64_t part, uint64_t whole) {
  dg_percent percent = {.part = part, .whole = whole, .value = NAN, .text = "n/a"};
  if (percent.whole == 0) return percent;
  /* One rounding, so 999 of 1000 is exactly the number that "99.9" reads as. */
  percent.value = 100.0 * (double)percent.part / (double)percent.whole;
  unsigned hundredths = (unsigned)(percent.part * 10000 / percent.whole);
  (void)snprintf(percent.text, sizeof percent.text, "%u.%02u%%", hundredths / 100,
                 hundredths % 100);
  return percent;
}

dg_percent dg_counts_percent(const dg_counts *counts, dg_measure measure) {
  uint64_t all = counts->planned + counts->deselected;
  return dg_percent_of(measure == DG_COVERAGE ? counts->attempted : counts->passing,
                       measure == DG_PASS_RATE ? counts->attempted : all);
}

const char *dg_measure_name(dg_measure measure) {
  static const char *const names[DG_MEASURE_COUNT] = {"pass", "coverage", "score"};
  return names[measure];
}

void dg_counts_describe_percents(const dg_counts *counts, dg_text *text) {
  for (int measure = 0; measure < DG_MEASURE_COUNT; measure++) {
    dg_text_printf(text, "%s%s %s", measure ? ", " : "", dg_measure_name((dg_measure)measure),
                   dg_counts_percent(counts, (dg_measure)measure).text);
  }
}

void dg_counts_describe_statuses(const dg_counts *counts, dg_text *text) {
  const char *separator = "";
  for (int status = 0; status < DG_VERDICT_COUNT; status++) {
    if (counts->of[status] == 0) continue;
    dg_text_printf(text, "%s%" PRIu64 " %s", separator, counts->of[status],
                   dg_verdict_name((dg_verdict)status));
    separator = ", ";
  }
}
