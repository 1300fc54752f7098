/* One worker as the supervisor sees it: its process, its channel and its time limit. */
#ifndef DG_HARNESS_SUPERVISE_SLOT_H
#define DG_HARNESS_SUPERVISE_SLOT_H

#include "harness/supervise/fork_server.h"
#include "harness/worker/channel.h"

typedef enum dg_slot_state {
  DG_SLOT_EMPTY,
  DG_SLOT_STANDING_BY, /* a spare, which is starting or has started, until it is called */
  DG_SLOT_STARTING,
  DG_SLOT_IDLE,
  DG_SLOT_BUSY,
  DG_SLOT_LEAVING, /* has no case in flight, and is ending or being killed */
} dg_slot_state;

/* Bytes that the worker's process group had resident. */
typedef struct dg_slot_memory {
  int64_t held;         /* at the last look, */
  uint64_t case_number; /* which was in this case */
  int64_t before_case;
  int64_t settled;  /* after its first case, or 0 */
  int64_t ran_away; /* what the case had taken when the worker was killed for it, or 0 */
  double asked_at;  /* when the claim that waits was first seen, or 0 */
} dg_slot_memory;

/* Zero-initialise, and set `number` and `channel_path`, to use. */
typedef struct dg_slot {
  int number;
  const char *channel_path;
  dg_slot_state state;
  double since; /* when the state, or the case in flight, began */

  dg_fork_server *server;
  dg_child child;
  int wakeup;
  dg_tail output;
  bool was_spare, killed;
  bool printing_stack; /* it has been killed by DG_STACK_SIGNAL alone, and `output` holds the answer
                        */
  dg_tail earlier_output; /* from before that signal */

  dg_channel *channel;
  uint64_t nonce;
  uint32_t batch, posted, taken;
  dg_cursor jobs, results;
  uint32_t step;
  double looked_at;
  double overran; /* the limit that the step passed, or 0 */
  dg_slot_memory memory;
} dg_slot;

DG_MUST_CHECK dg_status dg_slot_start(dg_slot *slot, dg_fork_server *server,
                                      dg_worker_options options, dg_error *error);
/* Tells a spare to finish its start. */
void dg_slot_call(dg_slot *slot);
/* Each keeps its number and its channel. */
void dg_slot_swap(dg_slot *a, dg_slot *b);
void dg_slot_enter(dg_slot *slot, dg_slot_state state);
/* Takes what the worker has printed and rung, without waiting. */
void dg_slot_listen(dg_slot *slot, void (*echo)(const char *bytes, size_t length));

/* A batch is opened, filled until dg_slot_add is false, and sent. */
void dg_slot_open_batch(dg_slot *slot);
bool dg_slot_add(dg_slot *slot, const dg_job_message *message);
void dg_slot_send(dg_slot *slot, bool durable);
/* Kills a busy worker that has made no progress within the limit, once it has printed its stack. */
void dg_slot_watch_clock(dg_slot *slot, double timeout);

/* Differs for each case that the worker begins. */
uint64_t dg_slot_case_number(const dg_slot *slot);
/* Whether a worker that ended while busy was inside the first job that has no result. */
bool dg_slot_was_in_case(const dg_slot *slot);
/* Makes that case's result from how the worker ended. */
void dg_slot_explain_end(const dg_slot *slot, uint32_t index, dg_result *result);

void dg_slot_kill(dg_slot *slot);
/* Asks an idle worker to exit. */
void dg_slot_dismiss(dg_slot *slot);
/* Empties the slot. Its channel's file is removed unless it holds results that are nowhere else. */
void dg_slot_clear(dg_slot *slot, bool keep_channel);

#endif
