#include "harness/kernels/trials.h"

#include <stdlib.h>

#include "decorators/decide.h"
#include "harness/ops/fewest.h"

static dg_outcome outcome_of(const dg_observation *seen, dg_verdict verdict) {
  if (seen->facts.saw & DG_SAW_REFERENCE_FAIL) return DG_TRIAL_REJECTED;
  switch (verdict) {
    case DG_PASS: return DG_TRIAL_RIGHT;
    case DG_UNSUPPORTED: return DG_TRIAL_REFUSED;
    case DG_SKIP: return DG_TRIAL_UNJUDGED;
    default: return DG_TRIAL_WRONG;
  }
}

static void call_kernel(dg_trials *trials, dg_kernel_trial *trial, const json_t *call,
                        dg_observation *seen) {
  dg_profile profile = trials->profile;
  dg_phase phase = DG_PHASE_DEVICE;
  const dg_device device = {.profile = &profile, .phase = &phase};
  const dg_job job = {.id = trial->scenario, .tolerance = trials->tolerance};
  trials->job = (dg_python_job){.device = &device, .job = &job, .seen = seen};
  /* Only an example in float64 claims that precision. */
  const bool widens = dg_strings_contain(&trial->words, "float64");
  if (widens) profile.computed_as[DG_FLOAT64] = DG_FLOAT32;
  /* A reference is a formula that was written for the example. Its NaN elsewhere binds no one. */
  trials->job.may_overflow = trial->words.count > 0;
  char *text = json_dumps(call, JSON_COMPACT);
  trials->run(&trials->job, text);
  free(text);
  trial->narrower = widens && (seen->facts.needed & DG_NEEDED_PRECISION);
  trials->abandoned = !trials->job.concluded;
  trials->stopped = trials->abandoned || (seen->facts.saw & DG_SAW_DEATH);
  dg_text_free(&trials->job.mismatch);
  trials->job = (dg_python_job){0};
}

static void observe(dg_trials *trials, dg_kernel_trial *trial, const json_t *call,
                    dg_observation *seen) {
  const dg_kernel_losses *losses = &trials->losses;
  if (!dg_strings_contain(&losses->cases, trial->scenario)) {
    call_kernel(trials, trial, call, seen);
    return;
  }
  const bool last = dg_equal(trial->scenario, losses->cases.items[losses->cases.count - 1]);
  if (last && losses->hung) {
    dg_observe(seen, DG_SAW_HANG, "the call did not finish in time");
  } else {
    dg_observe(seen, DG_SAW_DEATH, "the worker was lost during the call");
  }
  trials->stopped = last && dg_kernel_losses_are_enough(losses);
}

static dg_kernel_trial *run(dg_trials *trials, const dg_strings *words) {
  dg_arena *arena = &trials->arena;
  const char *scenario = dg_words_join(words, arena);
  for (size_t i = 0; i < trials->list.count; i++) {
    if (dg_equal(trials->list.items[i]->scenario, scenario)) return trials->list.items[i];
  }
  dg_kernel_trial *trial = DG_NEW(arena, dg_kernel_trial, 1);
  *trial = (dg_kernel_trial){.scenario = scenario, .words = dg_words_split(scenario, arena)};
  json_t *call = trials->stopped ? NULL : dg_words_call(&trials->example, &trial->words, arena);
  if (!call) return NULL;
  dg_observation seen = {0};
  observe(trials, trial, call, &seen);
  json_decref(call);
  dg_record record = {.id = scenario};
  dg_decide(&seen, &(dg_disposition){0}, &trials->profile, arena, &record);
  trial->record = dg_record_copy(&record, arena);
  trial->outcome = outcome_of(&seen, record.status);
  trial->failure = dg_failure_of(&seen, &trials->profile, arena);
  if (trial->outcome == DG_TRIAL_WRONG) trial->trigger = trial;
  dg_observation_free(&seen);
  DG_PUSH(arena, &trials->list, trial);
  return trial;
}

const dg_kernel_trial *dg_trials_run(dg_trials *trials, const char *scenario) {
  const dg_strings words = dg_words_split(scenario, &trials->arena);
  return run(trials, &words);
}

/* A kernel that overwrites two inputs spares one that it has to copy first. */
static bool are_alike(const dg_failure *a, const dg_failure *b) {
  return dg_failures_of_a_kind(a, b) ||
         (a->symptom == DG_INPUT_CHANGED && b->symptom == DG_INPUT_CHANGED);
}

typedef struct narrowing {
  dg_trials *trials;
  dg_kernel_trial *failed;
} narrowing;

static bool fails_likewise(void *user, const dg_strings *words) {
  const narrowing *self = user;
  const dg_kernel_trial *failed = self->failed, *simpler = run(self->trials, words);
  if (!simpler || simpler->record.status != failed->record.status) return false;
  if (failed->failure.reason && !are_alike(&failed->failure, &simpler->failure)) return false;
  self->failed->trigger = simpler;
  return true;
}

static void narrow_down(dg_trials *trials, dg_kernel_trial *failed) {
  dg_strings words = dg_words_split(failed->scenario, &trials->arena);
  dg_keep_fewest(&words, fails_likewise, &(narrowing){trials, failed});
  /* Those on the way are no causes of their own. */
  for (size_t i = trials->list.count; trials->list.items[--i] != failed;) {
    dg_kernel_trial *step = trials->list.items[i];
    if (are_alike(&step->failure, &failed->failure)) step->trigger = failed->trigger;
  }
}

bool dg_trial_gave_right_results(const dg_kernel_trial *trial) {
  return trial &&
         (trial->outcome == DG_TRIAL_RIGHT || trial->failure.symptom == DG_INPUT_CHANGED ||
          trial->failure.symptom == DG_OUT_OF_BOUNDS || trial->failure.symptom == DG_ALIASED);
}

/* `all=nan` has what `x=nan` has. */
static bool has_word(dg_trials *trials, const dg_strings *words, const char *text) {
  const dg_word word = dg_word_read(&trials->example, text, &trials->arena);
  return dg_strings_contain(words, text) ||
         dg_strings_contain(words, dg_arena_printf(&trials->arena, "all=%s", word.setting));
}

static const dg_kernel_trial *foregone(dg_trials *trials, const dg_strings *words) {
  for (size_t i = 0; i < trials->list.count; i++) {
    const dg_kernel_trial *earlier = trials->list.items[i];
    const bool failed = earlier->outcome == DG_TRIAL_WRONG && !dg_trial_gave_right_results(earlier);
    size_t shared = 0;
    while (failed && shared < earlier->words.count &&
           has_word(trials, words, earlier->words.items[shared]))
      shared++;
    if (failed && shared == earlier->words.count) return earlier;
  }
  return NULL;
}

const dg_kernel_trial *dg_trials_attempt(dg_trials *trials, const char *format, ...) {
  dg_text scenario = {0};
  va_list arguments;
  va_start(arguments, format);
  dg_text_vprintf(&scenario, format, arguments);
  va_end(arguments);
  const dg_strings words = dg_words_split(dg_text_string(&scenario), &trials->arena);
  dg_text_free(&scenario);
  for (size_t i = 0; i < words.count; i++) {
    if (!dg_word_is_left_out(&trials->example, words.items[i], &trials->arena)) continue;
    trials->left_out++;
    return NULL;
  }
  const dg_kernel_trial *earlier = foregone(trials, &words);
  if (earlier) return earlier;
  dg_kernel_trial *trial = run(trials, &words);
  if (trial && trial->trigger == trial) narrow_down(trials, trial);
  return trial;
}

dg_word dg_trial_chief_word(dg_trials *trials, const dg_kernel_trial *trial) {
  dg_word chief = {.setting = DG_KERNEL_EXAMPLE};
  for (size_t i = 0; i < trial->words.count; i++) {
    const dg_word word = dg_word_read(&trials->example, trial->words.items[i], &trials->arena);
    if (word.kind > chief.kind) chief = word;
  }
  return chief;
}

void dg_kernel_calling(dg_python_job *job, bool calling) {
  dg_kernel_losses_risk(&((dg_trials *)job)->losses, calling ? job->job->id : NULL);
}

void dg_kernel_saw(dg_python_job *job, const char *symptom) {
  job->seen->facts.symptom = dg_symptom_named(symptom);
  job->seen->facts.extent = (dg_extent){0};
}
