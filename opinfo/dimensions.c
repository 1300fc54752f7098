/* The ways in which backends go wrong, each applied to every row that it fits. Scenarios are part
 * of case ids, so add to them but never rename one. */
#include "opinfo/agenda.h"
#include "opinfo/sample.h"

/* Each size is odd, and DG_FAR_END past a power of two. */
enum {
  PAST_64 = 67,
  PAST_512 = 579,
  PAST_1024 = 1091,
  PAST_4096 = 4163,
  PAST_32768 = 32835,
  PAST_65536 = 65603,
  HUGE_TOTAL = 1 << 22,
};

#define BIT(dtype) DG_DTYPE_BIT(DG_##dtype)
static const dg_dtypes EVERY = ~(dg_dtypes)0;
static const dg_dtypes INTEGRAL = BIT(UINT8) | BIT(INT8) | BIT(INT16) | BIT(INT32) | BIT(INT64);
static const dg_dtypes FLOATING = BIT(FLOAT16) | BIT(BFLOAT16) | BIT(FLOAT32) | BIT(FLOAT64);
static const dg_dtypes COMPLEX = BIT(COMPLEX64) | BIT(COMPLEX128);

typedef struct operand {
  const char *name;
  int index;
  int rank; /* a computed operand is taken to have the rank of the first drawn one */
  bool drawn, data, indexes, in_case_dtype;
} operand;

typedef struct subject {
  dg_agenda *agenda;
  const dg_row *row;
  operand operands[DG_MAX_PARAMETERS];
  int count, data_count;
  DG_LIST_OF(dg_dim) dims;
  int rank;      /* the highest of any operand */
  dg_dtypes few; /* the primary dtype, or all of them at `deep` */
} subject;

#define EACH_OPERAND(s, o) \
  for (const operand *(o) = (s)->operands; (o) < (s)->operands + (s)->count; (o)++)
#define ADD(s, ...) dg_agenda_add((s)->agenda, __VA_ARGS__)

static void find_operands(subject *s) {
  dg_recipe recipe = dg_scenario_plain(s->row, DG_FORM_OWN, DG_FLOAT32, 0).recipe;
  int usual_rank = -1;
  for (int i = 0; i < (int)s->row->schema->parameters.count; i++) {
    if (!dg_recipe_has_operand(&recipe, i)) continue;
    const dg_expr *generator = dg_recipe_generator(&recipe, i);
    dg_array shape;
    operand *o = &s->operands[s->count++];
    *o = (operand){
        .name = s->row->schema->parameters.items[i].name,
        .index = i,
        .rank = dg_recipe_shape(&recipe, i, &shape) ? shape.rank : -1,
        .drawn = generator != NULL,
        .data = dg_recipe_is_data(&recipe, i),
        .indexes = generator && dg_equal(generator->name, "indices"),
        .in_case_dtype = dg_recipe_has_case_dtype(&recipe, i),
    };
    s->data_count += o->data;
    if (usual_rank < 0) usual_rank = o->rank;
    if (o->rank > s->rank) s->rank = o->rank;
  }
  if (usual_rank < 0) s->rank = usual_rank = 2;
  for (int i = 0; i < s->count; i++) {
    if (s->operands[i].rank < 0) s->operands[i].rank = usual_rank;
  }
}

static bool has_images(int rank) { return rank == 4 || rank == 5; }

static void smoke(const subject *s) {
  dg_dtypes primary = s->agenda->primary;
  ADD(s, EVERY, DG_OWN_FIRST, "dense");
  ADD(s, primary, DG_OWN_FORM, "backward");
  if (s->rank > 0) ADD(s, primary, DG_OUT_FORM, "out=transposed");
  if (s->count == 0) return;
  if (s->operands[0].rank >= 2) ADD(s, primary, DG_OWN_FIRST, "%s=transposed", s->operands[0].name);
  ADD(s, primary, DG_OWN_FIRST, "%s=offset", s->operands[0].name);
}

/* `prefix` is "" or "backward,". */
static void operand_layouts(const subject *s, const char *prefix, const operand *o) {
  dg_dtypes rarer = *prefix ? s->few : EVERY;
  ADD(s, rarer, DG_OWN_FIRST, "%s%s=offset", prefix, o->name);
  if (o->rank >= 1)
    ADD(s, o->rank == 1 ? EVERY : rarer, DG_OWN_FIRST, "%s%s=sliced", prefix, o->name);
  if (o->rank >= 2) ADD(s, EVERY, DG_OWN_FIRST, "%s%s=transposed", prefix, o->name);
  if (o->rank >= 2) ADD(s, s->few, DG_OWN_FIRST, "%s%s=padded", prefix, o->name);
  if (o->rank >= 3) ADD(s, s->few, DG_OWN_FIRST, "%s%s=permuted", prefix, o->name);
  if (has_images(o->rank)) ADD(s, EVERY, DG_OWN_FIRST, "%s%s=channels_last", prefix, o->name);
  /* Of computed operands, only the first is free to repeat itself: the rest depend on others. */
  if (o->rank >= 1 && (o->drawn || o == s->operands))
    ADD(s, rarer, DG_OWN_FIRST, "%s%s=expanded", prefix, o->name);
  if (*prefix || (o->drawn && !o->in_case_dtype)) return;
  ADD(s, COMPLEX, DG_OWN_FIRST, "%s=conj", o->name);
  ADD(s, FLOATING | COMPLEX, DG_OWN_FIRST, "%s=neg", o->name);
}

static void layouts(const subject *s) {
  static const char *const DESTINATIONS[] = {"transposed", "sliced", "offset", "resized"};
  ADD(s, EVERY, DG_EVERY_FORM, "dense");
  EACH_OPERAND(s, o) operand_layouts(s, "", o);
  for (size_t i = 0; i < DG_COUNT(DESTINATIONS); i++)
    ADD(s, EVERY, DG_OUT_FORM, "out=%s", DESTINATIONS[i]);
  ADD(s, s->few, DG_OUT_FORM, "out=padded");
  if (has_images(s->rank)) ADD(s, EVERY, DG_OUT_FORM, "out=channels_last");
  if (s->count == 0) return;
  ADD(s, s->few, DG_OUT_FORM, "all=transposed,out=transposed");
  ADD(s, s->few, DG_OUT_FORM, "all=offset,out=sliced");
  if (s->count == 1) return;
  ADD(s, EVERY, DG_OWN_FIRST, "all=transposed");
  ADD(s, s->few, DG_OWN_FIRST, "all=offset");
  ADD(s, s->few, DG_OWN_FIRST, "%s=transposed,%s=sliced", s->operands[0].name, s->operands[1].name);
  if (has_images(s->rank)) ADD(s, EVERY, DG_OWN_FIRST, "all=channels_last");
}

static bool all_can_be(const subject *s, const char *prefix, const char *layout) {
  EACH_OPERAND(s, o) {
    const char *words =
        dg_arena_printf(s->agenda->arena, "%s%s=%s,%s=offset", prefix, o->name, layout, o->name);
    if (dg_row_excludes(s->row, DG_FORM_OWN, DG_FLOAT32, words)) return false;
    if (dg_equal(layout, "expanded") && !o->drawn) return false;
  }
  return true;
}

/* Several layouts at once, so that each meets every form, dtype and gradient in few cases. */
static void combined_layouts(const subject *s) {
  static const char *const LAYOUTS[] = {"sliced", "expanded", "channels_last"};
  if (s->count == 0 || s->rank == 0) return;
  for (int backward = 0; backward <= 1; backward++) {
    const char *prefix = backward ? "backward," : "";
    for (size_t i = 0; i < DG_COUNT(LAYOUTS) - !has_images(s->rank); i++) {
      if (all_can_be(s, prefix, LAYOUTS[i]))
        ADD(s, EVERY, DG_EVERY_FORM, "%sall=%s,all=offset", prefix, LAYOUTS[i]);
    }
  }
  ADD(s, EVERY, DG_OUT_FORM, "all=offset,out=sliced,out=offset");
  if (s->count == 1) return;
  ADD(s, EVERY, DG_EVERY_FORM, "%s=transposed,%s=offset", s->operands[0].name, s->operands[1].name);
  if (s->row->dims.count == 0) return;
  /* With all sizes equal and odd, unlike operands have one shape, and can be taken for each other.
   */
  EACH_OPERAND(s, o) {
    if (o->rank >= 2) ADD(s, EVERY, DG_OWN_FORM, "dims=3,%s=transposed", o->name);
  }
  ADD(s, EVERY, DG_OUT_FORM, "dims=3,all=offset,out=offset");
}

/* Many ops leave zeros as they are, which invites a short cut that returns the input itself. */
static void idle_call(const subject *s) {
  const operand *o = s->operands;
  if (!o->data || dg_row_is_view(s->row)) return;
  const char *words = dg_arena_printf(s->agenda->arena, "%s=zeros", o->name);
  for (int dtype = DG_BOOL; dtype <= DG_COMPLEX128; dtype++) {
    if (!dg_row_excludes(s->row, DG_FORM_OWN, dtype, words))
      ADD(s, DG_DTYPE_BIT(dtype), DG_OWN_FORM, "%s=nought", o->name);
  }
}

static void aliasing(const subject *s) {
  if (s->count == 0 || s->row->mutates || s->row->oracle >= DG_ORACLE_RANDOM) return;
  idle_call(s);
  bool is_view = dg_row_is_view(s->row);
  ADD(s, is_view ? EVERY : s->few, DG_OWN_FORM, "alias");
  if (!is_view && !s->row->keeps_strides) return;
  ADD(s, EVERY, DG_OWN_FORM, "all=transposed,strides");
  ADD(s, s->few, DG_OWN_FORM, "strides");
  ADD(s, s->few, DG_OWN_FORM, "%sall=channels_last,strides", has_images(s->rank) ? "" : "rank=4,");
}

static void ordering(const subject *s) {
  if (dg_row_is_view(s->row) || s->row->oracle >= DG_ORACLE_RANDOM) return;
  ADD(s, s->row->variant ? s->few : EVERY, DG_OWN_FIRST, "stream");
  if (s->count && !s->row->mutates) ADD(s, s->row->variant ? s->few : EVERY, DG_OWN_FORM, "freed");
}

/* For an op whose sums cannot take `large` values, one operand at a time takes lesser ones.
 * Not in float64, where the reference's squares would overflow too. */
static void huge_values(const subject *s, const operand *o) {
  const char *name = s->data_count > 1 ? o->name : "all";
  const char *large = dg_arena_printf(s->agenda->arena, "%s=large", name);
  const char *far = dg_arena_printf(s->agenda->arena, "%s=far", name);
  for (int dtype = DG_FLOAT16; dtype <= DG_FLOAT32 && s->row->mixes; dtype++) {
    if (dg_row_excludes(s->row, DG_FORM_OWN, dtype, large) &&
        !dg_row_excludes(s->row, DG_FORM_OWN, dtype, far)) {
      ADD(s, DG_DTYPE_BIT(dtype), DG_OWN_FORM, "%s=huge", name);
    }
  }
}

/* Where the row leaves open how far they spread, they must still not vanish. */
static void spreading_values(const subject *s, const operand *o) {
  static const char *const SETS[] = {"nan", "inf"};
  for (size_t i = 0; i < DG_COUNT(SETS) && s->row->spreads; i++) {
    const char *name = s->data_count > 1 ? o->name : "all";
    const char *word = dg_arena_printf(s->agenda->arena, "%s=%s", name, SETS[i]);
    for (int dtype = DG_FLOAT16; dtype <= DG_FLOAT64; dtype++) {
      if (dg_row_excludes(s->row, DG_FORM_OWN, dtype, word))
        ADD(s, DG_DTYPE_BIT(dtype), DG_OWN_FORM, "%s=spreading_%s", o->name, SETS[i]);
    }
  }
}

static void special_values(const subject *s) {
  static const char *const FLOAT_SETS[] = {"nan", "inf", "zeros", "denormal", "far", "large"};
  EACH_OPERAND(s, o) {
    if (!(s->row->scales & DG_PARAMETER_BIT(o->index))) continue;
    ADD(s, FLOATING | COMPLEX, DG_OWN_FORM, "%s=far", o->name);
    ADD(s, FLOATING, DG_OWN_FORM, "%s=huge", o->name);
    ADD(s, FLOATING, DG_OWN_FORM, "%s=denormal", o->name);
    if (!s->row->spreads) continue;
    ADD(s, FLOATING, DG_OWN_FORM, "%s=spreading_nan", o->name);
    ADD(s, FLOATING, DG_OWN_FORM, "%s=spreading_inf", o->name);
  }
  if (s->data_count == 0 || s->row->oracle >= DG_ORACLE_RANDOM) return;
  for (size_t i = 0; i < DG_COUNT(FLOAT_SETS); i++) {
    ADD(s, FLOATING | COMPLEX, DG_OWN_FIRST, "all=%s", FLOAT_SETS[i]);
    /* Alone, a special value cannot be outvoted. */
    if (s->row->mixes && s->row->oracle == DG_ORACLE_EXACT && s->dims.count)
      ADD(s, FLOATING, DG_OWN_FORM, "dims=1,all=%s", FLOAT_SETS[i]);
    EACH_OPERAND(s, o) {
      if (o->data && s->data_count > 1)
        ADD(s, FLOATING, DG_OWN_FORM, "%s=%s", o->name, FLOAT_SETS[i]);
    }
  }
  EACH_OPERAND(s, o) {
    if (o->data) huge_values(s, o);
    if (o->data) spreading_values(s, o);
  }
  ADD(s, FLOATING | COMPLEX, DG_OWN_FIRST, "all=tiny");
  ADD(s, EVERY & ~BIT(BOOL), DG_OWN_FIRST, "all=ties");
  ADD(s, INTEGRAL, DG_OWN_FIRST, "all=wide");
  EACH_OPERAND(s, o) {
    if (o->data && s->data_count > 1)
      ADD(s, BIT(INT32) | BIT(INT64), DG_OWN_FORM, "%s=wide", o->name);
  }
  ADD(s, s->few & FLOATING, DG_OWN_FORM, "all=transposed,all=nan");
}

static void broadcasting(const subject *s, const char *prefix) {
  EACH_OPERAND(s, o) {
    if (!(s->row->broadcast & DG_PARAMETER_BIT(o->index)) || !o->drawn || s->count < 2) continue;
    dg_dtypes dtypes = *prefix ? s->few : EVERY;
    ADD(s, dtypes, DG_OWN_FIRST, "%s%s=column", prefix, o->name);
    ADD(s, s->few, DG_OWN_FIRST, "%s%s=row", prefix, o->name);
    ADD(s, dtypes, DG_OWN_FIRST, "%s%s=scalar", prefix, o->name);
    if (*prefix) continue;
    ADD(s, EVERY, DG_OWN_FIRST, "%s=scalar,%s=offset", o->name, o->name);
    ADD(s, EVERY, DG_OWN_FIRST, "%s=host", o->name);
    ADD(s, s->few, DG_OWN_FORM, "%s=mismatched", o->name);
  }
}

static void promotion(const subject *s) {
  const dg_dtypes common = BIT(INT64) | BIT(FLOAT16) | BIT(FLOAT64);
  if (!s->row->promotes) return;
  EACH_OPERAND(s, o) {
    if (!(s->row->promotes & DG_PARAMETER_BIT(o->index)) || !o->drawn || s->count < 2) continue;
    /* The last operand in every dtype, against the case's in every dtype, gives both orders. */
    bool is_last = (s->row->promotes >> (unsigned)o->index) == 1;
    for (int dtype = DG_BOOL; dtype <= DG_COMPLEX128; dtype++) {
      dg_dtypes bit = DG_DTYPE_BIT(dtype) & s->row->dtypes;
      const char *name = dg_dtype_table[dtype].name;
      if (is_last ? bit : bit & common) {
        ADD(s, (is_last ? EVERY : s->few) & ~bit, DG_OWN_FIRST, "%s=%s", o->name, name);
      }
      if (bit & common) ADD(s, ~bit, DG_OWN_FORM, "%s=scalar,%s=%s", o->name, o->name, name);
    }
  }
  ADD(s, BIT(FLOAT32), DG_OUT_FORM, "out=float64");
  ADD(s, BIT(FLOAT32), DG_OUT_FORM, "out=int64");
}

static void optional_operand(const subject *s, const operand *o) {
  const dg_row *row = s->row;
  bool promotes = o->drawn && (row->promotes & DG_PARAMETER_BIT(o->index));
  bool broadcasts = row->broadcast & DG_PARAMETER_BIT(o->index);
  bool elementwise = row->keeps_strides || (row->batch.count && row->dims.count == 0);
  if (!promotes) ADD(s, s->few, DG_OWN_FORM, "%s=float64", o->name);
  if (!broadcasts && !elementwise) return;
  if (!promotes && o != s->operands && o->in_case_dtype)
    ADD(s, s->few, DG_OWN_FORM, "%s=int32", o->name);
  if (!o->drawn) ADD(s, EVERY, DG_OWN_FORM, "rank=0,%s=stray", o->name);
  if (!o->drawn || o->rank == 0) return;
  if (!promotes) ADD(s, s->few, DG_OWN_FORM, "%s=scalar,%s=float64", o->name, o->name);
  if (!broadcasts) ADD(s, EVERY, DG_OWN_FORM, "%s=scalar", o->name);
  if (!broadcasts && row->keeps_strides) ADD(s, s->few, DG_OWN_FORM, "%s=mismatched", o->name);
  const char *host = dg_arena_printf(s->agenda->arena, "%s=host", o->name);
  if (!broadcasts || dg_row_excludes(row, DG_FORM_OWN, DG_FLOAT32, host))
    ADD(s, EVERY, DG_OWN_FORM, "%s=stray", o->name);
}

/* Calls that torch does not promise on a device. It must raise where the CPU does, and may where
 * the CPU does not. */
static void optional_calls(const subject *s) {
  const dg_row *row = s->row;
  if (s->count == 0 || row->oracle >= DG_ORACLE_RANDOM) return;
  if (!(row->dtypes & BIT(INT64)) && !row->variant)
    ADD(s, s->few, DG_OWN_FORM, "%s=int64", s->operands[0].name);
  if (!row->promotes) ADD(s, BIT(FLOAT32), DG_OUT_FORM, "out=float64");
  EACH_OPERAND(s, o) {
    if (s->count > 1) optional_operand(s, o);
  }
}

/* Gives each operand in turn four dimensions, and then six, by the length of its batch. */
static void operand_ranks(const subject *s, const operand *o) {
  int rest = o->rank - (int)s->row->batch.count;
  if (rest < 0) return;
  if (rest < 4 && o->rank != 4)
    ADD(s, EVERY, o == s->operands && rest ? DG_EVERY_FORM : DG_OWN_FIRST,
        "rank=%d,%s=channels_last", 4 - rest, o->name);
  if (rest < 6) ADD(s, EVERY, DG_OWN_FIRST, "rank=%d,%s=permuted", 6 - rest, o->name);
}

static void ranks(const subject *s) {
  if (s->row->batch.count == 0) return;
  for (int rank = 0; rank <= 3; rank++) {
    if (rank != (int)s->row->batch.count)
      ADD(s, rank < 2 ? EVERY : s->few, DG_OWN_FIRST, "rank=%d", rank);
  }
  ADD(s, s->few, DG_OUT_FORM, "rank=0,out=offset");
  ADD(s, s->few, DG_OUT_FORM, "rank=4,out=channels_last");
  ADD(s, s->few, DG_OUT_FORM, "rank=6,out=permuted");
  ADD(s, s->few, DG_OWN_FIRST, "rank=5");
  if (s->count == 0) return;
  const char *first = s->operands[0].name;
  ADD(s, EVERY, DG_OWN_FIRST, "rank=0,all=offset");
  ADD(s, EVERY, DG_OWN_FIRST, "rank=4,%s=channels_last", first);
  ADD(s, EVERY, DG_OWN_FIRST, "rank=6,%s=permuted", first);
  ADD(s, s->few, DG_OWN_FIRST, "rank=5,all=permuted");
  ADD(s, s->few, DG_OWN_FIRST, "rank=8,all=permuted");
  if (s->count > 1) ADD(s, s->few, DG_OWN_FIRST, "rank=4,all=channels_last");
  if (s->count > 1) ADD(s, s->few, DG_OWN_FIRST, "rank=4,%s=channels_last", s->operands[1].name);
  if (s->count > 1) ADD(s, s->few, DG_OWN_FIRST, "rank=6,%s=permuted", s->operands[1].name);
  EACH_OPERAND(s, o) operand_ranks(s, o);
}

static bool reaches(const dg_dim *dim, int64_t size) {
  return dim->size != size && dim->least <= size && size <= dim->most;
}

static void add_size(const subject *s, const dg_dim *dim, int size, dg_dtypes dtypes,
                     dg_reach reach, const char *suffix) {
  if (reaches(dim, size)) ADD(s, dtypes, reach, "%s=%d%s", dim->name, size, suffix);
}

static void sizes_of(const subject *s, const dg_dim *dim) {
  add_size(s, dim, 0, EVERY, DG_OWN_FIRST, "");
  add_size(s, dim, 1, s->few, DG_OWN_FIRST, "");
  add_size(s, dim, PAST_64, dim->most < PAST_1024 ? EVERY : s->few, DG_OWN_FORM, "");
  add_size(s, dim, PAST_512, dim->most < PAST_1024 ? EVERY : s->few, DG_OWN_FIRST, "");
  add_size(s, dim, PAST_1024, EVERY, DG_OWN_FIRST, "");
  add_size(s, dim, PAST_1024, s->few, DG_OUT_FORM, ",out=offset");
  add_size(s, dim, PAST_32768, s->few, DG_OWN_FORM, "");
  add_size(s, dim, PAST_65536, EVERY, DG_OWN_FIRST, "");
  if (s->count == 0) return;
  add_size(s, dim, 1, s->few, DG_OWN_FORM, ",all=transposed");
  add_size(s, dim, PAST_1024, s->few, DG_OWN_FIRST, ",all=offset");
  add_size(s, dim, PAST_1024, s->few, DG_OWN_FIRST, ",all=transposed");
  add_size(s, dim, PAST_65536, s->few, DG_OWN_FORM, ",all=transposed");
  if (s->data_count == 0 || s->row->oracle >= DG_ORACLE_RANDOM) return;
  add_size(s, dim, PAST_1024, s->few & FLOATING, DG_OWN_FORM, ",all=nan");
  if (!s->row->mixes) return;
  add_size(s, dim, PAST_4096, EVERY, DG_OWN_FORM,
           s->row->oracle == DG_ORACLE_EXACT ? ",all=ties" : ",all=positive");
}

/* The size at which every dimension at once still gives a small tensor. */
static int even_size(const subject *s) {
  return s->dims.count <= 3 ? 64 : s->dims.count == 4 ? 16 : 8;
}

static void sizes(const subject *s) {
  if (s->dims.count == 0) return;
  for (size_t i = 0; i < s->dims.count; i++) sizes_of(s, &s->dims.items[i]);
  ADD(s, s->few, DG_OWN_FORM, "dims=1");
  /* Aligned sizes reach the tiled and vectorised kernels, and one more gives each a ragged edge. */
  ADD(s, EVERY, DG_OWN_FIRST, "dims=%d", even_size(s));
  ADD(s, s->few, DG_OWN_FORM, "dims=%d", even_size(s) + 1);
  if (s->count && has_images(s->rank))
    ADD(s, FLOATING, DG_OWN_FORM, "dims=%d,all=channels_last", even_size(s));
  /* Bytes only where they have a kernel of their own, and are not first made floats. */
  dg_dtypes bytes = s->row->in_place_dtypes & (BIT(BOOL) | BIT(UINT8));
  if (dg_row_excludes(s->row, DG_FORM_OWN, DG_INT32, "total=4194304")) bytes = 0;
  ADD(s, s->few | (s->row->leads ? BIT(FLOAT16) | BIT(INT32) | bytes : 0), DG_OWN_FORM, "total=%d",
      HUGE_TOTAL);
  if (s->agenda->depth != DG_DEEP || !s->row->leads) return;
  ADD(s, s->row->dtypes & BIT(INT8) ? BIT(INT8) : BIT(BFLOAT16), DG_OWN_FORM, "total=2147483648");
}

/* Such an option gives `history` another number to move, or one for an optional parameter. */
static bool sets_real_number(const dg_schema *schema, const dg_choice *option) {
  if (option->bindings.count == 0) return false;
  const dg_expr *expr = option->bindings.items[0].expr;
  int index = dg_parameter_index(schema, option->bindings.items[0].name);
  bool is_optional = index >= 0 && dg_equal(schema->parameters.items[index].type, "Scalar?");
  if (expr->kind == DG_EXPR_OPERATOR) expr = expr->items.items[0];
  return (is_optional && expr->constant.kind == DG_VALUE_INT) ||
         (expr->constant.kind == DG_VALUE_FLOAT || dg_equal(expr->name, "scalar"));
}

/* An operand that only this option gives would otherwise be left plain. */
static void option_operands(const subject *s, const dg_choice *option) {
  static const char *const SETS[] = {"nan", "inf", "denormal", "far"};
  dg_recipe plain = dg_scenario_plain(s->row, DG_FORM_OWN, DG_FLOAT32, 0).recipe, recipe = plain;
  recipe.choice = option;
  for (int i = 0; i < (int)s->row->schema->parameters.count; i++) {
    if (dg_recipe_has_operand(&plain, i) || !dg_recipe_has_operand(&recipe, i)) continue;
    const char *name = s->row->schema->parameters.items[i].name;
    ADD(s, EVERY, DG_OWN_FORM, "%s,%s=sliced,%s=offset", option->name, name, name);
    ADD(s, EVERY, DG_OWN_FORM, "%s,%s=offset", option->name, name);
    if (dg_recipe_generator(&recipe, i))
      ADD(s, EVERY, DG_OWN_FORM, "%s,%s=expanded", option->name, name);
    for (size_t j = 0; j < DG_COUNT(SETS) && dg_recipe_is_data(&recipe, i); j++)
      ADD(s, FLOATING, DG_OWN_FORM, "%s,%s=%s", option->name, name, SETS[j]);
  }
}

static void options(const subject *s) {
  for (size_t i = 0; i < s->row->options.count; i++) {
    const char *name = s->row->options.items[i].name;
    ADD(s, EVERY, DG_OWN_FIRST, "%s", name);
    ADD(s, s->few, DG_OUT_FORM, "%s,out=transposed", name);
    ADD(s, EVERY, DG_OWN_FORM, "backward,%s", name);
    option_operands(s, &s->row->options.items[i]);
    if (s->count > 1 && has_images(s->rank))
      ADD(s, s->few, DG_OWN_FORM, "%s,%s=transposed", name, s->operands[0].name);
    if (s->row->oracle < DG_ORACLE_RANDOM &&
        sets_real_number(s->row->schema, &s->row->options.items[i]))
      ADD(s, s->few | BIT(FLOAT64), DG_OWN_FORM, "%s,history", name);
    if (s->count)
      ADD(s, s->few, DG_OWN_FIRST, "%s,all=%s", name,
          has_images(s->rank) ? "channels_last" : "transposed");
  }
  if (s->row->oracle < DG_ORACLE_RANDOM) ADD(s, s->few | BIT(FLOAT64), DG_OWN_FORM, "history");
}

static void mistakes(const subject *s) {
  for (size_t i = 0; i < s->row->errors.count; i++)
    ADD(s, EVERY, DG_OWN_FORM, "%s", s->row->errors.items[i].name);
  ADD(s, BIT(INT64) & ~s->row->in_place_dtypes, DG_IN_PLACE_FORM, "error=dtype");
  /* A device-side assertion costs a worker, so a few dtypes have to do. */
  EACH_OPERAND(s, o) {
    if (o->indexes) ADD(s, s->few | FLOATING, DG_OWN_FIRST, "%s=out_of_range", o->name);
  }
}

static void gradients(const subject *s) {
  if (!s->row->backward_dtypes) return;
  ADD(s, EVERY, DG_OWN_FORM, "backward");
  ADD(s, EVERY, DG_OWN_FORM, "backward,incoming=transposed");
  ADD(s, EVERY, DG_OWN_FORM, "backward,incoming=constant");
  ADD(s, s->few, DG_OWN_FORM, "backward,incoming=sliced");
  ADD(s, s->few, DG_OWN_FORM, "backward,incoming=offset");
  ADD(s, COMPLEX, DG_OWN_FORM, "backward,incoming=conj");
  const char *images = has_images(s->rank) ? "" : "rank=4,";
  ADD(s, s->few, DG_OWN_FORM, "backward,%sincoming=channels_last", images);
  ADD(s, s->few, DG_OWN_FORM, "backward,%sall=channels_last,incoming=channels_last", images);
  EACH_OPERAND(s, o) operand_layouts(s, "backward,", o);
  broadcasting(s, "backward,");
  if (s->row->batch.count) ADD(s, s->few, DG_OWN_FORM, "backward,rank=0");
  ADD(s, s->few, DG_OWN_FORM, "backward,rank=6,all=permuted");
  for (size_t i = 0; i < s->dims.count; i++) {
    static const int SIZES[] = {0, PAST_1024, PAST_65536};
    for (size_t j = 0; j < DG_COUNT(SIZES); j++) {
      if (reaches(&s->dims.items[i], SIZES[j]))
        ADD(s, s->few, DG_OWN_FORM, "backward,%s=%d", s->dims.items[i].name, SIZES[j]);
    }
  }
}

static dg_dtypes primary_of(dg_dtypes dtypes) {
  static const dg_dtype PREFERRED[] = {DG_FLOAT32, DG_INT64, DG_COMPLEX64};
  for (size_t i = 0; i < DG_COUNT(PREFERRED); i++) {
    if (dtypes & DG_DTYPE_BIT(PREFERRED[i])) return DG_DTYPE_BIT(PREFERRED[i]);
  }
  return dtypes & ~(dtypes - 1);
}

dg_agenda dg_agenda_for(const dg_row *row, dg_depth depth, dg_arena *arena) {
  dg_agenda agenda = {
      .row = row, .depth = depth, .arena = arena, .primary = primary_of(row->dtypes)};
  subject s = {.agenda = &agenda, .row = row, .few = depth == DG_DEEP ? EVERY : agenda.primary};
  find_operands(&s);
  for (size_t i = 0; i < row->batch.count; i++) DG_PUSH(arena, &s.dims, row->batch.items[i]);
  for (size_t i = 0; i < row->dims.count; i++) DG_PUSH(arena, &s.dims, row->dims.items[i]);
  if (depth > DG_SMOKE || !row->variant) smoke(&s);
  if (depth > DG_SMOKE) {
    layouts(&s);
    combined_layouts(&s);
    aliasing(&s);
    ordering(&s);
    options(&s);
    special_values(&s);
    broadcasting(&s, "");
    promotion(&s);
    optional_calls(&s);
    ranks(&s);
    gradients(&s);
    sizes(&s);
    mistakes(&s);
  }
  dg_agenda_group(&agenda);
  return agenda;
}
