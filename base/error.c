#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

/* Built apart from `error`, so that its old message may be among the arguments. */
static void set_message(dg_error *error, dg_text *message) {
  (void)snprintf(error->message, sizeof error->message, "%s", dg_text_string(message));
  dg_text_free(message);
}

void dg_error_set(dg_error *error, const char *format, ...) {
  dg_text message = {0};
  va_list arguments;
  va_start(arguments, format);
  dg_text_vprintf(&message, format, arguments);
  va_end(arguments);
  set_message(error, &message);
}

void dg_error_at(dg_error *error, dg_location at, const char *format, ...) {
  dg_text message = {0};
  if (at.file) {
    dg_text_add(&message, at.file);
    if (at.line) dg_text_printf(&message, ":%d", at.line);
    if (at.line && at.column) dg_text_printf(&message, ":%d", at.column);
    dg_text_add(&message, ": ");
  }
  va_list arguments;
  va_start(arguments, format);
  dg_text_vprintf(&message, format, arguments);
  va_end(arguments);
  set_message(error, &message);
}
