#include "reports/output.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DRAIN_SIZE ((size_t)256 << 10)

static dg_status cannot_write(const dg_output *output, dg_error *error) {
  return DG_FAIL(error, DG_SYSTEM, "%s: cannot write it: %s", output->path, strerror(errno));
}

dg_status dg_output_open(const char *path, dg_output *output, dg_error *error) {
  *output = (dg_output){.path = path};
  struct stat target;
  if (strcmp(path, "-") == 0) {
    output->file = fdopen(dup(STDOUT_FILENO), "w");
  } else if (lstat(path, &target) == 0 && !S_ISREG(target.st_mode)) {
    output->file = fopen(path, "we");
  } else {
    dg_text_printf(&output->temporary, "%s.%ld.tmp", path, (long)getpid());
    output->file = fopen(output->temporary.data, "we");
  }
  if (output->file) return DG_OK;
  dg_status status = cannot_write(output, error);
  dg_text_free(&output->temporary);
  return status;
}

static dg_status flush(dg_output *output, dg_error *error) {
  size_t length = output->text.length;
  if (fwrite(dg_text_string(&output->text), 1, length, output->file) != length)
    return cannot_write(output, error);
  dg_text_clear(&output->text);
  return DG_OK;
}

dg_status dg_output_drain(dg_output *output, dg_error *error) {
  return output->text.length >= DRAIN_SIZE ? flush(output, error) : DG_OK;
}

dg_status dg_output_close(dg_output *output, dg_status status, dg_error *error) {
  if (status == DG_OK) status = flush(output, error);
  if (fclose(output->file) != 0 && status == DG_OK) status = cannot_write(output, error);
  if (output->temporary.length > 0) {
    if (status == DG_OK && rename(output->temporary.data, output->path) != 0)
      status = cannot_write(output, error);
    if (status != DG_OK) (void)unlink(output->temporary.data);
  }
  dg_text_free(&output->text);
  dg_text_free(&output->temporary);
  return status;
}
