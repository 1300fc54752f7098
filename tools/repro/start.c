/* The lines with which a script starts the device. */
#include <string.h>

#include "opinfo/user_table.h"
#include "tools/repro/literal.h"
#include "tools/repro/script.h"

static bool is_dotted_name(const char *name, size_t length) {
  return strspn(name, "abcdefghijklmnopqrstuvwxyz_.") == length;
}

static bool is_imported(const dg_profile *profile, const char *module, size_t length) {
  bool found = length == strlen("torch") && dg_starts_with(module, "torch");
  for (size_t i = 0; i < profile->imports.count; i++) {
    const char *other = profile->imports.items[i];
    found |= strlen(other) == length && dg_starts_with(module, other);
  }
  return found;
}

const char *dg_script_callable(const dg_profile *profile, const char *name, dg_arena *arena) {
  const size_t module = strcspn(name, ":");
  const char *path = name + module + (name[module] != '\0');
  if (is_imported(profile, name, module) && is_dotted_name(name, module) &&
      is_dotted_name(path, strlen(path)))
    return dg_arena_printf(arena, "%.*s.%s", (int)module, name, path);
  dg_text quoted = {0};
  dg_python_string(&quoted, name);
  const char *resolved = dg_arena_printf(arena, "pkgutil.resolve_name(%s)", quoted.data);
  dg_text_free(&quoted);
  return resolved;
}

static void add_call(const dg_profile *profile, const char *name, dg_text *text) {
  dg_arena arena = {0};
  if (name) dg_text_printf(text, "%s()\n", dg_script_callable(profile, name, &arena));
  dg_arena_free(&arena);
}

void dg_script_wait(const dg_profile *profile, dg_text *text) {
  add_call(profile, profile->synchronize, text);
}

void dg_script_environment(const dg_profile *profile, dg_text *text) {
  for (size_t i = 0; i < profile->env.count; i++) {
    bool inherits = dg_equal(profile->env.items[i].name, profile->visible_devices_env);
    dg_text_add(text, inherits ? "os.environ.setdefault(" : "os.environ[");
    dg_python_string(text, profile->env.items[i].name);
    dg_text_add(text, inherits ? ", " : "] = ");
    dg_python_string(text, profile->env.items[i].value);
    dg_text_add(text, inherits ? ")\n" : "\n");
  }
}

static void add_modules(const dg_strings *modules, dg_text *text) {
  for (size_t i = 0; i < modules->count; i++) {
    const char *module = modules->items[i];
    if (is_dotted_name(module, strlen(module))) {
      dg_text_printf(text, "import %s\n", module);
      continue;
    }
    dg_text_add(text, "__import__(");
    dg_python_string(text, module);
    dg_text_add(text, ")\n");
  }
}

static void add_imports(const dg_profile *profile, bool is_short, dg_text *text) {
  if (profile->autoload && !is_short) {
    dg_text_add(text, "os.environ[\"TORCH_DEVICE_BACKEND_AUTOLOAD\"] = \"1\"\n");
    dg_text_add(text, "torch._import_device_backends()\n");
  }
  add_modules(&profile->imports, text);
}

void dg_script_table(const dg_row *row, dg_text *text) {
  if (!row->table) return;
  dg_text_add(text, "import pkgutil, sys\nsys.path.append(");
  dg_python_string(text, row->table->folder);
  dg_text_add(text, ")\n");
  if (row->reference)
    dg_text_printf(text, "reference = pkgutil.resolve_name(\"%s\")\n", row->reference->text);
}

static void add_device(const dg_profile *profile, bool is_short, dg_text *text) {
  if (profile->device_env) {
    dg_text_add(text, "listing = os.getenv(");
    dg_python_string(text, profile->device_env);
    dg_text_add(text, ") or os.getenv(");
    dg_python_string(text, profile->visible_devices_env ? profile->visible_devices_env : "");
    dg_text_add(text, ") or \"0\"\nos.environ[");
    dg_python_string(text, profile->device_env);
    dg_text_add(text, "] = listing.replace(\",\", \" \").split()[0]\n");
  }
  if (!is_short) {
    dg_text_printf(text, "device = torch.device(torch.empty(1, device=\"%s:0\").device)\n",
                   profile->device_type);
  }
  if (!profile->tf32 && profile->tf32_switch) {
    const char *path = strchr(profile->tf32_switch, ':');
    dg_text_printf(text, "pkgutil.resolve_name(\"%.*s\").%s = False\n",
                   (int)(path - profile->tf32_switch), profile->tf32_switch, path + 1);
  }
}

/* Unlike matrix products, these use TF32 unless they are told not to. */
static bool may_use_cudnn(const dg_row *row) {
  const char *op = row->schema->base;
  return strstr(op, "conv") || strstr(op, "rnn") || strstr(op, "lstm") || strstr(op, "gru");
}

void dg_script_load(const dg_profile *profile, const dg_row *row, bool is_short, dg_text *text) {
  add_imports(profile, is_short, text);
  if (row->table) add_modules(&row->table->imports, text);
  if (!profile->tf32 && may_use_cudnn(row))
    dg_text_add(text, "torch.backends.cudnn.allow_tf32 = False\n");
  add_call(profile, profile->setup, text);
  if (profile->present_if && !is_short) {
    dg_arena arena = {0};
    dg_text_printf(text, "present = %s\n",
                   dg_script_callable(profile, profile->present_if, &arena));
    dg_text_add(text, "assert present() if callable(present) else present, \"it is absent\"\n");
    dg_arena_free(&arena);
  }
  add_device(profile, is_short, text);
}
