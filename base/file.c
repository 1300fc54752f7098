#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

static dg_status unreadable(const char *path, dg_error *error) {
  return DG_FAIL(error, DG_BAD_INPUT, "%s: cannot read: %s", path, strerror(errno));
}

static dg_status too_long(const char *path, size_t limit, dg_error *error) {
  return DG_FAIL(error, DG_BAD_INPUT, "%s: larger than the limit of %zu bytes", path, limit);
}

static dg_status read_all(int file, const char *path, size_t limit, dg_text *contents,
                          dg_error *error) {
  struct stat about;
  if (fstat(file, &about) != 0) return unreadable(path, error);
  size_t expected = S_ISREG(about.st_mode) ? (size_t)about.st_size : 0;
  if (expected > limit) return too_long(path, limit, error);
  dg_text_reserve(contents, expected + READ_SIZE);
  for (size_t total = 0; total <= limit;) {
    char *end = dg_text_reserve(contents, READ_SIZE);
    ssize_t got = read(file, end, READ_SIZE);
    if (got == 0) return DG_OK;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return unreadable(path, error);
    end[got] = '\0';
    contents->length += (size_t)got;
    total += (size_t)got;
  }
  return too_long(path, limit, error);
}

dg_status dg_file_read(const char *path, size_t limit, dg_text *contents, dg_error *error) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return unreadable(path, error);
  dg_status status = read_all(file, path, limit, contents, error);
  close(file);
  return status;
}

typedef struct encoding {
  const char *name; /* iconv's; NULL for UTF-8 */
  size_t mark;      /* the length of its byte order mark */
} encoding;

static encoding detect_encoding(const char *bytes, size_t length) {
  static const struct {
    const char *mark;
    encoding encoding;
  } marks[] = {
      {"\xEF\xBB\xBF", {NULL, 3}},       {"\xFF\xFE\0\0", {"UTF-32LE", 4}},
      {"\0\0\xFE\xFF", {"UTF-32BE", 4}}, {"\xFF\xFE", {"UTF-16LE", 2}},
      {"\xFE\xFF", {"UTF-16BE", 2}},
  };
  for (size_t i = 0; i < DG_COUNT(marks); i++) {
    size_t mark = marks[i].encoding.mark;
    if (length >= mark && memcmp(bytes, marks[i].mark, mark) == 0) return marks[i].encoding;
  }
  /* Without a mark, UTF-16 shows by the zero halves of its first ASCII characters. */
  if (length >= 4 && bytes[0] && !bytes[1] && bytes[2] && !bytes[3])
    return (encoding){"UTF-16LE", 0};
  if (length >= 4 && !bytes[0] && bytes[1] && !bytes[2] && bytes[3])
    return (encoding){"UTF-16BE", 0};
  return (encoding){NULL, 0};
}

static dg_status add_as_utf8(const dg_text *raw, const char *path, dg_text *contents,
                             dg_error *error) {
  encoding found = detect_encoding(raw->data, raw->length);
  char *in = raw->data + found.mark;
  size_t in_left = raw->length - found.mark;
  if (!found.name) {
    dg_text_add_bytes(contents, in, in_left);
    return DG_OK;
  }
  iconv_t converter = iconv_open("UTF-8", found.name);
  if ((intptr_t)converter == -1)
    return DG_FAIL(error, DG_BAD_INPUT, "%s: cannot read %s; save it as UTF-8", path, found.name);
  size_t out_left = in_left * 2;
  char *out = dg_text_reserve(contents, out_left);
  size_t converted = iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  *out = '\0';
  contents->length = (size_t)(out - contents->data);
  if (converted != (size_t)-1) return DG_OK;
  return DG_FAIL(error, DG_BAD_INPUT, "%s: not valid %s at byte %zu", path, found.name,
                 raw->length - in_left);
}

dg_status dg_file_read_text(const char *path, size_t limit, dg_text *contents, dg_error *error) {
  dg_text raw = {0};
  dg_status status = dg_file_read(path, limit, &raw, error);
  if (status == DG_OK) status = add_as_utf8(&raw, path, contents, error);
  dg_text_free(&raw);
  return status;
}

bool dg_write_all(int file, const void *bytes, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t written = write(file, (const char *)bytes + done, length - done);
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) done += (size_t)written;
  }
  return true;
}

/* Closes `file`. Returns 0 or an errno. */
static int write_and_close(int file, const char *bytes, size_t length) {
  if (file < 0) return errno;
  /* Pipes and terminals cannot be synchronised, and say so with EINVAL. */
  bool written = dg_write_all(file, bytes, length) && (fsync(file) == 0 || errno == EINVAL);
  int cause = written ? 0 : errno;
  return close(file) != 0 && written ? errno : cause;
}

/* `old` describes the file that is there, if any. Returns 0 or an errno. */
static int replace(const char *path, const struct stat *old, const char *bytes, size_t length) {
  dg_text draft = {0};
  dg_text_printf(&draft, "%s.%ld.tmp", path, (long)getpid());
  int file = open(draft.data, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (file >= 0 && old) (void)fchmod(file, old->st_mode & 0777);
  int cause = write_and_close(file, bytes, length);
  if (!cause && rename(draft.data, path) != 0) cause = errno;
  if (cause && file >= 0) unlink(draft.data);
  dg_text_free(&draft);
  return cause;
}

dg_status dg_file_write(const char *path, const char *bytes, size_t length, dg_error *error) {
  struct stat old;
  char target[PATH_MAX];
  int cause = 0;
  if (stat(path, &old) != 0)
    cause = replace(path, NULL, bytes, length);
  else if (S_ISREG(old.st_mode) && realpath(path, target))
    cause = replace(target, &old, bytes, length);
  else /* such as /dev/stdout, which must be written and never replaced */
    cause = write_and_close(open(path, O_WRONLY | O_CLOEXEC), bytes, length);
  return cause ? DG_FAIL(error, DG_SYSTEM, "%s: cannot write: %s", path, strerror(cause)) : DG_OK;
}
