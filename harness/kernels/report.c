/* What a kernel's author reads. */
#include <string.h>

#include "harness/kernels/causes.h"

enum { MOST_LISTED = 6, MOST_REASONS = 4 };

static void add_cases(const dg_strings *cases, dg_text *text) {
  for (size_t i = 0; i < cases->count && i < MOST_LISTED; i++)
    dg_text_printf(text, "%s%s", i ? "; " : "", cases->items[i]);
  if (cases->count > MOST_LISTED)
    dg_text_printf(text, "; and %zu more", cases->count - MOST_LISTED);
}

static void add_indented(const char *lines, dg_text *text) {
  while (lines && *lines) {
    const size_t length = strcspn(lines, "\n");
    dg_text_printf(text, "\n   %.*s", (int)length, lines);
    lines += length + (lines[length] == '\n');
  }
}

static void add_cause(dg_trials *trials, const dg_kernel_cause *cause, const char *command,
                      dg_text *text) {
  dg_text_add(text, cause->summary);
  add_indented(cause->plainest->record.reason, text);
  add_indented(cause->plainest->record.detail, text);
  dg_text_add(text, "\n   fails: ");
  add_cases(&cause->failing, text);
  if (cause->passing.count) dg_text_add(text, "\n   passes: ");
  add_cases(&cause->passing, text);
  dg_text_add(text, "\n   again: DEVGAUGE_KERNEL_CASE=");
  dg_text_add_shell_word(text, dg_arena_printf(&trials->arena, "%s/%s", trials->example.name,
                                               cause->plainest->scenario));
  dg_text_printf(text, " %s", command);
}

/* Messages that differ only in their numbers are one. */
static bool say_the_same(const char *a, const char *b) {
  static const char DIGITS[] = "0123456789";
  for (;; a++, b++) {
    a += strspn(a, DIGITS);
    b += strspn(b, DIGITS);
    if (*a != *b || !*a) return *a == *b;
  }
}

/* The cases of one outcome, by their reasons. Returns their number. */
static size_t add_outcome(dg_trials *trials, dg_outcome outcome, const char *title, dg_text *text) {
  bool *listed = DG_NEW(&trials->arena, bool, trials->list.count);
  size_t count = 0, reasons = 0;
  for (size_t i = 0; i < trials->list.count; i++) {
    const char *reason = trials->list.items[i]->record.reason;
    if (listed[i] || trials->list.items[i]->outcome != outcome) continue;
    dg_strings cases = {0};
    for (size_t k = i; k < trials->list.count; k++) {
      const dg_kernel_trial *trial = trials->list.items[k];
      if (trial->outcome != outcome || !say_the_same(trial->record.reason, reason)) continue;
      listed[k] = true;
      DG_PUSH(&trials->arena, &cases, trial->scenario);
    }
    count += cases.count;
    if (outcome != DG_TRIAL_REFUSED && ++reasons > MOST_REASONS) continue;
    dg_text_printf(text, "\n%s: ", title);
    add_cases(&cases, text);
    add_indented(reason, text);
  }
  if (reasons > MOST_REASONS)
    dg_text_printf(text, "\n%s, for %zu more reasons", title, reasons - MOST_REASONS);
  return count;
}

/* The calls that the author gave have to be right, and not only not wrong. */
static const dg_kernel_trial *unproven(const dg_trials *trials) {
  for (size_t i = 0; i < trials->list.count; i++) {
    const dg_kernel_trial *trial = trials->list.items[i];
    const bool given =
        i == 0 || (trials->example.wants_gradient && dg_equal(trial->scenario, "backward"));
    if (given && trial->outcome > DG_TRIAL_WRONG) return trial;
  }
  return NULL;
}

/* Returns whether the kernel refused any call. */
static bool add_remarks(dg_trials *trials, dg_text *text) {
  const bool refuses = add_outcome(trials, DG_TRIAL_REFUSED, "refused", text) > 0;
  add_outcome(trials, DG_TRIAL_UNJUDGED, "not judged", text);
  add_outcome(trials, DG_TRIAL_REJECTED, "not valid", text);
  bool narrower = false;
  for (size_t i = 0; i < trials->list.count; i++) narrower |= trials->list.items[i]->narrower;
  if (narrower) dg_text_add(text, "\nfloat64 is right only to float32's precision");
  if (trials->left_out) dg_text_printf(text, "\nleft out on request: %zu", trials->left_out);
  if (trials->stopped)
    dg_text_add(text, "\nthe check stopped early, so other cases were not tried");
  return refuses;
}

json_t *dg_trials_report(dg_trials *trials, const char *command) {
  const dg_kernel_causes causes = dg_kernel_causes_of(trials);
  const dg_kernel_trial *open = unproven(trials);
  const char *name = trials->example.name;
  json_t *cases = json_object();
  size_t right = 0;
  for (size_t i = 0; i < trials->list.count; i++) {
    const dg_kernel_trial *trial = trials->list.items[i];
    right += trial->outcome == DG_TRIAL_RIGHT;
    json_object_set_new(cases, trial->scenario, json_string(dg_verdict_name(trial->record.status)));
  }
  dg_text text = {0};
  if (causes.count) {
    const char *first = causes.items[0].summary;
    dg_text_printf(&text, "%s: %.*s", name, (int)strcspn(first, ":"), first);
    if (causes.count > 1) dg_text_printf(&text, " (1 of %zu causes)", causes.count);
  } else if (open) {
    dg_text_printf(&text, "%s was not checked, since its case '%s' compared nothing: %s", name,
                   open->scenario, open->record.reason);
    add_indented(open->record.detail, &text);
  } else {
    dg_text_printf(&text, "%s: no fault was found", name);
  }
  dg_text_printf(&text, "\n%zu of %zu cases are right", right, trials->list.count);
  for (size_t i = 0; i < causes.count; i++) {
    dg_text_printf(&text, "\n\n%zu. ", i + 1);
    add_cause(trials, &causes.items[i], command, &text);
  }
  if (causes.count) dg_text_add(&text, "\n");
  const bool refuses = add_remarks(trials, &text);
  dg_text clean = {0};
  dg_text_add_clean(&clean, text.data, text.length);
  json_t *reply = json_pack("{sb sb ss so}", "passed", !causes.count && !open, "refuses", refuses,
                            "text", dg_text_string(&clean), "cases", cases);
  dg_text_free(&text);
  dg_text_free(&clean);
  return reply;
}
