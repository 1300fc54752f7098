/* run.json: what a run tested, and how it went. */
#ifndef DG_REPORTS_RUN_H
#define DG_REPORTS_RUN_H

#include <inttypes.h>
#include <jansson.h>

#include "base/error.h"
#include "model/selection.h"
#include "reports/tally.h"

#define DG_RUN_VERSION 1
#define DG_RUN_FILE "run.json"
/* A profile may hold hundreds of thousands of rules. */
#define DG_RUN_FILE_LIMIT ((size_t)256 << 20)
#define DG_RESULTS_FILE "results.jsonl"
#define DG_JUNIT_FILE "junit.xml"

/* Zero-initialise to use. Strings are borrowed, or in `arena`; unknown ones are NULL. */
typedef struct dg_run {
  const char *device; /* the profile's name */
  json_t *profile;    /* owned; from dg_profile_json */
  const char *hardware, *torch_version, *devgauge_version;
  dg_strings vendor_versions; /* "module=version" */
  dg_strings labels;          /* "key=value" */
  dg_strings mixed_labels;    /* the keys of the labels on which merged shards differed */
  const char *fallback_detection;
  dg_selection selection;
  dg_strings tables; /* users' op tables, as "NAME@DIGEST" */
  /* The tests that pytest collected and then left out, in all shards together, and the words of
   * the options that did it: "-k", "not slow". They count against coverage and the score. */
  uint64_t deselected;
  dg_strings deselected_by;
  /* The cases that the op table leaves out of all shards because the CPU gets them wrong. They are
   * not planned, so they count for nothing. */
  uint64_t cpu_wrong;
  /* The words that a case's rerun needs beside --device and --case: any --registry, --seed,
   * --depth and so on that are not the default. Paths are absolute. */
  dg_strings rerun_options;
  int64_t started; /* seconds since 1970 */
  double seconds;  /* wall time */
  bool complete;
  /* When a later run into the folder began, which has not replaced these results; or 0. A
   * superseded run is not complete. */
  int64_t superseded;
  uint64_t kept;           /* results that --resume took over from earlier attempts */
  uint64_t planned;        /* in this shard */
  uint64_t planned_in_all; /* of a counted run: in every shard together; 0 when not known */
  /* The sum of dg_id_hash over every shard's cases, which shows shards of unlike plans; or 0. */
  uint64_t plan_digest;
  dg_tally tally;
  dg_arena arena;
} dg_run;

/* Replaces the folder's run.json atomically. Call it with `complete` false before the first case.
 */
DG_MUST_CHECK dg_status dg_run_write(const dg_run *run, const char *folder, dg_error *error);
/* Marks the folder's run.json as superseded at `when`, and changes nothing else in it. */
DG_MUST_CHECK dg_status dg_run_supersede(const char *folder, int64_t when, dg_error *error);
/* Reads run.json alone, into a zeroed `run`. Its tally holds only the totals that the file claims;
 * dg_run_load counts the records. Call dg_run_free whatever the status. */
DG_MUST_CHECK dg_status dg_run_read(const char *folder, dg_run *run, dg_error *error);
/* As dg_run_read, from the bytes of the file at `path`. */
DG_MUST_CHECK dg_status dg_run_parse(const dg_text *contents, const char *path, dg_run *run,
                                     dg_error *error);
void dg_run_free(dg_run *run);

bool dg_run_allows_fallback(const dg_run *run);
/* NULL when the run does not say. */
const char *dg_run_device_type(const dg_run *run);
/* How fallbacks were looked for, as reports should say it; or NULL. */
const char *dg_run_fallback_detection(const dg_run *run);
/* The value that holds for the label's key, which is the last one given; or NULL. */
const char *dg_labels_get(const dg_strings *labels, const char *label);
/* How many of a counted run's planned cases have no record. */
uint64_t dg_run_unreported(const dg_run *run);
/* Whether a counted run is incomplete in a way that its not_run records do not show. */
bool dg_run_hides_incompleteness(const dg_run *run);
/* Why a counted run is not complete, as a clause. */
const char *dg_run_shortfall(const dg_run *run, dg_arena *arena);
/* DG_BAD_INPUT, naming the first difference, unless both tested the same thing. Hardware, vendor
 * versions and plan digests count where both runs know them; labels never do. */
DG_MUST_CHECK dg_status dg_run_check_same(const dg_run *a, const dg_run *b, bool same_shard,
                                          dg_error *error);
/* For --resume: `run` takes the start time, hardware and labels of `earlier`. DG_BAD_INPUT unless
 * both tested the same thing, and `earlier` has each of its labels, which would else pass to old
 * results. */
DG_MUST_CHECK dg_status dg_run_take_over(dg_run *run, const dg_run *earlier, dg_error *error);
/* Appends --suite, --op, --dtype, --case and --dangerous, each after a space. */
void dg_run_describe_filters(const dg_run *run, dg_text *text);
/* Appends the selection as options, without the seed and the shard. */
void dg_run_describe_selection(const dg_run *run, dg_text *text);
/* command.c: appends the shell command that runs one case again. */
void dg_run_rerun_command(const dg_run *run, const dg_record *record, dg_text *command);

#endif
