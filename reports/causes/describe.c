/* Puts a cause into words: what goes wrong and when, how harmful that is, and the evidence. */
#include <inttypes.h>
#include <string.h>

#include "reports/causes/facts.h"

enum { MOST_NAMES = 3, LONGEST_MESSAGE = 140 };

static const struct {
  const char *words;
  dg_severity severity;
} EFFECTS[DG_EFFECT_COUNT] = {
    [DG_GIVES_WRONG_VALUES] = {"wrong values", DG_SEVERITY_WRONG},
    [DG_GIVES_WRONG_SHAPE] = {"a result of the wrong shape", DG_SEVERITY_WRONG},
    [DG_GIVES_WRONG_DTYPE] = {"a result of the wrong dtype", DG_SEVERITY_WRONG},
    [DG_GIVES_STRAY_WRITE] = {"a write outside the destination", DG_SEVERITY_WRONG},
    [DG_GIVES_CHANGED_INPUT] = {"an input is changed", DG_SEVERITY_WRONG},
    [DG_GIVES_ALIAS] = {"the result shares memory with an input", DG_SEVERITY_WRONG},
    [DG_GIVES_WRONG_DEVICE] = {"the result is not on the device", DG_SEVERITY_WRONG},
    [DG_GIVES_UNSEEDED] = {"the seed is ignored", DG_SEVERITY_WRONG},
    [DG_GIVES_REPEATS] = {"random numbers repeat", DG_SEVERITY_WRONG},
    [DG_GIVES_WRONG_DISTRIBUTION] = {"random numbers have the wrong distribution",
                                     DG_SEVERITY_WRONG},
    [DG_GIVES_CRASH] = {NULL, DG_SEVERITY_CRASH},
    [DG_GIVES_HANG] = {"a hang", DG_SEVERITY_CRASH},
    [DG_GIVES_LEAK] = {"memory grows with each call", DG_SEVERITY_CRASH},
    [DG_GIVES_EXCEPTION] = {NULL, DG_SEVERITY_REFUSAL},
    [DG_GIVES_WRONG_STRIDES] = {"a result with the wrong strides", DG_SEVERITY_INACCURATE},
    [DG_GIVES_SMALL_ERRORS] = {"small errors", DG_SEVERITY_INACCURATE},
    [DG_GIVES_NO_ERROR] = {NULL, DG_SEVERITY_NO_ERROR},
    [DG_GIVES_NO_DTYPE] = {"no kernel", DG_SEVERITY_MISSING},
    [DG_GIVES_NO_KERNEL] = {"no kernel", DG_SEVERITY_MISSING},
    [DG_GIVES_FALLBACK] = {"the CPU does the work", DG_SEVERITY_FALLBACK},
    [DG_GIVES_NO_VERDICT] = {NULL, DG_SEVERITY_NOT_JUDGED},
    [DG_GIVES_XPASS] = {"an expected failure passes", DG_SEVERITY_STALE_RULE},
};

static bool mostly(const dg_cause_facts *found, size_t count) { return 2 * count > found->cases; }

static const char *commonest_dtype(const dg_cause_facts *found) {
  int best = DG_NO_DTYPE + 1;
  for (int dtype = best; dtype < DG_DTYPE_COUNT; dtype++) {
    if (found->of_dtype[dtype] > found->of_dtype[best]) best = dtype;
  }
  return dg_dtype_table[best].name;
}

static void add_all(const dg_strings *names, dg_text *text) {
  for (size_t i = 0; i < names->count; i++)
    dg_text_printf(text, "%s%s", !i ? "" : i + 1 < names->count ? ", " : " and ", names->items[i]);
}

static void add_names(const dg_strings *names, const char *noun, dg_text *text) {
  if (names->count > MOST_NAMES) {
    dg_text_printf(text, "%zu %s", names->count, noun);
  } else {
    add_all(names, text);
  }
}

static void add_dtypes(dg_dtypes dtypes, dg_text *text) {
  const char *names[DG_DTYPE_COUNT];
  dg_strings list = {.items = names};
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if (dtypes & DG_DTYPE_BIT(dtype)) names[list.count++] = dg_dtype_table[dtype].name;
  }
  add_all(&list, text);
}

static bool are_integers(dg_dtypes dtypes) {
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if ((dtypes & DG_DTYPE_BIT(dtype)) && dg_dtype_is_inexact((dg_dtype)dtype)) return false;
  }
  return true;
}

static void add_message(const char *message, dg_text *text) {
  size_t length = strnlen(message, LONGEST_MESSAGE);
  while (length > 0 && (message[length] & 0xc0) == 0x80) length--;
  dg_text_printf(text, "%.*s%s", (int)length, message, message[length] ? "..." : "");
}

static void add_quoted(const dg_cause_facts *found, dg_text *text) {
  static const char RAISED[] = "raised: ";
  const char *reason = found->example->reason;
  bool raises = found->root->effect == DG_GIVES_EXCEPTION;
  dg_text_add(text, raises ? "the error \"" : "");
  add_message(dg_starts_with(reason, RAISED) ? reason + strlen(RAISED) : reason, text);
  dg_text_add(text, raises ? "\"" : "");
}

/* With no diagnosis and no pass to compare with, the example's words may have no part in it. */
static bool trigger_is_shown(const dg_cause_facts *found) {
  return found->diagnosed || found->passes_without;
}

static dg_ignored most_ignored(const dg_cause_facts *found) {
  dg_ignored most = 0;
  for (dg_ignored i = 0; i < DG_IGNORED_COUNT; i++)
    most = found->ignoring[i] > found->ignoring[most] ? i : most;
  return most;
}

static void add_ignored(const dg_cause_facts *found, dg_text *text) {
  const dg_ignored most = most_ignored(found);
  dg_ignored_describe(
      most == DG_IGNORES_OPTION && *found->option ? found->option : dg_ignored_names[most], text);
}

/* Neither need show in the ids: a plain call may have an option, or a strided result. */
static bool is_told_by_ignored(const dg_cause_facts *found) {
  const unsigned ignored = found->root->ignored;
  return ignored == 1U << most_ignored(found) &&
         (ignored & (DG_IGNORES(OPTION) | DG_IGNORES(OUT_STRIDES)));
}

static const char *wrong_values(const dg_cause_facts *found, dg_arena *arena) {
  bool gradient = found->gradients == found->cases;
  if (mostly(found, found->symptoms[DG_NOT_WRITTEN])) return "the destination is not written";
  /* A kernel that gets a layout wrong reads the NaN that we put between its values. */
  bool misreads = found->root->trigger >= DG_ON_OUT_STRIDES && found->root->trigger <= DG_ON_OFFSET;
  if (!misreads && mostly(found, found->symptoms[DG_NAN]))
    return gradient ? "NaN or infinity in the gradient" : "NaN or infinity in place of a number";
  if (mostly(found, found->patterns[DG_IMAGINARY_LOST])) return "the imaginary part is lost";
  if (mostly(found, found->patterns[DG_ONLY_LAST])) return "a wrong last value";
  if (gradient) return "a wrong gradient";
  return *found->subject ? dg_arena_printf(arena, "%s is wrong", found->subject) : "wrong values";
}

/* False when it has named the dtype of the cases too. */
static bool add_wrong_dtype(const dg_cause_facts *found, dg_text *text) {
  static const char WRONG[] = "the wrong dtype: ";
  const char *both = strstr(found->example->reason, WRONG);
  dg_text_add(text, *found->subject ? found->subject : "the result");
  if (!both || !found->root->returned || found->root->trigger != DG_ON_PLAIN ||
      __builtin_popcount(found->failing) > 1) {
    dg_text_add(text, " has the wrong dtype");
    return true;
  }
  dg_text_printf(text, " is %s", both + strlen(WRONG));
  return !dg_ends_with(both, commonest_dtype(found));
}

/* False when it has said when too. */
static bool add_effect(const dg_cause_facts *found, dg_text *text, dg_arena *arena) {
  const dg_cluster *root = found->root;
  dg_effect effect = root->effect;
  bool values = effect == DG_GIVES_WRONG_VALUES || effect == DG_GIVES_SMALL_ERRORS;
  if (values && dg_trigger_is_lazy(root->trigger) && !root->unsteady) {
    dg_text_printf(text, "the %s bit is ignored",
                   root->trigger == DG_ON_NEG ? "negative" : "conjugate");
    return false;
  }
  if (is_told_by_ignored(found)) {
    add_ignored(found, text);
    return true;
  }
  /* One result of several that is a little off is more likely to have the wrong formula. */
  bool single = found->narrow & DG_DTYPE_BIT(DG_FLOAT32);
  if (values && root->narrowed && found->narrow && root->trigger == DG_ON_PLAIN &&
      (single || !*found->subject || found->gradients)) {
    dg_text_printf(text, "%s %s", commonest_dtype(found),
                   single ? "is computed in float32" : "has only the precision of a 16-bit float");
    return false;
  }
  if (effect == DG_GIVES_NO_ERROR) {
    dg_text_printf(text, "no error for a bad %s", root->key);
    return false;
  }
  const dg_failure *example = found->example;
  bool asserted = values && !root->foundation && !example->record.evidence.extent.total;
  if (asserted || !EFFECTS[effect].words) {
    add_quoted(found, text);
  } else if (effect == DG_GIVES_WRONG_VALUES) {
    dg_text_add(text, wrong_values(found, arena));
  } else if (effect == DG_GIVES_WRONG_DTYPE) {
    return add_wrong_dtype(found, text);
  } else {
    bool sign = values && mostly(found, found->symptoms[DG_ZERO_SIGN]);
    dg_text_add(text, sign ? "a zero of the wrong sign" : EFFECTS[effect].words);
  }
  return effect != DG_GIVES_NO_VERDICT && effect != DG_GIVES_XPASS;
}

/* The example's words that every case needs. */
static const char *options_of(const dg_cause_facts *found, dg_arena *arena) {
  const dg_id id = dg_id_parse(found->example->record.id);
  const char *words = NULL, *end = id.scenario.start + id.scenario.length;
  for (const char *at = id.scenario.start; at < end; at += strcspn(at, ",") + 1) {
    const dg_span word = {at, strcspn(at, ",")};
    if (!(dg_demands_in(&id, word).options & found->options)) continue;
    words = dg_arena_printf(arena, "%s%s%.*s", words ? words : "the call has ",
                            words ? " and " : "", (int)word.length, at);
  }
  return words ? words : dg_triggers[DG_ON_OPTION].when;
}

static bool has_one_threshold(const dg_cause_facts *found) {
  return found->greatest_threshold / 2 <= found->threshold;
}

static const char *condition_of(const dg_cause_facts *found, dg_arena *arena) {
  dg_trigger trigger = found->root->trigger;
  dg_traits layouts = found->ever & DG_HAS_STRIDES;
  if (found->root->unsteady) return "other calls came before";
  if (is_told_by_ignored(found) || (trigger != DG_ON_PLAIN && !trigger_is_shown(found)))
    return NULL;
  if (trigger == DG_ON_OPTION) return options_of(found, arena);
  if (trigger == DG_ON_LONG && found->threshold && has_one_threshold(found))
    return dg_arena_printf(arena, "a size is past %" PRId64, found->threshold);
  if (trigger == DG_ON_OFFSET && found->root->unaligned) return "an input's offset is not aligned";
  if (trigger == DG_ON_STRIDES && layouts == DG_HAS(CHANNELS_LAST))
    return "an input is channels_last";
  if (trigger == DG_ON_STRIDES && layouts == DG_HAS(EXPANDED)) return "an input has a stride of 0";
  if (trigger == DG_ON_STRIDES && (found->always & DG_HAS(HIGH_RANK)))
    return "an input has over 4 dimensions that cannot be merged";
  if (trigger == DG_ON_BACKWARD &&
      (found->root->effect == DG_GIVES_WRONG_VALUES || found->root->indirect))
    return NULL;
  if (trigger != DG_ON_PLAIN) return dg_triggers[trigger].when;
  return found->always & DG_HAS(OUT)        ? "out= is given"
         : found->always & DG_HAS(IN_PLACE) ? "the op works in place"
                                            : NULL;
}

static bool is_plain(const dg_cause_facts *found) {
  const dg_failure *example = found->example;
  return found->root->trigger == DG_ON_PLAIN && !found->root->indirect && !found->always &&
         example->home->is_op && dg_starts_with(example->record.id, "core/");
}

static bool add_foundation(const dg_cause_facts *found, dg_text *text, dg_arena *arena) {
  const dg_cluster *root = found->root;
  const char *culprit = found->example->record.evidence.texts[DG_CULPRIT];
  if (root->effect >= DG_GIVES_NO_DTYPE) return false;
  switch (found->example->foundation) {
    case DG_BLAME_TRANSFER:
      dg_text_printf(
          text, "transfers of %s: ",
          *root->key && root->effect != DG_GIVES_EXCEPTION ? root->key : commonest_dtype(found));
      break;
    case DG_BLAME_VIEW:
      dg_text_printf(text,
                     "%s a view: ", dg_equal(root->key, "write") ? "writing through" : "reading");
      break;
    case DG_BLAME_CAST: dg_text_printf(text, "the cast %s: ", culprit ? culprit : ""); break;
    case DG_BLAME_SEEDING: dg_text_add(text, "seeding: "); break;
    default: return false;
  }
  add_effect(found, text, arena);
  dg_text_add(text, ", which fails ");
  add_names(&found->through, "ops", text);
  return true;
}

static void add_summary(const dg_cause_facts *found, const dg_root_cause *cause, dg_text *text,
                        dg_arena *arena) {
  const dg_cluster *root = found->root;
  if (add_foundation(found, text, arena)) return;
  if (root->effect == DG_GIVES_NO_KERNEL || root->effect == DG_GIVES_FALLBACK) {
    bool named = !dg_equal(root->key, found->example->op) || found->example->home->is_op;
    static const char *const VERBS[2][2] = {{" has no kernel", " have no kernel"},
                                            {" runs on the CPU", " run on the CPU"}};
    add_all(&cause->ops, text);
    dg_text_add(text,
                named ? VERBS[root->effect == DG_GIVES_FALLBACK][cause->ops.count > 1] : ": ");
    if (!named) add_message(found->example->reason, text);
    if (named && root->site->passes.count) dg_text_add(text, " for some calls");
    return;
  }
  bool more = add_effect(found, text, arena);
  const char *when = more ? condition_of(found, arena) : NULL;
  bool confined = (found->spared & DG_DTYPE_BIT(DG_FLOAT32)) ||
                  (found->spared && found->failing == DG_DTYPE_BIT(DG_FLOAT32)) ||
                  root->effect == DG_GIVES_NO_DTYPE;
  if (more && confined && found->failing && __builtin_popcount(found->failing) <= MOST_NAMES) {
    dg_text_add(text, " for ");
    add_dtypes(found->failing, text);
  } else if (more && confined && found->failing && are_integers(found->failing)) {
    dg_text_add(text, " for integers");
  }
  if (when) dg_text_printf(text, " when %s", when);
  if (!when && more && root->effect == DG_GIVES_WRONG_VALUES && is_plain(found))
    dg_text_add(text, " on plain inputs");
  dg_text_add(text, ", in ");
  add_names(&cause->ops, found->example->home->is_op ? "ops" : "tests", text);
}

static void end_line(dg_text *line, dg_root_cause *cause, dg_arena *arena) {
  if (line->length) DG_PUSH(arena, &cause->evidence, dg_arena_strdup(arena, line->data));
  dg_text_clear(line);
}

static void add_trigger_evidence(const dg_cause_facts *found, dg_text *line) {
  const dg_cluster *root = found->root;
  if (root->effect >= DG_GIVES_NO_ERROR || found->example->foundation || root->unsteady ||
      is_told_by_ignored(found))
    return;
  if (root->trigger == DG_ON_PLAIN) {
    if (is_plain(found)) dg_text_printf(line, "it needs no special layout, size or value");
    return;
  }
  if (!trigger_is_shown(found)) return;
  dg_text_printf(line, "%zu %s when %s", found->cases,
                 found->cases == 1 ? "case fails" : "cases fail", dg_triggers[root->trigger].when);
  if (found->threshold && !has_one_threshold(found)) {
    dg_text_printf(line, ", with thresholds from %" PRId64 " to %" PRId64, found->threshold,
                   found->greatest_threshold);
  }
  if (found->diagnosed) dg_text_printf(line, " (%zu narrowed down to that)", found->diagnosed);
  if (!found->passes_without) return;
  dg_text_printf(line, "; %zu without that pass%s, and ", found->passes_without,
                 found->passes_without == 1 ? "es" : "");
  if (found->passes_with) dg_text_printf(line, "%zu", found->passes_with);
  dg_text_add(line, found->passes_with ? " with it" : "none with it");
}

static void add_absence_evidence(const dg_cause_facts *found, const dg_root_cause *cause,
                                 dg_text *line) {
  size_t passes = found->root->site->passes.count;
  dg_text_printf(line, "each case names %s",
                 cause->ops.count > 1 ? "one of them" : found->root->key);
  if (!passes || cause->ops.count > 1) return;
  if (found->forms.count && found->forms.count <= MOST_NAMES) {
    dg_text_add(line, ", called as ");
    add_all(&found->forms, line);
  }
  dg_text_printf(line, "; %zu of its other cases pass%s", passes, passes == 1 ? "es" : "");
}

/* So that a second symptom is not hidden, should it have a cause of its own after all. */
static void add_other_effects(const dg_cluster *root, dg_text *line) {
  static const char *const WORDS[DG_EFFECT_COUNT] = {[DG_GIVES_CRASH] = "a crash",
                                                     [DG_GIVES_EXCEPTION] = "an error",
                                                     [DG_GIVES_NO_ERROR] = "a missing error"};
  size_t counts[DG_EFFECT_COUNT] = {0};
  for (size_t i = 0; i < root->tree.count; i++) {
    const dg_failures *failures = &root->tree.items[i]->failures;
    for (size_t k = 0; k < failures->count; k++) counts[failures->items[k]->effect]++;
  }
  for (dg_effect effect = 0; effect < DG_EFFECT_COUNT; effect++) {
    if (!counts[effect] || effect == root->effect) continue;
    dg_text_printf(line, "%s%s (%zu)", line->length ? ", " : "other symptoms: ",
                   WORDS[effect] ? WORDS[effect] : EFFECTS[effect].words, counts[effect]);
  }
}

static void add_evidence(const dg_cause_facts *found, dg_root_cause *cause, dg_text *line,
                         dg_arena *arena) {
  const dg_cluster *root = found->root;
  add_trigger_evidence(found, line);
  end_line(line, cause, arena);
  const size_t ignoring = found->ignoring[most_ignored(found)];
  if (ignoring && !root->unsteady) {
    dg_text_printf(line, "in %zu case%s the CPU gives the same answer if ", ignoring,
                   ignoring == 1 ? "" : "s");
    add_ignored(found, line);
  }
  end_line(line, cause, arena);
  if (found->spared && found->failing && root->effect < DG_GIVES_NO_KERNEL) {
    dg_text_add(line, "such calls fail in ");
    add_dtypes(found->failing, line);
    dg_text_add(line, ", and pass in ");
    if (__builtin_popcount(found->spared) > DG_FEW) {
      dg_text_printf(line, "%d other dtypes", __builtin_popcount(found->spared));
    } else {
      add_dtypes(found->spared, line);
    }
  }
  end_line(line, cause, arena);
  if (root->effect == DG_GIVES_SMALL_ERRORS && found->error > 0 && found->error < 1)
    dg_text_printf(line, "the largest error is %.2g of the value, or of a typical one",
                   found->error);
  if (root->effect == DG_GIVES_EXCEPTION && found->cases > 1)
    dg_text_printf(line, "%zu have the same message, but for numbers and names", found->cases);
  if (root->effect == DG_GIVES_NO_ERROR) dg_text_add(line, "the CPU raises an error for each call");
  if (root->effect == DG_GIVES_NO_KERNEL || root->effect == DG_GIVES_FALLBACK)
    add_absence_evidence(found, cause, line);
  end_line(line, cause, arena);
  if (found->through.count) {
    dg_text_printf(line, "it shows in %zu case%s of ", found->cases_through,
                   found->cases_through == 1 ? "" : "s");
    add_names(&found->through, "other ops", line);
    dg_text_add(line, root->foundation ? ", and goes wrong without the op too" : ", by way of ");
    if (!root->foundation) add_names(&found->culprits, "ops at fault", line);
  }
  end_line(line, cause, arena);
  if (found->resolvers.count && (root->trigger == DG_ON_NEG || root->trigger == DG_ON_CONJ)) {
    dg_strings names = found->resolvers;
    dg_text_printf(
        line, "%zu pass when the CPU stands in for the copy that resolves the bit: ", names.count);
    dg_ops_sort(&names);
    add_names(&names, "ops", line);
  }
  end_line(line, cause, arena);
  if (found->unsteady)
    dg_text_printf(line, "%zu passed in a new worker, without the calls that came before",
                   found->unsteady);
  end_line(line, cause, arena);
  add_other_effects(root, line);
  end_line(line, cause, arena);
  if (found->flaky) dg_text_printf(line, "%zu passed on a rerun", found->flaky);
  end_line(line, cause, arena);
  if (cause->evidence.count) return;
  add_message(found->example->reason, line);
  end_line(line, cause, arena);
}

static dg_severity severity_of(const dg_cause_facts *found) {
  const dg_cluster *root = found->root;
  dg_severity severity = EFFECTS[root->effect].severity;
  if (severity != DG_SEVERITY_WRONG || root->unsteady) return severity;
  if (root->trigger == DG_ON_DENORMAL) return DG_SEVERITY_INACCURATE;
  bool unusual = dg_triggers[root->trigger].unusual || (found->always & DG_HAS(HIGH_RANK));
  /* An option may bring ordinary calls to the same fault. */
  for (size_t i = 0; i < root->tree.count; i++) {
    const dg_cluster *part = root->tree.items[i];
    unusual &= part->trigger != DG_ON_OPTION || part->indirect || part->effect != root->effect;
  }
  return unusual && !found->example->foundation ? DG_SEVERITY_WRONG_UNUSUAL : severity;
}

/* A transfer that fails on plain values needs no op, whose own faults would keep its script red. */
static const char *smallest_of(const dg_failure *example, dg_arena *arena) {
  const char *id = example->smallest ? example->smallest : example->record.id;
  const char *dtype = example->record.evidence.texts[DG_CULPRIT];
  const dg_span words = dg_id_parse(id).scenario;
  bool plain = dg_span_is(words, "dims=2") || dg_span_is(words, "d0=2,d1=2");
  if (example->foundation != DG_BLAME_TRANSFER || !plain || !dtype || !dg_dtype_parse(dtype))
    return id;
  return dg_arena_printf(arena, "core/clone/%s/dims=2", dtype);
}

void dg_cause_describe(const dg_cluster *root, dg_root_cause *cause, dg_arena *arena) {
  dg_cause_facts found = dg_cause_facts_of(root, arena);
  const dg_failure *example = found.example;
  dg_text text = {0};
  add_summary(&found, cause, &text, arena);
  cause->summary = dg_arena_strdup(arena, dg_text_string(&text));
  dg_text_clear(&text);
  add_evidence(&found, cause, &text, arena);
  dg_text_free(&text);
  cause->severity = severity_of(&found);
  cause->example = example->record;
  cause->only_spoiled = mostly(&found, found.resolvers.count);
  const char *id = example->record.id;
  bool has_script =
      dg_starts_with(id, "core/") || dg_starts_with(id, "trace/") || dg_starts_with(id, "models/");
  if (has_script && example->home->is_op && root->effect < DG_GIVES_NO_VERDICT)
    cause->smallest = smallest_of(example, arena);
}
