/* The size from which a call fails: of one dimension, or as a count of elements in any shape. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "harness/ops/inquiry.h"
#include "opinfo/scenario_list.h"
#include "reports/causes/traits.h"

/* Each try is a new shape, and from this size on a large call too. So a threshold past it is only
 * found to within an eighth. */
enum { EXACT_BELOW = 512, EXACT_BELOW_WHEN_SLOW = 16 };
enum { LONG_SUM_BITS = 12 };

/* Two values of N in the inquiry's word "KEY=N". */
typedef struct bracket {
  size_t index;
  const char *key;
  int64_t below, failing; /* `below` is 0 when no size was found that does not fail */
  bool passes;            /* at `below`; else it fails in another way, or cannot be judged */
} bracket;

static const char *word_at(dg_inquiry *q, const bracket *b, int64_t size) {
  return dg_arena_printf(&q->arena, "%s=%" PRId64, b->key, size);
}

static int64_t elements_with(dg_inquiry *q, size_t index, const char *word) {
  dg_input_spec spec = dg_inquiry_spec(q, index, word);
  return spec.row ? dg_input_spec_elements(&spec) : 0;
}

static int64_t elements_at(dg_inquiry *q, const bracket *b, int64_t size) {
  return elements_with(q, b->index, word_at(q, b, size));
}

/* A size that gives over `count` elements, where one less does not; 0 when there is none. */
static int64_t size_past(dg_inquiry *q, const bracket *b, int64_t count) {
  int64_t low = 0, high = count + 1;
  if (elements_at(q, b, high) <= count) return 0;
  while (high - low > 1) {
    int64_t middle = (low + high) / 2;
    *(elements_at(q, b, middle) > count ? &high : &low) = middle;
  }
  return high;
}

static bool fails_at(dg_inquiry *q, bracket *b, int64_t size) {
  bool fails = dg_inquiry_resize(q, b->index, word_at(q, b, size));
  *(fails ? &b->failing : &b->below) = size;
  if (!fails) b->passes = q->last.passed;
  return fails;
}

static void bisect(dg_inquiry *q, bracket *b) {
  const int64_t exact_below = q->sparing ? EXACT_BELOW_WHEN_SLOW : EXACT_BELOW;
  while (b->failing - b->below > (b->below < exact_below ? 1 : b->below / 8))
    fails_at(q, b, (b->below + b->failing) / 2);
}

/* The way down is by odd sizes, which keep a ragged tail. */
static int64_t size_below(int exponent) { return ((int64_t)1 << exponent) - 1; }

/* Whether the call fails at a quarter of the size that has just passed. A few wrong terms of a long
 * sum may cancel. */
static bool passed_by_luck(dg_inquiry *q, bracket *b, int exponent) {
  const int64_t values = q->followed.extent.total;
  bracket lower = {.index = b->index, .key = b->key, .failing = b->failing};
  if (!values || values >= b->below || !fails_at(q, &lower, size_below(exponent))) return false;
  *b = lower;
  return true;
}

/* Most thresholds are powers of two, and most cases lie just past theirs. */
static void search(dg_inquiry *q, bracket *b, int64_t least) {
  int low = 2, high = 1; /* exponents that are still open */
  while (((int64_t)1 << low) <= least) low++;
  while (((int64_t)2 << high) < b->failing) high++;
  for (int next = high; low <= high; next = (low + high) / 2) {
    const bool doubts = !b->below && next >= LONG_SUM_BITS && next - 2 >= low && !q->sparing;
    if (fails_at(q, b, size_below(next))) {
      high = next - 1;
    } else if (doubts && passed_by_luck(q, b, next - 2)) {
      high = next - 3;
    } else {
      low = next + 1;
    }
  }
  if (!b->below) return;
  const int64_t power = b->below + 1;
  /* One past it, so few values are wrong that a second fault would hide them, or none by luck. */
  if (power < b->failing && !fails_at(q, b, power) && power + 1 < b->failing && !q->other.reason) {
    bracket next = *b;
    if (fails_at(q, &next, power + 1)) *b = next;
  }
  bisect(q, b);
}

/* As for a fault of sizes that fill whole tiles. */
static bool is_only_at(dg_inquiry *q, const bracket *b, int64_t size) {
  if (b->failing != size) return false;
  const char *next = word_at(q, b, size + 1);
  if (elements_with(q, b->index, next) == elements_at(q, b, size)) return false;
  return dg_inquiry_try(q, q->form, q->failed->spec.dtype, dg_inquiry_text(q, b->index, next))
      .passed;
}

/* `given` is the case's own size, in the same unit. */
static void add_evidence(const dg_inquiry *q, dg_text *text, int64_t below, int64_t failing,
                         int64_t given, bool passes) {
  if (passes) {
    bool chance = dg_may_pass_by_chance(&q->followed.extent, (double)below / (double)given);
    dg_text_printf(text, " (%" PRId64 " passes, %" PRId64 " fails%s)", below, failing,
                   chance ? "; so few values are wrong that this may be chance" : "");
  } else {
    dg_text_printf(text, " (%" PRId64 " fails in this way, %" PRId64 " does not)", failing, below);
  }
}

static void note_threshold(dg_inquiry *q, const char *key, int64_t below) {
  DG_PUSH(&q->arena, &q->trigger, dg_arena_printf(&q->arena, "%s>%" PRId64, key, below));
}

static void describe_count(dg_inquiry *q, dg_text *text, int64_t below, int64_t failing,
                           bool passes) {
  note_threshold(q, "elements", below);
  dg_text_printf(text, "an operand has over %" PRId64 " elements", below);
  add_evidence(q, text, below, failing, dg_input_spec_elements(&q->failed->spec), passes);
}

/* For all dimensions at once: a size that gives as many elements as the failure has, or else the
 * largest that is affordable. A result may grow as a power of a dimension that has a limit. */
static int64_t even_size(dg_inquiry *q, const bracket *even, const dg_input_spec *failing) {
  const dg_input_spec now = *failing;
  int64_t planned = dg_row_even_size(now.row) + 1;
  int64_t size = size_past(q, even, dg_input_spec_elements(&now) - 1);
  bool limited = size == 0;
  for (size_t i = 0; i < dg_row_dim_count(now.row); i++)
    limited |= dg_row_dim(now.row, i)->most < INT32_MAX;
  if (size && size <= planned) return size;
  dg_input_spec then = dg_inquiry_spec(q, even->index, word_at(q, even, size));
  return limited || dg_input_spec_volume(&then) / 2 > dg_input_spec_volume(&now) ? planned : size;
}

/* Whether the count of elements decides. The threshold that is found with all dimensions equal must
 * then hold for a shape with one long dimension too. */
static bool find_count(dg_inquiry *q, size_t index, const dg_input_spec *now, dg_text *text) {
  const dg_row *row = q->failed->spec.row;
  bracket even = {.index = index, .key = "dims"}, one = {.index = index};
  if (dg_row_dim_count(row) < 2) return false;
  int64_t size = even_size(q, &even, now);
  const char *words = dg_inquiry_text(q, index, word_at(q, &even, size));
  if (dg_row_excludes(row, q->form, q->failed->spec.dtype, words)) return false;
  if (!fails_at(q, &even, size)) return false;
  search(q, &even, 0);
  if (!even.below) return false;
  int64_t below = elements_at(q, &even, even.below), failing = elements_at(q, &even, even.failing);
  size = 0;
  for (size_t i = 0; i < dg_row_dim_count(row) && !size; i++) {
    one.key = dg_row_dim(row, i)->name;
    size = size_past(q, &one, failing - 1);
  }
  int64_t shorter = size ? size_past(q, &one, below) - 1 : 0;
  if (shorter < even.failing || shorter >= size) return false;
  if (fails_at(q, &one, shorter) || !fails_at(q, &one, size)) return false;
  bisect(q, &one);
  int64_t most = elements_at(q, &one, one.below), least = elements_at(q, &one, one.failing);
  describe_count(q, text, most > below ? most : below, least < failing ? least : failing,
                 even.passes && one.passes);
  return true;
}

/* Several sizes may matter only through their product, so the count is sought without the others,
 * and only for the first. */
static bool find_count_alone(dg_inquiry *q, size_t index, dg_text *text) {
  for (size_t i = 0; i < index; i++) {
    if (dg_inquiry_is_size(q, i)) return false;
  }
  const dg_input_spec now = dg_inquiry_spec(q, SIZE_MAX, NULL);
  const double footprint = q->footprint;
  const char **given = DG_NEW(&q->arena, const char *, q->words.count);
  for (size_t i = 0; i < q->words.count; i++) {
    given[i] = q->words.items[i];
    if (i > index && dg_inquiry_is_size(q, i)) q->words.items[i] = "";
  }
  if (find_count(q, index, &now, text)) return true;
  for (size_t i = 0; i < q->words.count; i++) q->words.items[i] = given[i];
  q->footprint = footprint;
  return false;
}

/* "total=N" lengthens one dimension, whose length may be all that matters. */
static void name_long_dimension(dg_inquiry *q, bracket *b) {
  dg_input_spec spec = dg_inquiry_spec(q, SIZE_MAX, NULL);
  for (size_t i = 0; i < dg_row_dim_count(spec.row); i++) {
    if (dg_input_spec_size(&spec, i) != spec.long_size) continue;
    bracket one = {.index = b->index, .key = dg_row_dim(spec.row, i)->name};
    if (fails_at(q, &one, spec.long_size)) *b = one;
  }
}

static const dg_dim *dim_named(const dg_row *row, const char *name) {
  for (size_t i = 0; i < dg_row_dim_count(row); i++) {
    if (dg_equal(dg_row_dim(row, i)->name, name)) return dg_row_dim(row, i);
  }
  return NULL;
}

bool dg_describe_threshold(dg_inquiry *q, size_t index, dg_text *text) {
  const dg_input_spec *failed = &q->failed->spec;
  const char *word = q->words.items[index], *equals = strchr(word, '=');
  if (!equals || dg_input_spec_has_choice(failed, word)) return false;
  bracket b = {.index = index,
               .key = dg_arena_strndup(&q->arena, word, (size_t)(equals - word)),
               .failing = strtoll(equals + 1, NULL, 10)};
  const dg_dim *dim = dim_named(failed->row, b.key);
  bool grows = elements_with(q, index, word) > elements_with(q, index, "");
  if (!b.failing || !(grows || (dim && b.failing > dim->size))) return false;
  if (grows && find_count_alone(q, index, text)) return true;
  if (dg_equal(b.key, "rank")) return false;
  if (dg_equal(b.key, "total")) name_long_dimension(q, &b);
  dim = dim_named(failed->row, b.key);
  const int64_t size = b.failing;
  search(q, &b, dim ? dim->least : 0);
  if (!b.below || (b.failing - b.below == 1 && is_only_at(q, &b, size))) return false;
  if (dg_equal(b.key, "total")) {
    describe_count(q, text, elements_at(q, &b, b.below), elements_at(q, &b, b.failing), b.passes);
  } else {
    note_threshold(q, b.key, b.below);
    dg_text_printf(text, "%s is past %" PRId64, dim ? b.key : "every dimension", b.below);
    add_evidence(q, text, b.below, b.failing, size, b.passes);
  }
  return true;
}
