/* What every script has: its exit status, and the device's start as _device.py makes it. */
#include <string.h>

#include "base/system.h"
#include "tools/repro/script.h"
#include "tools/repro/writer.h"

/* As the executor's. */
enum { MOST_POISONED = 1 << 16 };

static void add_callable(dg_text *text, const char *name) {
  dg_text_add(text, "pkgutil.resolve_name(");
  dg_python_string(text, name);
  dg_text_add(text, ")");
}

static void add_environment(const dg_profile *profile, dg_text *text) {
  dg_text_add(text, "os.environ[\"TORCH_DEVICE_BACKEND_AUTOLOAD\"] = \"0\"\n");
  for (size_t i = 0; i < profile->env.count; i++) {
    bool inherits = dg_equal(profile->env.items[i].name, profile->visible_devices_env);
    dg_text_add(text, inherits ? "os.environ.setdefault(" : "os.environ[");
    dg_python_string(text, profile->env.items[i].name);
    dg_text_add(text, inherits ? ", " : "] = ");
    dg_python_string(text, profile->env.items[i].value);
    dg_text_add(text, inherits ? ")\n" : "\n");
  }
}

static void add_imports(const dg_profile *profile, dg_text *text) {
  if (profile->autoload) {
    dg_text_add(text, "os.environ[\"TORCH_DEVICE_BACKEND_AUTOLOAD\"] = \"1\"\n");
    dg_text_add(text, "torch._import_device_backends()\n");
  }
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
}

static void add_hooks(const dg_profile *profile, const char *trial, dg_text *text) {
  dg_text_add(text, "wait = ");
  if (profile->synchronize) {
    add_callable(text, profile->synchronize);
  } else {
    dg_text_add(text, "getattr(getattr(torch, device.type, None), \"synchronize\", lambda: None)");
  }
  if (profile->fallback_counter) {
    dg_text_add(text, "\nfallback_count = ");
    add_callable(text, profile->fallback_counter);
  }
  if (strstr(trial, "reseed(")) {
    dg_text_add(text, "\nreseed = lambda number: (torch.manual_seed(number), ");
    if (profile->seed) add_callable(text, profile->seed);
    dg_text_add(text, profile->seed ? "(number))" : ")");
  }
  dg_text_add(text, "\n");
}

static void add_device(const dg_profile *profile, dg_text *text) {
  if (profile->device_env) {
    dg_text_add(text, "listing = os.getenv(");
    dg_python_string(text, profile->device_env);
    dg_text_add(text, ") or os.getenv(");
    dg_python_string(text, profile->visible_devices_env ? profile->visible_devices_env : "");
    dg_text_add(text, ") or \"0\"\nos.environ[");
    dg_python_string(text, profile->device_env);
    dg_text_add(text, "] = listing.replace(\",\", \" \").split()[0]\n");
  }
  dg_text_printf(text, "device = torch.device(torch.empty(1, device=\"%s:0\").device)\n",
                 profile->device_type);
  if (!profile->tf32 && profile->tf32_switch) {
    const char *path = strchr(profile->tf32_switch, ':');
    dg_text_printf(text, "pkgutil.resolve_name(\"%.*s\").%s = False\n",
                   (int)(path - profile->tf32_switch), profile->tf32_switch, path + 1);
  }
}

static void add_start(const dg_profile *profile, const dg_scenario *scenario, const char *calls,
                      dg_text *text) {
  dg_text_add(text,
              "\n# Only now is the device loaded, so that it cannot change the CPU's answers.\n");
  add_imports(profile, text);
  if (!profile->tf32 && scenario->spec.row->mixes)
    dg_text_add(text, "torch.backends.cudnn.allow_tf32 = False\n");
  if (profile->setup) {
    add_callable(text, profile->setup);
    dg_text_add(text, "()\n");
  }
  if (profile->present_if) {
    dg_text_add(text, "present = ");
    add_callable(text, profile->present_if);
    dg_text_add(text, "\nassert present() if callable(present) else present, \"it is absent\"\n");
  }
  add_device(profile, text);
  add_hooks(profile, calls, text);
  if (dg_input_spec_elements(&scenario->spec) <= MOST_POISONED)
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
  add_environment(profile, script);
  dg_text_add(script, "import torch\n");
  dg_script_helpers(dg_text_string(&body), script);
  dg_text_add(script, dg_text_string(&body));
  dg_text_free(&body);
  dg_text_free(&calls);
}
