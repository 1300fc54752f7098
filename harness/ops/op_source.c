#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/system.h"
#include "decorators/decide.h"
#include "harness/ops/diagnose.h"
#include "harness/ops/excluded.h"
#include "harness/ops/op_case.h"
#include "model/id_set.h"
#include "opinfo/levels.h"
#include "opinfo/scenario_list.h"
#include "opinfo/sizes.h"

/* A case's rough cost: microseconds for the calls, and elements handled in each microsecond. */
enum { FIXED_COST = 60, ELEMENTS_PER_MICROSECOND = 50 };

typedef struct op_source {
  const dg_selection *selection;
  dg_strings rerun_options;
  uint64_t *cpu_wrong;
  dg_table table;
  dg_judge judge;
  dg_ids listed; /* of a level's cases */
  dg_precedents precedents;
} op_source;

dg_status dg_op_table_open(const dg_registry *registry, const dg_schemas *schemas, dg_table *table,
                           dg_error *error) {
  const char *folder = dg_arena_printf(&table->arena, "%s/opinfo/ops", dg_data_folder());
  return dg_table_load(folder, registry, schemas, table, error);
}

bool dg_selection_may_have_row(const dg_selection *selection, const dg_row *row, dg_arena *arena) {
  if (!dg_selection_has_op(selection, row->schema->base)) return false;
  for (int form = 0; form < DG_FORM_COUNT; form++) {
    if (row->forms[form] &&
        dg_selection_may_have(selection,
                              dg_arena_printf(arena, "core/%s/", row->forms[form]->name)))
      return true;
  }
  return false;
}

uint32_t dg_op_case_cost(int64_t elements) {
  return FIXED_COST + (uint32_t)fmin((double)elements / ELEMENTS_PER_MICROSECOND, INT32_MAX);
}

dg_status dg_op_case_parse(const dg_table *table, const char *id, uint64_t seed,
                           dg_scenario *scenario, const char **text, dg_error *error) {
  dg_id parts = dg_id_parse(id);
  char name[128];
  *text = parts.scenario.start;
  if (!parts.scenario.length || parts.name.length >= sizeof name)
    return DG_FAIL(error, DG_BAD_INPUT, "'%s' is not of the form core/OP/DTYPE/SCENARIO", id);
  memcpy(name, parts.name.start, parts.name.length);
  name[parts.name.length] = '\0';
  dg_form_kind form = DG_FORM_OWN;
  const dg_row *row =
      dg_span_is(parts.suite, "core") ? dg_table_find(table, name, *text, &form) : NULL;
  if (!row) return DG_FAIL(error, DG_BAD_INPUT, "'%s' is not a case of the op table", id);
  if (!(row->dtypes & DG_DTYPE_BIT(parts.dtype))) {
    const char *given = id + parts.name_end + 1;
    return DG_FAIL(error, DG_BAD_INPUT, "%s has no dtype '%.*s'", name, (int)strcspn(given, "/"),
                   given);
  }
  *scenario = dg_scenario_plain(row, form, parts.dtype, seed);
  return dg_scenario_apply(scenario, *text, error);
}

static void close_source(void *state) {
  op_source *source = state;
  dg_judge_free(&source->judge);
  dg_precedents_free(&source->precedents);
  dg_table_free(&source->table);
  dg_ids_free(&source->listed);
  free(source);
}

static dg_status open_source(const dg_environment *environment, void **state, dg_error *error) {
  op_source *source = dg_allocated(calloc(1, sizeof *source));
  source->selection = environment->selection;
  source->rerun_options = environment->rerun_options;
  source->cpu_wrong = environment->cpu_wrong;
  source->precedents.path = environment->precedents;
  dg_status status = DG_OK;
  if (dg_selection_has_suite(environment->selection, "core")) {
    status = dg_op_table_open(environment->registry, environment->schemas, &source->table, error);
  }
  if (status != DG_OK) close_source(source);
  *state = status == DG_OK ? source : NULL;
  return status;
}

/* Most devices run no case that needs `large_memory`, so its true cost would leave a shard idle. */
static uint32_t cost_of(const dg_row *row, const dg_listed_scenario *item) {
  double elements = (double)item->elements * fmax(row->slowness, 1);
  if (dg_equal(item->needs, "large_memory")) elements = fmin(elements, HUGE_TOTAL);
  return dg_op_case_cost((int64_t)elements) * (1 + item->calls + item->shapes);
}

static dg_case describe(const dg_row *row, const dg_listed_scenario *item, dg_form_kind form,
                        dg_dtype dtype, dg_arena *arena) {
  const char *name = row->forms[form]->name;
  uint64_t identity = dg_hash(dtype, row->schema->name, strlen(row->schema->name));
  dg_case test = {
      .suite = "core",
      .op = row->schema->base,
      .dtype = dtype,
      .other_dtypes = dg_other_dtypes(row, item, dtype),
      .backward = item->backward,
      .risky = item->risky,
      .bad_index = item->bad_index,
      .needs = row->needs,
      .group = identity ^ item->spec,
      .shape = item->shape,
      .signature = dg_hash(identity ^ item->signature, name, strlen(name)),
      .later_signatures = item->history
                              ? DG_HISTORY_STEPS - 2
                              : item->shapes, /* a history's second call changes only values */
      .cost = cost_of(row, item),
  };
  test.needs.capacity = test.needs.count; /* so that a push copies the row's list */
  if (item->needs) DG_PUSH(arena, &test.needs, item->needs);
  return test;
}

static dg_status list_row(op_source *source, const dg_row *row, dg_arena *arena, dg_text *id,
                          dg_case_sink sink, void *user, dg_error *error) {
  if (!dg_selection_may_have_row(source->selection, row, arena)) return DG_OK;
  dg_level level = source->selection->level;
  dg_scenario_list list = level ? dg_scenario_list_of_level(row, level, arena)
                                : dg_scenario_list_for(row, source->selection->depth, arena);
  for (int turn = DG_BOOL; turn < DG_DTYPE_COUNT; turn++) {
    /* The plain call must come first, and a level has it only in the widest dtype. */
    int dtype = level ? DG_DTYPE_COUNT - 1 - (turn - DG_BOOL) : turn;
    for (const dg_listed_scenario *item = list.items.items;
         item < list.items.items + list.items.count; item++) {
      for (int form = 0; form < DG_FORM_COUNT; form++) {
        if (!row->forms[form] || !(item->dtypes[form] & DG_DTYPE_BIT(dtype))) continue;
        dg_case test = describe(row, item, form, dtype, arena);
        const char *parts[] = {
            "core/", row->forms[form]->name, "/", dg_dtype_table[dtype].name, "/", item->text};
        dg_text_clear(id);
        for (size_t i = 0; i < DG_COUNT(parts); i++) dg_text_add(id, parts[i]);
        test.id = dg_text_string(id);
        if (level) dg_ids_put(&source->listed, dg_id_hash(test.id), 0);
        DG_TRY(sink(user, &test, error));
      }
    }
  }
  return DG_OK;
}

/* A level is the same on every torch, so its cases are planned even where no row gives them. */
static dg_status list_absent(const op_source *source, dg_case_sink sink, void *user,
                             dg_error *error) {
  const dg_level_cases *cases = dg_level_cases_all();
  for (const dg_level_case *one = cases->items; one < cases->items + cases->count; one++) {
    if (one->level > source->selection->level || one->is_c_test ||
        dg_ids_get(&source->listed, dg_id_hash(one->id)) >= 0)
      continue;
    dg_case test = {.id = one->id,
                    .suite = "core",
                    .op = one->op,
                    .dtype = dg_id_parse(one->id).dtype,
                    .cost = FIXED_COST,
                    .absent = true};
    DG_TRY(sink(user, &test, error));
  }
  return DG_OK;
}

static dg_status list_cases(void *state, dg_case_sink sink, void *user, dg_error *error) {
  op_source *source = state;
  dg_arena arena = {0};
  dg_text id = {0};
  dg_status status = DG_OK;
  for (size_t i = 0; i < source->table.rows.count && status == DG_OK; i++) {
    status = list_row(source, source->table.rows.items[i], &arena, &id, sink, user, error);
    dg_arena_reset(&arena);
  }
  if (status == DG_OK && source->selection->level) status = list_absent(source, sink, user, error);
  if (source->cpu_wrong) *source->cpu_wrong = dg_count_cpu_wrong(&source->table, source->selection);
  dg_text_free(&id);
  dg_arena_free(&arena);
  return status;
}

/* Fresh pages for each large tensor would cost more than most kernels do. */
static void keep_freed_memory(void) {
  enum { KEPT = 1 << 29 };
  dg_heap_keep(KEPT);
}

static void run_case(void *state, const dg_device *device, const dg_job *job,
                     dg_observation *seen) {
  op_source *source = state;
  dg_scenario scenario;
  const char *text = NULL;
  dg_error error;
  *device->phase = DG_PHASE_HOST;
  if (dg_op_case_parse(&source->table, job->id, source->selection->seed, &scenario, &text,
                       &error) != DG_OK) {
    dg_observe(seen, DG_SAW_HARNESS_FAIL, "%s", error.message);
    return;
  }
  if (!source->judge.device) keep_freed_memory();
  source->judge.device = device;
  source->judge.tolerance = job->tolerance;
  dg_judge_scenario(&source->judge, &scenario, seen);
  if (!dg_judge_over_time(&source->judge, &scenario, job->timeout / 2, seen) || !job->diagnose)
    return;
  const dg_verdict verdict = dg_verdict_of(seen, device->profile);
  if (verdict == DG_MISSING) dg_blame_inner_ops(&source->judge, &scenario, seen);
  if (verdict != DG_FAILED) return;
  device->publish(seen);
  *device->phase = DG_PHASE_DIAGNOSIS;
  dg_diagnose(&source->judge, &source->precedents,
              &(dg_failed_case){job->id, text, &scenario, &source->rerun_options}, seen);
}

const dg_source dg_op_source = {open_source, list_cases, run_case, close_source};
