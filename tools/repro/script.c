#include "tools/repro/script.h"

#include <string.h>

#include "tools/repro/writer.h"

static bool cpu_errs(dg_writer *w) {
  dg_observation seen = {0};
  dg_agreement agreement = dg_inspect(w->judge, w->scenario, &w->mirror, &seen);
  dg_observation_free(&seen);
  return agreement == DG_DIFFERS;
}

static dg_status write_step(dg_judge *judge, const dg_scenario *scenario, dg_text *text,
                            dg_error *error) {
  dg_writer w = {.judge = judge,
                 .reference = &judge->reference,
                 .space = &judge->space,
                 .scenario = scenario,
                 .row = scenario->spec.row,
                 .text = text};
  dg_workspace_reset(w.space, judge->device->torch);
  dg_reference_prepare(w.reference, judge->device, scenario);
  if (w.reference->problem)
    return DG_FAIL(error, DG_BAD_INPUT, "the case has no inputs: %s", w.reference->problem);
  w.mirror = dg_execute(w.space, judge->device, scenario, &w.reference->inputs, DG_ON_MIRROR);
  bool raises = w.mirror.status != DG_CALL_OK;
  if (raises ? !scenario->may_raise && !scenario->must_raise
             : w.reference->cpu.status != DG_CALL_OK) {
    return DG_FAIL(error, DG_BAD_INPUT, "the case has no reference: %s",
                   raises ? w.mirror.message : w.reference->cpu.message);
  }
  dg_script_operands(&w);
  dg_script_call(&w, true);
  if (!raises) {
    if (cpu_errs(&w)) SAY(&w, "\n# The CPU itself gets this call wrong in this form or layout.\n");
    dg_script_checks(&w);
    return DG_OK;
  }
  SAY(&w, "\ntry:\n    host(on_device())\n");
  dg_script_except_refusal(&w);
  SAY(&w,
      "    print(\"raised, as the CPU does:\", error)\nelse:\n    raise SystemExit(\"no error was "
      "raised, though the CPU raises one\")\n");
  return DG_OK;
}

static void write_start(const dg_profile *profile, const char *id, dg_text *text) {
  dg_text_printf(text, "# %s\n# Exits non-zero where the device gets this call wrong.\n", id);
  dg_text_printf(text, "import os\nos.environ[\"TORCH_DEVICE_BACKEND_AUTOLOAD\"] = \"%d\"\n",
                 profile->autoload);
  for (size_t i = 0; i < profile->env.count; i++) {
    dg_text_add(text, "os.environ.setdefault(");
    dg_python_string(text, profile->env.items[i].name);
    dg_text_add(text, ", ");
    dg_python_string(text, profile->env.items[i].value);
    dg_text_add(text, ")\n");
  }
  dg_text_add(text, "import torch\n");
  for (size_t i = 0; i < profile->imports.count; i++) {
    const char *module = profile->imports.items[i];
    if (!module[strspn(module, "abcdefghijklmnopqrstuvwxyz_.")]) {
      dg_text_printf(text, "import %s\n", module);
      continue;
    }
    dg_text_add(text, "__import__(");
    dg_python_string(text, module);
    dg_text_add(text, ")\n");
  }
  if (profile->setup) {
    dg_text_add(text, "__import__(\"pkgutil\").resolve_name(");
    dg_python_string(text, profile->setup);
    dg_text_add(text, ")()\n");
  }
  if (!profile->tf32) dg_text_add(text, "torch.backends.cudnn.allow_tf32 = False\n");
  if (!profile->tf32 && profile->tf32_switch) {
    const char *path = strchr(profile->tf32_switch, ':');
    dg_text_printf(text, "__import__(\"pkgutil\").resolve_name(\"%.*s\").%s = False\n",
                   (int)(path - profile->tf32_switch), profile->tf32_switch, path + 1);
  }
  dg_text_add(text, "device = ");
  dg_python_string(text, profile->device_type);
  dg_text_add(text, "\n");
}

dg_status dg_script_write(dg_judge *judge, const char *id, const dg_scenario *scenario,
                          dg_text *script, dg_error *error) {
  dg_text body = {0};
  dg_status status = write_step(judge, scenario, &body, error);
  for (size_t i = 1; scenario->history && i < DG_HISTORY_STEPS && status == DG_OK; i++) {
    dg_scenario step;
    const char *change = NULL;
    dg_error unfit;
    if (!dg_history_step(scenario, i, &step, &change)) continue;
    dg_text_printf(&body, "\n# Again, with %s.\n", change);
    if (write_step(judge, &step, &body, &unfit) != DG_OK)
      dg_text_add(&body, "# The op does not admit them.\n");
  }
  write_start(judge->device->profile, id, script);
  dg_script_preamble(dg_text_string(&body), script);
  dg_text_printf(script, "\n%sprint(\"ok\")\n", dg_text_string(&body));
  dg_text_free(&body);
  return status;
}
