#include "tools/causes/bug_report.h"

#include <string.h>

#include "base/process.h"
#include "harness/cache.h"
#include "reports/cause_text.h"
#include "reports/command.h"
#include "reports/escape.h"

enum { SCRIPT_SECONDS = 300, MOST_OPS = 40, MOST_CASES = 10 };

/* With a fence that the text cannot close. */
static void add_block(dg_text *page, const char *language, const char *text) {
  size_t longest = 2;
  for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`")) {
    if (strspn(at, "`") > longest) longest = strspn(at, "`");
  }
  for (int closing = 0; closing <= 1; closing++) {
    for (size_t i = 0; i <= longest; i++) dg_text_add(page, "`");
    dg_text_printf(page, "%s\n", closing ? "" : language);
    if (closing) break;
    dg_text_add_clean(page, text, strlen(text));
    if (!dg_ends_with(text, "\n")) dg_text_add(page, "\n");
  }
  dg_text_add(page, "\n");
}

static bool write_script(const dg_run *run, const dg_root_cause *cause, dg_text *script) {
  dg_arena arena = {0};
  dg_strings words = {0};
  const dg_strings *options = &run->rerun_options;
  DG_PUSH(&arena, &words, dg_arena_printf(&arena, "--device=%s", run->device));
  for (size_t i = 0; i + 1 < options->count; i += 2) {
    const char *name = options->items[i];
    if (dg_equal(name, "--registry") || dg_equal(name, "--seed") || dg_equal(name, "--trace"))
      DG_PUSH(&arena, &words, dg_arena_printf(&arena, "%s=%s", name, options->items[i + 1]));
  }
  dg_text check = {0};
  dg_command_add_check(&check, cause->example.status, cause->example.evidence.symptom);
  if (check.length)
    DG_PUSH(&arena, &words, dg_arena_printf(&arena, "--check=%s", strrchr(check.data, ' ') + 1));
  dg_text_free(&check);
  DG_PUSH(&arena, &words, "--");
  DG_PUSH(&arena, &words, cause->smallest);
  const char *cache = NULL;
  dg_error error;
  int ending = 1;
  dg_launch launch = {.command = dg_python_command(&arena, "devgauge._repro", &words)};
  bool ran = dg_cache_fill("bridge", &arena, &cache, &error) == DG_OK &&
             dg_process_run(launch, false, SCRIPT_SECONDS, script, &ending, &error) == DG_OK;
  dg_arena_free(&arena);
  return ran && ending == 0 && script->length > 0;
}

static void add_repro(const dg_run *run, const dg_root_cause *cause, dg_text *page) {
  dg_text script = {0}, command = {0};
  dg_text_add(page, "## To reproduce\n\n");
  if (cause->smallest && write_script(run, cause, &script)) {
    add_block(page, "python", script.data);
    dg_text_add(page, "It exits 0 once this is fixed. It was written by:\n\n");
  } else if (cause->smallest) {
    dg_text_add(page, "This prints a script that needs only torch and the backend:\n\n");
  }
  dg_cause_command(run, cause, &command);
  add_block(page, "sh", command.data);
  dg_text_free(&command);
  dg_text_free(&script);
}

static void add_example(const dg_record *example, dg_text *page) {
  dg_text text = {0};
  dg_text_printf(&text, "%s: %s\n%s\n", dg_verdict_name(example->status), example->id,
                 example->reason ? example->reason : "");
  const char *detail = example->detail ? example->detail : "",
             *command = strstr(detail, "smallest: devgauge ");
  dg_text_add_bytes(&text, detail, command ? (size_t)(command - detail) : strlen(detail));
  dg_text_add(page, "## What happens\n\n");
  add_block(page, "text", text.data);
  dg_text_free(&text);
}

static void add_list(dg_text *page, const char *title, const dg_strings *items, size_t most) {
  if (items->count == 0) return;
  dg_text_printf(page, "- %s: ", title);
  for (size_t i = 0; i < items->count && i < most; i++) {
    dg_text_add(page, i ? ", " : "");
    dg_add_markdown_code(page, items->items[i]);
  }
  if (items->count > most) dg_text_printf(page, " and %zu more", items->count - most);
  dg_text_add(page, "\n");
}

static void add_fact(dg_text *page, const char *title, const char *value) {
  if (value && *value) add_list(page, title, &(dg_strings){.items = &value, .count = 1}, 1);
}

static void add_extent(const dg_root_cause *cause, dg_text *page) {
  const char *names[DG_DTYPE_COUNT];
  dg_strings dtypes = {.items = names};
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if (cause->dtypes & DG_DTYPE_BIT(dtype)) names[dtypes.count++] = dg_dtype_table[dtype].name;
  }
  dg_text_printf(page, "## Extent\n\n- Severity: %s\n", dg_severity_title(cause->severity));
  add_list(page, "Ops", &cause->ops, MOST_OPS);
  add_list(page, "Dtypes", &dtypes, DG_DTYPE_COUNT);
  if (cause->models)
    dg_text_printf(page, "- Used by %zu of devgauge's model architectures\n", cause->models);
  add_list(page, "Cases", &cause->ids, MOST_CASES);
  for (size_t i = 0; i < cause->evidence.count; i++)
    add_fact(page, "Evidence", cause->evidence.items[i]);
}

void dg_bug_report(const dg_run *run, const dg_root_cause *cause, dg_text *page) {
  dg_text_add(page, "# ");
  dg_add_markdown_code(page, cause->summary);
  dg_text_add(page, "\n\n");
  add_repro(run, cause, page);
  add_example(&cause->example, page);
  add_extent(cause, page);
  dg_text_add(page, "\n## Versions\n\n");
  add_fact(page, "Profile", run->device);
  add_fact(page, "Hardware", run->hardware);
  add_fact(page, "torch", run->torch_version);
  add_list(page, "Backend", &run->vendor_versions, MOST_OPS);
  add_fact(page, "devgauge", run->devgauge_version);
}
