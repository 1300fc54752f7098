/* A large file, written in pieces, that replaces the old one only once it is whole. */
#ifndef DG_REPORTS_OUTPUT_H
#define DG_REPORTS_OUTPUT_H

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

typedef struct dg_output {
  dg_text text; /* add to it, and call dg_output_drain now and then */
  FILE *file;
  const char *path;
  dg_text temporary; /* empty when `path` is written in place, as a pipe must be */
} dg_output;

/* `path` is borrowed; "-" is standard output. After DG_OK, dg_output_close must follow. */
DG_MUST_CHECK dg_status dg_output_open(const char *path, dg_output *output, dg_error *error);
/* Writes out the text once there is enough of it. */
DG_MUST_CHECK dg_status dg_output_drain(dg_output *output, dg_error *error);
/* Keeps the file when `status`, the writer's own, is DG_OK. Returns the first failure. */
DG_MUST_CHECK dg_status dg_output_close(dg_output *output, dg_status status, dg_error *error);

#endif
