#include "harness/python/job.h"

#include <inttypes.h>
#include <string.h>

#include "decorators/decide.h"

static dg_array dense_array(dg_dtype dtype, int rank, const int64_t *sizes, void *data) {
  dg_array array = {.dtype = dtype, .rank = rank, .data = data};
  int64_t stride = 1;
  for (int dim = rank - 1; dim >= 0; dim--) {
    array.sizes[dim] = sizes[dim];
    array.strides[dim] = stride;
    stride *= sizes[dim];
  }
  return array;
}

dg_agreement dg_python_compare(dg_python_job *job, const char *dtype, int rank,
                               const int64_t *sizes, void *got, void *narrow, void *wide,
                               const char *wide_dtype, void *sensitivity, double epsilon,
                               double full_epsilon, double length) {
  dg_text_clear(&job->mismatch);
  dg_dtype type = dg_dtype_parse(dtype);
  if (type == DG_NO_DTYPE || rank > DG_MAX_RANK) {
    dg_text_printf(&job->mismatch, "a %s tensor of rank %d cannot be compared", dtype, rank);
    return DG_INCOMPARABLE;
  }
  dg_array got_array = dense_array(type, rank, sizes, got);
  dg_array narrow_array = dense_array(type, rank, sizes, narrow);
  dg_array wide_array = dense_array(dg_dtype_parse(wide_dtype), rank, sizes, wide);
  dg_array sensitivity_array = dense_array(DG_FLOAT64, rank, sizes, sensitivity);
  dg_expectation expectation = {
      .wide = wide ? &wide_array : &narrow_array,
      .narrow = wide ? &narrow_array : NULL,
      .sensitivity = sensitivity ? &sensitivity_array : NULL,
      .exact = !wide,
      .mixes = true,
      .may_overflow = job->may_overflow,
      .length = length,
      .epsilon = epsilon,
      .tolerance = job->job->tolerance,
  };
  dg_mismatch mismatch;
  dg_agreement agreement = dg_compare(&got_array, &expectation, &mismatch);
  job->seen->facts.measured = agreement == DG_DIFFERS ? mismatch.measured : (dg_rule_tolerance){0};
  job->seen->facts.symptom = agreement == DG_DIFFERS ? mismatch.symptom : DG_NO_SYMPTOM;
  job->seen->facts.extent = agreement == DG_DIFFERS
                                ? dg_mismatch_extent(&mismatch, &got_array, &expectation)
                                : (dg_extent){0};
  if (agreement == DG_AGREES) {
    job->needed = dg_compare_needs(&got_array, &expectation,
                                   (dg_unaided){.exact = !wide, .epsilon = full_epsilon});
    return agreement;
  }
  dg_text_printf(&job->mismatch, "%" PRId64 " of %" PRId64 " values differ\n", mismatch.wrong,
                 mismatch.total);
  dg_mismatch_describe(&mismatch, &got_array, &expectation, &job->mismatch);
  return agreement;
}

void dg_python_differs_in_kind(dg_python_job *job, bool in_dtype) {
  job->seen->facts.symptom = in_dtype ? DG_WRONG_DTYPE : DG_WRONG_SHAPE;
  job->seen->facts.extent = (dg_extent){0};
}

bool dg_python_agreed_unaided(const dg_python_job *job) { return !job->needed; }

void dg_python_count(dg_python_job *job, bool compared) {
  job->seen->facts.checks++;
  if (compared) job->seen->facts.needed |= job->needed;
}

const char *dg_python_mismatch(const dg_python_job *job) { return dg_text_string(&job->mismatch); }

int dg_python_judge_op(dg_python_job *job, const char *id, const char *substitute) {
  dg_observation *op = &job->op_case;
  dg_observation_clear(op);
  dg_compiled_ops_judge(job->ops, job->device, job->job, id, substitute, job->diverted, op);
  job->divertible |= !substitute;
  dg_verdict verdict = dg_verdict_of(op, job->device->profile);
  if (verdict != DG_PASS) return verdict == DG_FAILED && op->facts.exception != DG_CALL_OK ? 2 : 1;
  job->needed = op->facts.needed;
  dg_python_count(job, true);
  return 0;
}

const char *dg_python_variations(dg_python_job *job) {
  dg_text_clear(&job->answer);
  dg_compiled_ops_variations(job->ops, job->device->profile, job->job->id, &job->answer);
  return dg_text_string(&job->answer);
}

static void take_op_case(dg_python_job *job, const char *prefix) {
  dg_observation *seen = job->seen, earlier = *seen;
  *seen = job->op_case;
  job->op_case = earlier;
  seen->facts.checks += earlier.facts.checks;
  bool raised = seen->facts.exception != DG_CALL_OK && !(seen->facts.saw & DG_SAW_NO_REFERENCE);
  dg_text *words = raised ? &seen->message : &seen->reason, prefixed = {0};
  dg_text_printf(&prefixed, "%s%s", prefix, dg_text_string(words));
  dg_text_free(words);
  *words = prefixed;
}

void dg_python_conclude(dg_python_job *job, const char *fact, const char *reason,
                        const char *detail) {
  dg_observation *seen = job->seen;
  bool unimplemented = dg_equal(fact, "not_implemented_error");
  job->concluded = true;
  if (dg_equal(fact, "op_case")) {
    take_op_case(job, reason);
  } else if (unimplemented || dg_equal(fact, "exception")) {
    seen->facts.saw |= DG_SAW_TRACEBACK;
    dg_observe_exception(seen, unimplemented ? DG_CALL_NOT_IMPLEMENTED : DG_CALL_RAISED, reason);
  } else if (*fact) {
    dg_observe(seen, dg_fact_named(fact), "%s", reason);
  }
  if (*detail) dg_observe_detail(seen, "%s", detail);
}

bool dg_python_go_on_to_compile(dg_python_job *job) {
  job->divertible = false;
  return !job->diverted;
}

const char *dg_python_diverted(dg_python_job *job) {
  job->divertible = true;
  if (!job->diverted) return NULL;
  dg_text_clear(&job->answer);
  for (size_t i = 0; i < job->diverted->count; i++)
    dg_text_printf(&job->answer, "%s,", job->diverted->items[i]);
  return dg_text_string(&job->answer);
}

void dg_python_observe(dg_python_job *job, bool observing) {
  if (observing) {
    job->device->torch->observe_begin();
    return;
  }
  dg_fallback_report fallback;
  job->device->torch->observe_end(&fallback);
  dg_observe_fallback(job->seen, &fallback);
}

void dg_python_on_host(dg_python_job *job, bool on_host) {
  *job->device->phase = on_host ? DG_PHASE_HOST : DG_PHASE_DEVICE;
}

void dg_python_extend(dg_python_job *job, double seconds) {
  *job->device->extra_seconds += seconds;
}

double dg_python_epsilon(const dg_python_job *job, const char *dtype, bool products) {
  const dg_profile *profile = job->device->profile;
  const dg_dtype_info *info = &dg_dtype_table[profile->computed_as[dg_dtype_parse(dtype)]];
  /* TF32 has the significand of float16. */
  bool tf32 = products && profile->tf32 && info->real == DG_FLOAT32;
  return tf32 ? dg_dtype_table[DG_FLOAT16].epsilon : info->epsilon;
}
