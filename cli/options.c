#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/ops/op_case.h"
#include "harness/plan/names.h"
#include "harness/plan/review.h"
#include "harness/supervise/superseded.h"
#include "model/id.h"
#include "model/suite.h"
#include "opinfo/user_table.h"

enum { MOST_SHARDS = 4096 };

const dg_option dg_registry_options[] = {
    {"--registry", "PATH", "a file or folder to layer over the shipped registry", true},
    {0},
};

const dg_option dg_selection_options[] = {
    {"--suite", "NAMES", "core (the default), modules, dynamo, distributed, models", true},
    {"--op", "NAMES", "ATen base names, with all their forms, or names of tests", true},
    {"--dtype", "NAMES", "dtypes or groups of them: float16,complex", true},
    {"--case", "GLOB", "case ids, in which only * and ? are special", true},
    {"--depth", "DEPTH", "smoke, standard (the default) or deep", false},
    {"--level", "LEVEL", "bringup, inference or training: a frozen list of cases", false},
    {"--shard", "I/N", "the I-th of N parts of equal cost, from 1", false},
    {"--seed", "N", "chooses the inputs' values (default 0)", false},
    {"--dangerous", NULL, "also run the cases that are known to fault or hang the device", false},
    {"--tests", "LIBRARY", "a shared library of your own DG_TESTs", true},
    {"--table", "FILE", "op rows of your own; with no --suite, --op or --case, those alone", true},
    {"--trace", "FILE", "the calls that `devgauge record` captured", false},
    {0},
};

dg_status dg_options_registry(const dg_arguments *arguments, dg_registry **registry,
                              dg_error *error) {
  dg_strings layers = dg_argument_all(arguments, "--registry");
  return dg_registry_load(&layers, registry, error);
}

static void add_once(dg_arena *arena, dg_strings *names, const char *name) {
  if (!dg_strings_contain(names, name)) DG_PUSH(arena, names, name);
}

/* Every value of the option, split at commas and spaces. */
static dg_status read_names(const dg_arguments *arguments, const char *option, dg_arena *arena,
                            dg_strings *names, dg_error *error) {
  static const char separators[] = ", \t\r\n";
  dg_strings values = dg_argument_all(arguments, option);
  for (size_t i = 0; i < values.count; i++) {
    const char *at = values.items[i] + strspn(values.items[i], separators);
    if (!*at) return DG_FAIL(error, DG_BAD_INPUT, "%s needs a name", option);
    while (*at) {
      size_t length = strcspn(at, separators);
      add_once(arena, names, dg_arena_strndup(arena, at, length));
      at += length + strspn(at + length, separators);
    }
  }
  return DG_OK;
}

static dg_status read_ops(const dg_arguments *arguments, dg_context *context, dg_error *error) {
  static const char *const prefixes[] = {"torch.ops.", "torch.", "aten::", "aten."};
  dg_strings names = {0};
  DG_TRY(read_names(arguments, "--op", &context->arena, &names, error));
  for (size_t i = 0; i < names.count; i++) {
    const char *name = names.items[i];
    for (size_t j = 0; j < DG_COUNT(prefixes); j++) {
      if (dg_starts_with(name, prefixes[j])) name += strlen(prefixes[j]);
    }
    add_once(&context->arena, &context->selection.ops, name);
  }
  return DG_OK;
}

static dg_status read_dtypes(const dg_arguments *arguments, dg_context *context, dg_error *error) {
  dg_strings names = {0};
  DG_TRY(read_names(arguments, "--dtype", &context->arena, &names, error));
  if (names.count == 0) return DG_OK;
  dg_dtypes *dtypes = &context->selection.dtypes;
  DG_TRY(dg_registry_dtypes(context->registry, &names, (dg_location){.file = "--dtype"}, dtypes,
                            error));
  return *dtypes ? DG_OK : DG_FAIL(error, DG_BAD_INPUT, "--dtype leaves no dtype");
}

/* Reads decimal digits, and gives what follows them; NULL when there are none or too many. */
static const char *read_whole_number(const char *text, uint64_t most, uint64_t *value) {
  if (!isdigit((unsigned char)*text)) return NULL;
  char *end = NULL;
  errno = 0;
  *value = strtoull(text, &end, 10);
  return errno || *value > most ? NULL : end;
}

static dg_status read_shard(const char *text, dg_selection *selection, dg_error *error) {
  uint64_t shard = 0;
  uint64_t shards = 0;
  const char *rest = read_whole_number(text, MOST_SHARDS, &shard);
  rest = rest && *rest == '/' ? read_whole_number(rest + 1, MOST_SHARDS, &shards) : NULL;
  if (!rest || *rest || shard < 1 || shard > shards) {
    return DG_FAIL(error, DG_BAD_INPUT,
                   "--shard takes I/N, with I from 1 to N and N at most %d, not '%s'", MOST_SHARDS,
                   text);
  }
  selection->shard = (int)shard;
  selection->shards = (int)shards;
  return DG_OK;
}

dg_status dg_argument_whole(const dg_arguments *arguments, const char *name, uint64_t least,
                            uint64_t most, uint64_t *value, dg_error *error) {
  const char *text = dg_argument(arguments, name);
  if (!text) return DG_OK;
  const char *rest = read_whole_number(text, most, value);
  if (rest && !*rest && *value >= least) return DG_OK;
  return DG_FAIL(error, DG_BAD_INPUT, "%s takes a whole number from %llu to %llu, not '%s'", name,
                 (unsigned long long)least, (unsigned long long)most, text);
}

static dg_status read_depth(const char *name, dg_depth *depth, dg_error *error) {
  if (!name || dg_depth_parse(name, depth)) return DG_OK;
  const char *names[] = {dg_depth_name(DG_SMOKE), dg_depth_name(DG_STANDARD),
                         dg_depth_name(DG_DEEP)};
  return DG_FAIL_UNKNOWN(error, (dg_location){0}, "depth", name, names, DG_COUNT(names));
}

static dg_status read_level(const dg_arguments *arguments, dg_selection *selection,
                            dg_error *error) {
  const char *name = dg_argument(arguments, "--level");
  if (!name) return DG_OK;
  if (!dg_level_parse(name, &selection->level)) {
    const char *names[] = {dg_level_name(DG_BRINGUP), dg_level_name(DG_INFERENCE),
                           dg_level_name(DG_TRAINING)};
    return DG_FAIL_UNKNOWN(error, (dg_location){0}, "level", name, names, DG_COUNT(names));
  }
  selection->level_version = DG_LEVEL_VERSION;
  static const char *const others[] = {"--depth", "--trace", "--tests", "--table"};
  for (size_t i = 0; i < DG_COUNT(others); i++) {
    if (!dg_argument(arguments, others[i])) continue;
    return DG_FAIL(error, DG_BAD_INPUT, "a level is a fixed list of cases: give --level or %s",
                   others[i]);
  }
  for (size_t i = 0; i < selection->suites.count; i++) {
    if (dg_equal(selection->suites.items[i], "core")) continue;
    return DG_FAIL(error, DG_BAD_INPUT, "a level has cases of the suite 'core' only, not of '%s'",
                   selection->suites.items[i]);
  }
  if (selection->suites.count == 0) DG_PUSH(arguments->arena, &selection->suites, "core");
  return DG_OK;
}

static dg_status read_selection(const dg_arguments *arguments, dg_context *context,
                                dg_error *error) {
  dg_selection *selection = &context->selection;
  *selection = (dg_selection){.cases = dg_argument_all(arguments, "--case"),
                              .depth = DG_STANDARD,
                              .shard = 1,
                              .shards = 1,
                              .seed = DG_DEFAULT_SEED,
                              .dangerous = dg_argument(arguments, "--dangerous"),
                              .trace = dg_argument(arguments, "--trace")};
  DG_TRY(read_names(arguments, "--suite", &context->arena, &selection->suites, error));
  DG_TRY(read_ops(arguments, context, error));
  DG_TRY(read_dtypes(arguments, context, error));
  DG_TRY(read_depth(dg_argument(arguments, "--depth"), &selection->depth, error));
  DG_TRY(read_level(arguments, selection, error));
  DG_TRY(dg_argument_whole(arguments, "--seed", 0, INT64_MAX, &selection->seed, error));
  const char *shard = dg_argument(arguments, "--shard");
  return shard ? read_shard(shard, selection, error) : DG_OK;
}

static dg_status read_paths(const dg_arguments *arguments, const char *option, dg_arena *arena,
                            dg_strings *absolute, dg_error *error) {
  dg_strings paths = dg_argument_all(arguments, option);
  for (size_t i = 0; i < paths.count; i++) {
    char *path = realpath(paths.items[i], NULL);
    if (!path) return DG_FAIL(error, DG_BAD_INPUT, "%s: %s", paths.items[i], strerror(errno));
    add_once(arena, absolute, dg_arena_strdup(arena, path));
    free(path);
  }
  return DG_OK;
}

/* With nothing else to say which cases are wanted, --table selects its own ops. */
static dg_status select_tables(dg_context *context, dg_error *error) {
  const dg_environment *environment = &context->environment;
  dg_selection *selection = &context->selection;
  if (!environment->tables.count || !context->profile || selection->suites.count ||
      selection->ops.count || selection->cases.count || selection->trace ||
      environment->test_libraries.count)
    return DG_OK;
  dg_table table = {0};
  dg_status status = dg_op_table_open(context->registry, context->schemas, &table, error);
  for (size_t i = 0; i < table.rows.count; i++) {
    const dg_row *row = table.rows.items[i];
    if (row->table && dg_strings_contain(&environment->tables, row->table->path))
      add_once(&context->arena, &selection->ops, row->schema->base);
  }
  dg_table_free(&table);
  if (status != DG_OK || selection->ops.count) return status;
  return DG_FAIL(error, DG_EMPTY, "no row of %s is for this torch", environment->tables.items[0]);
}

/* With no --suite: the suites that --case names, else the trace, else core and the users' own. */
static void choose_suites(dg_context *context, const dg_strings *known) {
  dg_selection *selection = &context->selection;
  dg_arena *arena = &context->arena;
  bool all_named = selection->cases.count > 0;
  for (size_t i = 0; i < selection->cases.count; i++) {
    const char *pattern = selection->cases.items[i];
    const char *suite = dg_span_copy(dg_id_parse(pattern).suite, arena);
    if (dg_strings_contain(known, suite)) {
      add_once(arena, &selection->suites, suite);
    } else {
      all_named = false;
    }
  }
  if (all_named || selection->trace) return;
  add_once(arena, &selection->suites, known->items[0]);
  for (size_t i = dg_shipped_suites.count; i < known->count; i++) {
    add_once(arena, &selection->suites, known->items[i]);
  }
}

static dg_status settle_suites(dg_context *context, dg_error *error) {
  static const char *const ELSEWHERE[] = {
      [DG_BY_PYTEST] = "runs under pytest: pytest --device NAME FILE...",
      [DG_BY_COMPARE] = "is a program's: devgauge compare --device NAME SCRIPT"};
  dg_selection *selection = &context->selection;
  dg_strings known = dg_shipped_suites;
  DG_TRY(dg_library_suites(&context->environment, &context->arena, &known, error));
  if (selection->suites.count == 0) choose_suites(context, &known);
  for (size_t i = 0; i < selection->suites.count; i++) {
    const char *suite = selection->suites.items[i];
    const char *elsewhere = ELSEWHERE[dg_suite_named(suite).runner];
    if (elsewhere) return DG_FAIL(error, DG_BAD_INPUT, "the suite '%s' %s", suite, elsewhere);
    if (!dg_strings_contain(&known, suite)) {
      return DG_FAIL_UNKNOWN(error, (dg_location){0}, "suite", suite, known.items, known.count);
    }
  }
  if (selection->trace) {
    add_once(&context->arena, &selection->suites, "trace");
  } else if (dg_strings_contain(&selection->suites, "trace")) {
    return DG_FAIL(error, DG_BAD_INPUT, "the suite 'trace' needs --trace FILE");
  }
  return DG_OK;
}

dg_status dg_options_context(const dg_arguments *arguments, dg_context *context, dg_error *error) {
  dg_strings layers = dg_argument_all(arguments, "--registry");
  DG_TRY(dg_context_open_registry(context, &layers, dg_argument(arguments, "--device"), error));
  DG_TRY(read_selection(arguments, context, error));
  dg_environment *environment = &context->environment;
  DG_TRY(read_paths(arguments, "--tests", &context->arena, &environment->test_libraries, error));
  DG_TRY(read_paths(arguments, "--table", &context->arena, &environment->tables, error));
  DG_TRY(dg_context_open_schemas(context, error));
  DG_TRY(select_tables(context, error));
  return settle_suites(context, error);
}

static dg_status review_profile(dg_context *context, dg_error *error) {
  dg_review review = dg_review_of_shipped_suites(&context->arena);
  review.expiry = true;
  DG_TRY(dg_review_environment(&review, &context->environment, error));
  DG_TRY(dg_review_profile(&review, context->profile, error));
  dg_strings lines = dg_review_lines(&review);
  for (size_t i = 0; i < lines.count; i++) (void)fprintf(stderr, "devgauge: %s\n", lines.items[i]);
  return DG_OK;
}

dg_status dg_options_plan(const dg_arguments *arguments, dg_context *context, dg_plan *plan,
                          dg_error *error) {
  const char *device = NULL;
  DG_TRY(dg_argument_required(arguments, "--device", &device, error));
  DG_TRY(dg_options_context(arguments, context, error));
  DG_TRY(review_profile(context, error));
  DG_TRY(dg_plan_make(&context->environment, context->profile, plan, error));
  for (size_t i = 0; i < plan->notes.count; i++) {
    (void)fprintf(stderr, "devgauge: note: %s\n", plan->notes.items[i]);
  }
  return DG_OK;
}

void dg_options_supersede(const dg_arguments *arguments) {
  dg_strings folders = dg_argument_all(arguments, "--out");
  for (size_t i = 0; i < folders.count; i++) {
    dg_error error;
    if (dg_superseded_mark(folders.items[i], &error) == DG_OK) continue;
    (void)fprintf(stderr, "devgauge: warning: the old results are not marked as superseded: %s\n",
                  error.message);
  }
}

dg_strings dg_options_to_repeat(const dg_arguments *arguments, const dg_registry *registry) {
  dg_arena *arena = arguments->arena;
  dg_strings words = {0}, layers = dg_registry_given_layers(registry);
  for (size_t i = 0; i < layers.count; i++) {
    DG_PUSH(arena, &words, "--registry");
    DG_PUSH(arena, &words, dg_arena_strdup(arena, layers.items[i]));
  }
  for (size_t i = 0; i < arguments->names.count; i++) {
    const char *name = arguments->names.items[i], *value = arguments->values.items[i];
    char absolute[PATH_MAX];
    if (dg_equal(name, "--tests") || dg_equal(name, "--table") || dg_equal(name, "--trace")) {
      if (realpath(value, absolute)) value = dg_arena_strdup(arena, absolute);
    } else if (!dg_equal(name, "--depth") && !dg_equal(name, "--level") &&
               !dg_equal(name, "--seed") && !dg_equal(name, "--timeout")) {
      continue;
    }
    DG_PUSH(arena, &words, name);
    DG_PUSH(arena, &words, value);
  }
  return words;
}
