#include "reports/results.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "reports/ids.h"
#include "reports/report.h"

/* Suites and their backends. */
#define MOST_PARTS 1024
#define READ_SIZE ((size_t)32 << 10)

typedef struct reader {
  dg_location at;
  dg_record_sink sink;
  void *user;
  dg_text unread; /* the start of a line */
  dg_arena arena;
} reader;

static dg_status read_line(reader *from, const char *line, size_t length, dg_error *error) {
  if (from->at.line < INT_MAX) from->at.line++;
  if (from->at.line == 1 && length >= 3 && memcmp(line, "\xef\xbb\xbf", 3) == 0) {
    line += 3;
    length -= 3;
  }
  while (length > 0 && (*line == ' ' || *line == '\t' || *line == '\r')) line++, length--;
  if (length == 0) return DG_OK;
  dg_arena_reset(&from->arena);
  dg_record record;
  DG_TRY(dg_record_parse(line, length, from->at, &from->arena, &record, error));
  return from->sink(from->user, &record, error);
}

static dg_status read_lines(FILE *file, bool complete, reader *from, dg_error *error) {
  dg_text *unread = &from->unread;
  for (size_t got = 0; (got = fread(dg_text_reserve(unread, READ_SIZE), 1, READ_SIZE, file)) > 0;) {
    const char *line = unread->data;
    const char *end = line + unread->length + got;
    for (const char *stop = NULL; (stop = memchr(line, '\n', (size_t)(end - line)));
         line = stop + 1) {
      DG_TRY(read_line(from, line, (size_t)(stop - line), error));
    }
    unread->length = (size_t)(end - line);
    if (unread->length > DG_RECORD_LINE_LIMIT) {
      return DG_FAIL(error, DG_BAD_INPUT,
                     "%s:%lld: not a devgauge result: the line is longer than %zu MiB",
                     from->at.file, from->at.line + 1LL, DG_RECORD_LINE_LIMIT >> 20);
    }
    memmove(unread->data, line, unread->length);
  }
  if (ferror(file)) return DG_FAIL(error, DG_BAD_INPUT, "%s: %s", from->at.file, strerror(errno));
  return complete ? read_line(from, unread->data, unread->length, error) : DG_OK;
}

dg_status dg_results_stream(FILE *file, const char *path, bool complete, dg_record_sink sink,
                            void *user, dg_error *error) {
  reader from = {.at = {.file = path}, .sink = sink, .user = user};
  dg_status status = read_lines(file, complete, &from, error);
  dg_text_free(&from.unread);
  dg_arena_free(&from.arena);
  return status;
}

dg_status dg_results_read(const char *folder, bool complete, dg_record_sink sink, void *user,
                          dg_error *error) {
  dg_text path = {0};
  dg_text_printf(&path, "%s/" DG_RESULTS_FILE, folder);
  FILE *file = fopen(path.data, "rbe");
  dg_status status = DG_OK;
  if (file) {
    status = dg_results_stream(file, path.data, complete, sink, user, error);
    (void)fclose(file);
  } else if (complete || errno != ENOENT) {
    status = DG_FAIL(error, DG_BAD_INPUT, "%s: %s", path.data, strerror(errno));
  }
  dg_text_free(&path);
  return status;
}

typedef struct counter {
  dg_location at;
  dg_tally *tally;
  dg_ids seen;
} counter;

static dg_status count_record(void *user, const dg_record *record, dg_error *error) {
  counter *state = user;
  if (dg_ids_put(&state->seen, dg_id_hash(record->id), 0) >= 0) {
    return DG_FAIL_AT(error, state->at, "a case is doubled: %s has more than one result",
                      record->id);
  }
  dg_tally_add(state->tally, record);
  if (state->tally->parts.count <= MOST_PARTS) return DG_OK;
  return DG_FAIL_AT(error, state->at, "more than %d suites and backends", MOST_PARTS);
}

static dg_location results_location(const char *folder, dg_run *run) {
  return (dg_location){.file = dg_arena_printf(&run->arena, "%s/" DG_RESULTS_FILE, folder)};
}

static dg_status count_records(const char *folder, dg_run *run, dg_error *error) {
  dg_tally_free(&run->tally);
  run->tally.allow_fallback = dg_run_allows_fallback(run);
  counter state = {.at = results_location(folder, run), .tally = &run->tally};
  dg_status status = dg_results_read(folder, run->complete, count_record, &state, error);
  dg_ids_free(&state.seen);
  DG_TRY(status);
  /* A shard bears its share, rounded up. */
  uint64_t shards = run->selection.shards > 1 ? (uint64_t)run->selection.shards : 1;
  dg_tally_deselect(&run->tally, (run->deselected + shards - 1) / shards);
  uint64_t others = 0;
  if (shards > 1 && dg_other_cases_count(folder, &others) && others >= run->deselected)
    run->planned_in_all = run->planned + others - run->deselected;
  if (run->tally.total.planned <= run->planned) return DG_OK;
  return DG_FAIL_AT(error, state.at,
                    "it holds %" PRIu64 " results, but the run planned only %" PRIu64,
                    run->tally.total.planned, run->planned);
}

static dg_status check_claims(const dg_run *run, const dg_tally *claimed, dg_location at,
                              dg_error *error) {
  const dg_counts *found = &run->tally.total;
  if (found->planned < run->planned) {
    return DG_FAIL_AT(error, at,
                      "the file is truncated, so the run is incomplete: it holds %" PRIu64
                      " of the %" PRIu64 " planned results",
                      found->planned, run->planned);
  }
  for (int status = 0; status < DG_VERDICT_COUNT; status++) {
    if (found->of[status] == claimed->total.of[status]) continue;
    return DG_FAIL_AT(error, at,
                      "edited, or from another run: it holds %" PRIu64
                      " '%s' results, but " DG_RUN_FILE " counts %" PRIu64,
                      found->of[status], dg_verdict_name((dg_verdict)status),
                      claimed->total.of[status]);
  }
  if (!claimed->digest || claimed->digest == run->tally.digest) return DG_OK;
  return DG_FAIL_AT(error, at,
                    "edited, or from another run: its ids and statuses do not match the "
                    "\"results_digest\" of " DG_RUN_FILE);
}

dg_status dg_run_load(const char *folder, dg_run *run, dg_error *error) {
  DG_TRY(dg_run_read(folder, run, error));
  dg_tally claimed = {.total = run->tally.total, .digest = run->tally.digest};
  DG_TRY(count_records(folder, run, error));
  if (run->complete) DG_TRY(check_claims(run, &claimed, results_location(folder, run), error));
  dg_counts_add_unreported(&run->tally.total, run->planned);
  return DG_OK;
}

dg_status dg_run_finish(dg_run *run, const char *folder, dg_error *error) {
  DG_TRY(count_records(folder, run, error));
  if (run->tally.total.planned < run->planned) run->complete = false;
  dg_counts_add_unreported(&run->tally.total, run->planned);
  dg_stored_run stored = {.folder = folder, .run = run};
  const char *junit = dg_arena_printf(&run->arena, "%s/" DG_JUNIT_FILE, folder);
  DG_TRY(dg_report_to_file(dg_report_junit, &(dg_stored_runs){.items = &stored, .count = 1}, junit,
                           error));
  return dg_run_write(run, folder, error);
}
