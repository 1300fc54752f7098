/* What every long script has: its exit status, and the profile's hooks. */
#include <string.h>

#include "base/system.h"
#include "tools/repro/script.h"
#include "tools/repro/writer.h"

/* As the executor's. */
enum { MOST_POISONED = 1 << 16 };

static void add_hooks(const dg_profile *profile, const char *calls, dg_text *text) {
  dg_arena arena = {0};
  dg_text_printf(text, "wait = %s\n",
                 profile->synchronize
                     ? dg_script_callable(profile, profile->synchronize, &arena)
                     : "getattr(getattr(torch, device.type, None), \"synchronize\", lambda: None)");
  if (profile->fallback_counter) {
    dg_text_printf(text, "fallback_count = %s\n",
                   dg_script_callable(profile, profile->fallback_counter, &arena));
  }
  if (strstr(calls, "reseed(")) {
    dg_text_printf(text, "reseed = lambda number: (torch.manual_seed(number), %s%s)\n",
                   profile->seed ? dg_script_callable(profile, profile->seed, &arena) : "",
                   profile->seed ? "(number)" : "");
  }
  dg_arena_free(&arena);
}

static void add_start(const dg_profile *profile, const dg_scenario *scenario, const char *calls,
                      dg_text *text) {
  dg_text_add(text,
              "\n# Only now is the device loaded, so that it cannot change the CPU's answers.\n");
  dg_script_load(profile, scenario->spec.row, false, text);
  add_hooks(profile, calls, text);
  if (dg_input_spec_elements(&scenario->spec) <= MOST_POISONED && !dg_scenario_is_huge(scenario))
    dg_text_printf(text, "%s  # new memory holds no old answer\n", dg_heap_fill_in_python());
  dg_text_printf(text, "faulthandler.dump_traceback_later(%.0f, exit=True)\nstatus[0] = 1\n",
                 profile->timeout < 1 ? 1 : profile->timeout);
}

void dg_script_frame(const dg_profile *profile, const char *id, const dg_scenario *scenario,
                     const char *host, const char *trial, dg_text *script) {
  static const char *const MODULES[] = {"ctypes", "pkgutil", "re"};
  static const char *const USES[] = {"ctypes.", "pkgutil.", "re.search("};
  dg_text body = {0}, calls = {0};
  dg_text_printf(&calls, "%s%s", host, trial);
  if (strstr(host, "gradients(") && has_vendor(profile)) {
    dg_text_add(&body,
                "\n# Autograd starts threads only for the devices that it finds at first.\n");
    dg_text_add(&body, "torch.autograd.set_multithreading_enabled(False)");
  }
  dg_text_add(&body, host);
  add_start(profile, scenario, dg_text_string(&calls), &body);
  dg_text_printf(&body, "\n%s", trial);
  if (strstr(dg_text_string(&calls), "doubts.extend("))
    dg_text_add(&body, "status[0] = 125\nassert not doubts, f\"no sound reference: {doubts}\"\n");
  dg_text_add(&body, "status[0] = 0\nprint(\"ok\")\n");

  dg_text_printf(script,
                 "# %s\n# Exits 0 where the device gets this call right, 1 where it does not, and "
                 "125 where that is unknown.\nimport faulthandler, mmap, os",
                 id);
  for (size_t i = 0; i < DG_COUNT(MODULES); i++) {
    if (strstr(dg_text_string(&body), USES[i])) dg_text_printf(script, ", %s", MODULES[i]);
  }
  dg_text_add(script,
              "\nstatus = mmap.mmap(-1, 1)  # shared with a child, which does the work and may "
              "crash\nstatus[0] = 125\nif child := os.fork():\n    os.waitpid(child, 0)\n    "
              "raise SystemExit(status[0])\nfaulthandler.enable()\n");
  dg_text_add(script, "os.environ[\"TORCH_DEVICE_BACKEND_AUTOLOAD\"] = \"0\"\n");
  dg_script_environment(profile, script);
  dg_text_add(script, "import torch\n");
  dg_script_table(scenario->spec.row, script);
  dg_script_helpers(dg_text_string(&body), script);
  dg_text_add(script, dg_text_string(&body));
  dg_text_free(&body);
  dg_text_free(&calls);
}
