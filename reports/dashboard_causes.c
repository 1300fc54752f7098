/* Writes a device's root causes for the page. dashboard/causes.js draws them. */
#include "reports/cause_text.h"
#include "reports/dashboard.h"
#include "reports/escape.h"
#include "reports/wanted_text.h"

enum { TEXT_LIMIT = 500, MOST_OPS = 8, MOST_EVIDENCE = 8 };

static void add_text(dg_text *json, const char *before, const char *string) {
  dg_text cut = {0};
  dg_text_add(&cut, string);
  dg_cut_text(&cut, TEXT_LIMIT);
  dg_text_add(json, before);
  dg_add_script_json(json, dg_text_string(&cut));
  dg_text_free(&cut);
}

static void add_texts(dg_text *json, const char *key, const dg_strings *strings, size_t most) {
  dg_text_printf(json, ",\"%s\":[", key);
  for (size_t i = 0; i < strings->count && i < most; i++)
    add_text(json, i ? "," : "", strings->items[i]);
  dg_text_add(json, "]");
}

static void add_cause(const dg_root_cause *cause, const dg_run *run, dg_text *json) {
  add_text(json, "{\"summary\":", cause->summary);
  dg_text_printf(json, ",\"severity\":%d,\"cases\":%zu,\"opCount\":%zu,\"models\":%zu",
                 (int)cause->severity, cause->ids.count, cause->ops.count, cause->models);
  add_texts(json, "ops", &cause->ops, MOST_OPS);
  add_texts(json, "evidence", &cause->evidence, MOST_EVIDENCE);
  dg_text_add(json, ",\"example\":");
  dg_add_script_json(json, cause->example.id);
  dg_text command = {0};
  dg_cause_command(run, cause, &command);
  dg_text_add(json, ",\"command\":");
  dg_add_script_json(json, command.data);
  dg_text_add(json, "}");
  dg_text_free(&command);
}

static void add_wanted(const dg_wanted_kernel *kernel, dg_text *json) {
  dg_text gain = {0};
  dg_wanted_kernel_describe(kernel, &gain);
  add_text(json, "{\"op\":", kernel->op);
  add_text(json, ",\"gain\":", gain.data);
  dg_text_add(json, "}");
  dg_text_free(&gain);
}

void dg_dashboard_causes(const dg_causes *causes, const dg_run *run, dg_text *json) {
  dg_text_printf(json, "\"causeCount\":%zu,\"causes\":[null", causes->list.count);
  for (size_t i = 0; i < causes->list.count && i < DG_DASHBOARD_CAUSES; i++) {
    dg_text_add(json, ",\n");
    add_cause(&causes->list.items[i], run, json);
  }
  dg_text_add(json, "],\"wanted\":[");
  for (size_t i = 0; i < causes->wanted.count && i < DG_DASHBOARD_CAUSES; i++) {
    if (i > 0) dg_text_add(json, ",\n");
    add_wanted(&causes->wanted.items[i], json);
  }
  dg_text_add(json, "]");
}
