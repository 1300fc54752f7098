#include "reports/causes/causes.h"

#include <stdlib.h>
#include <string.h>

#include "reports/causes/clusters.h"

static struct dg_evidence *evidence_of(dg_causes *causes) {
  if (!causes->evidence) causes->evidence = DG_NEW(&causes->arena, struct dg_evidence, 1);
  return causes->evidence;
}

static dg_site *site_named(dg_causes *causes, const char *name) {
  struct dg_evidence *evidence = evidence_of(causes);
  dg_site *site = dg_map_get(&evidence->by_name, name);
  if (site) return site;
  site = DG_NEW(&causes->arena, dg_site, 1);
  site->name = dg_arena_strdup(&causes->arena, name);
  site->is_op = dg_corpus_op(name);
  dg_map_put(&evidence->by_name, site->name, site);
  DG_PUSH(&causes->arena, &evidence->sites, site);
  return site;
}

/* C tests share the core suite with ops, but have no overloads and no scenario `dense`. */
static dg_site *home_of(dg_causes *causes, const dg_record *record, const dg_id *id) {
  dg_site *site = site_named(causes, record->op ? record->op : record->id);
  if (!site->is_op && dg_span_is(id->suite, "core"))
    site->is_op = dg_span_is(id->scenario, "dense") || memchr(id->name.start, '.', id->name.length);
  return site;
}

static bool is_absence(dg_verdict status) { return status == DG_MISSING || status == DG_FALLBACK; }

static dg_failure *read_failure(dg_causes *causes, const dg_record *record) {
  dg_arena *arena = &causes->arena;
  dg_id id = dg_id_parse(record->id);
  dg_failure *failure = DG_NEW(arena, dg_failure, 1);
  *failure = dg_failure_read(record, arena);
  failure->home = home_of(causes, record, &id);
  failure->home->is_op |= failure->smallest || dg_id_is_of_call(&id);
  if (failure->effect >= DG_GIVES_NO_DTYPE && failure->effect <= DG_GIVES_FALLBACK)
    DG_PUSH(arena, &causes->evidence->absences, failure);
  return failure;
}

static void add_pass(dg_causes *causes, dg_site *site, const dg_record *record, dg_demands given,
                     uint64_t twin) {
  DG_PUSH(&causes->arena, &site->passes,
          (dg_pass){given.traits, given.options, twin, given.size, record->dtype,
                    record->status != DG_PASS});
}

void dg_causes_add(dg_causes *causes, const dg_record *record) {
  dg_failure *failure = read_failure(causes, record);
  DG_PUSH(&causes->arena, &causes->evidence->failures, failure);
  dg_count_sole_trigger(failure, causes->evidence->support);
  /* It shows where the op's other faults end. */
  if (failure->unsteady) add_pass(causes, failure->home, record, failure->given, failure->twin);
  causes->cases++;
}

void dg_causes_note(dg_causes *causes, const dg_record *record) {
  dg_id id = dg_id_parse(record->id);
  dg_site *site = home_of(causes, record, &id);
  if (is_absence(dg_failure_status(record))) read_failure(causes, record);
  if (record->status == DG_PASS)
    add_pass(causes, site, record, dg_demands_of(&id), dg_twin_of(&id));
}

/* A failure that was not diagnosed, since a like one was, has that one's trigger. */
static void follow_likenesses(const dg_failures *failures) {
  dg_map by_id = {0};
  for (size_t i = 0; i < failures->count; i++) {
    if (failures->items[i]->diagnosed)
      dg_map_put(&by_id, failures->items[i]->record.id, failures->items[i]);
  }
  for (size_t i = 0; i < failures->count; i++) {
    dg_failure *failure = failures->items[i];
    const char *id = failure->record.evidence.texts[DG_LIKE];
    const dg_failure *like = id ? dg_map_get(&by_id, id) : NULL;
    if (!like || (like->needed.traits & ~failure->needed.traits)) continue;
    failure->needed = like->needed;
    failure->rare = like->rare;
    failure->threshold = like->threshold;
  }
  dg_map_free(&by_id);
}

/* No op is blamed in a case with a race, which a stand-in would hide. Where its failure needs no
 * race, another case with the same smallest call tells who is at fault. */
static void share_blame(const dg_failures *failures) {
  dg_map by_smallest = {0};
  for (size_t i = 0; i < failures->count; i++) {
    dg_failure *failure = failures->items[i];
    if (failure->smallest && failure->record.evidence.blame == DG_BLAME_INNER_OP) {
      const dg_failure *known = dg_map_get(&by_smallest, failure->smallest);
      if (!known || strcmp(failure->record.id, known->record.id) < 0)
        dg_map_put(&by_smallest, failure->smallest, failure);
    }
  }
  for (size_t i = 0; i < failures->count; i++) {
    dg_failure *failure = failures->items[i];
    if (!failure->smallest || failure->foundation ||
        !(failure->given.traits & (DG_HAS(STREAM) | DG_HAS(FREED))))
      continue;
    const dg_failure *blamed = dg_map_get(&by_smallest, failure->smallest);
    if (!blamed) continue;
    failure->culprit = blamed->culprit;
    failure->met = blamed->met;
  }
  dg_map_free(&by_smallest);
}

typedef struct ranked {
  dg_root_cause cause;
  size_t users; /* the models that call one of its ops, in any dtype; all rest on a foundation */
  bool common;  /* it shows in a floating dtype that models compute in */
  bool plain;
} ranked;

/* Where one trigger brings both small errors and gross ones, the gross ones describe the cause. */
static const dg_cluster *worst_of(const dg_cluster *lead, const dg_clusters *tree) {
  for (size_t i = 0; i < tree->count && lead->effect == DG_GIVES_SMALL_ERRORS; i++) {
    const dg_cluster *gross = tree->items[i];
    if (gross->effect == DG_GIVES_WRONG_VALUES && !gross->indirect &&
        gross->trigger == lead->trigger &&
        (!lead->in_float32 || dg_trigger_is_telling(gross->trigger)))
      return gross;
  }
  return lead;
}

/* An op may meet a fault in every call, and so outrank the ops that show what the fault needs. */
static const dg_cluster *most_telling(const dg_cluster *root) {
  const dg_cluster *best = root;
  for (size_t i = 0; i < root->tree.count && !dg_trigger_is_telling(root->trigger); i++) {
    const dg_cluster *other = root->tree.items[i];
    if (!root->unsteady && !root->foundation && !other->indirect && !other->stray &&
        other->effect == root->effect && dg_trigger_is_telling(other->trigger) &&
        dg_has_needs(root, root->meets, other) && other->kin->sites > best->kin->sites)
      best = other;
  }
  return best;
}

static ranked cause_of(const dg_cluster *root, dg_arena *arena) {
  dg_root_cause cause = {0};
  dg_corpus_models models = 0, users = 0;
  for (size_t i = 0; i < root->tree.count; i++) {
    const dg_cluster *cluster = root->tree.items[i];
    const dg_op_use *use = dg_corpus_op(cluster->site->name);
    users |= use ? use->models : 0;
    DG_PUSH(arena, &cause.ops, cluster->site->name);
    for (size_t k = 0; k < cluster->failures.count; k++) {
      const dg_failure *failure = cluster->failures.items[k];
      DG_PUSH(arena, &cause.ids, failure->record.id);

      if (failure->record.dtype) cause.dtypes |= DG_DTYPE_BIT(failure->record.dtype);
      models |= dg_models_meeting(failure);
    }
  }
  dg_strings_sort(&cause.ids);
  dg_ops_sort(&cause.ops);
  cause.models = (size_t)dg_corpus_count(models);
  dg_cluster described = *worst_of(most_telling(root), &root->tree);
  described.tree = root->tree;
  dg_cause_describe(&described, &cause, arena);
  const dg_dtypes common =
      DG_DTYPE_BIT(DG_FLOAT32) | DG_DTYPE_BIT(DG_BFLOAT16) | DG_DTYPE_BIT(DG_FLOAT16);
  return (ranked){cause, root->foundation ? SIZE_MAX : (size_t)dg_corpus_count(users),
                  cause.dtypes & common, root->trigger >= DG_ON_BACKWARD};
}

static int by_harm(const void *a, const void *b) {
  const ranked *left = a, *right = b;
  const dg_root_cause *first = &left->cause, *second = &right->cause;
  if (first->severity != second->severity) return first->severity < second->severity ? -1 : 1;
  if (first->models != second->models) return first->models > second->models ? -1 : 1;
  if (left->common != right->common) return left->common ? -1 : 1;
  if (left->users != right->users) return left->users > right->users ? -1 : 1;
  if (left->plain != right->plain) return left->plain ? -1 : 1;
  if (first->ids.count != second->ids.count) return first->ids.count > second->ids.count ? -1 : 1;
  return strcmp(first->example.id, second->example.id);
}

static int by_name(const void *a, const void *b) {
  return strcmp((*(dg_site *const *)a)->name, (*(dg_site *const *)b)->name);
}

void dg_causes_find(dg_causes *causes) {
  struct dg_evidence *evidence = causes->evidence;
  dg_arena *arena = &causes->arena;
  if (!evidence) return;
  follow_likenesses(&evidence->failures);
  share_blame(&evidence->failures);
  for (size_t i = 0; i < evidence->failures.count; i++) {
    dg_site *site = site_named(causes, evidence->failures.items[i]->culprit);
    DG_PUSH(arena, &site->failures, evidence->failures.items[i]);
  }
  qsort(evidence->sites.items, evidence->sites.count, sizeof(dg_site *), by_name);
  for (size_t i = 0; i < evidence->sites.count; i++)
    dg_site_sum_up_passes(evidence->sites.items[i]);
  for (size_t i = 0; i < evidence->sites.count; i++)
    dg_site_split(evidence->sites.items[i], evidence, arena);
  dg_clusters_join(evidence, arena);
  dg_clusters roots = {0};
  for (size_t i = 0; i < evidence->sites.count; i++) {
    const dg_clusters *clusters = &evidence->sites.items[i]->clusters;
    for (size_t k = 0; k < clusters->count; k++) {
      dg_cluster *root = dg_cluster_root(clusters->items[k]);
      if (root->tree.count == 0) DG_PUSH(arena, &roots, root);
      DG_PUSH(arena, &root->tree, clusters->items[k]);
    }
  }
  ranked *all = DG_NEW(arena, ranked, roots.count);
  for (size_t i = 0; i < roots.count; i++) all[i] = cause_of(roots.items[i], arena);
  qsort(all, roots.count, sizeof *all, by_harm);
  for (size_t i = 0; i < roots.count; i++) DG_PUSH(arena, &causes->list, all[i].cause);
  dg_causes_want(causes);
}

void dg_causes_free(dg_causes *causes) {
  if (causes->evidence) dg_map_free(&causes->evidence->by_name);
  dg_arena_free(&causes->arena);
  *causes = (dg_causes){0};
}
