/* Which of the shipped models and levels a failure stands in the way of. */
#include <stdlib.h>
#include <string.h>

#include "opinfo/levels.h"
#include "reports/causes/clusters.h"

static dg_corpus_models training_models(void) {
  const dg_corpus *corpus = dg_corpus_get();
  dg_corpus_models training = 0;
  for (size_t i = 0; i < corpus->models.count; i++)
    training |= corpus->models.items[i].training ? DG_CORPUS_BIT(i) : 0;
  return training;
}

static dg_corpus_models users_of(const char *op, const dg_failure *failure) {
  const dg_op_use *use = dg_corpus_op(op);
  if (!use) return 0;
  /* An op that passes nowhere is taken to fail in the dtypes that were not tried too. */
  bool partly = failure->home->passes.count || failure->foundation;
  bool used = (use->inference | use->training) & DG_DTYPE_BIT(failure->record.dtype);
  return used || !partly || !failure->record.dtype ? use->models : 0;
}

dg_corpus_models dg_models_meeting(const dg_failure *failure) {
  dg_span model = dg_id_parse(failure->record.id).model;
  const dg_corpus *corpus = dg_corpus_get();
  for (size_t i = 0; model.length && i < corpus->models.count; i++) {
    if (dg_span_is(model, corpus->models.items[i].name)) return DG_CORPUS_BIT(i);
  }
  dg_corpus_models models = users_of(failure->op, failure);
  if (failure->needed.traits & DG_HAS(BACKWARD)) models &= training_models();
  bool inner = !failure->foundation && !dg_equal(failure->op, failure->culprit);
  return models | (inner ? users_of(failure->culprit, failure) : 0);
}

static int most_used_first(const void *a, const void *b) {
  const char *left = *(const char *const *)a, *right = *(const char *const *)b;
  const dg_op_use *first = dg_corpus_op(left), *second = dg_corpus_op(right);
  if (first == second) return strcmp(left, right);
  return !second || (first && first->rank < second->rank) ? -1 : 1;
}

void dg_ops_sort(dg_strings *ops) {
  dg_strings_sort(ops);
  size_t kept = 0;
  for (size_t i = 0; i < ops->count; i++) {
    if (!kept || !dg_equal(ops->items[kept - 1], ops->items[i])) ops->items[kept++] = ops->items[i];
  }
  ops->count = kept;
  if (kept) qsort((void *)ops->items, kept, sizeof(char *), most_used_first);
}

typedef struct want {
  dg_wanted_kernel kernel;
  dg_corpus_models models;
} want;

/* A kernel that only the negative bit or an out= form calls for holds up no model. */
static bool is_on_main_path(const dg_failure *failure) {
  if (failure->home->passes.count == 0 && dg_equal(failure->op, failure->culprit)) return true;
  return !(failure->needed.traits & ~(DG_HAS(BACKWARD) | DG_HAS(OPTION)));
}

static dg_level level_of(const dg_failure *failure) {
  bool wholly = failure->home->passes.count == 0 && is_on_main_path(failure) &&
                !(failure->needed.traits & DG_HAS(BACKWARD));
  for (int level = DG_BRINGUP; level <= DG_TRAINING; level++) {
    if (dg_level_has_case(level, failure->record.id)) return level;
    if (wholly && (dg_level_has_op(level, failure->op) || dg_level_has_op(level, failure->culprit)))
      return level;
  }
  return DG_NO_LEVEL;
}

static int urgency(dg_level level) { return level ? DG_TRAINING + 1 - (int)level : 0; }

static void add_case(want *wanted, const dg_failure *failure, dg_arena *arena) {
  dg_wanted_kernel *kernel = &wanted->kernel;
  kernel->cases++;
  kernel->missing |= failure->effect != DG_GIVES_FALLBACK;
  if (!dg_equal(failure->op, kernel->op)) DG_PUSH(arena, &kernel->blocked, failure->op);
  dg_level level = level_of(failure);
  if (urgency(level) > urgency(kernel->level)) kernel->level = level;
  if (is_on_main_path(failure)) wanted->models |= dg_models_meeting(failure);
}

static int most_wanted_first(const void *a, const void *b) {
  const dg_wanted_kernel *left = &(*(want *const *)a)->kernel,
                         *right = &(*(want *const *)b)->kernel;
  if (left->level != right->level) return urgency(right->level) - urgency(left->level);
  if (left->models != right->models) return left->models > right->models ? -1 : 1;
  if (left->missing != right->missing) return left->missing ? -1 : 1;
  if (left->blocked.count != right->blocked.count)
    return left->blocked.count > right->blocked.count ? -1 : 1;
  if (left->cases != right->cases) return left->cases > right->cases ? -1 : 1;
  return strcmp(left->op, right->op);
}

void dg_causes_want(dg_causes *causes) {
  dg_arena *arena = &causes->arena;
  const dg_failures *absences = &causes->evidence->absences;
  DG_LIST_OF(want *) all = {0};
  dg_map by_op = {0};
  for (size_t i = 0; i < absences->count; i++) {
    const dg_failure *failure = absences->items[i];
    if (!failure->home->is_op && dg_equal(failure->op, failure->culprit)) continue;
    want *wanted = dg_map_get(&by_op, failure->culprit);
    if (!wanted) {
      wanted = DG_NEW(arena, want, 1);
      wanted->kernel.op = failure->culprit;
      dg_map_put(&by_op, failure->culprit, wanted);
      DG_PUSH(arena, &all, wanted);
    }
    add_case(wanted, failure, arena);
  }
  dg_map_free(&by_op);
  for (size_t i = 0; i < all.count; i++) {
    dg_ops_sort(&all.items[i]->kernel.blocked);
    all.items[i]->kernel.models = (size_t)dg_corpus_count(all.items[i]->models);
  }
  if (all.count) qsort(all.items, all.count, sizeof(want *), most_wanted_first);
  dg_corpus_models waiting = 0;
  dg_level next = DG_NO_LEVEL;
  for (size_t i = all.count; i-- > 0;) {
    dg_wanted_kernel *kernel = &all.items[i]->kernel;
    kernel->completed_models = (size_t)dg_corpus_count(all.items[i]->models & ~waiting);
    if (kernel->level != next) kernel->completed_level = kernel->level;
    waiting |= all.items[i]->models;
    next = kernel->level;
  }
  for (size_t i = 0; i < all.count; i++) DG_PUSH(arena, &causes->wanted, all.items[i]->kernel);
}
