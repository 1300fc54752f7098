#include "tools/check/usage.h"

#include <string.h>

#include "harness/plan/names.h"
#include "harness/plan/plan.h"
#include "registry/torch_range.h"
#include "reports/results.h"
#include "tools/check/whole_run.h"

typedef struct dg_profile_usage {
  const dg_profile *profile;
  dg_policy *policy;
  dg_rule_index *index; /* of the rules for every torch, since a run may have used another */
  dg_use **uses;        /* by selector number */
} profile_usage;

static const char *text_of(const dg_use *use) { return use->pattern ? use->pattern->text : "*"; }

static bool applies_to(const dg_rule *rule, const char *torch_version) {
  return !rule->torch || !torch_version || dg_torch_range_holds(rule->torch, torch_version);
}

static dg_use *use_of(dg_usage *usage, const dg_selector *selector, const char *torch_version) {
  const char *address = dg_arena_printf(&usage->arena, "%p %p", (const void *)selector->rule,
                                        (const void *)selector->pattern);
  dg_use *use = dg_map_get(&usage->by_address, address);
  if (use) return use;
  use = DG_NEW(&usage->arena, dg_use, 1);
  *use = (dg_use){.rule = selector->rule, .pattern = selector->pattern};
  use->planned = applies_to(use->rule, torch_version) && !dg_pattern_needs_run(text_of(use));
  dg_map_put(&usage->by_address, address, use);
  DG_PUSH(&usage->arena, &usage->uses, use);
  return use;
}

void dg_usage_add(dg_usage *usage, const dg_profile *profile, const char *torch_version,
                  bool judged, const char *skipped_folder) {
  profile_usage *added = DG_NEW(&usage->arena, profile_usage, 1);
  added->profile = profile;
  added->policy = dg_policy_new(profile, torch_version);
  added->index = dg_rule_index_new(profile->rules, NULL);
  const dg_selectors *all = dg_rule_index_all(added->index);
  added->uses = DG_NEW(&usage->arena, dg_use *, all->count);
  for (size_t i = 0; i < all->count; i++) {
    dg_use *use = added->uses[i] = use_of(usage, all->items[i], torch_version);
    if (!judged || use->judged) continue;
    use->judged = !skipped_folder || !dg_starts_with(use->rule->at.file, skipped_folder);
    usage->unmatched += use->judged && use->planned;
  }
  DG_PUSH(&usage->arena, &usage->profiles, added);
}

void dg_usage_free(dg_usage *usage) {
  for (size_t i = 0; i < usage->profiles.count; i++) {
    dg_policy_free(usage->profiles.items[i]->policy);
    dg_rule_index_free(usage->profiles.items[i]->index);
  }
  dg_map_free(&usage->by_address);
  dg_arena_free(&usage->arena);
}

static void mark(dg_usage *usage, dg_use *use) {
  usage->unmatched -= use->judged && use->planned && !use->matched;
  use->matched = true;
}

static bool edits_backends(const dg_rule *rule) {
  return rule->add_backends.count || rule->remove_backends.count;
}

/* Backend lists are edited before a case's id names a backend, and all else is decided after. */
static void mark_case(dg_usage *usage, const profile_usage *of, const dg_case *test, bool listing) {
  const dg_selectors *found = dg_rule_index_find(of->index, test);
  for (size_t i = 0; i < found->count; i++) {
    if (edits_backends(found->items[i]->rule) != listing) continue;
    mark(usage, of->uses[found->items[i]->number]);
  }
}

static void mark_each_backend(dg_usage *usage, const profile_usage *of, const dg_case *test) {
  dg_arena scratch = {0};
  dg_backends backends = {0};
  mark_case(usage, of, test, true);
  dg_policy_backends(of->policy, test, &scratch, &backends);
  if (backends.count == 0) mark_case(usage, of, test, false);
  for (size_t i = 0; i < backends.count; i++) {
    dg_case one = *test;
    one.id = dg_arena_printf(&scratch, "%s/backend=%s", test->id, backends.items[i].name);
    mark_case(usage, of, &one, false);
  }
  dg_arena_free(&scratch);
}

/* Ends the walk early with DG_EMPTY. */
static dg_status take_case(void *user, const dg_case *test, dg_error *error) {
  (void)error;
  dg_usage *usage = user;
  for (size_t i = 0; i < usage->profiles.count; i++) {
    const profile_usage *of = usage->profiles.items[i];
    if (of->profile->rules->count == 0) continue;
    if (dg_equal(test->backend, "")) {
      mark_each_backend(usage, of, test);
    } else {
      mark_case(usage, of, test, false);
    }
  }
  return usage->unmatched ? DG_OK : DG_EMPTY;
}

/* The suites that the unmatched patterns name, or none (which selects all) if one could be any. */
static dg_strings suites_to_walk(dg_usage *usage) {
  dg_strings suites = {0};
  for (size_t i = 0; i < usage->uses.count; i++) {
    const dg_use *use = usage->uses.items[i];
    if (!use->judged || !use->planned || use->matched) continue;
    const char *pattern = text_of(use);
    const char *suite = dg_span_copy(dg_id_parse(pattern).suite, &usage->arena);
    if (!dg_strings_contain(&dg_shipped_suites, suite)) return (dg_strings){0};
    if (!dg_strings_contain(&suites, suite)) DG_PUSH(&usage->arena, &suites, suite);
  }
  return suites;
}

dg_status dg_usage_walk_plan(dg_usage *usage, const dg_environment *environment, dg_error *error) {
  if (usage->unmatched == 0) return DG_OK;
  dg_environment wide = *environment;
  wide.selection =
      &(dg_selection){.suites = suites_to_walk(usage), .depth = DG_DEEP, .shard = 1, .shards = 1};
  dg_status status = dg_plan_walk(&wide, NULL, take_case, usage, error);
  return status == DG_EMPTY && usage->unmatched == 0 ? DG_OK : status;
}

typedef struct run_reader {
  dg_usage *usage;
  const profile_usage *of;
  const dg_run *run;
  dg_tolerances *tolerances;
  dg_map cited; /* the "file:line" of the rules that decided a record, without folders */
} run_reader;

static const char *without_folders(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

static void note_citation(run_reader *reader, const char *rule) {
  if (!rule || dg_map_get(&reader->cited, without_folders(rule))) return;
  char *kept = dg_arena_strdup(&reader->usage->arena, without_folders(rule));
  dg_map_put(&reader->cited, kept, kept);
}

/* A record does not say which function it came from, but it does say which rule decided it. */
static bool was_cited(run_reader *reader, const dg_rule *rule) {
  return rule->tests &&
         dg_map_get(&reader->cited, dg_arena_printf(&reader->usage->arena, "%s:%d",
                                                    without_folders(rule->at.file), rule->at.line));
}

static dg_status take_record(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  run_reader *reader = user;
  note_citation(reader, record->rule);
  dg_tolerances_add(reader->tolerances, record);
  dg_case test = {.id = record->id, .op = record->op, .dtype = record->dtype};
  const dg_selectors *found = dg_rule_index_find(reader->of->index, &test);
  dg_use *in_force = NULL;
  for (size_t i = 0; i < found->count; i++) {
    dg_use *use = reader->of->uses[found->items[i]->number];
    if (!applies_to(use->rule, reader->run->torch_version)) continue;
    mark(reader->usage, use);
    if (use->rule->expect != DG_RULE_SILENT) in_force = use;
  }
  if (in_force && record->status != DG_UNSUPPORTED) {
    in_force->decided++;
    in_force->passed += dg_verdict_is_passing(record->status);
  }
  return DG_OK;
}

static dg_status read_records(run_reader *reader, const char *folder, dg_error *error) {
  const dg_run *run = reader->run;
  bool whole = false;
  DG_TRY(dg_run_is_whole(run, folder, &whole, error));
  DG_TRY(dg_results_read(folder, run->complete, take_record, reader, error));
  for (size_t i = 0; i < dg_rule_index_all(reader->of->index)->count; i++) {
    dg_use *use = reader->of->uses[i];
    const char *pattern = text_of(use);
    if (was_cited(reader, use->rule)) mark(reader->usage, use);
    if (!whole || !dg_pattern_needs_run(pattern) || edits_backends(use->rule)) continue;
    const char *suite = dg_span_copy(dg_id_parse(pattern).suite, &reader->usage->arena);
    if (dg_tally_suite(&run->tally, suite) && applies_to(use->rule, run->torch_version)) {
      use->was_run = true;
    }
  }
  return DG_OK;
}

static dg_status find_profile(run_reader *reader, const char *folder, const dg_profile *only,
                              dg_error *error) {
  const char *device = reader->run->device;
  if (only && !dg_equal(device, only->name)) {
    return DG_FAIL(error, DG_BAD_INPUT, "%s is a run of '%s', not of '%s'", folder, device,
                   only->name);
  }
  for (size_t i = 0; i < reader->usage->profiles.count; i++) {
    reader->of = reader->usage->profiles.items[i];
    if (dg_equal(reader->of->profile->name, device)) return DG_OK;
  }
  return DG_FAIL(error, DG_BAD_INPUT, "%s is a run of '%s', which has no profile; add --registry",
                 folder, device);
}

dg_status dg_usage_read_run(dg_usage *usage, const char *folder, const dg_profile *only,
                            dg_tolerances *tolerances, dg_error *error) {
  dg_run run = {0};
  run_reader reader = {.usage = usage, .run = &run, .tolerances = tolerances};
  dg_status status = dg_run_load(folder, &run, error);
  if (status == DG_OK) status = find_profile(&reader, folder, only, error);
  if (status == DG_OK) status = read_records(&reader, folder, error);
  if (status == DG_OK) tolerances->device = reader.of->profile->name;
  dg_map_free(&reader.cited);
  dg_run_free(&run);
  return status;
}
