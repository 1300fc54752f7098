#include "harness/supervise/superseded.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "reports/ids.h"
#include "reports/report.h"

#define ASIDE ".devgauge-superseded"

/* run.json vouches for the others, so it comes first and goes last. */
static const char *const names[] = {DG_RUN_FILE, DG_RESULTS_FILE, DG_OTHER_CASES_FILE,
                                    DG_JUNIT_FILE};

bool dg_junit_is_ours(const char *path) {
  char start[512] = {0};
  FILE *file = fopen(path, "rb");
  if (!file) return false;
  bool found = fread(start, 1, sizeof start - 1, file) > 0 && strstr(start, "devgauge");
  (void)fclose(file);
  return found;
}

static dg_status mark(const char *folder, dg_run *run, dg_error *error) {
  dg_error not_ours;
  if (dg_run_read(folder, run, &not_ours) != DG_OK || !run->complete) return DG_OK;
  run->complete = false;
  run->superseded = time(NULL);
  DG_TRY(dg_run_supersede(folder, run->superseded, error));
  /* CI services read this file and no other. With no records counted, it holds one error. */
  const char *junit = dg_arena_printf(&run->arena, "%s/" DG_JUNIT_FILE, folder);
  if (!dg_junit_is_ours(junit)) return DG_OK;
  dg_tally_free(&run->tally);
  dg_stored_run stored = {.folder = folder, .run = run};
  return dg_report_to_file(dg_report_junit, &(dg_stored_runs){.items = &stored, .count = 1}, junit,
                           error);
}

dg_status dg_superseded_mark(const char *folder, dg_error *error) {
  dg_run run = {0};
  int lock = open(dg_arena_printf(&run.arena, "%s/" DG_RESULTS_FILE, folder),
                  O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  bool held = lock >= 0 && flock(lock, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  dg_status status = held ? DG_OK : mark(folder, &run, error);
  if (lock >= 0) close(lock);
  dg_run_free(&run);
  return status;
}

typedef struct paths {
  const char *aside, *here[DG_COUNT(names)], *there[DG_COUNT(names)];
  dg_arena arena;
} paths;

static paths paths_in(const char *folder) {
  paths of = {0};
  of.aside = dg_arena_printf(&of.arena, "%s/" ASIDE, folder);
  for (size_t i = 0; i < DG_COUNT(names); i++) {
    of.here[i] = dg_arena_printf(&of.arena, "%s/%s", folder, names[i]);
    of.there[i] = dg_arena_printf(&of.arena, "%s/%s", of.aside, names[i]);
  }
  return of;
}

dg_status dg_superseded_set_aside(const char *folder, dg_error *error) {
  dg_superseded_remove(folder);
  paths of = paths_in(folder);
  dg_status status = dg_folder_make(of.aside, error);
  for (size_t i = DG_COUNT(names); status == DG_OK && i-- > 0;) {
    if (rename(of.here[i], of.there[i]) != 0 && errno != ENOENT)
      status = DG_FAIL(error, DG_SYSTEM, "cannot move %s: %s", of.here[i], strerror(errno));
  }
  dg_arena_free(&of.arena);
  return status;
}

void dg_superseded_restore(const char *folder) {
  paths of = paths_in(folder);
  dg_error ignored;
  /* A mark can have failed, or been passed over while another run held the folder. */
  if (dg_superseded_mark(of.aside, &ignored) == DG_OK && rename(of.there[0], of.here[0]) == 0) {
    for (size_t i = 1; i < DG_COUNT(names); i++) {
      if (rename(of.there[i], of.here[i]) != 0) unlink(of.here[i]);
    }
    rmdir(of.aside);
  }
  dg_arena_free(&of.arena);
}

void dg_superseded_remove(const char *folder) {
  paths of = paths_in(folder);
  for (size_t i = 0; i < DG_COUNT(names); i++) unlink(of.there[i]);
  rmdir(of.aside);
  dg_arena_free(&of.arena);
}
