#include "reports/causes/traits.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/suite.h"

enum { LONG_FROM = 16, HIGH_RANK_FROM = 5, LONGEST_WORD = 96 };

const dg_trigger_info dg_triggers[DG_TRIGGER_COUNT] = {
    [DG_ON_NEG] = {DG_HAS(NEG), true, "an input has the negative bit"},
    [DG_ON_CONJ] = {DG_HAS(CONJ), true, "an input has the conjugate bit"},
    [DG_ON_RESIZED] = {DG_HAS(OUT_RESIZED), true, "out= must be resized"},
    [DG_ON_STREAM] = {DG_HAS(STREAM), false, "the op runs on a side stream"},
    [DG_ON_FREED] = {DG_HAS(FREED), false, "the inputs are freed before the result is read"},
    [DG_ON_HOST] = {DG_HAS(HOST), false, "a 0-dim input is on the CPU"},
    [DG_ON_EMPTY] = {DG_HAS(EMPTY), true, "a dimension is empty"},
    [DG_ON_NAN] = {DG_HAS(NAN), true, "an input holds NaN"},
    [DG_ON_INF] = {DG_HAS(INF), true, "an input holds infinity"},
    [DG_ON_DENORMAL] = {DG_HAS(DENORMAL), true, "an input is denormal"},
    [DG_ON_HUGE] = {DG_HAS(FAR) | DG_HAS(HUGE), true, "an input holds large values"},
    [DG_ON_ZEROS] = {DG_HAS(ZEROS), true, "an input holds zeros"},
    [DG_ON_WIDE] = {DG_HAS(WIDE), true, "an input holds large integers"},
    [DG_ON_DTYPES] = {DG_HAS(OTHER_DTYPE), false, "the operands differ in dtype"},
    [DG_ON_OUT_STRIDES] = {DG_HAS(OUT_STRIDED), false, "the destination is not contiguous"},
    [DG_ON_OUT_OFFSET] = {DG_HAS(OUT_OFFSET), false, "the destination has a storage offset"},
    [DG_ON_STRIDES] = {DG_HAS_STRIDES, false, "an input is not contiguous"},
    [DG_ON_OFFSET] = {DG_HAS(OFFSET), false, "an input has a storage offset"},
    [DG_ON_VAST] = {DG_HAS(VAST), true, "an operand spans gigabytes"},
    [DG_ON_LONG] = {DG_HAS(LONG), false, "an operand is large"},
    [DG_ON_ZERO_DIM] = {DG_HAS(ZERO_DIM), false, "an operand is 0-dim"},
    [DG_ON_HISTORY] = {DG_HAS(HISTORY), false, "the op is called again with other arguments"},
    [DG_ON_SAVED] = {DG_HAS(SAVED), true, "what it saves for its backward op is read"},
    [DG_ON_ALIAS] = {DG_HAS(ALIAS), false, "the inputs are overwritten after the call"},
    [DG_ON_TINY] = {DG_HAS(TINY), true, "an input holds tiny values"},
    [DG_ON_TIES] = {DG_HAS(TIES), true, "values are tied, or half way between integers"},
    [DG_ON_BROADCAST] = {DG_HAS(BROADCAST), false, "an input is broadcast"},
    [DG_ON_SIZE_ONE] = {DG_HAS(SIZE_ONE), false, "a dimension has size 1"},
    [DG_ON_HIGH_RANK] = {DG_HAS(HIGH_RANK), true, "an operand has over 4 dimensions"},
    [DG_ON_MISTAKE] = {DG_HAS(MISTAKE), true, "the call is invalid"},
    [DG_ON_OPTION] = {DG_HAS(OPTION), false, "an optional argument is given"},
    [DG_ON_RANK] = {DG_HAS(OTHER_RANK), false, "the operands have another rank"},
    [DG_ON_BACKWARD] = {DG_HAS(BACKWARD), false, "the gradient is taken"},
    [DG_ON_PLAIN] = {0, false, "the inputs are plain"},
};

uint64_t dg_triggers_in(dg_traits traits) {
  uint64_t found = 0;
  for (int i = 0; i < DG_ON_PLAIN; i++) found |= (uint64_t) !!(traits & dg_triggers[i].traits) << i;
  return found;
}

uint64_t dg_triggers_among(dg_traits traits) {
  const uint64_t others = dg_triggers_in(traits), telling = others & DG_TELLING;
  /* A rank is raised only so that the layout has room. */
  return telling ? telling : others ? others & -others : 1ULL << DG_ON_PLAIN;
}

/* A word, or what follows its "=". */
static const struct {
  const char *word;
  dg_traits traits;
} WORDS[] = {
    {"dense", 0},
    {"transposed", DG_HAS(TRANSPOSED)},
    {"offset", DG_HAS(OFFSET)},
    {"sliced", DG_HAS(GAPS)},
    {"backward", DG_HAS(BACKWARD)},
    {"twice", DG_HAS(BACKWARD) | DG_HAS(TWICE)},
    {"padded", DG_HAS(GAPS)},
    {"rows", DG_HAS(GAPS)},
    {"scattered", DG_HAS(GAPS) | DG_HAS(OFFSET)},
    {"chunk", DG_HAS(GAPS) | DG_HAS(OFFSET)},
    {"cache", DG_HAS(GAPS)},
    {"heads", DG_HAS(TRANSPOSED)},
    {"fused", DG_HAS(GAPS) | DG_HAS(OFFSET)},
    {"vast", DG_HAS(GAPS) | DG_HAS(VAST)},
    {"vast_last", DG_HAS(GAPS) | DG_HAS(VAST)},
    {"giant", DG_HAS(VAST)},
    {"permuted", DG_HAS(PERMUTED)},
    {"reversed", DG_HAS(TRANSPOSED) | DG_HAS(OFFSET)},
    {"channels_last", DG_HAS(CHANNELS_LAST)},
    {"expanded", DG_HAS(EXPANDED)},
    {"broadcast", DG_HAS(EXPANDED)},
    {"constant", DG_HAS(EXPANDED)},
    {"resized", DG_HAS(OUT_RESIZED)},
    {"neg", DG_HAS(NEG)},
    {"conj", DG_HAS(CONJ)},
    {"nan", DG_HAS(NAN)},
    {"spreading_nan", DG_HAS(NAN)},
    {"ignored_nan", DG_HAS(NAN)},
    {"inf", DG_HAS(INF)},
    {"spreading_inf", DG_HAS(INF)},
    {"ignored_inf", DG_HAS(INF)},
    {"zeros", DG_HAS(ZEROS)},
    {"nought", DG_HAS(ZEROS)},
    {"denormal", DG_HAS(DENORMAL)},
    {"tiny", DG_HAS(TINY)},
    {"far", DG_HAS(FAR)},
    {"huge", DG_HAS(HUGE)},
    {"large", DG_HAS(HUGE)},
    {"wide", DG_HAS(WIDE)},
    {"ties", DG_HAS(TIES)},
    {"scalar", DG_HAS(ZERO_DIM)},
    {"zero_dim", DG_HAS(ZERO_DIM)},
    {"empty", DG_HAS(EMPTY)},
    {"host", DG_HAS(HOST)},
    {"stray", DG_HAS(HOST)},
    {"column", DG_HAS(BROADCAST)},
    {"row", DG_HAS(BROADCAST)},
    {"mismatched", DG_HAS(MISTAKE)},
    {"out_of_range", DG_HAS(MISTAKE)},
    {"history", DG_HAS(HISTORY)},
    {"stream", DG_HAS(STREAM)},
    {"any_stream", DG_HAS(STREAM)},
    {"freed", DG_HAS(FREED)},
    {"saved", DG_HAS(SAVED)},
    {"train", DG_HAS(BACKWARD)},
    {"training", DG_HAS(BACKWARD)},
    {"positive", 0},
    {"alias", DG_HAS(ALIAS)},
    {"strides", 0},
    {"plain", 0},
    {"eval", 0},
    {"inference", 0},
    {"table", 0},
    {"in_place", DG_HAS(IN_PLACE)},
    {"out", DG_HAS(OUT)},
};

static bool is_among(const char *word, const char *spaced) {
  size_t length = strlen(word);
  for (const char *at = spaced; length && (at = strstr(at, word)); at += length) {
    if (at[-1] == ' ' && at[length] == ' ') return true;
  }
  return false;
}

static bool is_dimension(const char *key) {
  return (strlen(key) <= 2 && !dg_equal(key, "p")) ||
         is_among(key,
                  " categories col columns count dims extra features group heads hidden longest"
                  " num_splits row rows size steps total width window_length ");
}

/* False for an option. */
static bool read_number(const char *key, int64_t number, dg_demands *into) {
  if (dg_equal(key, "rank")) {
    into->traits |= number == 0               ? DG_HAS(ZERO_DIM)
                    : number < HIGH_RANK_FROM ? DG_HAS(OTHER_RANK)
                                              : DG_HAS(HIGH_RANK);
    return true;
  }
  if (dg_equal(key, "reach")) return true;
  if (!is_dimension(key)) return false;
  if (number == 0) into->traits |= DG_HAS(EMPTY);
  if (number == 1) into->traits |= DG_HAS(SIZE_ONE);
  if (number >= LONG_FROM) into->traits |= DG_HAS(LONG);
  if (number > into->size) into->size = number;
  return true;
}

static dg_traits placed(dg_traits traits, const char *key, bool in_place) {
  dg_traits layouts = traits & (DG_HAS_STRIDES | DG_HAS(OFFSET));
  dg_traits written = (traits & DG_HAS_STRIDES ? DG_HAS(OUT_STRIDED) : 0) |
                      (traits & DG_HAS(OFFSET) ? DG_HAS(OUT_OFFSET) : 0);
  bool all = dg_equal(key, "all");
  if (dg_equal(key, "out")) return (traits & ~layouts) | written;
  if (in_place && (all || dg_equal(key, "self"))) traits |= written;
  return traits | (all && (traits & DG_HAS_STRIDES) ? DG_HAS(LIKE_LAYOUTS) : 0);
}

static bool is_in_place(const dg_id *id) {
  dg_span base = dg_id_base_name(id);
  if (dg_starts_with(id->name.start, "__i")) return true; /* as __ilshift__ */
  return base.length < id->name.length && base.start[base.length] == '_';
}

static bool read_known(char *word, const dg_id *id, dg_demands *into) {
  char *value = strpbrk(word, "=>"), *end = NULL;
  bool threshold = value && *value == '>';
  if (value) *value++ = '\0';
  const char *key = value ? word : "";
  if (!value) value = word;
  if (is_among(word, " calls shapes threads ")) into->traits |= DG_HAS(REPEATS);
  int64_t number = strtoll(value, &end, 10);
  if (threshold) {
    into->traits |= dg_equal(key, "rank") ? DG_HAS(HIGH_RANK) : DG_HAS(LONG);
    return true;
  }
  if (*key && end > value && !*end) return read_number(key, number, into);
  if (dg_equal(key, "error")) into->traits |= DG_HAS(MISTAKE);
  if (dg_equal(key, "error") || dg_equal(key, "not")) return true;
  if (is_among(key, " p ord norm_type stride ")) return false; /* as in ord=inf and stride=wide */
  if (dg_equal(key, "dtype") && dg_span_is(id->dtype_name, value)) return true;
  for (size_t i = 0; i < DG_COUNT(WORDS); i++) {
    if (*value != *WORDS[i].word || !dg_equal(value, WORDS[i].word)) continue;
    into->traits |= placed(WORDS[i].traits, key, is_in_place(id));
    return true;
  }
  dg_dtype dtype = *key && !dg_ends_with(key, "dtype") ? dg_dtype_parse(value) : DG_NO_DTYPE;
  if (dtype == DG_NO_DTYPE) return false;
  into->traits |= DG_HAS(OTHER_DTYPE);
  into->others |= DG_DTYPE_BIT(dtype);
  return true;
}

dg_demands dg_demands_in(const dg_id *id, dg_span words) {
  dg_demands found = {0};
  const char *end = words.start + words.length;
  for (const char *at = words.start; at < end;) {
    const char *comma = memchr(at, ',', (size_t)(end - at));
    size_t length = (size_t)((comma ? comma : end) - at);
    char word[LONGEST_WORD] = "";
    if (length < sizeof word) memcpy(word, at, length);
    if (!read_known(word, id, &found)) {
      found.traits |= DG_HAS(OPTION);
      found.options |= (uint64_t)1 << (dg_hash(0, at, length) % 64);
    }
    at += length + (comma != NULL);
  }
  return found;
}

static bool ends_with(dg_span span, const char *end) {
  size_t length = strlen(end);
  return span.length >= length && memcmp(span.start + span.length - length, end, length) == 0;
}

dg_demands dg_demands_of(const dg_id *id) {
  bool has_words = !dg_span_is(id->suite, DG_UPSTREAM_SUITE) && !dg_id_is_of_call(id);
  dg_demands found = has_words ? dg_demands_in(id, id->scenario) : (dg_demands){0};
  if (is_in_place(id)) found.traits |= DG_HAS(IN_PLACE);
  if (ends_with(id->name, ".out") || ends_with(id->name, "_out") ||
      ends_with(id->name, ".grad_input"))
    found.traits |= DG_HAS(OUT);
  return found;
}

dg_demands dg_demands_met(const char *operands) {
  if (!operands) return (dg_demands){0};
  dg_demands met = {.traits = DG_HAS(SEEN)};
  for (const char *at = operands; *at; at += *at == ',') {
    char word[LONGEST_WORD] = "";
    const size_t length = strcspn(at, ",");
    if (length < sizeof word) memcpy(word, at, length);
    at += length;
    const dg_dtype dtype = dg_dtype_parse(word);
    if (dtype) {
      met.others |= DG_DTYPE_BIT(dtype);
    } else if (dg_equal(word, "unlike")) {
      met.traits |= DG_HAS(UNLIKE_LAYOUTS);
    } else if (dg_equal(word, "result=strided")) {
      met.traits |= DG_HAS(STRIDED_RESULT);
    } else if (!dg_starts_with(word, "total=") ||
               strtoll(word + strlen("total="), NULL, 10) >= DG_GRID_FROM) {
      read_known(word, &(dg_id){.name = {"", 0}, .dtype_name = {"", 0}}, &met);
    }
  }
  met.traits &= ~(DG_HAS(OTHER_RANK) | DG_HAS(SIZE_ONE));
  if (met.traits & DG_HAS(GAPS)) met.traits |= DG_HAS(PERMUTED);
  if (met.others & (met.others - 1)) met.traits |= DG_HAS(OTHER_DTYPE);
  return met;
}
