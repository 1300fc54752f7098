#include "tools/check/audit.h"

#include "base/file.h"
#include "harness/plan/plan.h"
#include "harness/plan/review.h"
#include "registry/dictionary.h"
#include "tools/check/usage.h"

typedef struct auditor {
  const dg_audit_request *request;
  dg_audit *audit;
  const char *shipped; /* the folder whose files are not judged, or NULL */
  DG_LIST_OF(const dg_profile *) profiles;
  dg_usage usage;
  dg_review review;
  dg_map seen_modules;
  dg_strings modules;
} auditor;

static void report(auditor *self, dg_severity severity, dg_location at, const char *format, ...)
    DG_PRINTF(4, 5);
static void report(auditor *self, dg_severity severity, dg_location at, const char *format, ...) {
  dg_text message = {0};
  va_list arguments;
  va_start(arguments, format);
  dg_text_vprintf(&message, format, arguments);
  va_end(arguments);
  dg_arena *arena = &self->audit->arena;
  DG_PUSH(arena, &self->audit->findings,
          (dg_finding){severity, at, dg_arena_strdup(arena, dg_text_string(&message))});
  dg_text_free(&message);
}

static bool is_chosen(const auditor *self, const dg_profile *profile) {
  return !self->request->profile || self->request->profile == profile;
}

static bool is_judged(const auditor *self, dg_location at) {
  return !self->shipped || !dg_starts_with(at.file, self->shipped);
}

static void check_names(auditor *self) {
  for (size_t i = 0; i < self->profiles.count; i++) {
    const dg_profile *shorter = self->profiles.items[i];
    for (size_t j = i + 1; j < self->profiles.count; j++) {
      const dg_profile *longer = self->profiles.items[j];
      if (!dg_starts_with(longer->name, shorter->name)) break; /* they are sorted */
      if (!is_chosen(self, shorter) && !is_chosen(self, longer)) continue;
      report(self, DG_WARNING, is_judged(self, longer->at) ? longer->at : shorter->at,
             "'%s' is a prefix of '%s', so `ctest -L device=%s` selects both", shorter->name,
             longer->name, shorter->name);
    }
  }
}

static dg_status collect_module(void *user, const dg_case *test, dg_error *error) {
  (void)error;
  auditor *self = user;
  if (!test->module || dg_map_get(&self->seen_modules, test->module)) return DG_OK;
  char *name = dg_arena_strdup(&self->audit->arena, test->module);
  dg_map_put(&self->seen_modules, name, name);
  DG_PUSH(&self->audit->arena, &self->modules, name);
  return DG_OK;
}

static dg_status list_modules(auditor *self, dg_error *error) {
  if (self->modules.count) return DG_OK;
  dg_selection selection = {.depth = DG_DEEP, .shard = 1, .shards = 1};
  DG_PUSH(&self->audit->arena, &selection.suites, "modules");
  dg_environment environment = *self->request->environment;
  environment.selection = &selection;
  return dg_plan_walk(&environment, NULL, collect_module, self, error);
}

/* Only a warning, since upstream's tests may read an entry that the modules suite does not. */
static dg_status check_modules(auditor *self, const dg_profile *profile, dg_error *error) {
  const dg_dtype_entries *entries = &profile->dictionary->modules;
  for (size_t i = 0; i < entries->count; i++) {
    const dg_dtype_entry *entry = entries->items[i];
    if (!is_judged(self, entry->at)) continue;
    DG_TRY(list_modules(self, error));
    if (dg_map_get(&self->seen_modules, entry->name)) continue;
    dg_error cause;
    dg_error_unknown(&cause, (dg_location){0}, "module", entry->name, self->modules.items,
                     self->modules.count);
    report(self, DG_WARNING, entry->at, "%s", cause.message);
    dg_map_put(&self->seen_modules, entry->name, (void *)entry); /* once, though inherited */
  }
  return DG_OK;
}

static dg_status add_profiles(auditor *self, dg_error *error) {
  const dg_environment *environment = self->request->environment;
  const dg_strings *names = dg_registry_names(environment->registry);
  for (size_t i = 0; i < names->count; i++) {
    const dg_profile *profile = NULL;
    DG_TRY(dg_registry_profile(environment->registry, names->items[i], &profile, error));
    DG_PUSH(&self->audit->arena, &self->profiles, profile);
    /* Even those not chosen: an inherited rule may be there for a sibling's backend. */
    dg_usage_add(&self->usage, profile, environment->schemas->torch_version,
                 is_chosen(self, profile), self->shipped);
    if (!is_chosen(self, profile)) continue;
    self->audit->profiles++;
    DG_TRY(dg_plan_check_profile(environment, profile, error));
    DG_TRY(check_modules(self, profile, error));
    DG_TRY(dg_review_profile(&self->review, profile, error));
  }
  return DG_OK;
}

/* Each once, though several profiles inherit what it is about. */
static void report_warnings(auditor *self) {
  dg_map seen = {0};
  for (size_t i = 0; i < self->review.warnings.count; i++) {
    const dg_warning *warning = &self->review.warnings.items[i];
    char *key = dg_arena_printf(&self->audit->arena, "%s:%d:%d %s", warning->at.file,
                                warning->at.line, warning->at.column, warning->message);
    if (!dg_map_get(&seen, key)) report(self, DG_WARNING, warning->at, "%s", warning->message);
    dg_map_put(&seen, key, key);
  }
  dg_map_free(&seen);
}

static dg_status read_run(auditor *self, const char *folder, dg_error *error) {
  dg_tolerances tolerances = {0};
  dg_status status =
      dg_usage_read_run(&self->usage, folder, self->request->profile, &tolerances, error);
  if (status == DG_OK) {
    dg_tolerances_suggest(&tolerances, &self->audit->arena, &self->audit->suggestions);
  }
  dg_tolerances_free(&tolerances);
  return status;
}

static const char *name_of(auditor *self, const dg_use *use) {
  if (!use->pattern) return "the rule";
  const char *kind = dg_yaml_length(use->rule->match) > 1 ? "pattern" : "rule for";
  return dg_arena_printf(&self->audit->arena, "the %s '%s'", kind, use->pattern->text);
}

static dg_location place_of(const dg_use *use) {
  return dg_yaml_length(use->rule->match) > 1 ? use->pattern->at : use->rule->at;
}

static void judge_need(auditor *self, const dg_use *use) {
  const dg_rule *rule = use->rule;
  if (rule->expect == DG_RULE_RUN || use->passed == 0) return;
  bool all = use->passed == use->decided;
  bool may_pass = rule->sets_strict && !rule->strict;
  report(self, all && !may_pass ? DG_OUTDATED : DG_WARNING, place_of(use),
         "%s is %s: %zu of its %zu cases in the run pass", name_of(self, use),
         all ? "no longer needed" : "wider than needed", use->passed, use->decided);
}

/* A run of some of upstream's files says nothing of the shipped rules for the others. */
static bool is_dead(const dg_use *use) {
  if (use->matched || use->planned) return !use->matched;
  return use->was_run && !dg_starts_with(use->rule->at.file, dg_data_folder());
}

/* `uses` are those of one rule. */
static void judge_matches(auditor *self, dg_use *const *uses, size_t count) {
  const dg_rule *rule = uses[0]->rule;
  const dg_use *first = NULL;
  size_t dead = 0;
  for (size_t i = 0; i < count; i++) {
    if (is_dead(uses[i])) {
      if (dead++ == 0) first = uses[i];
    } else if (!uses[i]->matched && uses[i]->pattern) {
      self->audit->unchecked += dg_pattern_needs_run(uses[i]->pattern->text);
    }
  }
  if (!first) return;
  bool edits = rule->add_backends.count || rule->remove_backends.count;
  const char *others =
      dead > 1
          ? dg_arena_printf(&self->audit->arena, " (%zu of the rule's %zu match none)", dead, count)
          : "";
  report(self, dead == count ? DG_MISTAKE : DG_WARNING, place_of(first), "%s matches no case%s%s%s",
         name_of(self, first), edits ? " with a backend list" : "",
         first->planned ? "" : " of the run", others);
}

static void judge_rule(auditor *self, dg_use *const *uses, size_t count) {
  const dg_rule *rule = uses[0]->rule;
  self->audit->rules++;
  if (dg_rule_has_expired(rule)) {
    report(self, DG_OUTDATED, rule->at, "the rule expired on %s: %s", rule->expires, rule->reason);
  }
  judge_matches(self, uses, count);
  for (size_t i = 0; i < count; i++) judge_need(self, uses[i]);
}

static dg_status run_audit(auditor *self, dg_error *error) {
  const dg_audit_request *request = self->request;
  DG_TRY(dg_review_environment(&self->review, request->environment, error));
  DG_TRY(add_profiles(self, error));
  report_warnings(self);
  check_names(self);
  for (size_t i = 0; i < request->runs.count; i++) {
    DG_TRY(read_run(self, request->runs.items[i], error));
  }
  DG_TRY(dg_usage_walk_plan(&self->usage, request->environment, error));
  dg_use **uses = self->usage.uses.items;
  for (size_t first = 0, end = 0; first < self->usage.uses.count; first = end) {
    while (end < self->usage.uses.count && uses[end]->rule == uses[first]->rule) end++;
    if (uses[first]->judged) judge_rule(self, uses + first, end - first);
  }
  return DG_OK;
}

dg_status dg_audit_registry(const dg_audit_request *request, dg_audit *audit, dg_error *error) {
  auditor self = {
      .request = request, .audit = audit, .review = dg_review_of_shipped_suites(&audit->arena)};
  if (dg_registry_layers(request->environment->registry)->count) {
    self.shipped = dg_arena_printf(&audit->arena, "%s/registry/", dg_data_folder());
  }
  dg_status status = run_audit(&self, error);
  dg_usage_free(&self.usage);
  dg_map_free(&self.seen_modules);
  return status;
}

void dg_audit_free(dg_audit *audit) { dg_arena_free(&audit->arena); }
