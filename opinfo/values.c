#include "opinfo/values.h"

#include <math.h>
#include <string.h>

enum { BLOCK = 512, PERIOD = DG_VALUE_PERIOD };

const char *const dg_value_set_names[DG_VALUE_SET_COUNT] = {
    "ordinary", "nan",   "inf",  "zeros", "denormal", "tiny",         "far",
    "huge",     "large", "wide", "ties",  "positive", "out_of_range", "nought"};

typedef struct filler {
  const dg_draw *draw;
  const dg_dtype_info *info; /* of the real type */
  dg_dtype real;
  void *data;
  int64_t count; /* of real numbers */
  double low, high;
  bool whole;
  int64_t step; /* of the scattered order */
} filler;

uint64_t dg_values_bits(uint64_t key, uint64_t index) {
  uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93U;
  bits = (bits ^ (bits >> 32U)) * 0xd6e8feb86659fd93U;
  return bits ^ (bits >> 32U);
}

double dg_values_unit(uint64_t key, uint64_t index) {
  return (double)(int64_t)(dg_values_bits(key, index) >> 11U) * 0x1p-53;
}

static double unit(const filler *f, uint64_t stream, int64_t index) {
  return dg_values_unit(f->draw->key ^ (stream << 56U), (uint64_t)index);
}

/* A step near the golden section of `count` that shares no factor with it. */
static int64_t scattering_step(uint64_t key, int64_t count) {
  for (int64_t step = (int64_t)((double)count * (0.3 + 0.15 * dg_values_unit(key, 0))) + 1;;
       step++) {
    int64_t a = step, b = count;
    while (b) {
      int64_t rest = a % b;
      a = b;
      b = rest;
    }
    if (a == 1 || count == 0) return step;
  }
}

void dg_values_permutation(uint64_t key, int64_t count, int64_t *order) {
  for (int64_t i = 0; i < count; i++) {
    int64_t other = (int64_t)(dg_values_unit(key, (uint64_t)i) * (double)(i + 1));
    order[i] = i;
    order[i] = order[other];
    order[other] = i;
  }
}

int64_t dg_values_wide_integer(dg_dtype dtype) {
  const dg_dtype_info *info = &dg_dtype_table[dtype];
  if (info->size == 8) return ((int64_t)1 << 53U) + 1;
  return info->size == 4 ? (1 << 24U) + 1 : (int64_t)info->highest - 3;
}

static void choose_range(filler *f) {
  const dg_draw *draw = f->draw;
  double reach = f->whole ? 9 : 4;
  if (f->whole && draw->kind == DG_DRAW_DISTINCT) reach = fmax(reach, (double)f->count);
  f->low = isfinite(draw->low) ? draw->low : fmin(-reach, draw->high - reach);
  f->high = isfinite(draw->high) ? draw->high : fmax(reach, draw->low + reach);
  if (draw->set == DG_ALL_POSITIVE && f->high >= 1 && f->low <= 0.5) {
    f->low = 0.5;
    f->high = 1;
  }
  f->low = fmin(fmax(f->whole ? ceil(f->low) : f->low, f->info->lowest), f->info->highest);
  f->high = fmax(fmin(f->whole ? floor(f->high) : f->high, f->info->highest), f->low);
}

/* `share` narrows the range round its middle. */
static double ordinary(const filler *f, int64_t index, double share) {
  double u = unit(f, 0, index);
  if (f->draw->kind == DG_DRAW_DISTINCT) {
    u = ((double)((index + 1) * f->step % f->count) + 0.25 + (f->whole ? 0 : u / 4)) /
        (double)f->count;
  }
  u = 0.5 + (u - 0.5) * share;
  double value =
      f->whole ? floor(f->low + u * (f->high - f->low + 1)) : f->low + u * (f->high - f->low);
  if (f->draw->kind != DG_DRAW_DIVISOR || fabs(value) >= 0.25) return value;
  return f->whole ? f->high : value + copysign(0.25, value);
}

/* Turns a magnitude to the side that the domain leaves open; NaN when it is closed on both. */
static double towards_open_side(const filler *f, double magnitude, bool negative) {
  const dg_draw *draw = f->draw;
  bool down = draw->overshoots ? draw->low < 0 : !isfinite(draw->low);
  bool up = draw->overshoots ? draw->high > 0 : !isfinite(draw->high);
  if (!down && !up) return NAN;
  return (down && negative) || !up ? -magnitude : magnitude;
}

/* The one place that always holds a hostile value. */
static int64_t certain_place(const filler *f) {
  return (int64_t)(unit(f, 4, 0) * (double)f->count);
}

static double hostile(const filler *f, int64_t index, double value) {
  const dg_dtype_info *info = f->info;
  double u = unit(f, 1, index), scale = 0;
  bool negative = unit(f, 2, index) < 0.5;
  double sign = negative && f->low < 0 ? -1 : 1;
  switch (f->draw->set) {
    case DG_WITH_NAN: return NAN;
    case DG_WITH_INF: return negative ? -INFINITY : INFINITY;
    case DG_WITH_ZEROS: return negative && !f->whole ? -0.0 : 0.0;
    case DG_ALL_NOUGHT: return 0;
    case DG_ALL_DENORMAL: return sign * info->smallest_normal * (0.25 + u / 2);
    case DG_ALL_TINY: return sign * info->epsilon * (1 + 31 * u);
    case DG_ALL_TIES:
      scale = f->whole ? floor(value / 4) * 2 : round(value * 1.25) / 2;
      return scale < f->low || scale > f->high || (scale == 0 && f->draw->kind == DG_DRAW_DIVISOR)
                 ? f->high
                 : scale;
    case DG_WITH_FAR: /* one value always reaches past where exp() overflows in float64 */
      scale = 12 * pow(64, index == certain_place(f) ? 1 : u);
      negative &= index != certain_place(f);
      break;
    case DG_WITH_HUGE: scale = sqrt(info->highest) * (2 + u); break;
    case DG_WITH_LARGE:
      scale = u < 0.5 ? sqrt(info->highest) * (2 + u) : info->highest * (0.1 + 0.8 * u);
      break;
    default: return value;
  }
  scale = towards_open_side(f, scale, negative);
  return isnan(scale) ? value : scale;
}

static bool is_hostile(const filler *f, int64_t index) {
  dg_value_set set = f->draw->set;
  if (set == DG_ALL_DENORMAL || set == DG_ALL_TINY || set == DG_ALL_TIES || set == DG_ALL_NOUGHT)
    return true;
  if (index == certain_place(f)) return true;
  bool sparse = f->draw->sparse && (set == DG_WITH_NAN || set == DG_WITH_INF);
  return unit(f, 3, index) < (sparse ? 1.5 / (double)f->count : 0.4);
}

static void fill_run(const filler *f, int64_t first, int64_t count, double share) {
  double numbers[BLOCK];
  for (int64_t end = first + count; first < end; first += BLOCK) {
    int64_t length = end - first < BLOCK ? end - first : BLOCK;
    for (int64_t i = 0; i < length; i++) numbers[i] = ordinary(f, first + i, share);
    for (int64_t i = 0; i < length && f->draw->set != DG_ORDINARY; i++) {
      if (is_hostile(f, first + i)) numbers[i] = hostile(f, first + i, numbers[i]);
    }
    dg_numbers_write(f->real, f->data, first, length, numbers);
  }
}

/* Neighbours, so that a comparison, or a difference, shows a detour through floating point. */
static void fill_wide(const filler *f) {
  for (int64_t i = 0; i < f->count; i++) {
    int64_t value = dg_values_wide_integer(f->real) + (int64_t)(unit(f, 1, i) * 4) - 1;
    if (f->low < 0 && unit(f, 2, i) < 0.25) value = -value;
    if (f->info->size == 8) {
      ((int64_t *)f->data)[i] = value;
    } else {
      double number = (double)value;
      dg_numbers_write(f->real, f->data, i, 1, &number);
    }
  }
}

static void fill_repeating(const filler *f, double share) {
  bool repeats = f->draw->kind < DG_DRAW_DISTINCT && f->count > PERIOD;
  fill_run(f, 0, repeats ? PERIOD : f->count, share);
  for (int64_t done = PERIOD; repeats && done < f->count; done += PERIOD) {
    int64_t length = f->count - done < PERIOD ? f->count - done : PERIOD;
    memcpy((char *)f->data + (size_t)done * f->info->size, f->data, (size_t)length * f->info->size);
  }
}

/* The numbers in one step of the long dimension, or 0 when the array has none. */
static int64_t long_stride(const filler *f, const dg_array *array) {
  for (int dim = 0; dim < array->rank && f->draw->long_size > DG_FAR_END; dim++) {
    if (array->sizes[dim] != f->draw->long_size) continue;
    return array->strides[dim] * (f->real == array->dtype ? 1 : 2);
  }
  return 0;
}

void dg_values_fill(const dg_array *array, const dg_draw *draw) {
  filler f = {.draw = draw, .real = dg_dtype_table[array->dtype].real, .data = array->data};
  f.info = &dg_dtype_table[f.real];
  f.count = dg_array_count(array) * (f.real == array->dtype ? 1 : 2);
  f.whole = !dg_dtype_is_inexact(f.real);
  if (f.count == 0) return;
  choose_range(&f);
  if (draw->kind == DG_DRAW_DISTINCT) f.step = scattering_step(draw->key, f.count);
  if (draw->set == DG_ALL_WIDE && f.info->kind == DG_KIND_INTEGER && !isfinite(draw->high)) {
    fill_wide(&f);
    return;
  }
  /* With the bulk narrowed, the extremes and much of a sum come from past the threshold. */
  bool narrows = draw->kind == DG_DRAW_UNIFORM && draw->set == DG_ORDINARY;
  int64_t stride = narrows ? long_stride(&f, array) : 0;
  fill_repeating(&f, !stride ? 1 : f.whole ? 0.5 : 0.125);
  for (int64_t end = stride * draw->long_size; stride && end <= f.count;
       end += stride * draw->long_size) {
    fill_run(&f, end - stride * DG_FAR_END, stride * DG_FAR_END, 1);
  }
  if (draw->kind == DG_DRAW_INDEX) {
    double last = draw->set == DG_OUT_OF_RANGE ? f.high + 1 : f.high;
    dg_numbers_write(f.real, f.data, f.count / 2, 1, &f.low);
    dg_numbers_write(f.real, f.data, f.count - 1, 1, &last);
  }
}
