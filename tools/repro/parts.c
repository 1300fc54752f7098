#include "tools/repro/parts.h"

#include <string.h>

void dg_script_indent(dg_text *text, const dg_text *lines) {
  const char *line = dg_text_string(lines);
  for (line += strspn(line, "\n"); *line;) {
    size_t length = strcspn(line, "\n");
    dg_text_add(text, length ? "    " : "");
    dg_text_add_bytes(text, line, length);
    dg_text_add(text, "\n");
    line += length + (line[length] != '\0');
  }
}

void dg_parts_nest(dg_parts *whole, const char *name, const dg_parts *call) {
  dg_text_printf(&whole->host, "\ndef %s():\n", name);
  dg_script_indent(&whole->host, &call->host);
  dg_text_add(&whole->host, "    yield  # until the device has started\n");
  dg_script_indent(&whole->host, &call->trial);
  dg_text_printf(&whole->host, "\nnext(%s := %s())\n", name, name);
}

void dg_parts_free(dg_parts *parts) {
  dg_text_free(&parts->host);
  dg_text_free(&parts->trial);
}
