#include "reports/causes/failure.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/locale/c_locale.h"

/* Up to this share of a value, or this many times the tolerance, an error is a small one. */
static const double SMALL_ERROR = 0.01, SMALL_EXCESS = 4;
enum { LONGEST_DETAIL = 2048 };

static const char UNJUDGED[] = "cannot be judged: ";

static const char *after(const char *text, const char *mark) {
  const char *at = text ? strstr(text, mark) : NULL;
  return at ? at + strlen(mark) : NULL;
}

dg_verdict dg_failure_status(const dg_record *record) {
  if (record->status != DG_XFAIL) return record->status;
  if (record->failure != DG_PASS) return record->failure;
  for (int status = DG_FAILED; status <= DG_FLAKY && record->detail; status++) {
    if (dg_starts_with(record->detail, dg_verdict_name((dg_verdict)status))) return status;
  }
  return DG_FAILED;
}

/* An xfail's own reason is its rule's. */
static const char *full_reason(const dg_record *record) {
  const char *hidden = record->status == DG_XFAIL ? after(record->detail, ": ") : NULL;
  return hidden ? hidden : record->reason ? record->reason : "";
}

bool dg_depends_on_history(const dg_record *record) {
  return dg_equal(record->evidence.texts[DG_RERUN], "pass") ||
         dg_starts_with(full_reason(record), "only after ");
}

const char *dg_bare_reason(const dg_record *record, dg_arena *arena) {
  static const char *const PREFIXES[] = {"passed on a rerun: ", " run: ", UNJUDGED};
  const char *reason = full_reason(record);
  char *line = dg_arena_strndup(arena, reason, strcspn(reason, "\n"));
  for (size_t i = 0; i < DG_COUNT(PREFIXES); i++) {
    char *at = strstr(line, PREFIXES[i]);
    if (at && (i != 1 || dg_starts_with(line, "only after "))) line = at + strlen(PREFIXES[i]);
  }
  char *last = NULL, *aside = strstr(line, " (on plain inputs too");
  if (aside) *aside = '\0';
  for (char *at = line; (at = strstr(at, ", in ")); at++) last = at;
  if (last && dg_ends_with(line, " and not in the op")) *last = '\0';
  return line;
}

const char *dg_base_op(const char *text, dg_arena *arena) {
  if (dg_starts_with(text, "aten::")) text += strlen("aten::");
  size_t length = strcspn(text, " ,'\"()\n");
  while (length > 0 && text[length - 1] == ':') length--;
  const char *base = dg_span_copy(dg_id_base_name(&(dg_id){.name = {text, length}}), arena);
  return dg_starts_with(base, "__i") ? dg_arena_printf(arena, "__%s", base + strlen("__i")) : base;
}

static dg_symptom symptom_in(const char *reason) {
  static const struct {
    const char *words;
    dg_symptom symptom;
  } PHRASES[] = {{"no error was raised", DG_NO_ERROR},
                 {"raised: ", DG_EXCEPTION},
                 {"AssertionError", DG_WRONG_VALUES},
                 {"Error: ", DG_EXCEPTION},
                 {"out of memory", DG_EXCEPTION},
                 {"was not written", DG_NOT_WRITTEN},
                 {"though it is only an input", DG_INPUT_CHANGED},
                 {"outside its own elements", DG_OUT_OF_BOUNDS},
                 {"shares memory", DG_ALIASED},
                 {"is not on the device", DG_WRONG_DEVICE},
                 {"the wrong dtype", DG_WRONG_DTYPE},
                 {"the wrong shape", DG_WRONG_SHAPE},
                 {"the wrong strides", DG_WRONG_STRIDES},
                 {"the same seed gives", DG_NOT_REPRODUCIBLE},
                 {"give the same values", DG_NOT_RANDOM},
                 {"not distributed", DG_WRONG_DISTRIBUTION}};
  for (size_t i = 0; i < DG_COUNT(PHRASES); i++) {
    if (strstr(reason, PHRASES[i].words)) return PHRASES[i].symptom;
  }
  return DG_WRONG_VALUES;
}

/* "1.5" or "1.5-2j". */
static void read_value(const char *text, double parts[2]) {
  char *end = NULL;
  parts[0] = strtod_l(text, &end, dg_c_locale());
  parts[1] = *end == '+' || *end == '-' ? strtod_l(end, &end, dg_c_locale()) : 0;
}

/* A value that is flushed to zero, rounded or saturated tells the trigger, whatever the case's id
 * says. */
static dg_traits lost_value(const dg_record *record, double got, double due) {
  if (record->evidence.extent.pattern == DG_LEFT_ZERO && due > 0 &&
      due < dg_dtype_table[record->dtype].smallest_normal)
    return DG_HAS(DENORMAL);
  /* An integer that was rounded to a float. */
  const double error = record->evidence.extent.error;
  if (!dg_dtype_is_inexact(record->dtype) && due > 1 / FLT_EPSILON && got == (double)(float)got &&
      error > 0 && error < 2 * FLT_EPSILON)
    return DG_HAS(WIDE);
  for (const dg_dtype_info *info = dg_dtype_table; info < dg_dtype_table + DG_DTYPE_COUNT; info++) {
    if (info->kind == DG_KIND_FLOAT && info->size > 1 && due > got &&
        fabs(got / info->highest - 1) < 1e-4)
      return DG_HAS(INF);
  }
  return 0;
}

/* From "worst at [0]: got 1, expected 2, allowed 3". Returns the error over what is allowed. */
static double read_worst(dg_failure *failure, bool fills) {
  dg_record *record = &failure->record;
  const char *apart = after(record->detail, DG_FAILS_OTHERWISE);
  const char *got = after(apart ? apart : record->detail, "]: got ");
  const char *due = after(got, ", expected ");
  const char *allowed = after(due, ", allowed ");
  if (!due) return INFINITY;
  double a[2], b[2], limit[2] = {0};
  read_value(got, a);
  read_value(due, b);
  if (allowed) read_value(allowed, limit);
  double error = hypot(a[0] - b[0], a[1] - b[1]), size = hypot(b[0], b[1]);
  dg_failure_evidence *evidence = &record->evidence;
  failure->worst = hypot(a[0], a[1]);
  failure->lost = lost_value(record, failure->worst, size);
  if (!fills) return error / limit[0];
  if (!isfinite(error)) evidence->symptom = isfinite(size) ? DG_NAN : DG_NAN_LOST;
  if (error == 0 && size == 0) evidence->symptom = DG_ZERO_SIGN;
  if (isfinite(error) && error > 0) evidence->extent.error = fmin(error / size, 2);
  if (b[1] != 0 && a[1] == 0) evidence->extent.pattern = DG_IMAGINARY_LOST;
  if (dg_dtype_table[record->dtype].real == DG_FLOAT64 && error / size > 1e-10 &&
      error / size < (allowed ? 1e-4 : 1e-7))
    evidence->extent.precision = DG_FLOAT32;
  return error / limit[0];
}

static void read_count(const char *reason, dg_extent *extent) {
  const char *at = strstr(reason, " values differ");
  while (at && at > reason && at[-1] != ':') at--;
  if (!at || !after(at, " of ")) return;
  extent->wrong = strtoll(at, NULL, 10);
  extent->total = strtoll(after(at, " of "), NULL, 10);
}

static void read_blame(dg_record *record) {
  dg_failure_evidence *evidence = &record->evidence;
  const char *reason = full_reason(record), *inner = after(reason, "the fault is in ");
  if (!inner && dg_ends_with(reason, " and not in the op")) {
    for (const char *at = reason; (at = after(at, ", in "));) inner = at;
  }
  if (strstr(reason, "copies to or from the device")) {
    evidence->blame = DG_BLAME_TRANSFER;
  } else if (strstr(reason, "the view of ") || strstr(reason, "in a view that")) {
    evidence->blame = DG_BLAME_VIEW;
  } else if (inner || strstr(reason, " saves wrong values")) {
    evidence->blame = DG_BLAME_INNER_OP;
    evidence->texts[DG_CULPRIT] = inner ? inner : reason;
  }
}

static bool is_small(const dg_failure *failure, double excess) {
  const dg_failure_evidence *evidence = &failure->record.evidence;
  double error = evidence->extent.error;
  if (evidence->symptom == DG_ZERO_SIGN) return true;
  if (evidence->symptom != DG_WRONG_VALUES) return false;
  bool inexact = dg_dtype_is_inexact(failure->record.dtype) || isfinite(excess);
  return (inexact && error > 0 && error <= SMALL_ERROR) || excess <= SMALL_EXCESS;
}

static dg_effect effect_of(const dg_failure *failure, double excess) {
  static const dg_effect OF_SYMPTOM[DG_SYMPTOM_COUNT] = {
      [DG_INPUT_CHANGED] = DG_GIVES_CHANGED_INPUT,
      [DG_OUT_OF_BOUNDS] = DG_GIVES_STRAY_WRITE,
      [DG_ALIASED] = DG_GIVES_ALIAS,
      [DG_WRONG_DEVICE] = DG_GIVES_WRONG_DEVICE,
      [DG_WRONG_DTYPE] = DG_GIVES_WRONG_DTYPE,
      [DG_WRONG_SHAPE] = DG_GIVES_WRONG_SHAPE,
      [DG_WRONG_STRIDES] = DG_GIVES_WRONG_STRIDES,
      [DG_NOT_REPRODUCIBLE] = DG_GIVES_UNSEEDED,
      [DG_NOT_RANDOM] = DG_GIVES_REPEATS,
      [DG_WRONG_DISTRIBUTION] = DG_GIVES_WRONG_DISTRIBUTION,
      [DG_LEAK] = DG_GIVES_LEAK,
      [DG_EXCEPTION] = DG_GIVES_EXCEPTION,
      [DG_NO_ERROR] = DG_GIVES_NO_ERROR};
  switch (dg_failure_status(&failure->record)) {
    case DG_FAILED:
    case DG_FLAKY: break;
    case DG_CRASH: return DG_GIVES_CRASH;
    case DG_TIMEOUT: return DG_GIVES_HANG;
    case DG_FALLBACK: return DG_GIVES_FALLBACK;
    case DG_XPASS: return DG_GIVES_XPASS;
    case DG_MISSING:
      return dg_starts_with(failure->reason, "no kernel for the dtype") ? DG_GIVES_NO_DTYPE
                                                                        : DG_GIVES_NO_KERNEL;
    default: return DG_GIVES_NO_VERDICT;
  }
  if (dg_starts_with(failure->reason, "the worker ")) return DG_GIVES_CRASH;
  return is_small(failure, excess) ? DG_GIVES_SMALL_ERRORS
                                   : OF_SYMPTOM[failure->record.evidence.symptom];
}

/* What the CPU checks, by its message. */
static const char *unchecked_in(const char *reason) {
  if (strstr(reason, "Dimension out of range")) return "dimension";
  if (strstr(reason, "out of bounds") || strstr(reason, "out of range")) return "index";
  if (strstr(reason, "type") || strstr(reason, "not implemented for")) return "dtype";
  return "shape or argument";
}

static const char *key_of(const dg_failure *failure, dg_arena *arena) {
  const dg_record *record = &failure->record;
  switch (failure->effect) {
    case DG_GIVES_CRASH:
    case DG_GIVES_EXCEPTION:
    case DG_GIVES_NO_VERDICT: return dg_message_key(failure->reason, failure->culprit, arena);
    case DG_GIVES_NO_ERROR: return unchecked_in(failure->reason);
    case DG_GIVES_NO_KERNEL:
    case DG_GIVES_FALLBACK: return failure->culprit;
    case DG_GIVES_XPASS: return record->rule ? record->rule : failure->op;
    default: return "";
  }
}

static const char *culprit_of(const dg_failure *failure, dg_arena *arena) {
  const dg_failure_evidence *evidence = &failure->record.evidence;
  bool absent = failure->effect == DG_GIVES_NO_KERNEL || failure->effect == DG_GIVES_FALLBACK ||
                failure->effect == DG_GIVES_NO_DTYPE;
  const char *named = absent ? strstr(failure->reason, "aten::") : NULL;
  if (absent || evidence->blame == DG_BLAME_INNER_OP)
    named = evidence->texts[DG_CULPRIT] ? evidence->texts[DG_CULPRIT] : named;
  const char *op = named ? dg_base_op(named, arena) : "";
  return *op ? op : failure->op;
}

/* Older records name the smallest case in a command, and the rest in words. */
static void read_diagnosis(dg_failure *failure, const dg_id *id, dg_arena *arena) {
  const dg_record *record = &failure->record;
  const char *trigger = record->evidence.texts[DG_TRIGGER];
  const char *told = after(after(record->detail, "smallest: devgauge repro"), "core/");
  failure->smallest = record->evidence.texts[DG_SMALLEST];
  if (!failure->smallest && told)
    failure->smallest = dg_arena_printf(arena, "core/%.*s", (int)strcspn(told, "'\n"), told);
  failure->diagnosed = trigger || failure->smallest;
  failure->over_other = after(record->detail, DG_SIMPLER_FAILS);
  failure->unaligned = after(trigger, "not=aligned");
  const char *past = after(trigger, ">");
  if (trigger) {
    failure->needed = dg_demands_in(id, (dg_span){trigger, strlen(trigger)});
  } else if (failure->smallest) {
    failure->needed = dg_demands_in(id, dg_id_parse(failure->smallest).scenario);
    past = after(record->detail, " is past ");
    if (!past) past = after(record->detail, " has over ");
    if (past) failure->needed.traits |= DG_HAS(LONG);
    if (after(record->detail, "works in place")) failure->needed.traits |= DG_HAS(IN_PLACE);
    if (after(record->detail, "out= is given")) failure->needed.traits |= DG_HAS(OUT);
  }
  if (past) failure->threshold = strtoll(past, NULL, 10);
  /* Two sizes matter through their product. */
  const char *second = trigger ? after(past, ">") : NULL;
  if (second &&
      __builtin_mul_overflow(failure->threshold, strtoll(second, NULL, 10), &failure->threshold))
    failure->threshold = INT64_MAX;
  if (failure->diagnosed && (failure->needed.traits & DG_HAS(IN_PLACE)) &&
      (failure->needed.traits & (DG_HAS(OUT_STRIDED) | DG_HAS(OUT_OFFSET))))
    failure->needed.traits &= ~(DG_HAS_STRIDES | DG_HAS(OFFSET));
}

/* A history has steps that only change the layout. */
static void read_step(dg_failure *failure) {
  dg_traits written = failure->given.traits & DG_HAS(IN_PLACE) ? ~(dg_traits)0 : 0;
  if (strstr(failure->reason, "again with other strides"))
    failure->needed.traits |= DG_HAS(TRANSPOSED) | (written & DG_HAS(OUT_STRIDED));
  if (strstr(failure->reason, "again with another storage offset"))
    failure->needed.traits |= DG_HAS(OFFSET) | (written & DG_HAS(OUT_OFFSET));
}

/* From "the wrong dtype: float64, not float32". */
static void read_dtypes(dg_failure *failure, dg_arena *arena) {
  const char *got = after(failure->reason, "the wrong dtype: "), *due = after(got, ", not ");
  if (got) failure->returned = dg_dtype_parse(dg_arena_strndup(arena, got, strcspn(got, ",")));
  if (!due) return;
  const dg_dtype_info
      *wrong = &dg_dtype_table[failure->returned],
      *right = &dg_dtype_table[dg_dtype_parse(dg_arena_strndup(arena, due, strcspn(due, ",")))];
  failure->widens =
      wrong->kind != right->kind ? wrong->kind > right->kind : wrong->size > right->size;
}

/* A kernel that gets a layout wrong may give any value by chance. */
static void follow_lost_value(dg_failure *failure) {
  const dg_traits layouts =
      DG_HAS_STRIDES | DG_HAS(OFFSET) | DG_HAS(OUT_STRIDED) | DG_HAS(OUT_OFFSET);
  if (!failure->lost || failure->unsteady || !dg_is_wrong_result(failure->effect) ||
      (failure->needed.traits & layouts))
    return;
  failure->needed = (dg_demands){.traits = failure->lost};
  failure->given.traits |= failure->lost;
  failure->threshold = 0;
}

/* A fault that spoils a value here and there shows more surely in a large call. */
static void doubt_threshold(dg_failure *failure) {
  const dg_failure_evidence *evidence = &failure->record.evidence;
  int64_t size = after(evidence->texts[DG_TRIGGER], "elements>") ? evidence->extent.total
                                                                 : failure->given.size;
  dg_traits others = failure->needed.traits & ~DG_HAS(LONG);
  bool explained = failure->effect == DG_GIVES_SMALL_ERRORS ||
                   dg_trigger_is_telling((dg_trigger)__builtin_ctzll(dg_triggers_among(others)));
  if (!failure->threshold || !size || !explained ||
      !dg_may_pass_by_chance(&evidence->extent, (double)failure->threshold / (double)size))
    return;
  /* Special values only moved the ordinary ones that are a little off. */
  if (failure->effect == DG_GIVES_SMALL_ERRORS) others &= ~(DG_HAS(NAN) | DG_HAS(INF));
  failure->needed.traits = others;
  failure->threshold = 0;
  failure->rare = true;
}

/* The op and the case's conditions then say nothing about the cause. */
static void blame_foundation(dg_failure *failure) {
  static const char *const OPS[DG_BLAME_COUNT] = {[DG_BLAME_TRANSFER] = "copy",
                                                  [DG_BLAME_VIEW] = "view",
                                                  [DG_BLAME_CAST] = "_to_copy",
                                                  [DG_BLAME_SEEDING] = "manual_seed"};
  const dg_failure_evidence *evidence = &failure->record.evidence;
  if (!OPS[evidence->blame]) return;
  failure->foundation = evidence->blame;
  failure->culprit = OPS[evidence->blame];
  failure->needed = (dg_demands){0};
  if (failure->effect == DG_GIVES_EXCEPTION || failure->effect == DG_GIVES_CRASH) return;
  failure->effect = evidence->blame == DG_BLAME_SEEDING ? DG_GIVES_UNSEEDED : DG_GIVES_WRONG_VALUES;
  failure->key = evidence->texts[DG_CULPRIT] ? evidence->texts[DG_CULPRIT] : "";
  if (evidence->blame == DG_BLAME_VIEW)
    failure->key = strstr(full_reason(&failure->record), "a write through") ? "write" : "read";
}

/* A few wrong indices at the end are those of values that were skipped, or of NaNs. Where only
 * their order is wrong, NaNs are just ties, which a long call has in any case. */
static void read_order(dg_failure *failure) {
  const dg_extent *extent = &failure->record.evidence.extent;
  const bool in_indices = dg_starts_with(failure->reason, "indices is wrong");
  const bool of_ties = in_indices && failure->threshold && (failure->needed.traits & DG_HAS(NAN));
  if (of_ties) failure->needed.traits &= ~DG_HAS(NAN);
  failure->reorders =
      extent->pattern == DG_MISPLACED || of_ties ||
      (in_indices && (extent->pattern != DG_ONLY_TAIL || 2 * extent->wrong > extent->total));
}

/* A backward op follows its forward op, and a mistake a plain call. */
static bool makes_other_calls(const dg_failure *failure) {
  const dg_traits several = DG_HAS(BACKWARD) | DG_HAS(HISTORY) | DG_HAS(REPEATS);
  return (failure->given.traits & several) || failure->effect == DG_GIVES_NO_ERROR ||
         !dg_equal(failure->op, failure->culprit) || strstr(failure->op, "_backward");
}

static dg_record copy_of(const dg_record *record, dg_arena *arena) {
  dg_record cut = *record;
  size_t length = record->detail ? strnlen(record->detail, LONGEST_DETAIL) : 0;
  if (length < LONGEST_DETAIL) return dg_record_copy(record, arena);
  while (length > 0 && (record->detail[length] & 0xc0) == 0x80) length--;
  cut.detail = NULL;
  cut = dg_record_copy(&cut, arena);
  cut.detail = dg_arena_printf(arena, "%.*s...", (int)length, record->detail);
  return cut;
}

uint64_t dg_twin_of(const dg_id *id) {
  return dg_hash(dg_hash(0, id->name.start, id->name.length), id->scenario.start,
                 id->scenario.length);
}

dg_failure dg_failure_read(const dg_record *record, dg_arena *arena) {
  dg_failure failure = {.record = copy_of(record, arena), .reason = dg_bare_reason(record, arena)};
  dg_failure_evidence *evidence = &failure.record.evidence;
  dg_id id = dg_id_parse(failure.record.id);
  failure.op = failure.record.op ? failure.record.op : failure.record.id;
  failure.culprit = failure.op;
  failure.needed = failure.given = dg_demands_of(&id);
  failure.met = dg_demands_met(evidence->texts[DG_OPERANDS]);
  failure.ignored = dg_ignored_in(evidence->texts[DG_IGNORED]);
  failure.twin = dg_twin_of(&id);
  failure.unsteady = dg_depends_on_history(record);
  failure.stands = dg_equal(evidence->texts[DG_RERUN], "fail");
  const char *apart = after(failure.record.detail, DG_FAILS_OTHERWISE);
  if (apart) failure.reason = dg_arena_strndup(arena, apart, strcspn(apart, "\n"));
  bool in_words = evidence->symptom == DG_NO_SYMPTOM;
  if (in_words) evidence->symptom = symptom_in(failure.reason);
  if (in_words) read_count(failure.reason, &evidence->extent);
  if (in_words && evidence->blame == DG_NO_BLAME) read_blame(&failure.record);
  double excess = read_worst(&failure, in_words && evidence->symptom == DG_WRONG_VALUES);
  /* The calls of its diagnosis met the cache too. */
  if (!failure.stands) read_diagnosis(&failure, &id, arena);
  /* A history nudges a scalar off its default, and a stale cache keeps the default. */
  if (failure.needed.traits & DG_HAS(HISTORY)) failure.ignored &= ~DG_IGNORES(OPTION);
  read_step(&failure);
  read_dtypes(&failure, arena);
  /* An index that is out of bounds is likely what the memory held. */
  if (dg_starts_with(failure.reason, "the results are malformed: index "))
    evidence->extent.pattern = DG_ALL_EQUAL;
  if (strstr(failure.reason, "does not satisfy isfinite(")) evidence->symptom = DG_NAN;
  read_order(&failure);
  failure.effect = effect_of(&failure, excess);
  follow_lost_value(&failure);
  doubt_threshold(&failure);
  failure.culprit = culprit_of(&failure, arena);
  /* Standing in for that copy also hides the bit from a kernel that ignores it. */
  if (dg_is_wrong_result(failure.effect) &&
      (failure.needed.traits & (DG_HAS(NEG) | DG_HAS(CONJ))) &&
      !dg_equal(failure.culprit, failure.op) &&
      (dg_equal(failure.culprit, "clone") || dg_equal(failure.culprit, "copy"))) {
    failure.resolver = failure.culprit;
    failure.culprit = failure.op;
  }
  failure.key = key_of(&failure, arena);
  failure.cleared = failure.stands && !makes_other_calls(&failure);
  if (failure.effect < DG_GIVES_NO_DTYPE) blame_foundation(&failure);
  return failure;
}
