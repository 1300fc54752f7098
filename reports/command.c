#include "reports/command.h"

#include "model/suite.h"

void dg_command_add_option(dg_text *command, const char *name, const char *value) {
  if (!value) return;
  dg_text_printf(command, " %s ", name);
  dg_text_add_shell_word(command, value);
}

static bool takes(const char *verb, const char *option) {
  return dg_equal(verb, "run") || dg_equal(option, "--registry") ||
         (dg_equal(verb, "repro") && dg_equal(option, "--table")) ||
         (dg_equal(verb, "repro") && dg_equal(option, "--seed"));
}

void dg_command_begin(dg_text *command, const char *verb, const char *device,
                      const dg_strings *options) {
  dg_text_printf(command, "devgauge %s", verb);
  dg_command_add_option(command, "--device", device);
  for (size_t i = 0; i + 1 < options->count; i += 2) {
    if (!takes(verb, options->items[i])) continue;
    for (size_t word = i; word <= i + 1; word++) {
      dg_text_add(command, " ");
      dg_text_add_shell_word(command, options->items[word]);
    }
  }
}

void dg_command_add_check(dg_text *command, dg_verdict status, dg_symptom symptom) {
  static const char *const CHECKS[DG_SYMPTOM_COUNT] = {
      [DG_WRONG_VALUES] = "values",    [DG_NAN] = "values",
      [DG_NAN_LOST] = "values",        [DG_ZERO_SIGN] = "values",
      [DG_NOT_WRITTEN] = "values",     [DG_WRONG_DTYPE] = "values",
      [DG_WRONG_SHAPE] = "values",     [DG_INPUT_CHANGED] = "operands",
      [DG_OUT_OF_BOUNDS] = "operands", [DG_ALIASED] = "operands",
      [DG_EXCEPTION] = "call",         [DG_NO_ERROR] = "error"};
  bool ends = status == DG_CRASH || status == DG_TIMEOUT || status == DG_MISSING;
  dg_command_add_option(command, "--check",
                        status == DG_FALLBACK ? "fallback"
                        : ends                ? "call"
                                              : CHECKS[symptom]);
}

static void add_words(dg_text *command, const dg_strings *words) {
  for (size_t i = 0; i < words->count; i++) {
    dg_text_add(command, " ");
    dg_text_add_shell_word(command, words->items[i]);
  }
}

void dg_run_rerun_command(const dg_run *run, const dg_record *record, dg_text *command) {
  if (dg_suite_named(record->suite).runner == DG_BY_COMPARE) {
    dg_text_add(command, "devgauge compare");
    dg_command_add_option(command, "--device", run->device);
    add_words(command, &run->rerun_options);
    return;
  }
  if (!record->node) {
    dg_command_begin(command, "run", run->device, &run->rerun_options);
    if (run->selection.dangerous) dg_text_add(command, " --dangerous");
    dg_command_add_option(command, "--case", record->id);
    return;
  }
  dg_text_add(command, "pytest");
  dg_command_add_option(command, "--devgauge-device", run->device);
  add_words(command, &run->rerun_options);
  dg_text_add(command, " ");
  dg_text_add_shell_word(command, record->node);
}

void dg_command_resume(dg_text *command, const dg_run *run, const char *folder) {
  const dg_selection *selection = &run->selection;
  dg_command_begin(command, "run", run->device, &run->rerun_options);
  dg_run_describe_filters(run, command);
  if (selection->shards > 1)
    dg_text_printf(command, " --shard %d/%d", selection->shard, selection->shards);
  dg_command_add_option(command, "--out", folder);
  dg_text_add(command, " --resume");
}
