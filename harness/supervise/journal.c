#include "harness/supervise/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/process.h"
#include "harness/supervise/superseded.h"

enum { FLUSH_BYTES = 1 << 20 };

struct dg_journal {
  dg_arena arena;
  const char *folder, *path;
  int results;  /* also the lock */
  int replaced; /* the file that `results` replaced, still locked against a run that had opened it
                 */
  off_t length;
  dg_text pending;
  bool has_earlier;
  bool keeps_earlier; /* the run has no result yet, so those set aside are still wanted */
  dg_run earlier;

  /* A thread waits for the disk, so that the workers need not. */
  pthread_t syncer;
  bool has_syncer, unsynced;
  atomic_bool syncing;
  double synced_at;
};

static const char *path_of(dg_journal *journal, const char *name) {
  return dg_arena_printf(&journal->arena, "%s/%s", journal->folder, name);
}

static dg_status cannot(const char *verb, const char *path, dg_error *error) {
  return DG_FAIL(error, DG_SYSTEM, "cannot %s %s: %s", verb, path, strerror(errno));
}

static bool is_taken(const char *path) {
  struct stat facts;
  return lstat(path, &facts) == 0 && !(S_ISREG(facts.st_mode) && facts.st_size == 0);
}

/* run.json is written first, so it vouches for the other files. */
static dg_status check_ownership(dg_journal *journal, dg_error *error) {
  static const char *const names[] = {DG_RUN_FILE, DG_RESULTS_FILE, DG_OTHER_CASES_FILE,
                                      DG_JUNIT_FILE};
  dg_error cause;
  dg_run_free(&journal->earlier);
  journal->has_earlier = dg_run_read(journal->folder, &journal->earlier, &cause) == DG_OK;
  for (size_t i = 0; i < DG_COUNT(names); i++) {
    const char *path = path_of(journal, names[i]);
    bool ours =
        journal->has_earlier && (!dg_equal(names[i], DG_JUNIT_FILE) || dg_junit_is_ours(path));
    if (ours || !is_taken(path)) continue;
    return DG_FAIL(error, DG_BAD_INPUT,
                   "%s is not from a run of this devgauge, and would be replaced; move it, or "
                   "choose another folder%s%s",
                   path, i == 0 ? "\n" : "", i == 0 ? cause.message : "");
  }
  return DG_OK;
}

static dg_status open_locked(const dg_journal *journal, const char *path, int *file,
                             dg_error *error) {
  *file = dg_descriptor_keep(open(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0666));
  if (!*file) return cannot("open", path, error);
  /* Some cluster file systems have no locks; a run must still work there. */
  if (flock(*file, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return DG_OK;
  return DG_FAIL(error, DG_BAD_INPUT, "another run is writing to %s", journal->folder);
}

dg_status dg_journal_open(const char *folder, dg_journal **journal, dg_error *error) {
  dg_arena arena = {0};
  dg_journal *self = *journal = DG_NEW(&arena, dg_journal, 1);
  self->arena = arena;
  self->folder = dg_arena_strdup(&self->arena, folder);
  self->path = path_of(self, DG_RESULTS_FILE);
  DG_TRY(dg_folder_make(folder, error));
  /* Before the lock, which makes a file, and again once nothing can change. */
  DG_TRY(check_ownership(self, error));
  DG_TRY(open_locked(self, self->path, &self->results, error));
  return check_ownership(self, error);
}

const dg_run *dg_journal_earlier(const dg_journal *journal) {
  return journal->has_earlier ? &journal->earlier : NULL;
}

static dg_status cut(dg_journal *journal, dg_error *error) {
  if (ftruncate(journal->results, journal->length) == 0) return DG_OK;
  return cannot("write", journal->path, error);
}

dg_status dg_journal_begin(dg_journal *journal, const dg_run *run, dg_error *error) {
  /* In this order, so that a kill never leaves old results under the new description. */
  if (is_taken(journal->path)) {
    DG_TRY(dg_superseded_set_aside(journal->folder, error));
    journal->replaced = journal->results;
    DG_TRY(open_locked(journal, journal->path, &journal->results, error));
  }
  journal->keeps_earlier = true;
  unlink(path_of(journal, DG_JUNIT_FILE));
  DG_TRY(cut(journal, error));
  return dg_run_write(run, journal->folder, error);
}

static dg_status write_pending(dg_journal *journal, dg_error *error) {
  const dg_text *pending = &journal->pending;
  for (size_t done = 0; done < pending->length;) {
    ssize_t written = pwrite(journal->results, pending->data + done, pending->length - done,
                             journal->length + (off_t)done);
    if (written < 0 && errno != EINTR) return cannot("write", journal->path, error);
    if (written > 0) done += (size_t)written;
  }
  journal->unsynced |= pending->length > 0;
  journal->length += (off_t)pending->length;
  dg_text_clear(&journal->pending);
  if (journal->keeps_earlier && journal->length > 0) {
    journal->keeps_earlier = false;
    dg_superseded_remove(journal->folder);
  }
  return DG_OK;
}

/* Adds what should stand in place of the line; `record` is NULL when the line is damaged. */
typedef dg_status (*line_filter)(void *user, const dg_record *record, const char *line,
                                 dg_text *lines, dg_error *error);

/* Writes the filtered lines of results.jsonl from the start of the journal's file. That may be the
 * same file, if the filter never adds more than it is given. */
static dg_status rewrite(dg_journal *journal, line_filter filter, void *user, dg_error *error) {
  FILE *file = fopen(journal->path, "rb");
  if (!file) return cannot("read", journal->path, error);
  dg_arena arena = {0};
  char *line = NULL;
  size_t capacity = 0;
  dg_status status = DG_OK;
  journal->length = 0;
  for (ssize_t length; status == DG_OK && (length = getline(&line, &capacity, file)) > 0;) {
    dg_record record = {0};
    dg_arena_reset(&arena);
    bool whole = line[length - 1] == '\n' &&
                 dg_record_parse(line, (size_t)length - 1, (dg_location){.file = journal->path},
                                 &arena, &record, error) == DG_OK;
    error->message[0] = '\0';
    status = filter(user, whole ? &record : NULL, line, &journal->pending, error);
    if (status == DG_OK && journal->pending.length > FLUSH_BYTES) {
      status = write_pending(journal, error);
    }
  }
  if (status == DG_OK && ferror(file)) status = cannot("read", journal->path, error);
  free(line);
  dg_arena_free(&arena);
  (void)fclose(file);
  if (status == DG_OK) status = write_pending(journal, error);
  return status == DG_OK ? cut(journal, error) : status;
}

typedef struct resumption {
  dg_ids *done;
  dg_record_sink kept;
  void *user;
} resumption;

static dg_status keep_finished(void *user, const dg_record *record, const char *line,
                               dg_text *lines, dg_error *error) {
  const resumption *self = user;
  if (!record || record->status == DG_NOT_RUN) return DG_OK;
  if (dg_ids_put(self->done, dg_id_hash(record->id), 0) >= 0) return DG_OK;
  dg_text_add(lines, line);
  return self->kept ? self->kept(self->user, record, error) : DG_OK;
}

dg_status dg_journal_resume(dg_journal *journal, dg_run *run, dg_ids *done, dg_record_sink kept,
                            void *user, dg_error *error) {
  const dg_run *earlier = dg_journal_earlier(journal);
  if (!earlier) return dg_journal_begin(journal, run, error);
  dg_error difference;
  if (dg_run_take_over(run, earlier, &difference) != DG_OK) {
    return DG_FAIL(error, DG_BAD_INPUT, "cannot resume the run in %s: %s", journal->folder,
                   difference.message);
  }
  journal->keeps_earlier = true;
  /* Only a complete run is marked, so this one owes no reruns. */
  journal->earlier.complete |= earlier->superseded != 0;
  DG_TRY(dg_run_write(run, journal->folder, error));
  unlink(path_of(journal, DG_JUNIT_FILE));
  return rewrite(journal, keep_finished, &(resumption){done, kept, user}, error);
}

void dg_journal_add(dg_journal *journal, const dg_record *record) {
  dg_record_format(record, &journal->pending);
}

static void *sync_results(void *user) {
  dg_journal *journal = user;
  fsync(journal->results);
  journal->syncing = false;
  return NULL;
}

static void join_syncer(dg_journal *journal) {
  if (journal->has_syncer) pthread_join(journal->syncer, NULL);
  journal->has_syncer = false;
}

dg_status dg_journal_flush(dg_journal *journal, bool durable, dg_error *error) {
  if (write_pending(journal, error) != DG_OK) {
    dg_error ignored;
    cut(journal, &ignored);
    return DG_SYSTEM;
  }
  if (!journal->unsynced) return DG_OK;
  if (!durable && (journal->syncing || dg_now() < journal->synced_at + 1)) return DG_OK;
  join_syncer(journal);
  journal->synced_at = dg_now();
  journal->unsynced = false;
  if (durable) {
    bool failed = fsync(journal->results) != 0 && errno != EINVAL;
    return failed ? cannot("write", journal->path, error) : DG_OK;
  }
  journal->syncing = true;
  journal->has_syncer = pthread_create(&journal->syncer, NULL, sync_results, journal) == 0;
  if (!journal->has_syncer) sync_results(journal);
  return DG_OK;
}

static dg_status replace_amended(void *user, const dg_record *record, const char *line,
                                 dg_text *lines, dg_error *error) {
  (void)error;
  const dg_record *amended = record ? dg_map_get(user, record->id) : NULL;
  if (amended) {
    dg_record_format(amended, lines);
  } else {
    dg_text_add(lines, line);
  }
  return DG_OK;
}

dg_status dg_journal_amend(dg_journal *journal, const dg_record *records, size_t count,
                           dg_error *error) {
  if (count == 0) return DG_OK;
  DG_TRY(dg_journal_flush(journal, false, error));
  join_syncer(journal);
  const char *draft = path_of(journal, "." DG_RESULTS_FILE ".amended");
  int original = journal->results;
  off_t length = journal->length;
  dg_map by_id = {0};
  for (size_t i = 0; i < count; i++) dg_map_put(&by_id, records[i].id, (void *)&records[i]);
  journal->results = 0;
  dg_status status = open_locked(journal, draft, &journal->results, error);
  if (status == DG_OK) status = rewrite(journal, replace_amended, &by_id, error);
  if (status == DG_OK) status = dg_journal_flush(journal, true, error);
  if (status == DG_OK && rename(draft, journal->path) != 0) status = cannot("write", draft, error);
  dg_map_free(&by_id);
  if (status == DG_OK) {
    dg_close(&journal->replaced);
    journal->replaced = original;
    return DG_OK;
  }
  unlink(draft);
  dg_close(&journal->results);
  dg_text_clear(&journal->pending);
  journal->results = original;
  journal->length = length;
  return status;
}

dg_status dg_journal_finish(dg_journal *journal, dg_run *run, dg_error *error) {
  DG_TRY(dg_journal_flush(journal, true, error));
  return dg_run_finish(run, journal->folder, error);
}

void dg_journal_close(dg_journal *journal) {
  if (!journal) return;
  join_syncer(journal);
  dg_close(&journal->replaced);
  if (journal->keeps_earlier) dg_superseded_restore(journal->folder);
  dg_close(&journal->results);
  dg_text_free(&journal->pending);
  dg_run_free(&journal->earlier);
  dg_arena arena = journal->arena;
  dg_arena_free(&arena);
}
