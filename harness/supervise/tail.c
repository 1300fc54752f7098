#include "harness/supervise/tail.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/locale/c_locale.h"
#include "base/process.h"

enum { MOST_READS = 16, MOST_LINES = 30, LONGEST_LINE = 500 };

dg_status dg_tail_open(dg_tail *tail, int *writer, dg_error *error) {
  dg_close(&tail->pipe);
  tail->length = 0;
  int ends[2];
  DG_TRY(dg_pipe_open(ends, error));
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  tail->pipe = ends[0];
  *writer = ends[1];
  return DG_OK;
}

static void keep(dg_tail *tail, const char *bytes, size_t length) {
  size_t room = sizeof tail->bytes - tail->length;
  if (tail->keeps_start && length > room) length = room;
  size_t added = length < sizeof tail->bytes ? length : sizeof tail->bytes;
  size_t kept = sizeof tail->bytes - added;
  if (kept > tail->length) kept = tail->length;
  memmove(tail->bytes, tail->bytes + tail->length - kept, kept);
  memcpy(tail->bytes + kept, bytes + length - added, added);
  tail->length = kept + added;
}

static void drop_last_line_if_noise(dg_tail *tail) {
  size_t start = tail->length - 1;
  while (start > 0 && tail->bytes[start - 1] != '\n') start--;
  for (const char *const *noise = tail->noise; *noise; noise++) {
    if (memmem(tail->bytes + start, tail->length - start, *noise, strlen(*noise)))
      tail->length = start;
  }
}

static void keep_without_noise(dg_tail *tail, const char *bytes, size_t length) {
  const char *end = bytes + length;
  for (const char *newline; tail->noise && (newline = memchr(bytes, '\n', (size_t)(end - bytes)));
       bytes = newline + 1) {
    keep(tail, bytes, (size_t)(newline + 1 - bytes));
    drop_last_line_if_noise(tail);
  }
  keep(tail, bytes, (size_t)(end - bytes));
}

void dg_tail_read(dg_tail *tail, void (*echo)(const char *bytes, size_t length)) {
  char bytes[64 << 10];
  for (int i = 0; tail->pipe && i < MOST_READS; i++) {
    ssize_t length = read(tail->pipe, bytes, sizeof bytes);
    if (length == 0) dg_close(&tail->pipe);
    if (length <= 0) return;
    keep_without_noise(tail, bytes, (size_t)length);
    if (echo) echo(bytes, (size_t)length);
  }
}

void dg_tail_describe(const dg_tail *tail, dg_text *text) {
  size_t end = tail->length;
  while (end > 0 && isspace_l((unsigned char)tail->bytes[end - 1], dg_c_locale())) end--;
  if (end == 0) return;
  for (size_t at = 0, lines = 0; tail->keeps_start && at < end; at++) {
    if (tail->bytes[at] == '\n' && ++lines == MOST_LINES) end = at;
  }
  size_t start = end;
  for (int lines = 0; start > 0; start--) {
    if (tail->bytes[start - 1] == '\n' && ++lines == MOST_LINES) break;
  }
  dg_text_printf(text, "%sits %s:", text->length ? "\n" : "",
                 tail->keeps_start ? "stack" : "last output");
  while (start < end) {
    const char *line = tail->bytes + start;
    const char *newline = memchr(line, '\n', end - start);
    size_t length = newline ? (size_t)(newline - line) : end - start;
    if (length) dg_text_add(text, "\n");
    dg_text_add_clean(text, line, length < LONGEST_LINE ? length : LONGEST_LINE);
    start += length + 1;
  }
}
