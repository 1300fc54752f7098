#include "harness/ops/failure.h"

#include <math.h>
#include <string.h>

#include "decorators/decide.h"

/* The factors within which one fault's count of wrong values, and its error, stay. */
static const double EXTENT_SPREAD = 4, ERROR_SPREAD = 100, TAIL_SPREAD = 64;

static const char *kind_of(const char *reason, dg_arena *arena) {
  static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  static const char UNWRITTEN[] = "was not written";
  static const char *const RESULTS[] = {"the result ", "out ", "self "};
  for (size_t i = 0; i < DG_COUNT(RESULTS); i++) {
    if (dg_starts_with(reason, RESULTS[i])) reason += strlen(RESULTS[i]);
  }
  char *kind = DG_NEW(arena, char, strlen(reason) + 1), *end = kind;
  while (*reason) {
    if (dg_starts_with(reason, UNWRITTEN)) {
      end = stpcpy(end, "iswrong");
      reason += strlen(UNWRITTEN);
    }
    const size_t length = strspn(reason, WORD);
    memcpy(end, reason, length);
    end[length] = '\0';
    if ((*end < '0' || *end > '9') && dg_dtype_parse(end) == DG_NO_DTYPE) end += length;
    reason += length ? length : *reason != '\0';
  }
  *end = '\0';
  return kind;
}

dg_failure dg_failure_of(const dg_observation *seen, const dg_profile *profile, dg_arena *arena) {
  dg_record record = {0};
  dg_decide(seen, &(dg_disposition){0}, profile, arena, &record);
  if (record.status != DG_FAILED) return (dg_failure){.passed = record.status == DG_PASS};
  const dg_failure_evidence *evidence = &record.evidence;
  const bool is_own = !evidence->blame || evidence->blame == DG_BLAME_INNER_OP;
  const bool by_blame = !is_own && evidence->symptom != DG_EXCEPTION;
  return (dg_failure){
      .reason = dg_arena_strdup(arena, record.reason),
      .kind = by_blame ? dg_blame_names[evidence->blame] : kind_of(record.reason, arena),
      .symptom = evidence->symptom,
      .extent = evidence->extent,
      .is_own = is_own};
}

bool dg_failures_of_a_kind(const dg_failure *a, const dg_failure *b) {
  return a->reason && b->reason && dg_equal(a->kind, b->kind);
}

bool dg_failures_identical(const dg_failure *a, const dg_failure *b) {
  return dg_failures_of_a_kind(a, b) && a->symptom == b->symptom &&
         a->extent.wrong == b->extent.wrong && a->extent.error == b->extent.error;
}

static bool within(double a, double b, double spread) {
  return a == 0 || b == 0 || (a <= b * spread && b <= a * spread);
}

static double error_of(const dg_failure *failure) {
  const double error = failure->extent.error;
  return error > 0 && failure->symptom != DG_NAN ? fmin(error, 1) : 1;
}

static double share_of(const dg_extent *extent) {
  return extent->total ? (double)extent->wrong / (double)extent->total : 0;
}

/* A destination starts as NaN, so one that is all NaN cannot be told from one that is unwritten. */
static bool is_only_unwritten(const dg_failure *a, const dg_failure *b) {
  return a->symptom == DG_NOT_WRITTEN &&
         (a->extent.pattern == DG_NO_PATTERN || a->extent.pattern == DG_ALL_EQUAL) &&
         b->symptom == DG_WRONG_VALUES;
}

/* The far end of a long tensor may hold about as many values as a second fault spoils in a short
 * one. */
static bool is_only_long_tail(const dg_extent *a, const dg_extent *b) {
  const bool is_no_tail = b->wrong > 2 && b->pattern == DG_NO_PATTERN;
  return a->pattern == DG_ONLY_TAIL && (a->wrong > 16 || is_no_tail) && a->wrong != b->wrong &&
         share_of(a) * TAIL_SPREAD < share_of(b);
}

/* These show wherever the wrong values are enough to have a pattern. */
static bool lacks_pattern_of(const dg_extent *a, const dg_extent *b) {
  if (a->pattern == DG_ONLY_LAST) return a->total > 8 && b->wrong > 1;
  return a->pattern == DG_ALL_EQUAL && a->wrong == a->total && a->error > 0 && b->wrong > 2 &&
         b->pattern == DG_NO_PATTERN && 2 * b->wrong < b->total;
}

/* A fault spoils about as many values at any size, or else about the same share of them. */
bool dg_failures_alike(const dg_failure *a, const dg_failure *b, bool special_values) {
  if (!dg_failures_of_a_kind(a, b)) return false;
  if (!a->is_own) return true;
  if (is_only_unwritten(a, b) || is_only_unwritten(b, a)) return false;
  if (lacks_pattern_of(&a->extent, &b->extent)) return false;
  if (special_values && a->extent.error == 0 && a->symptom != b->symptom &&
      a->symptom != DG_NOT_WRITTEN)
    return false;
  return within(error_of(a), error_of(b), ERROR_SPREAD) &&
         ((!is_only_long_tail(&a->extent, &b->extent) &&
           within((double)a->extent.wrong, (double)b->extent.wrong, EXTENT_SPREAD)) ||
          within(share_of(&a->extent), share_of(&b->extent), EXTENT_SPREAD));
}
