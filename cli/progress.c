#include "cli/progress.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/process.h"

enum { MOST_FAILURES = 30, MOST_FAILURES_OF_AN_OP = 3, MOST_LINES = 16, LONGEST_LINE = 400 };
enum { BAR_WIDTH = 24, NARROWEST_WITH_BAR = 80 };
static const double BAR_SECONDS = 0.1, LINE_SECONDS = 10, SETTLING_SECONDS = 3;

dg_display dg_display_open(const dg_run *run, bool allow_bar) {
  bool capable = getenv("TERM") && !dg_equal(getenv("TERM"), "dumb") && !getenv("CI");
  return (dg_display){.run = run,
                      .bar = allow_bar && capable && isatty(STDERR_FILENO),
                      .colour = capable && isatty(STDOUT_FILENO) && !getenv("NO_COLOR"),
                      .began = dg_now(),
                      .shown_at = dg_now()};
}

static void clear_bar(dg_display *display) {
  if (display->bar_is_shown) fputs("\r\033[K", stderr);
  display->bar_is_shown = false;
}

void dg_display_close(dg_display *display) {
  clear_bar(display);
  dg_ids_free(&display->shown);
}

static void add_time(double seconds, dg_text *line) {
  long whole = (long)seconds;
  if (whole >= 3600) dg_text_printf(line, "%ld:", whole / 3600);
  dg_text_printf(line, whole >= 3600 ? "%02ld:%02ld" : "%ld:%02ld", whole / 60 % 60, whole % 60);
}

static void describe(const dg_display *display, const dg_progress *progress, dg_text *line) {
  double now = dg_now();
  if (progress->stage == DG_STARTING) {
    dg_text_printf(line, "starting %s", display->run->device);
  } else if (progress->stage == DG_RETRYING) {
    dg_text_add(line, "rerunning failures in new workers");
  } else {
    dg_text_printf(line, "%" PRIu64 "/%" PRIu64 " run, %" PRIu64 " unexpected", progress->done,
                   progress->total, progress->unexpected);
  }
  dg_text_add(line, ", ");
  add_time(now - display->began, line);
  if (progress->stage == DG_RUNNING && progress->seconds_left >= 0 &&
      now - display->stage_began > SETTLING_SECONDS) {
    dg_text_add(line, ", about ");
    add_time(progress->seconds_left, line);
    dg_text_add(line, " left");
  }
}

static void draw_bar(dg_display *display, const dg_progress *progress, dg_text *line) {
  struct winsize size = {0};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  int columns = size.ws_col > 1 ? size.ws_col : NARROWEST_WITH_BAR;
  if (progress->stage == DG_RUNNING && progress->total && columns >= NARROWEST_WITH_BAR) {
    uint64_t filled = progress->done * BAR_WIDTH / progress->total;
    dg_text_add(line, "[");
    for (uint64_t i = 0; i < BAR_WIDTH; i++) dg_text_add(line, i < filled ? "=" : " ");
    dg_text_add(line, "] ");
  }
  describe(display, progress, line);
  fprintf(stderr, "\r%.*s\033[K", columns - 1, dg_text_string(line));
  display->bar_is_shown = true;
}

void dg_display_progress(void *user, const dg_progress *progress) {
  dg_display *display = user;
  if (progress->stage != display->stage) {
    display->stage = progress->stage;
    display->stage_began = dg_now();
  }
  if (dg_now() - display->shown_at < (display->bar ? BAR_SECONDS : LINE_SECONDS)) return;
  display->shown_at = dg_now();
  dg_text line = {0};
  if (display->bar) {
    draw_bar(display, progress, &line);
  } else {
    describe(display, progress, &line);
    fprintf(stderr, "%s\n", dg_text_string(&line));
  }
  dg_text_free(&line);
}

static void add_indented(const char *lines, dg_text *text) {
  static const char COMMAND[] = ": devgauge "; /* which would not run if it were cut short */
  for (int count = 0; lines && *lines; count++) {
    if (count == MOST_LINES) {
      dg_text_add(text, "  ...\n");
      return;
    }
    size_t length = strcspn(lines, "\n");
    dg_text_add(text, "  ");
    bool cut = length > LONGEST_LINE && !memmem(lines, length, COMMAND, strlen(COMMAND));
    dg_text_add_clean(text, lines, cut ? LONGEST_LINE : length);
    dg_text_add(text, cut ? "...\n" : "\n");
    lines += length + (lines[length] != '\0');
  }
}

/* One broken op must not use up the room. */
static bool has_room(dg_display *display, const dg_record *record) {
  uint64_t hash = dg_id_hash(record->op) + record->status + display->stage * DG_VERDICT_COUNT;
  int earlier = dg_ids_get(&display->shown, hash) + 1;
  if (earlier >= MOST_FAILURES_OF_AN_OP) return false;
  dg_ids_put(&display->shown, hash, earlier);
  if (display->failures++ == MOST_FAILURES) {
    clear_bar(display);
    puts("Further failures are left to the summary and the results.\n");
  }
  return display->failures <= MOST_FAILURES;
}

void dg_display_failure(void *user, const dg_record *record) {
  dg_display *display = user;
  if (!has_room(display, record)) return;
  dg_text text = {0};
  if (display->colour) dg_text_add(&text, "\033[1;31m");
  for (const char *at = dg_verdict_name(record->status); *at; at++) {
    dg_text_printf(&text, "%c", toupper((unsigned char)*at));
  }
  dg_text_add(&text, display->colour ? "\033[0m " : " ");
  dg_text_add_clean(&text, record->id, strlen(record->id));
  dg_text_add(&text, display->stage == DG_RETRYING ? " (after reruns)\n" : "\n");
  add_indented(record->reason, &text);
  add_indented(record->detail, &text);
  dg_text_add(&text, "  rerun: ");
  dg_run_rerun_command(display->run, record, &text);
  clear_bar(display);
  printf("%s\n\n", dg_text_string(&text));
  fflush(stdout);
  dg_text_free(&text);
}
