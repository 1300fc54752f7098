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

#include "harness/ops/judge.h"
#include "harness/ops/op_case.h"
#include "harness/plan/context.h"
#include "opinfo/combined.h"
#include "opinfo/corpus.h"
#include "opinfo/dimensions/subject.h"

static const dg_dtypes FIRST_DTYPES = BIT(FLOAT32) | BIT(INT64) | BIT(BOOL);
static const dg_dtypes FLOATS = BIT(FLOAT32) | BIT(FLOAT16) | BIT(BFLOAT16);

static const size_t SIGNATURES[] = {
    [DG_BRINGUP] = 160, [DG_INFERENCE] = 1600, [DG_TRAINING] = 9980};
/* An op that this many models call is among the most used. */
enum { MANY_MODELS = 16 };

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
static const char *const DIRECTIONS[] = {"upload", "download"};

/* C tests of copies: in each direction, and in each dtype unless one is named. */
typedef struct transfer {
  const char *kind, *scenario;
  dg_dtypes only;
} transfer;
static const transfer DENSE_TRANSFERS[] = {{"dense", "plain", 0}, {"dense", "shape=tail", 0}};
static const transfer TRAINING_TRANSFERS[] = {{"dense", "non_blocking=true", 0},
                                              {"view", "src=transposed,dst=offset", 0},
                                              {"view", "src=offset,dst=sliced", 0},
                                              {"view", "src=channels_last,non_blocking=true", 0},
                                              {"view", "src=expanded,dst=channels_last", 0},
                                              {"view", "shape=rank8,src=reversed", 0},
                                              {"view", "shape=scalar,src=offset,dst=offset", 0},
                                              {"view", "shape=wide,src=sliced,dst=rows", 0},
                                              {"cast", "to=bfloat16", BIT(FLOAT32)},
                                              {"cast", "to=float32", DG_HALVES | BIT(INT64)},
                                              {"large", "shape=large", BIT(FLOAT32)}};
/* What a loop that does not wait for its copies relies on. */
static const char *const ORDERING_TESTS[] = {
    "op_waits_for_upload", "read_waits_for_op/non_blocking",
    "upload_is_done_with_its_source/float32/non_blocking=true", "upload_survives_freed_source",
    "write_waits_for_earlier_read/download"};

#define STRIDED(ids)                                                                           \
  ids "=transposed*", ids "=sliced*", ids "=padded*", ids "=channels_last*", ids "=permuted*", \
      ids "=expanded*"
#define STRIDED_OUT(form) STRIDED("core/" form "/*out")

/* Globs of the ids that no level holds. `standard` has each of these conditions alone. */
static const char *const UNFAIR[] = {
    /* Kernels, forms and dtypes that no model reaches. */
    "*/3d*", "*/transposed_3d*", "*/integer*", "core/copy/*", "core/fill.*", "core/histc*float16/*",
    "core/_amp_*/bfloat16/*", "core/*pool*/int64/*", "core/scatter*reduce*/bool/*",
    "core/*mm*/int64/*",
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
    "core/upsample_bilinear*/float32/*=4163,scale_factors*",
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
    "core/*embedding*backward*float16/total=*", "core/grid_sampler*backward*float16/*=positive",
    /* Equal values may be sorted either way, and the gradient follows them. */
    "core/sort*float16/*backward,*=*", "core/topk*float16/*backward,*=*",
    "core/sort*backward*self=expanded*", "core/topk*backward*self=expanded*"};
static const char *const NOT_IN_BRINGUP[] = {"*=65603*", "*=4163*", "*rank=5*", "*rank=6*",
                                             "*=far",    "*=huge",  "*=large",  "*=tiny",
                                             "*=zeros",  "*/to_*",  "*freed"};
/* Each takes several compiles, or a long one. */
static const char *const ONLY_IN_TRAINING[] = {"*out=permuted*", "core/unbind*dims=6*",
                                               "core/split*dims=6*"};
/* Of an op that one model uses, these wait for training too. */
static const char *const RARER_VALUES[] = {"*=zeros", "*=far", "*=huge", "*=large", "*=tiny"};

typedef struct source {
  dg_combination_limits limits;
  dg_combiner *combiner;
  double weight;
  double bound; /* on its next case's weighed gain, which others can only lower */
  const dg_row *row;
  dg_dtypes called; /* by the models, in this overload */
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
  size_t signatures;
} maker;

static void add_line(maker *m, const char *kind, const char *op, dg_level level, const char *id,
                     dg_strings values) {
  const char *text = dg_arena_printf(&m->arena, "%s %s", dg_level_name(level), strchr(id, '/') + 1);
  for (size_t i = 0; i < values.count; i++)
    text = dg_arena_printf(&m->arena, "%s %s", text, values.items[i]);
  line one = {dg_arena_printf(&m->arena, "%s %s", kind, op), text, m->lines.count};
  DG_PUSH(&m->arena, &m->lines, one);
  if (dg_ends_with(id, "any_stream")) return; /* it is the plain call's signature */
  m->signatures += dg_ends_with(id, "history") ? DG_HISTORY_STEPS - 1 : 1;
}

static void add_test(maker *m, dg_level level, const char *path) {
  add_line(m, "test", dg_arena_strndup(&m->arena, path, strcspn(path, "/")), level,
           dg_arena_printf(&m->arena, "core/%s", path), (dg_strings){0});
}

static void add_transfers(maker *m, dg_level level, dg_dtypes dtypes, const transfer *transfers,
                          size_t count) {
  for (size_t i = 0; i < DG_COUNT(DIRECTIONS); i++) {
    for (int dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++) {
      for (const transfer *one = transfers; one < transfers + count; one++) {
        if (!((one->only ? one->only : dtypes) & DG_DTYPE_BIT(dtype))) continue;
        add_test(m, level,
                 dg_arena_printf(&m->arena, "%s_%s/%s/%s", DIRECTIONS[i], one->kind,
                                 dg_dtype_table[dtype].name, one->scenario));
      }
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

/* A view runs none, and `zeros_like` and its kin never read their operand. */
static bool has_kernel(const dg_row *row) {
  static const char *const IDLE[] = {"*_like", "new_*", "empty*", "resize", "_unsafe_view"};
  for (size_t i = 0; i < DG_COUNT(IDLE); i++) {
    if (dg_glob_matches(IDLE[i], row->schema->base)) return false;
  }
  return !dg_row_is_view(row);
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
  if (level == DG_TRAINING && op) others |= all;
  if (level == DG_TRAINING && is_gradient_of_used_op(row, arena)) others |= FLOATS;
  source one = {
      .limits = {.dtypes = called || level == DG_TRAINING ? called | others : 0,
                 .other_dtypes = level == DG_BRINGUP ? all : all | BIT(INT32),
                 .by_dtype = level == DG_TRAINING,
                 .hazards = level == DG_TRAINING && has_kernel(row),
                 .gradients = level == DG_TRAINING && !strstr(row->schema->base, "_backward")},
      .weight = (1 + log2(op ? dg_corpus_count(op->models) : 1) / 5) * (called ? 1 : 0.7),
      .bound = INFINITY,
      .row = row,
      .called = called};
  if (dg_equal(row->schema->base, "_to_copy"))
    one.weight *= 2; /* each cast is a kernel of its own */
  if (level == DG_TRAINING && !one.limits.hazards) one.weight *= 0.6;
  REFUSE(&one, UNFAIR, arena);
  if (level == DG_BRINGUP) REFUSE(&one, NOT_IN_BRINGUP, arena);
  if (level != DG_TRAINING) REFUSE(&one, ONLY_IN_TRAINING, arena);
  if (level != DG_TRAINING && op && dg_corpus_count(op->models) == 1)
    REFUSE(&one, RARER_VALUES, arena);
  return one;
}

static void add_combination(maker *m, const source *one, dg_level level,
                            const dg_combination *made) {
  if (!made) return;
  add_line(m, "op", one->row->schema->base, level, made->id, made->values);
  dg_combination_cover(made, &m->covered);
}

static void fill(maker *m, dg_level level, source *sources, size_t count) {
  while (m->signatures < SIGNATURES[level]) {
    source *top = sources;
    double second = 0;
    for (source *one = sources + 1; one < sources + count; one++) {
      second = fmax(second, fmin(one->bound, top->bound));
      if (one->bound > top->bound) top = one;
    }
    if (top->bound == 0) return;
    const dg_combination *next = dg_combiner_next(top->combiner, &m->covered);
    const double gain = next ? top->weight * next->gain : 0;
    /* Few drafts meet the last hazards, so one poor draw does not end an op's turns. */
    bool retries = top->limits.hazards && isfinite(top->bound) && top->bound > 1;
    top->bound = fmax(gain, retries ? 0.8 * top->bound : 0);
    if (!next || gain < 0.9 * second) continue;
    add_combination(m, top, level, next);
  }
}

static const dg_dtype TURNS[] = {DG_FLOAT32, DG_BFLOAT16, DG_FLOAT16, DG_INT64, DG_BOOL};

/* Whether the op is yet to have a case for that aim, which it now gets. */
static bool takes_aim(maker *m, const source *one, const char *aim) {
  const char *text = dg_arena_printf(&m->arena, "%s %s", one->row->schema->base, aim);
  return dg_ids_put(&m->covered, dg_id_hash(text), 0) < 0;
}

/* Adds the case, unless the row or the limits refuse it, or the op has had one for that `aim`. */
static void add_once(maker *m, const source *one, dg_form_kind form, dg_dtype dtype,
                     const char *words, const char *aim) {
  if (!(one->limits.dtypes & DG_DTYPE_BIT(dtype))) return;
  const char *id = dg_combiner_id(one->combiner, form, dtype, words);
  /* Programs call `copy_` and `fill_` only in place. */
  if (!id && form == DG_FORM_OWN)
    id = dg_combiner_id(one->combiner, DG_FORM_IN_PLACE, dtype, words);
  if (!id || !takes_aim(m, one, aim) || dg_ids_put(&m->covered, dg_id_hash(id) | 1, 0) >= 0) return;
  add_line(m, "op", one->row->schema->base, DG_TRAINING, id, (dg_strings){0});
}

#define TEXT(m, ...) dg_arena_printf(&(m)->arena, __VA_ARGS__)

/* The first option that sets a switch, or NULL. */
static const char *switch_of(const dg_row *row) {
  for (size_t i = 0; i < row->options.count; i++) {
    const dg_choice *option = &row->options.items[i];
    const dg_expr *expr = option->bindings.count == 1 ? option->bindings.items[0].expr : NULL;
    if (expr && expr->kind == DG_EXPR_CONSTANT && expr->constant.kind == DG_VALUE_BOOL)
      return option->name;
  }
  return NULL;
}

static void add_usual(maker *m, const source *one, const char *dtype, const char *option,
                      const char *layout) {
  const char *names[] = {"own", dtype, "usual", option, "no extra", layout, "mixed"};
  const size_t count = DG_COUNT(names) - (!layout ? 2 : dg_starts_with(layout, "all="));
  add_combination(m, one, DG_TRAINING,
                  dg_combiner_with(one->combiner, &m->covered, (dg_strings){names, count, count}));
}

/* In each dtype an op has a plain call, and calls of the same shapes with other strides and with a
 * switch set, which a cache of kernels must tell apart. */
static void add_twins(maker *m, const source *one) {
  const dg_row *row = one->row;
  add_combination(m, one, DG_TRAINING, dg_combiner_plain(one->combiner, &m->covered));
  for (size_t i = 0; i < DG_COUNT(TURNS) && one->limits.hazards; i++) {
    const char *dtype = dg_dtype_table[TURNS[i]].name;
    const char *overload = TURNS[i] == DG_FLOAT32 ? row->schema->name : "";
    if (!dg_combiner_id(one->combiner, DG_FORM_OWN, TURNS[i], "dense")) continue;
    const bool turns =
        switch_of(row) && takes_aim(m, one, TEXT(m, "switch %s %s", dtype, overload));
    const bool strides = takes_aim(m, one, TEXT(m, "strides %s", dtype));
    if (turns || strides) add_usual(m, one, dtype, "no option", "all=dense");
    if (turns) add_usual(m, one, dtype, switch_of(row), NULL);
    if (strides)
      add_usual(m, one, dtype, "no option",
                TEXT(m, "%s=transposed", row->schema->parameters.items[0].name));
  }
}

/* What the combined cases leave out: a lazy bit, which is resolved by a copy and would mask an
 * operand's layout; the destination of an out= form that torch generates; millions of elements; and
 * a side stream. */
static void add_uncombined(maker *m, const source *one) {
  const dg_row *row = one->row;
  const dg_schema *out = row->forms[DG_FORM_OUT];
  const dg_dtypes huge =
      BIT(FLOAT32) | (one->limits.hazards ? dg_huge_dtypes(row) & (DG_HALVES | one->called) : 0);
  const char *total = TEXT(m, "total=%d", HUGE_TOTAL);
  for (size_t i = 0; i < DG_COUNT(TURNS); i++) {
    const char *dtype = dg_dtype_table[TURNS[i]].name;
    if (out && out->generated)
      add_once(m, one, DG_FORM_OUT, TURNS[i], "out=sliced,out=offset", dtype);
    bool is_primary = !(row->dtypes & BIT(FLOAT32)) && TURNS[i] == DG_INT64;
    if (!row->variant && (is_primary || (huge & DG_DTYPE_BIT(TURNS[i]))))
      add_once(m, one, DG_FORM_OWN, TURNS[i], total, TEXT(m, "total %s", dtype));
    if (!dg_row_is_view(row) && row->oracle < DG_ORACLE_RANDOM)
      add_once(m, one, DG_FORM_OWN, TURNS[i], "any_stream",
               TEXT(m, "stream %s", row->schema->name));
  }
  dg_input_spec plain = dg_scenario_plain(row, DG_FORM_OWN, DG_FLOAT32, 0).spec;
  for (int i = 0, turn = 0; i < (int)row->schema->parameters.count && turn < 3; i++) {
    if (!dg_input_spec_has_case_dtype(&plain, i)) continue;
    const char *word = TEXT(m, "%s=neg", row->schema->parameters.items[i].name);
    add_once(m, one, DG_FORM_OWN, TURNS[turn++], word, word);
  }
}

static bool takes_real_number(const dg_schema *schema) {
  for (size_t i = 0; i < schema->parameters.count; i++) {
    const char *type = schema->parameters.items[i].type;
    if (dg_equal(type, "Scalar") || dg_equal(type, "Scalar[]") || dg_equal(type, "float"))
      return true;
  }
  return false;
}

/* Each costs seven signatures, mostly for scalars that a cache may take for each other. */
static void add_histories(maker *m, const source *one) {
  const dg_row *row = one->row;
  if (dg_row_is_view(row) || row->oracle >= DG_ORACLE_RANDOM) return;
  const char *words = takes_real_number(row->schema) ? "history" : NULL;
  for (size_t i = 0; i < row->options.count && !words; i++) {
    if (dg_sets_real_number(row->schema, &row->options.items[i]))
      words = TEXT(m, "%s,history", row->options.items[i].name);
  }
  const dg_op_use *op = dg_corpus_op(row->schema->base);
  if (words) {
    add_once(m, one, DG_FORM_OWN, DG_FLOAT32, words,
             TEXT(m, "history %s", one->called ? row->schema->name : ""));
  } else if (one->called && op && dg_corpus_count(op->models) >= MANY_MODELS) {
    add_once(m, one, DG_FORM_OWN, DG_FLOAT32, "history", "history of strides");
  }
}

/* Under mixed precision, a loss or an activation's gradient is given float32 beside 16 bits. torch
 * does not promise to promote them, so a device may refuse. */
static void add_mixed_dtypes(maker *m, const source *one) {
  dg_scenario_list list = {.row = one->row, .arena = &m->arena};
  const subject s = dg_subject_of(&list);
  const char *base = s.row->schema->base;
  if (s.row->promotes ||
      !(dg_equal(base, "mse_loss") || (is_elementwise(s.row) && dg_ends_with(base, "_backward"))))
    return;
  EACH_OPERAND(&s, o) {
    if (o->drawn && !o->in_case_dtype) continue;
    const char *wider = TEXT(m, "%s=float32", o->name);
    const char *scalar = TEXT(m, "%s=scalar,%s", o->name, wider);
    if (o != s.operands) add_once(m, one, DG_FORM_OWN, DG_BFLOAT16, wider, wider);
    if (o->drawn && o->rank) add_once(m, one, DG_FORM_OWN, DG_FLOAT16, scalar, scalar);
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
  for (size_t i = 0; i < count && level == DG_TRAINING; i++) {
    add_twins(m, &sources[i]);
    add_uncombined(m, &sources[i]);
    add_histories(m, &sources[i]);
    add_mixed_dtypes(m, &sources[i]);
  }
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
  add_transfers(&m, DG_BRINGUP, FIRST_DTYPES, DENSE_TRANSFERS, DG_COUNT(DENSE_TRANSFERS));
  add_level(&m, DG_BRINGUP);
  add_transfers(&m, DG_INFERENCE, DG_HALVES, DENSE_TRANSFERS, DG_COUNT(DENSE_TRANSFERS));
  add_level(&m, DG_INFERENCE);
  add_transfers(&m, DG_TRAINING, FIRST_DTYPES | FLOATS, TRAINING_TRANSFERS,
                DG_COUNT(TRAINING_TRANSFERS));
  for (size_t i = 0; i < DG_COUNT(ORDERING_TESTS); i++)
    add_test(&m, DG_TRAINING, ORDERING_TESTS[i]);
  add_level(&m, DG_TRAINING);
  print(&m);
  return 0;
}
