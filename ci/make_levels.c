/* Makes the list of a new version of the levels, from the corpus and the op table:
 *
 *   cmake --build build/release --target ci_make_levels
 *   build/release/python/devgauge/bin/ci_make_levels > opinfo/levels/v2.txt
 *
 * Each level starts from the one before, and takes the combined case that covers most, weighed by
 * the number of models that use the op, until it has its signatures. A released list is never made
 * again: the corpus and the table may since have grown. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/ops/op_case.h"
#include "harness/plan/context.h"
#include "opinfo/combined.h"
#include "opinfo/corpus.h"

#define BIT(dtype) DG_DTYPE_BIT(DG_##dtype)
static const dg_dtypes FIRST_DTYPES = BIT(FLOAT32) | BIT(INT64) | BIT(BOOL);
static const dg_dtypes FLOATS = BIT(FLOAT32) | BIT(FLOAT16) | BIT(BFLOAT16);

/* Each line of the list is one signature, or several with `history`. */
static const size_t LINES[] = {[DG_BRINGUP] = 160, [DG_INFERENCE] = 1600, [DG_TRAINING] = 8600};

/* In every dtype of a level: what torch asks of any backend, and what moves data about. */
static const char *const FOUNDATIONS[] = {"empty.memory_format",
                                          "empty_strided",
                                          "as_strided",
                                          "view",
                                          "reshape",
                                          "resize_",
                                          "copy_",
                                          "_to_copy",
                                          "clone",
                                          "_local_scalar_dense",
                                          "slice.Tensor",
                                          "select.int",
                                          "permute",
                                          "expand",
                                          "transpose.int",
                                          "unsqueeze",
                                          "zeros",
                                          "full",
                                          "fill_.Scalar",
                                          "arange",
                                          "cat"};
/* With these, the rest of bringup. */
static const char *const FIRST_OPS[] = {
    "t",          "add.Tensor", "sub.Tensor", "mul.Tensor",
    "div.Tensor", "neg",        "eq.Scalar",  "where.self",
    "relu",       "mm",         "addmm",      "bmm",
    "_softmax",   "mean.dim",   "embedding",  "sum.dim_IntList"};
static const char *const TRANSFERS[] = {"upload_dense", "download_dense"};

#define STRIDED(ids)                                                                           \
  ids "=transposed*", ids "=sliced*", ids "=padded*", ids "=channels_last*", ids "=permuted*", \
      ids "=expanded*"
#define STRIDED_OUT(form) STRIDED("core/" form "/*out")

/* Globs of the ids that no level holds. `standard` has each of these conditions alone. */
static const char *const UNFAIR[] = {
    /* Kernels, forms and dtypes that no model reaches. */
    "*/3d*", "*/transposed_3d*", "*/integer*", "core/copy/*", "core/fill.*", "core/histc*float16/*",
    "core/_amp_*/bfloat16/*", "core/*pool*/int64/*", "core/scatter*reduce*/bool/*",
    /* The CPU raises, and a level asks for answers. */
    "core/*argm??*=0", "core/*aminmax*=0", "core/max*=0", "core/min*=0",
    "core/split_with_sizes/*dims=*,outer*",
    /* Operands that the public function never hands to these kernels. */
    STRIDED_OUT("*pool*"), STRIDED_OUT("nll_loss*"), "core/max_pool*.*/*=channels_last*",
    "core/binary_cross_entropy.out/*", "core/native_batch_norm.out/*",
    STRIDED("core/native_group_norm*"), "core/native_group_norm*history",
    "core/native_layer_norm_backward/*=channels_last*", "core/native_layer_norm_backward/*mean=*",
    "core/native_layer_norm_backward/*rstd=*",
    "core/native_batch_norm_backward/*=channels_last*running_*=*",
    "core/_weight_norm*=channels_last*",
    /* Only a device with storage can grow a view. */
    "core/resize_/*self=*",
    /* The CPU's own kernel is wrong. */
    STRIDED_OUT("*softmax*"), STRIDED_OUT("gelu.out/float32"),
    "core/native_batch_norm*backward*=channels_last*weight=*", "core/gelu*=inf",
    "core/_ctc_loss*joined*targets=*", "core/_ctc_loss*joined*all=transposed*",
    /* PyTorch's own GPU kernels fault, so the case would run only with --dangerous. */
    "core/scaled_dot*=offset*", "core/scaled_dot*=padded*", "core/scaled_dot*=1,*",
    "core/scaled_dot*history", "core/scaled_dot*decoding,*=transposed*",
    "core/scaled_dot*decoding,*=channels_last*", "core/embedding*n=0",
    /* A sound kernel may overflow on the way, or lose a long or cancelling sum in 16 bits. */
    "core/*norm*=huge", "core/gelu*=large", "core/hardswish*=large", "core/*addc*=large",
    "core/remainder*=large", "core/softplus_backward*=large", "core/prod*float16/*=4163*",
    "core/*norm*backward,*shifted*", "*/float16/*backward,*=65603*",
    "core/reciprocal/float16/*backward*", "core/rsqrt/float16/*backward*",
    "core/*norm/float16/*backward*ord=*", "core/*embedding*float16/*=65603*",
    "core/*embedding*float16/*=4163*", "*float16/*indices=expanded*", "*float16/*index=expanded*",
    "core/*softmax*=65603*incoming=constant*", "core/*norm*float16/*incoming=constant*",
    "core/*norm*=65603*incoming=constant*", "core/*batch_norm*incoming=constant*",
    "core/*lerp*=large", "core/prod*float16/*=65603*", "core/pow*/float16/*backward*exponent=-*",
    "core/prod*float16/*backward,dims=6*", "core/*index_put*float16/accumulate,k=65603*",
    "core/*index_put*float16/accumulate,k=4163*", "core/*index_put*float16/accumulate,k=1091*",
    /* Equal values may be sorted either way, and the gradient follows them. */
    "core/sort*float16/*backward,*=*", "core/topk*float16/*backward,*=*",
    "core/sort*backward*self=expanded*", "core/topk*backward*self=expanded*"};
static const char *const NOT_IN_BRINGUP[] = {"*=65603*", "*=4163*", "*rank=5*", "*rank=6*",
                                             "*=far",    "*=huge",  "*=large",  "*=tiny",
                                             "*=zeros",  "*/to_*",  "*freed"};
/* Each takes several compiles, or a long one. */
static const char *const ONLY_IN_TRAINING[] = {"*total=*", "*history", "*out=permuted*",
                                               "core/unbind*dims=6*", "core/split*dims=6*"};
/* Of an op that one model uses, these wait for training too. */
static const char *const RARER_VALUES[] = {"*=zeros", "*=far", "*=huge", "*=large", "*=tiny"};

typedef struct source {
  dg_combination_limits limits;
  dg_combiner *combiner;
  double weight;
  double bound; /* on its next case's weighed gain, which others can only lower */
  const dg_row *row;
} source;

typedef struct line {
  const char *heading, *text;
  size_t order;
} line;

typedef struct maker {
  dg_arena arena;
  dg_table table;
  dg_ids covered;
  DG_LIST_OF(line) lines;
} maker;

static void add_line(maker *m, const char *kind, const char *op, dg_level level, const char *id,
                     dg_strings values) {
  const char *text = dg_arena_printf(&m->arena, "%s %s", dg_level_name(level), strchr(id, '/') + 1);
  for (size_t i = 0; i < values.count; i++)
    text = dg_arena_printf(&m->arena, "%s %s", text, values.items[i]);
  line one = {dg_arena_printf(&m->arena, "%s %s", kind, op), text, m->lines.count};
  DG_PUSH(&m->arena, &m->lines, one);
}

static void add_transfers(maker *m, dg_level level, dg_dtypes dtypes) {
  for (size_t i = 0; i < DG_COUNT(TRANSFERS); i++) {
    for (int dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++) {
      if (!(dtypes & DG_DTYPE_BIT(dtype))) continue;
      const char *stem =
          dg_arena_printf(&m->arena, "core/%s/%s", TRANSFERS[i], dg_dtype_table[dtype].name);
      add_line(m, "test", TRANSFERS[i], level, dg_arena_printf(&m->arena, "%s/plain", stem),
               (dg_strings){0});
      add_line(m, "test", TRANSFERS[i], level, dg_arena_printf(&m->arena, "%s/shape=tail", stem),
               (dg_strings){0});
    }
  }
}

static bool is_among(const dg_row *row, const char *const *names, size_t count) {
  for (size_t i = 0; i < count; i++) {
    for (int form = 0; form < DG_FORM_COUNT; form++) {
      if (row->forms[form] && dg_equal(row->forms[form]->name, names[i])) return true;
    }
  }
  return false;
}

/* A model that is recorded in one floating-point type runs in the others too. */
static dg_dtypes dtypes_of(const dg_op_use *use, dg_level level) {
  if (!use || level == DG_BRINGUP) return 0;
  dg_dtypes used = use->inference | (level == DG_TRAINING ? use->training : 0);
  return (used & FIRST_DTYPES) | (used & (FLOATS | BIT(FLOAT64)) ? FLOATS : 0);
}

/* The training models call only some of these, but `backward` cases reach them all. */
static bool is_gradient_of_used_op(const dg_row *row, dg_arena *arena) {
  const char *base = row->schema->base, *end = strstr(base, "_backward");
  return end && dg_corpus_op(dg_arena_strndup(arena, base, (size_t)(end - base)));
}

#define REFUSE(source, globs, arena) \
  for (size_t i = 0; i < DG_COUNT(globs); i++) DG_PUSH(arena, &(source)->limits.refused, (globs)[i])

/* No dtypes when the row is not in the level. An overload that no model calls counts for little. */
static source source_for(const dg_row *row, dg_level level, dg_arena *arena) {
  const dg_op_use *op = dg_corpus_op(row->schema->base);
  dg_dtypes all = level == DG_BRINGUP ? FIRST_DTYPES : FIRST_DTYPES | FLOATS, called = 0;
  for (int form = 0; form < DG_FORM_COUNT; form++) {
    if (row->forms[form]) called |= dtypes_of(dg_corpus_overload(row->forms[form]->name), level);
  }
  if (is_among(row, FOUNDATIONS, DG_COUNT(FOUNDATIONS))) called |= all;
  if (is_among(row, FIRST_OPS, DG_COUNT(FIRST_OPS))) called |= all & FLOATS;
  dg_dtypes others = dtypes_of(op, level);
  /* Any op that moves, selects or combines whole numbers may be given indices or a mask. */
  bool keeps_integers =
      row->oracle == DG_ORACLE_EXACT || (row->promotes && (row->in_place_dtypes & BIT(INT64)));
  if (level == DG_TRAINING && (op || is_gradient_of_used_op(row, arena)))
    others |= FLOATS | (keeps_integers && op ? FIRST_DTYPES : 0);
  source one = {
      .limits = {.dtypes = called || level == DG_TRAINING ? called | others : 0,
                 .other_dtypes = level == DG_BRINGUP ? all : all | BIT(INT32),
                 .by_dtype = level == DG_TRAINING,
                 .gradients = level == DG_TRAINING && !strstr(row->schema->base, "_backward")},
      .weight = (1 + log2(op ? dg_corpus_count(op->models) : 1) / 5) * (called ? 1 : 0.7),
      .bound = INFINITY,
      .row = row};
  if (dg_equal(row->schema->base, "_to_copy"))
    one.weight *= 2; /* each cast is a kernel of its own */
  REFUSE(&one, UNFAIR, arena);
  if (level == DG_BRINGUP) REFUSE(&one, NOT_IN_BRINGUP, arena);
  if (level != DG_TRAINING) REFUSE(&one, ONLY_IN_TRAINING, arena);
  if (level != DG_TRAINING && op && dg_corpus_count(op->models) == 1)
    REFUSE(&one, RARER_VALUES, arena);
  return one;
}

static void fill(maker *m, dg_level level, source *sources, size_t count) {
  while (m->lines.count < LINES[level]) {
    source *top = sources;
    double second = 0;
    for (source *one = sources + 1; one < sources + count; one++) {
      second = fmax(second, fmin(one->bound, top->bound));
      if (one->bound > top->bound) top = one;
    }
    if (top->bound == 0) return;
    const dg_combination *next = dg_combiner_next(top->combiner, &m->covered);
    top->bound = next ? top->weight * next->gain : 0;
    if (!next || top->bound < 0.9 * second) continue;
    add_line(m, "op", top->row->schema->base, level, next->id, next->values);
    dg_combination_cover(next, &m->covered);
  }
}

/* Adds the case, unless the row or the limits refuse it, or the op has had one for that `aim`. */
static void add_once(maker *m, const source *one, dg_form_kind form, dg_dtype dtype,
                     const char *words, const char *aim) {
  const char *op = one->row->schema->base;
  uint64_t key = dg_id_hash(dg_arena_printf(&m->arena, "%s %s", op, aim));
  if (dg_ids_get(&m->covered, key) >= 0 || !(one->limits.dtypes & DG_DTYPE_BIT(dtype))) return;
  const char *id = dg_combiner_id(one->combiner, form, dtype, words);
  if (!id || dg_ids_put(&m->covered, dg_id_hash(id) | 1, 0) >= 0) return;
  dg_ids_put(&m->covered, key, 0);
  add_line(m, "op", op, DG_TRAINING, id, (dg_strings){0});
}

/* What the combined cases leave out: a lazy bit, which is resolved by a copy and would mask an
 * operand's layout, and the destination of an out= form that torch generates. */
static void add_uncombined(maker *m, const source *one) {
  static const dg_dtype TURNS[] = {DG_FLOAT32, DG_BFLOAT16, DG_FLOAT16, DG_INT64, DG_BOOL};
  const dg_row *row = one->row;
  const dg_schema *out = row->forms[DG_FORM_OUT];
  for (size_t i = 0; i < DG_COUNT(TURNS) && out && out->generated; i++) {
    add_once(m, one, DG_FORM_OUT, TURNS[i], "out=sliced,out=offset", dg_dtype_table[TURNS[i]].name);
  }
  dg_input_spec plain = dg_scenario_plain(row, DG_FORM_OWN, DG_FLOAT32, 0).spec;
  for (int i = 0, turn = 0; i < (int)row->schema->parameters.count && turn < 3; i++) {
    if (!dg_input_spec_is_data(&plain, i)) continue;
    const char *word = dg_arena_printf(&m->arena, "%s=neg", row->schema->parameters.items[i].name);
    add_once(m, one, DG_FORM_OWN, TURNS[turn++], word, word);
  }
}

static void add_level(maker *m, dg_level level) {
  source *sources = DG_NEW(&m->arena, source, m->table.rows.count);
  size_t count = 0;
  for (size_t i = 0; i < m->table.rows.count; i++) {
    source *one = &sources[count];
    *one = source_for(m->table.rows.items[i], level, &m->arena);
    if (one->limits.dtypes) one->combiner = dg_combiner_new(m->table.rows.items[i], &one->limits);
    count += one->combiner != NULL;
  }
  for (size_t i = 0; i < count && level == DG_TRAINING; i++) add_uncombined(m, &sources[i]);
  fill(m, level, sources, count);
  for (size_t i = 0; i < count; i++) dg_combiner_free(sources[i].combiner);
}

static int compare_lines(const void *a, const void *b) {
  const line *left = a, *right = b;
  int order = strcmp(left->heading, right->heading);
  return order ? order : (left->order > right->order) - (left->order < right->order);
}

static void print(maker *m) {
  puts("# The levels, made by ci/make_levels.c. Frozen: a change needs a new version.");
  puts(
      "# A line is a signature: its first level, a case, and other values that it also runs with.");
  qsort(m->lines.items, m->lines.count, sizeof(line), compare_lines);
  for (const line *one = m->lines.items; one < m->lines.items + m->lines.count; one++) {
    if (one == m->lines.items || !dg_equal(one->heading, one[-1].heading)) puts(one->heading);
    puts(one->text);
  }
}

int main(void) {
  dg_context context = {0};
  maker m = {0};
  dg_error error;
  if (dg_context_open_registry(&context, &(dg_strings){0}, NULL, &error) != DG_OK ||
      dg_context_open_schemas(&context, &error) != DG_OK ||
      dg_op_table_open(context.registry, context.schemas, &m.table, &error) != DG_OK) {
    (void)fprintf(stderr, "make_levels: %s\n", error.message);
    return 1;
  }
  add_transfers(&m, DG_BRINGUP, FIRST_DTYPES);
  add_level(&m, DG_BRINGUP);
  add_transfers(&m, DG_INFERENCE, FLOATS & ~FIRST_DTYPES);
  add_level(&m, DG_INFERENCE);
  add_level(&m, DG_TRAINING);
  print(&m);
  return 0;
}
