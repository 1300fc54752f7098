/* The folder functions that file.h declares. */
#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/system.h"

bool dg_is_folder(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

/* Returns 0 or an errno. */
static int make_one_folder(const char *path) {
  if (mkdir(path, 0777) == 0) return 0;
  int cause = errno == EEXIST ? ENOTDIR : errno;
  return dg_is_folder(path) ? 0 : cause;
}

dg_status dg_folder_make(const char *path, dg_error *error) {
  dg_text parent = {0};
  int cause = 0;
  for (const char *slash = path; !cause && *slash && (slash = strchr(slash + 1, '/'));) {
    dg_text_clear(&parent);
    dg_text_add_bytes(&parent, path, (size_t)(slash - path));
    cause = make_one_folder(parent.data);
  }
  dg_text_free(&parent);
  if (!cause) cause = make_one_folder(path);
  if (!cause) return DG_OK;
  return DG_FAIL(error, DG_SYSTEM, "%s: cannot make the folder: %s", path, strerror(cause));
}

dg_status dg_folder_list(const char *path, const char *pattern, dg_arena *arena, dg_strings *paths,
                         dg_error *error) {
  DIR *folder = opendir(path);
  if (!folder)
    return DG_FAIL(error, DG_BAD_INPUT, "%s: cannot list the folder: %s", path, strerror(errno));
  size_t first = paths->count;
  const char *slash = dg_ends_with(path, "/") ? "" : "/";
  for (const struct dirent *entry; (entry = readdir(folder));) {
    bool hidden = entry->d_name[0] == '.' && pattern[0] != '.';
    if (!hidden && dg_glob_matches(pattern, entry->d_name))
      DG_PUSH(arena, paths, dg_arena_printf(arena, "%s%s%s", path, slash, entry->d_name));
  }
  closedir(folder);
  if (paths->count > first)
    dg_strings_sort(&(dg_strings){.items = paths->items + first, .count = paths->count - first});
  return DG_OK;
}

static char data_folder[PATH_MAX];

/* The command is PACKAGE/bin/devgauge and the library PACKAGE/lib/libdevgauge.so, both in a build
 * tree and when installed. Found on loading, before anything can change the working directory. */
__attribute__((constructor(101))) static void find_data_folder(void) {
  char binary[PATH_MAX];
  if (!realpath(dg_own_binary(), binary)) return;
  (void)snprintf(data_folder, sizeof data_folder, "%s/share", dirname(dirname(binary)));
}

const char *dg_data_folder(void) { return data_folder; }

dg_status dg_folder_make_temporary(dg_arena *arena, const char **path, dg_error *error) {
  const char *parent = getenv("TMPDIR");
  char *made = dg_arena_printf(arena, "%s/devgauge-XXXXXX", parent && *parent ? parent : "/tmp");
  if (!mkdtemp(made)) return DG_FAIL(error, DG_SYSTEM, "cannot make %s: %s", made, strerror(errno));
  *path = made;
  return DG_OK;
}
