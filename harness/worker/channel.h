/* The memory that a worker shares with the supervisor.
 *
 * Jobs and results pass through it in batches, with no system call for each case. It is a mapped
 * file, so what a worker finished, and which case it was in, outlive both processes. A faulty
 * kernel can write anywhere in a worker, so every frame carries a checksum and is copied before it
 * is trusted. The checksum is salted by the batch, which makes stale and half-written frames read
 * as absent. */
#ifndef DG_HARNESS_WORKER_CHANNEL_H
#define DG_HARNESS_WORKER_CHANNEL_H

#include <signal.h>
#include <stdatomic.h>

#include "harness/source.h"

/* In a run's folder, while it is going: the channels, and the file that its workers share. */
#define DG_STATE_FOLDER ".devgauge-state"
#define DG_PRECEDENTS_FILE "precedents"

enum {
  DG_TEXT_LIMIT = 16 << 10, /* of each of an observation's texts */
  DG_SHORT_LIMIT = 1 << 10, /* of its renaming, and of each that is evidence */
  DG_SHORT_TEXTS = 1 + DG_EVIDENCE_TEXTS,
  DG_FRAME_LIMIT = 3 * DG_TEXT_LIMIT + DG_SHORT_TEXTS * DG_SHORT_LIMIT + 512,
  DG_NO_CASE = INT32_MAX,
  DG_STACK_SIGNAL = SIGUSR2, /* makes a worker print its stacks and die */
};

/* What holds for a worker's whole life. */
typedef struct dg_worker_options {
  int threads;
  int64_t most_growth; /* in bytes, after which it retires */
  bool exclusive;      /* leaves the device unopened */
  bool rerun;          /* its cases already have results: no diagnosis, no second attempt */
  bool spare;          /* waits to be called before it greets */
} dg_worker_options;

/* Where the case in flight stands with its claim to memory. The supervisor answers it. */
typedef enum dg_claim_state {
  DG_CLAIM_NONE,
  DG_CLAIM_ASKED,
  DG_CLAIM_GRANTED,
  DG_CLAIM_REFUSED
} dg_claim_state;

typedef struct dg_channel {
  /* The supervisor writes these. */
  uint64_t nonce; /* differs between workers */
  dg_worker_options options;
  bool durable; /* the channel must be on the disk before each case */
  _Atomic uint32_t batch;
  _Atomic uint32_t called; /* a spare is needed */
  _Atomic uint32_t retire; /* after the case in flight */

  /* The worker writes these. */
  _Atomic uint32_t begun;    /* jobs of this batch */
  _Atomic uint32_t finished; /* the last batch that it has left */
  _Atomic uint32_t step;     /* changes whenever the time limit starts again */
  volatile dg_phase phase;
  volatile double extra_seconds;
  _Atomic int64_t claimed; /* bytes */
  _Atomic uint32_t claim;  /* a dg_claim_state */

  char note[DG_FRAME_LIMIT]; /* one frame: the greeting, then what the case in flight published */
  char jobs[128 << 10];
  char results[7 * DG_FRAME_LIMIT];
  char description[DG_FRAME_LIMIT]; /* one frame */
} dg_channel;

typedef struct dg_cursor {
  uint64_t salt;
  size_t offset;
} dg_cursor;

typedef struct dg_job_message {
  uint32_t index; /* in the plan */
  uint8_t source;
  dg_job job;
} dg_job_message;

typedef struct dg_result {
  uint32_t index;
  double seconds;
  bool ends_batch; /* no more results follow, even if jobs remain */
  bool retires;    /* the worker ends after this */
  dg_observation seen;
  const char *description; /* borrowed, from dg_channel_get_description; or NULL */
} dg_result;

/* NULL, with errno set, on failure. */
dg_channel *dg_channel_map(int file);
void dg_channel_unmap(dg_channel *channel);
dg_cursor dg_batch_start(uint64_t nonce, uint32_t batch);

/* False when the channel is full. */
bool dg_channel_put_message(dg_channel *channel, dg_cursor *cursor, const dg_job_message *message);
/* False past the last. The job message's strings are in `buffer`. */
bool dg_channel_get_message(const dg_channel *channel, dg_cursor *cursor, dg_text *buffer,
                            dg_job_message *message);

/* Sets `ends_batch` when another result might not fit. */
void dg_channel_put_result(dg_channel *channel, dg_cursor *cursor, dg_result *result);
/* False when there is no further result yet. Reuses the observation's texts. */
bool dg_channel_get_result(const dg_channel *channel, dg_cursor *cursor, dg_result *result);
/* What stands if the case is never finished. `batch` is from dg_batch_start. */
void dg_channel_put_note(dg_channel *channel, dg_cursor batch, const dg_result *result);
bool dg_channel_get_note(const dg_channel *channel, dg_cursor batch, uint32_t index,
                         dg_result *result);

/* What only the worker can know of the case in flight, such as a pytest test's decorators. It is
 * written as the case begins, so that it outlasts a crash. False when it is too long. */
bool dg_channel_put_description(dg_channel *channel, dg_cursor batch, const char *text);
/* NULL when the batch has none; otherwise it is in `buffer`. */
const char *dg_channel_get_description(const dg_channel *channel, dg_cursor batch, dg_text *buffer);

/* A JSON object that tells how the worker's start went. */
void dg_channel_put_greeting(dg_channel *channel, const char *json);
bool dg_channel_get_greeting(const dg_channel *channel, uint64_t nonce, dg_text *json);

#endif
