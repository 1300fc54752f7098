/* A line of the index is "model NAME KIND DTYPE inference|training", or, for the model above it,
 * "OVERLOAD DTYPE CALLS". Tabs separate the fields. */
#include "opinfo/corpus.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "base/text.h"
#include "model/id.h"
#include "opinfo/corpus.tsv.h"

enum { MOST_FIELDS = 5 };

static struct {
  dg_arena arena;
  dg_corpus corpus;
  dg_map ops, overloads;
} loaded;

int dg_corpus_count(dg_corpus_models models) { return __builtin_popcountll(models); }

static void add_use(dg_op_uses *uses, dg_map *by_name, const dg_op_use *more) {
  dg_op_use *use = dg_map_get(by_name, more->name);
  if (!use) {
    use = DG_NEW(&loaded.arena, dg_op_use, 1);
    *use = (dg_op_use){.name = more->name, .base = more->base};
    dg_map_put(by_name, use->name, use);
    DG_PUSH(&loaded.arena, uses, use);
  }
  use->models |= more->models;
  use->inference |= more->inference;
  use->training |= more->training;
  use->calls += more->calls;
}

static void add_calls(const char *overload, dg_dtype dtype, size_t calls) {
  dg_corpus *corpus = &loaded.corpus;
  dg_corpus_model *model = &corpus->models.items[corpus->models.count - 1];
  const dg_id id = {.name = {overload, strlen(overload)}};
  dg_op_use use = {.name = overload,
                   .base = dg_span_copy(dg_id_base_name(&id), &loaded.arena),
                   .models = DG_CORPUS_BIT(corpus->models.count - 1),
                   .inference = model->training ? 0 : DG_DTYPE_BIT(dtype),
                   .training = model->training ? DG_DTYPE_BIT(dtype) : 0,
                   .calls = calls};
  model->calls += calls;
  add_use(&corpus->overloads, &loaded.overloads, &use);
  use.name = use.base;
  add_use(&corpus->ops, &loaded.ops, &use);
}

static void read_line(char *line) {
  const char *fields[MOST_FIELDS] = {0};
  char *rest = NULL;
  for (int i = 0; i < MOST_FIELDS; i++) fields[i] = strtok_r(i ? NULL : line, "\t", &rest);
  if (dg_equal(fields[0], "model")) {
    DG_PUSH(&loaded.arena, &loaded.corpus.models,
            (dg_corpus_model){.name = fields[1],
                              .kind = fields[2],
                              .dtype = dg_dtype_parse(fields[3]),
                              .training = dg_equal(fields[4], "training")});
  } else if (fields[2] && loaded.corpus.models.count) {
    add_calls(fields[0], dg_dtype_parse(fields[1]), strtoul(fields[2], NULL, 10));
  }
}

static int by_use(const void *left, const void *right) {
  const dg_op_use *a = *(const dg_op_use *const *)left, *b = *(const dg_op_use *const *)right;
  int models = dg_corpus_count(b->models) - dg_corpus_count(a->models);
  if (models) return models;
  if (a->calls != b->calls) return a->calls > b->calls ? -1 : 1;
  return strcmp(a->name, b->name);
}

static void rank(dg_op_uses *uses) {
  if (uses->count) qsort((void *)uses->items, uses->count, sizeof(dg_op_use *), by_use);
  for (size_t i = 0; i < uses->count; i++) uses->items[i]->rank = i;
}

static void load(void) {
  char *text = dg_arena_strdup(&loaded.arena, dg_asset_corpus_tsv), *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
    read_line(line);
  rank(&loaded.corpus.ops);
  rank(&loaded.corpus.overloads);
}

const dg_corpus *dg_corpus_get(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  return &loaded.corpus;
}

const dg_corpus_model *dg_corpus_model_find(const char *name) {
  const dg_corpus *corpus = dg_corpus_get();
  for (size_t i = 0; i < corpus->models.count; i++) {
    if (dg_equal(corpus->models.items[i].name, name)) return &corpus->models.items[i];
  }
  return NULL;
}

static const dg_op_use *find(const dg_map *by_name, const char *name) {
  dg_corpus_get();
  return name ? dg_map_get(by_name, name) : NULL;
}

const dg_op_use *dg_corpus_op(const char *name) { return find(&loaded.ops, name); }
const dg_op_use *dg_corpus_overload(const char *name) { return find(&loaded.overloads, name); }
