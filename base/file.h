/* Whole files and folders. Errors name the path and the cause. */
#ifndef DG_BASE_FILE_H
#define DG_BASE_FILE_H

#include <stdbool.h>

#include "base/error.h"
#include "base/text.h"

/* Appends the file to `contents`. DG_BAD_INPUT when it is unreadable or longer than `limit`. */
DG_MUST_CHECK dg_status dg_file_read(const char *path, size_t limit, dg_text *contents,
                                     dg_error *error);
/* As dg_file_read, for a file that people edit: drops a BOM and converts UTF-16 to UTF-8. */
DG_MUST_CHECK dg_status dg_file_read_text(const char *path, size_t limit, dg_text *contents,
                                          dg_error *error);
/* Replaces the file atomically, so that a failure leaves the old one whole. */
DG_MUST_CHECK dg_status dg_file_write(const char *path, const char *bytes, size_t length,
                                      dg_error *error);
/* Writes to a descriptor through short writes and signals. False, with errno set, on failure. */
DG_MUST_CHECK bool dg_write_all(int file, const void *bytes, size_t length);
/* Makes the folder and its parents. */
DG_MUST_CHECK dg_status dg_folder_make(const char *path, dg_error *error);
/* Makes a new, private folder under TMPDIR. */
DG_MUST_CHECK dg_status dg_folder_make_temporary(dg_arena *arena, const char **path,
                                                 dg_error *error);
/* Appends, sorted, the paths of the folder's entries whose names match `pattern`. Names that
 * start with a dot, such as editors' lock files, match only a pattern that does. */
DG_MUST_CHECK dg_status dg_folder_list(const char *path, const char *pattern, dg_arena *arena,
                                       dg_strings *paths, dg_error *error);
bool dg_is_folder(const char *path);
/* The folder that holds the shipped registry/ and opinfo/, found from where this code is loaded. */
const char *dg_data_folder(void);

#endif
