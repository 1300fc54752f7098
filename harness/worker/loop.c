#include "harness/worker/loop.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/process.h"
#include "decorators/decide.h"
#include "harness/worker/health_check.h"

/* After a case this slow the health check costs nothing, and Python suites' errors bypass the
 * bridge. */
static const double SLOW_SECONDS = 0.002;
/* Second attempts may take this long, and then this share of the worker's time. */
static const double FREE_RETRY_SECONDS = 2, RETRY_SHARE = 0.2;
static const double LARGEST_CLAIM = 1e18;
static const double GROWTH_CHECK_SECONDS = 0.002;

static struct {
  const dg_worker_state *worker;
  dg_cursor batch;
  uint32_t index;
  double case_started, born, retry_seconds;
  bool retrying, retiring, expects_failure;
  size_t undiagnosed; /* the length of the detail when it was first published */
  dg_observation second;
  int wakeup;
  double granted; /* bytes, to the case in flight */
  int64_t first_bytes;
  double growth_checked;
} self;

void dg_wake_up(int wakeup) { send(wakeup, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

bool dg_await_wake_up(int wakeup) {
  char rings[64];
  ssize_t length = read(wakeup, rings, sizeof rings);
  return length > 0 || (length < 0 && errno == EINTR);
}

void dg_stop_serving(void) { self.retiring = true; }

bool dg_serving_describe(const char *text) {
  return dg_channel_put_description(self.worker->channel, self.batch, text);
}

void dg_serving_restart_clock(void) {
  self.case_started = dg_now();
  self.worker->channel->step++;
}

void dg_serving_expect_failure(void) { self.expects_failure = true; }

static void publish(const dg_observation *seen) {
  if (self.retrying) return;
  if (self.undiagnosed == SIZE_MAX) self.undiagnosed = seen->detail.length;
  dg_channel *channel = self.worker->channel;
  dg_result note = {.index = self.index, .seconds = dg_now() - self.case_started, .seen = *seen};
  dg_channel_put_note(channel, self.batch, &note);
  channel->step++;
}

static bool claim_memory(double bytes) {
  if (bytes <= self.granted) return true;
  dg_channel *channel = self.worker->channel;
  channel->claimed = (int64_t)fmin(bytes, LARGEST_CLAIM);
  channel->claim = DG_CLAIM_ASKED;
  dg_wake_up(self.wakeup);
  while (channel->claim == DG_CLAIM_ASKED && dg_await_wake_up(self.wakeup)) continue;
  if (channel->claim == DG_CLAIM_GRANTED) self.granted = bytes;
  return bytes <= self.granted;
}

static void release_memory(void) {
  if (self.worker->channel->claim == DG_CLAIM_NONE) return;
  self.worker->channel->claim = DG_CLAIM_NONE;
  self.granted = 0;
  dg_wake_up(self.wakeup);
}

static void attempt(const dg_job_message *message, dg_observation *seen) {
  const dg_worker_state *worker = self.worker;
  dg_channel *channel = worker->channel;
  dg_observation_clear(seen);
  dg_device device = {.torch = worker->torch,
                      .profile = worker->profile,
                      .phase = &channel->phase,
                      .extra_seconds = &channel->extra_seconds,
                      .publish = publish,
                      .claim_memory = claim_memory};
  worker->sources[message->source]->run(worker->states[message->source], &device, &message->job,
                                        seen);
  channel->phase = DG_PHASE_DEVICE;
}

static dg_verdict verdict_of(const dg_observation *seen) {
  return dg_verdict_of(seen, self.worker->profile);
}

static bool lost_device(const dg_result *result) {
  return result->seen.facts.saw & DG_SAW_DEVICE_LOST;
}

static void check_device(dg_observation *seen) {
  dg_error cause;
  if (dg_health_check(&cause)) return;
  /* Whatever a diagnosis tries on a broken device fails, so its findings mean nothing. */
  dg_text_truncate(&seen->detail, self.undiagnosed);
  dg_observe_evidence(seen, DG_TRIGGER, NULL);
  dg_observe_evidence(seen, DG_SMALLEST, NULL);
  dg_observe_evidence(seen, DG_LIKE, NULL);
  seen->facts.saw |= DG_SAW_DEVICE_LOST;
  dg_observe_detail(seen, "the device was unusable afterwards: %.300s", cause.message);
}

static bool may_retry(const dg_job_message *message, const dg_result *result) {
  /* A cache that kept every shape would not grow a second time. */
  if (result->seen.facts.symptom == DG_LEAK) return false;
  double allowed = FREE_RETRY_SECONDS + RETRY_SHARE * (dg_now() - self.born);
  return verdict_of(&result->seen) == DG_FAILED && message->job.diagnose && !self.expects_failure &&
         !lost_device(result) && self.retry_seconds + result->seconds < allowed;
}

/* The first observation is published, so nothing that happens here can lose it. */
static void retry(dg_job_message message, dg_result *result) {
  double started = dg_now();
  message.job.diagnose = false;
  self.retrying = true;
  attempt(&message, &self.second);
  self.retrying = false;
  check_device(&result->seen);
  dg_health_saw_error();
  if (verdict_of(&self.second) == DG_PASS) result->seen.facts.saw |= DG_SAW_RERUN_PASS;
  self.retry_seconds += dg_now() - started;
}

static void run_case(const dg_job_message *message, dg_result *result) {
  dg_channel *channel = self.worker->channel;
  channel->phase = DG_PHASE_DEVICE;
  channel->extra_seconds = 0;
  channel->step++;
  channel->begun++;
  if (channel->durable) msync(channel, sizeof *channel, MS_SYNC);
  self.index = message->index;
  self.undiagnosed = SIZE_MAX;
  self.expects_failure = false;
  self.case_started = dg_now();
  attempt(message, &result->seen);
  *result = (dg_result){
      .index = message->index, .seconds = dg_now() - self.case_started, .seen = result->seen};
  bool raised = dg_health_saw_error();
  if (raised) result->seen.facts.saw |= DG_SAW_ANY_RAISE;
  bool suspect = raised || verdict_of(&result->seen) != DG_PASS;
  if (suspect) publish(&result->seen);
  if (suspect || result->seconds > SLOW_SECONDS) check_device(&result->seen);
  if (may_retry(message, result)) retry(*message, result);
}

static int64_t peak_bytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return (int64_t)usage.ru_maxrss * 1024;
}

void dg_serving_accept_growth(void) { self.first_bytes = peak_bytes(); }

/* Compilers and vendors' runtimes keep what they make; a new worker gives it back. */
static bool has_grown(void) {
  if (self.worker->channel->retire) return true;
  if (dg_now() - self.growth_checked < GROWTH_CHECK_SECONDS) return false;
  self.growth_checked = dg_now();
  return peak_bytes() - self.first_bytes > self.worker->options.most_growth;
}

/* Whether the worker can go on. */
static bool run_batch(uint32_t batch, dg_text *buffer, dg_result *result) {
  dg_channel *channel = self.worker->channel;
  self.batch = dg_batch_start(self.worker->nonce, batch);
  dg_cursor jobs = self.batch;
  dg_cursor results = self.batch;
  dg_job_message message;
  for (bool more = dg_channel_get_message(channel, &jobs, buffer, &message); more;) {
    run_case(&message, result);
    result->retires = lost_device(result) || self.retiring || has_grown();
    if (!result->retires) release_memory();
    result->ends_batch =
        result->retires || !dg_channel_get_message(channel, &jobs, buffer, &message);
    dg_channel_put_result(channel, &results, result);
    more = !result->ends_batch;
  }
  fflush(NULL);
  channel->finished = batch;
  return !result->retires;
}

void dg_serve_batches(const dg_worker_state *worker, int wakeup) {
  self.worker = worker;
  self.born = dg_now();
  self.wakeup = wakeup;
  dg_serving_accept_growth();
  dg_text buffer = {0};
  dg_result result = {0};
  uint32_t last = 0;
  for (bool serving = true; serving;) {
    uint32_t batch = worker->channel->batch;
    if (batch != last) {
      serving = run_batch(batch, &buffer, &result);
      last = batch;
      dg_wake_up(wakeup);
    } else {
      serving = dg_await_wake_up(self.wakeup);
    }
  }
  dg_text_free(&buffer);
  dg_observation_free(&result.seen);
  dg_observation_free(&self.second);
}
