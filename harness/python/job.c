#include "harness/python/job.h"

#include <inttypes.h>
#include <string.h>

#include "harness/device/verdict.h"
#include "model/record.h"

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
                               double length) {
  dg_text_clear(&job->mismatch);
  dg_dtype type = dg_dtype_parse(dtype);
  if (type == DG_NO_DTYPE || rank > DG_MAX_RANK) {
    dg_text_printf(&job->mismatch, "a %s tensor of rank %d cannot be compared", dtype, rank);
    return DG_DIFFERS;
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
      .length = length,
      .epsilon = epsilon,
      .tolerance = job->job->tolerance,
  };
  dg_mismatch mismatch;
  dg_agreement agreement = dg_compare(&got_array, &expectation, &mismatch);
  job->measured = agreement == DG_DIFFERS ? mismatch.measured : (dg_rule_tolerance){0};
  if (agreement == DG_AGREES) return agreement;
  dg_text_printf(&job->mismatch, "%" PRId64 " of %" PRId64 " values differ\n", mismatch.wrong,
                 mismatch.total);
  dg_mismatch_describe(&mismatch, &got_array, &expectation, &job->mismatch);
  return agreement;
}

const char *dg_python_judge_op(dg_python_job *job, const char *id, const char *substitute) {
  dg_outcome outcome = {0};
  dg_compiled_ops_judge(job->ops, job->device, job->job, id, substitute, &outcome);
  job->measured = outcome.measured;
  dg_text_clear(&job->mismatch);
  dg_text_printf(&job->mismatch, "%s\n%s", dg_text_string(&outcome.reason),
                 dg_text_string(&outcome.detail));
  dg_text_free(&outcome.reason);
  dg_text_free(&outcome.detail);
  return dg_verdict_name(outcome.verdict);
}

const char *dg_python_mismatch(const dg_python_job *job) { return dg_text_string(&job->mismatch); }

void dg_python_conclude(dg_python_job *job, const char *status, const char *reason,
                        const char *detail, uint32_t checks) {
  dg_outcome *outcome = job->outcome;
  job->concluded = true;
  outcome->checks = checks;
  if (!status) {
    dg_outcome_of_call(outcome, dg_call_of_message(reason), reason);
    /* The detail is a traceback, which ends with the whole message. */
    dg_text_clear(&outcome->detail);
  } else {
    if (!dg_verdict_parse(status, &outcome->verdict)) outcome->verdict = DG_ERROR;
    dg_text_add(&outcome->reason, reason);
    if (outcome->verdict == DG_FAILED) outcome->measured = job->measured;
  }
  dg_text_add(&outcome->detail, detail);
  dg_outcome_apply_fallback(outcome, &job->fallback);
}

void dg_python_observe(dg_python_job *job, bool observing) {
  if (observing) {
    job->device->torch->observe_begin();
    return;
  }
  dg_fallback_report fallback;
  job->device->torch->observe_end(&fallback);
  if (!job->fallback.fell_back && (fallback.fell_back || fallback.counter_failed))
    job->fallback = fallback;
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
