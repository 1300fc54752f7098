#include "reports/ids.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* The file is these eight bytes, the last being its version, then sorted little-endian hashes. */
static const char magic[] = "dgcases1";
enum { WORD = 8 };
#define FILE_LIMIT ((size_t)1 << 30)

static int compare_hashes(const void *a, const void *b) {
  uint64_t left = *(const uint64_t *)a;
  uint64_t right = *(const uint64_t *)b;
  return (left > right) - (left < right);
}

static dg_status write_hashes(const char *path, const dg_ids *ids, dg_arena *arena,
                              dg_error *error) {
  uint64_t *sorted = DG_NEW(arena, uint64_t, ids->count + 1);
  size_t count = 0;
  for (size_t i = 0; i < ids->capacity; i++) {
    if (ids->hashes[i]) sorted[count++] = ids->hashes[i];
  }
  qsort(sorted, count, sizeof *sorted, compare_hashes);
  char *bytes = DG_NEW(arena, char, (count + 1) * WORD);
  for (size_t i = 0; i < WORD; i++) bytes[i] = magic[i];
  for (size_t i = 0; i < count * WORD; i++) {
    bytes[WORD + i] = (char)(sorted[i / WORD] >> (8 * (i % WORD)));
  }
  return dg_file_write(path, bytes, (count + 1) * WORD, error);
}

dg_status dg_other_cases_write(const char *folder, const dg_ids *ids, bool sharded,
                               dg_error *error) {
  dg_arena arena = {0};
  const char *path = dg_arena_printf(&arena, "%s/" DG_OTHER_CASES_FILE, folder);
  dg_status status = DG_OK;
  if (ids->count > 0 || sharded) {
    status = write_hashes(path, ids, &arena, error);
  } else if (unlink(path) != 0 && errno != ENOENT) {
    status = DG_FAIL(error, DG_SYSTEM, "%s: cannot remove it: %s", path, strerror(errno));
  }
  dg_arena_free(&arena);
  return status;
}

static dg_status parse_hashes(const dg_text *bytes, const char *path, dg_ids *ids,
                              dg_error *error) {
  if (bytes->length < WORD || bytes->length % WORD || memcmp(bytes->data, magic, WORD) != 0) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s: truncated, or not written by this version of devgauge",
                   path);
  }
  for (size_t at = WORD; at < bytes->length; at += WORD) {
    uint64_t hash = 0;
    for (size_t i = 0; i < WORD; i++)
      hash |= (uint64_t)(unsigned char)bytes->data[at + i] << (8 * i);
    if (hash) dg_ids_put(ids, hash, 0);
  }
  return DG_OK;
}

bool dg_other_cases_count(const char *folder, uint64_t *count) {
  dg_text path = {0};
  dg_text_printf(&path, "%s/" DG_OTHER_CASES_FILE, folder);
  struct stat facts;
  bool found = stat(path.data, &facts) == 0 && facts.st_size >= (off_t)WORD;
  if (found) *count = (uint64_t)facts.st_size / WORD - 1;
  dg_text_free(&path);
  return found;
}

dg_status dg_other_cases_read(const char *folder, dg_ids *ids, bool *found, dg_error *error) {
  dg_text path = {0};
  dg_text bytes = {0};
  dg_text_printf(&path, "%s/" DG_OTHER_CASES_FILE, folder);
  *found = access(path.data, F_OK) == 0;
  dg_status status = *found ? dg_file_read(path.data, FILE_LIMIT, &bytes, error) : DG_OK;
  if (*found && status == DG_OK) status = parse_hashes(&bytes, path.data, ids, error);
  dg_text_free(&path);
  dg_text_free(&bytes);
  return status;
}
