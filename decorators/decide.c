#include "decorators/decide.h"

#include <string.h>

#include "decorators/cause.h"

#define FLAKY_PREFIX "failed, then passed on a rerun: "
enum { LONGEST_REASON = 240 };

/* A status, and the words for it where the observation's own reason does not tell. */
typedef struct finding {
  dg_verdict verdict;
  const char *reason;
  dg_cause cause; /* of the exception, when that is what decided */
} finding;

static finding of_end(unsigned saw) {
  return (finding){.verdict = saw & DG_SAW_HANG ? DG_TIMEOUT : DG_CRASH};
}

static bool is_refusal(const dg_facts *facts, dg_cause cause) {
  return facts->expected != DG_EXPECT_RESULT && facts->step != DG_PLACING &&
         !(facts->saw & DG_SAW_PLAIN_CALL_RAISE) &&
         dg_cause_is_refusal(cause, facts->saw & DG_SAW_INVALID_DTYPE);
}

/* The first line that applies decides, so this is the order of precedence. */
static finding weigh(const dg_observation *seen, const dg_profile *profile) {
  const dg_facts *facts = &seen->facts;
  const unsigned saw = facts->saw;
  const bool ended = saw & (DG_SAW_DEATH | DG_SAW_HANG);
  dg_cause cause = dg_cause_of(facts->exception, dg_text_string(&seen->message), profile);
  const bool refused = is_refusal(facts, cause);
  if (refused) cause = DG_CAUSE_NONE;

  if (saw & DG_SAW_RUN_STOP) return (finding){.verdict = DG_NOT_RUN};

  /* Faults of devgauge or of the reference. */
  if (saw & DG_SAW_HARNESS_FAIL) return (finding){.verdict = DG_ERROR};
  if (cause == DG_CAUSE_BAD_CALL) return (finding){.verdict = DG_ERROR, .cause = cause};
  if (saw & DG_SAW_REFERENCE_FAIL)
    return (finding){.verdict = saw & DG_SAW_SYNTHETIC_INPUTS ? DG_SKIP : DG_ERROR};
  if (ended && (saw & DG_SAW_END_IN_REFERENCE)) return (finding){.verdict = DG_ERROR};

  /* Faults of the device that no reference is needed to see. */
  if (ended && !(saw & DG_SAW_END_AFTERWARDS)) return of_end(saw);
  if (dg_cause_is_missing(cause)) return (finding){.verdict = DG_MISSING, .cause = cause};
  if (saw & DG_SAW_ABSENCE) return (finding){.verdict = DG_MISSING};

  /* Nothing can be said of the device. */
  if (saw & DG_SAW_UNMET_NEED) return (finding){.verdict = DG_UNSUPPORTED};
  if (saw & (DG_SAW_NO_REFERENCE | DG_SAW_TEST_DECLINE)) return (finding){.verdict = DG_SKIP};

  /* Wrong answers. */
  if (saw & DG_SAW_MISMATCH) return (finding){.verdict = DG_FAILED};
  if (cause != DG_CAUSE_NONE) return (finding){.verdict = DG_FAILED, .cause = cause};
  if (facts->expected == DG_EXPECT_ERROR && !refused) return (finding){.verdict = DG_FAILED};

  /* Right answers that are no pass. */
  if (ended)
    return (finding){of_end(saw).verdict, "the result was right, but the worker was then lost", 0};
  if ((saw & DG_SAW_DEVICE_LOST) && !(saw & DG_SAW_ANY_RAISE))
    return (finding){DG_FAILED, "the result was right, but the device stopped working", 0};
  if (saw & DG_SAW_NO_DEVICE_OP)
    return (finding){DG_SKIP, "passed without running an op on the device", 0};
  if (facts->checks == 0)
    return (finding){DG_ERROR, "the case ended without comparing anything", 0};
  if (facts->fallback.fell_back) return (finding){.verdict = DG_FALLBACK};
  if (facts->fallback.counter_failed)
    return (finding){DG_ERROR, "the profile's fallback_counter raised", 0};
  return (finding){.verdict = DG_PASS};
}

static bool can_be_flaky(dg_verdict verdict) {
  return verdict == DG_FAILED || verdict == DG_CRASH || verdict == DG_TIMEOUT;
}

static dg_verdict after_rerun(dg_verdict verdict, unsigned saw) {
  return (saw & DG_SAW_RERUN_PASS) && can_be_flaky(verdict) ? DG_FLAKY : verdict;
}

dg_verdict dg_verdict_of(const dg_observation *seen, const dg_profile *profile) {
  return after_rerun(weigh(seen, profile).verdict, seen->facts.saw);
}

/* The first line, cut before the middle of a UTF-8 character if it is long. */
static size_t summary_length(const char *message) {
  size_t length = strcspn(message, "\n");
  if (length <= LONGEST_REASON) return length;
  length = LONGEST_REASON;
  while (length > 0 && ((unsigned char)message[length] & 0xC0U) == 0x80U) length--;
  return length;
}

static const char *lines(dg_arena *arena, const char *first, const char *second) {
  return first && second ? dg_arena_printf(arena, "%s\n%s", first, second) : first ? first : second;
}

static void explain_exception(const dg_observation *seen, dg_cause cause, dg_arena *arena,
                              dg_record *record) {
  static const char *const causes[] = {
      [DG_CAUSE_OTHER] = "raised",
      [DG_CAUSE_NO_KERNEL] = "no kernel",
      [DG_CAUSE_NO_STUB] = "no kernel behind a DispatchStub",
      [DG_CAUSE_NO_DTYPE] = "no kernel for the dtype",
      [DG_CAUSE_UNIMPLEMENTED] = "not implemented",
      [DG_CAUSE_NO_MEMORY] = "out of memory",
      [DG_CAUSE_BAD_CALL] = "bad call",
  };
  static const char *const steps[] = {
      [DG_CALLING] = "",
      [DG_PLACING] = " (while its operands were put on the device)",
      [DG_READING_BACK] = " (while its results were read back)",
  };
  const unsigned saw = seen->facts.saw;
  const char *message = dg_text_string(&seen->message);
  message += strspn(message, " \n");
  /* The dispatcher goes on with pages of advice and every other backend's registration. */
  const char *advice =
      cause == DG_CAUSE_NO_KERNEL ? strstr(message, " This could be because") : NULL;
  size_t length = advice ? (size_t)(advice - message) : summary_length(message);
  record->reason = dg_arena_printf(
      arena, "%s: %.*s%s%s%s", causes[cause], (int)length, message, steps[seen->facts.step],
      saw & DG_SAW_PLAIN_CALL_RAISE ? " (on plain inputs too, so a refusal shows nothing)" : "",
      saw & DG_SAW_MISMATCH ? "" : dg_text_string(&seen->reason));
  const char *rest = message[length] == '\n' ? message + length : message;
  rest += strspn(rest, " \n");
  if (!advice && message[length] && *rest && !(saw & DG_SAW_TRACEBACK))
    record->detail = lines(arena, rest, record->detail);
}

static void explain(const dg_observation *seen, finding found, dg_arena *arena, dg_record *record) {
  const char *op = seen->facts.fallback.fallback_op;
  record->detail = seen->detail.length ? seen->detail.data : NULL;
  if (found.verdict == DG_PASS) return;
  if (found.cause) {
    explain_exception(seen, found.cause, arena, record);
  } else if (found.verdict == DG_FALLBACK) {
    record->reason = *op ? dg_arena_printf(arena, "%s ran on the CPU", op)
                         : "the profile's fallback_counter grew";
    if (seen->facts.blame)
      record->reason =
          dg_arena_printf(arena, "%s%s", record->reason, dg_text_string(&seen->reason));
  } else if (found.reason || seen->reason.length) {
    record->reason = found.reason ? found.reason : seen->reason.data;
  } else {
    record->reason = "no reason was given";
  }
  if (found.verdict == DG_FAILED) record->measured = seen->facts.measured;
}

/* The first ATen op that a text names, spelled as in ids; or NULL. */
static const char *op_in(const char *text, dg_arena *arena) {
  static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
  const char *name = strstr(text, "aten::");
  if (!name) return NULL;
  name += strlen("aten::");
  size_t length = strspn(name, LETTERS);
  while (length > 0 && name[length - 1] == '.') length--;
  return length ? dg_arena_strndup(arena, name, length) : NULL;
}

static dg_failure_evidence evidence_of(const dg_observation *seen, finding found, dg_arena *arena) {
  const dg_facts *facts = &seen->facts;
  dg_failure_evidence evidence = {.blame = facts->blame};
  for (int i = 0; i < DG_EVIDENCE_TEXTS; i++)
    evidence.texts[i] = seen->evidence[i].length ? seen->evidence[i].data : NULL;
  const char *op = NULL;
  if (found.verdict == DG_FALLBACK) {
    op = op_in(facts->fallback.fallback_op, arena);
  } else if (found.verdict == DG_MISSING) {
    op = op_in(dg_text_string(&seen->message), arena);
  } else if (found.cause) {
    evidence.symptom = DG_EXCEPTION;
  } else if (facts->saw & DG_SAW_MISMATCH) {
    evidence.symptom = facts->symptom;
    evidence.extent = facts->extent;
  } else if (found.verdict == DG_FAILED && !found.reason) {
    evidence.symptom = DG_NO_ERROR;
  }
  if (op) evidence.texts[DG_CULPRIT] = op;
  return evidence;
}

/* The reason as an earlier release worded it. */
static const char *former_reason(const dg_observation *seen, const char *reason, dg_arena *arena) {
  const char *renaming = dg_text_string(&seen->renaming), *former = strchr(renaming, '\n');
  if (!former) return reason;
  const char *words = dg_arena_strndup(arena, renaming, (size_t)(former - renaming));
  /* What was wrong is named after the blame, which may use the same words. */
  const char *blamed = strstr(reason, "judged: "), *at = strstr(blamed ? blamed : reason, words);
  return at ? dg_arena_printf(arena, "%.*s%s%s", (int)(at - reason), reason, former + 1,
                              at + strlen(words))
            : reason;
}

static bool says(const dg_observation *seen, const dg_record *record, const char *glob,
                 dg_arena *arena) {
  return dg_glob_occurs(glob, record->reason) ||
         dg_glob_occurs(glob, former_reason(seen, record->reason, arena)) ||
         (record->detail && dg_glob_occurs(glob, record->detail));
}

/* An expectation covers only what the device does wrong: never an error, nor a fallback. */
static void apply_expectation(const dg_observation *seen, const dg_disposition *expected,
                              dg_arena *arena, dg_record *record) {
  const dg_verdict was = record->status;
  const char *why = expected->reason ? expected->reason : "no reason was given";
  if (was == DG_PASS && expected->strict) {
    record->status = DG_XPASS;
    record->reason = dg_arena_printf(arena, "passed, though expected to fail: %s", why);
  }
  if (!can_be_flaky(was) && was != DG_MISSING && (was != DG_FLAKY || expected->strict)) return;
  if (expected->error && !says(seen, record, expected->error, arena)) {
    record->detail =
        lines(arena, record->detail,
              dg_arena_printf(arena, "a rule expects another failure here, one that says: %s",
                              expected->error));
    return;
  }
  record->detail =
      lines(arena, dg_arena_printf(arena, "%s: %s", dg_verdict_name(was), record->reason),
            record->detail);
  record->status = DG_XFAIL;
  record->failure = was;
  record->reason = why;
}

void dg_decide(const dg_observation *seen, const dg_disposition *disposition,
               const dg_profile *profile, dg_arena *arena, dg_record *record) {
  const dg_location at = disposition->at;
  record->rule = at.file ? dg_arena_printf(arena, "%s:%d", at.file, at.line) : NULL;
  record->link = disposition->link;
  record->expires = disposition->expires;
  if (!dg_disposition_runs(disposition)) {
    record->status = disposition->action == DG_DO_SKIP ? DG_SKIP : DG_UNSUPPORTED;
    record->reason = disposition->reason;
    return;
  }
  const finding found = weigh(seen, profile);
  record->checks = seen->facts.checks;
  record->status = after_rerun(found.verdict, seen->facts.saw);
  explain(seen, found, arena, record);
  if (dg_verdict_is_failure(found.verdict)) record->evidence = evidence_of(seen, found, arena);
  if (record->status == DG_FLAKY)
    record->reason = dg_arena_printf(arena, FLAKY_PREFIX "%s", record->reason);
  if (seen->facts.saw & DG_SAW_XFAIL_MARK) {
    const dg_disposition marked = {.reason = dg_text_string(&seen->reason), .strict = true};
    apply_expectation(seen, &marked, arena, record);
  } else if (disposition->action == DG_RUN_XFAIL) {
    apply_expectation(seen, disposition, arena, record);
  }
  if (dg_verdict_is_passing(record->status)) record->needed = seen->facts.needed;
}

void dg_decide_after_rerun(dg_record *record, const char *trigger, dg_arena *arena) {
  const bool was_flaky = record->status == DG_FLAKY;
  const char *reason = record->reason;
  if (dg_starts_with(reason, FLAKY_PREFIX)) reason += strlen(FLAKY_PREFIX);
  if (trigger) {
    record->status = was_flaky ? DG_FAILED : record->status;
    record->reason = dg_arena_printf(arena, "only after %s run: %s", trigger, reason);
  } else if (can_be_flaky(record->status)) {
    record->status = DG_FLAKY;
    record->reason = dg_arena_printf(arena, FLAKY_PREFIX "%s", reason);
  }
}
