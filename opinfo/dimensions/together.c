/* Several sizes and options in one call, as it takes to reach a fast kernel. */
#include <string.h>

#include "opinfo/dimensions/draft.h"
#include "opinfo/workload.h"

enum { PAST_256 = 323 };
/* Elements of the largest operand. The CPU is slow in 16 bits. */
enum { MOST_ELEMENTS = 600000, MOST_IN_HALF = 140000 };

/* Each word must be allowed alone too, since a row may restore a whole scenario for one of them. */
static void add(const subject *s, dg_dtypes dtypes, const char *words) {
  const char *prefix = dg_starts_with(words, "backward,") ? "backward," : "";
  for (const char *word = words + strlen(prefix); word; word = strchr(word, ',')) {
    word += *word == ',';
    const char *alone = WORDS(s, "%s%.*s", prefix, (int)strcspn(word, ","), word);
    for (int dtype = DG_BOOL; dtype < DG_DTYPE_COUNT; dtype++) {
      if ((dtypes & DG_DTYPE_BIT(dtype)) && dg_row_excludes(s->row, DG_FORM_OWN, dtype, alone))
        dtypes &= ~DG_DTYPE_BIT(dtype);
    }
  }
  if (dtypes) ADD(s, dtypes, DG_OWN_FORM, "%s", words);
}

static bool is_affordable(const subject *s, const char *words, double most_elements) {
  enum { TERMS = 16 }; /* of each element, in a product */
  dg_scenario scenario = dg_scenario_plain(s->row, DG_FORM_OWN, DG_FLOAT32, 0);
  dg_error unfit;
  most_elements /= 1 + s->row->slowness;
  return dg_scenario_apply(&scenario, words, &unfit) == DG_OK &&
         (double)dg_input_spec_elements(&scenario.spec) <= most_elements &&
         (double)dg_input_spec_volume(&scenario.spec) <= most_elements * TERMS;
}

/* A dimension has a limit because its cost grows faster than the operands show. */
static bool is_well_within(const dg_dim *dim, int64_t size) {
  return reaches(dim, size) && 2 * size <= dim->most;
}

/* The first of `sizes` that can be afforded, while the other dimensions fill a tile. */
static void add_long(const subject *s, dg_dtypes dtypes, const dg_dim *dim, const int *sizes,
                     double most_elements) {
  const int tile = s->dims.count > 3 ? 8 : 16;
  for (; *sizes; sizes++) {
    const char *words = WORDS(s, "%s=%d", dim->name, *sizes);
    for (const dg_dim *other = s->dims.items; other < s->dims.items + s->dims.count; other++) {
      if (other != dim && other->least <= tile && tile <= other->most)
        words = WORDS(s, "%s,%s=%d", words, other->name, tile);
    }
    if (!is_well_within(dim, *sizes) || !is_affordable(s, words, most_elements)) continue;
    add(s, dtypes, words);
    return;
  }
}

/* Every dimension as long as can be afforded, which passes most limits on several of them. */
static void all_long(const subject *s) {
  static const int SIZES[] = {PAST_1024, PAST_256, 131, 35, 19};
  for (size_t i = 0; i < DG_COUNT(SIZES) && SIZES[i] > dg_row_even_size(s->row); i++) {
    const char *words = "";
    for (const dg_dim *dim = s->dims.items; dim < s->dims.items + s->dims.count; dim++) {
      if (is_well_within(dim, SIZES[i]))
        words = WORDS(s, "%s%s%s=%d", words, *words ? "," : "", dim->name, SIZES[i]);
    }
    if (!strchr(words, ',') || !is_affordable(s, words, 2 * MOST_ELEMENTS)) continue;
    add(s, s->few, words);
    return;
  }
}

static void long_sizes(const subject *s) {
  static const int ODD[] = {PAST_32768, PAST_4096, PAST_1024, 0}, ALIGNED[] = {4096, 1024, 0};
  const dg_dtypes half = dg_subject_half(s);
  for (const dg_dim *dim = s->dims.items; dim < s->dims.items + s->dims.count; dim++) {
    add_long(s, half ? half : s->few, dim, ALIGNED, MOST_IN_HALF);
    if (s->dims.count < 2 || is_elementwise(s->row)) continue;
    add_long(s, s->few, dim, ODD + !s->row->mixes, MOST_ELEMENTS);
    for (const dg_dim *other = s->dims.items; other < dim && s->dims.count <= 4; other++) {
      const char *words = WORDS(s, "%s=%d,%s=%d", other->name, PAST_256, dim->name, PAST_256);
      if (is_well_within(dim, PAST_256) && is_well_within(other, PAST_256) &&
          is_affordable(s, words, MOST_ELEMENTS))
        add(s, s->few, words);
    }
  }
}

/* Aligned sizes invite a vectorised kernel, which the operand's address or strides may not suit. */
static void tiles(const subject *s) {
  const int tile = dg_row_even_size(s->row);
  const dg_dtypes dtypes = s->few | dg_subject_half(s);
  if (is_affordable(s, WORDS(s, "dims=%d", tile), MOST_ELEMENTS))
    add(s, dtypes, WORDS(s, "backward,dims=%d", tile));
  if (dg_all_can_be(s, "", "offset")) add(s, dtypes, WORDS(s, "dims=%d,all=offset", tile));
  EACH_OPERAND(s, o) {
    if (o->rank >= 2) add(s, s->few, WORDS(s, "dims=%d,%s=transposed", tile, o->name));
    if (s->count < 2 || !o->drawn || !(s->row->broadcast & DG_PARAMETER_BIT(o->index))) continue;
    add(s, s->few, WORDS(s, "dims=%d,%s=row", tile, o->name));
    add(s, s->few, WORDS(s, "dims=%d,%s=column", tile, o->name));
  }
}

/* Kernels drop or merge a dimension of size 1, and its stride may make two layouts look alike. */
static void single_sizes(const subject *s) {
  const char *rank = dg_subject_ranked(s, 3);
  const int batch = rank && *rank ? (int)s->row->batch.count + 3 - s->rank : 0;
  for (int i = 0; i < batch; i++) add(s, s->few, WORDS(s, "%sd%d=1", rank, i));
  for (const dg_dim *dim = s->dims.items; dim < s->dims.items + s->dims.count; dim++) {
    if (!reaches(dim, 1)) continue;
    add(s, s->few, WORDS(s, "backward,%s=1", dim->name));
    if (!has_images(s->rank)) continue;
    add(s, s->few, WORDS(s, "%s=1,all=channels_last", dim->name));
    add(s, s->few, WORDS(s, "backward,%s=1,incoming=channels_last", dim->name));
  }
}

void dg_add_sizes_together(const subject *s) {
  if (s->count == 0 || s->dims.count == 0 || dg_row_is_view(s->row) ||
      s->row->oracle >= DG_ORACLE_RANDOM)
    return;
  long_sizes(s);
  tiles(s);
  if (is_elementwise(s->row)) return;
  single_sizes(s);
  if (s->row->leads) all_long(s);
}

/* Whether it sets only switches, numbers and names, and no tensor or list. */
static bool sets_scalars(const dg_row *row, const dg_choice *option) {
  for (size_t i = 0; i < option->bindings.count; i++) {
    int index = dg_parameter_index(row->schema, option->bindings.items[i].name);
    if (index < 0) return false;
    const char *type = row->schema->parameters.items[index].type;
    if (dg_starts_with(type, "Tensor") || strchr(type, '[') ||
        dg_starts_with(option->bindings.items[i].name, "dim"))
      return false;
  }
  return true;
}

/* Two that both change shapes seldom make a valid call; a workload names those that do. */
static bool go_together(const dg_row *row, const dg_choice *a, const dg_choice *b) {
  for (size_t i = 0; i < a->bindings.count; i++) {
    if (dg_binding_find(&b->bindings, a->bindings.items[i].name)) return false;
  }
  return sets_scalars(row, a) || sets_scalars(row, b);
}

/* A list that the row has named was chosen for the usual sizes. */
static bool fits_size(const dg_row *row, const dg_choice *option, size_kind size) {
  for (size_t i = 0; i < option->bindings.count; i++) {
    if (option->bindings.items[i].expr->kind == DG_EXPR_NAME && !sets_scalars(row, option))
      return false;
  }
  return dg_option_fits_size(row, option, size);
}

void dg_add_options_together(const subject *s) {
  const dg_choices *options = &s->row->options;
  if (s->row->oracle >= DG_ORACLE_RANDOM) return;
  for (const dg_choice *a = options->items; a < options->items + options->count; a++) {
    for (const dg_choice *b = a + 1; b < options->items + options->count; b++) {
      if (!go_together(s->row, a, b)) continue;
      add(s, s->few | dg_subject_half(s), WORDS(s, "%s,%s", a->name, b->name));
      add(s, s->few, WORDS(s, "backward,%s,%s", a->name, b->name));
    }
    if (s->dims.count && fits_size(s->row, a, TILE_SIZE))
      add(s, s->few, WORDS(s, "dims=%d,%s", dg_row_even_size(s->row), a->name));
    if (is_elementwise(s->row) || !fits_size(s->row, a, LONG_SIZE)) continue;
    for (const dg_dim *dim = s->dims.items; dim < s->dims.items + s->dims.count; dim++) {
      if (reaches(dim, PAST_4096))
        add(s, s->few, WORDS(s, "%s=%d,%s", dim->name, PAST_4096, a->name));
    }
  }
}

void dg_add_workloads(const subject *s) {
  for (size_t i = 0; i < s->row->workloads.count; i++) {
    dg_workload_cases cases =
        dg_workload_cases_of(s->row->workloads.items[i], s->row, s->list->arena);
    for (const dg_workload_case *one = cases.items; one < cases.items + cases.count; one++)
      dg_scenario_list_add_case(s->list, DG_FORM_OWN, one->dtype, one->words);
  }
}
