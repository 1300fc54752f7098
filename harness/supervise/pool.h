/* Runs lists of planned cases on workers, and replaces those that die. */
#ifndef DG_HARNESS_SUPERVISE_POOL_H
#define DG_HARNESS_SUPERVISE_POOL_H

#include <signal.h>

#include "base/resources.h"
#include "harness/plan/plan.h"
#include "harness/supervise/device_set.h"
#include "harness/supervise/second_try.h"
#include "harness/supervise/slot.h"

/* Starts with new workers and ends with none, but for `keeps_workers`. Each case gets one result,
 * unless the assignment fails or passes its deadline. With no case, it only checks that a worker
 * starts. */
typedef struct dg_assignment {
  const uint32_t *cases; /* indices into the plan */
  size_t count;
  dg_placement placement;
  bool alone; /* one worker runs them all, in order */
  bool rerun;
  bool keeps_workers; /* for the next assignment, which uses them if its placement is the same */
  double careful_seconds; /* for this much of the cases' time, each is on the disk before it runs */
  double deadline;        /* on dg_now; 0 for none */
  void (*announce)(void *user, uint32_t index); /* each case that is sent; may be NULL */
  /* `previous` is the case that the same worker ran before this one, or DG_NO_CASE. */
  void (*deliver)(void *user, dg_result *result, uint32_t previous);
  void *user;
} dg_assignment;

/* A place for a worker, with the cases that it has been given. */
typedef struct dg_queue {
  dg_slot slot;
  size_t next, end; /* of the assignment's cases */
  /* After a worker is lost, the rest go one at a time: an end then always names its case, and other
   * queues can take some over. */
  bool singly;
  uint32_t previous;
  bool has_worked;
  dg_placement placement; /* of its worker */
  int device;             /* an index into the device set, or DG_EVERY_DEVICE */
  bool lost_to_hang;      /* its last worker had to be killed inside a case */
  bool awaits_recovery;   /* for which the other workers of its device must leave */
  bool stuck;             /* its worker has outlasted SIGKILL */
  int failed_starts;
  int losses;               /* of workers, to cases of this assignment */
  dg_second_try second_try; /* of the case at `next` */
} dg_queue;

/* Zero-initialise, set the first group of fields and open the device set, to use. */
typedef struct dg_pool {
  const dg_plan *plan;
  const char *state_folder;
  int jobs; /* 0 to choose */
  double timeout;
  double budget_ends;   /* on dg_now, when cases in flight are abandoned; 0 for never */
  int64_t most_growth;  /* of a worker, in bytes; 0 to choose */
  double death_seconds; /* for which a worker may outlast SIGKILL; 0 for a minute */
  double load_seconds;  /* that a worker which has started may take before its first case */
  /* For cases that are slow and share fixtures, as pytest's are: each is sent once the last has
   * been delivered, and is told which follows it. */
  bool stepwise;
  bool recovers_after_any_loss; /* of a worker or of the device, and not only after a hang */
  bool stops;                   /* may be set at any time: no further case is sent */
  const volatile sig_atomic_t *interrupted;
  void (*echo)(const char *bytes, size_t length);
  /* Sees the facts that the first worker reports; may be NULL. */
  dg_status (*greeted)(void *user, const json_t *greeting, dg_error *error);
  /* Makes the results so far safe, after which a channel may be reused. Called many times a second;
   * may be NULL.
   */
  dg_status (*checkpoint)(void *user, bool durable, dg_error *error);
  void *user;
  dg_device_set device_set;

  int cores;
  int most_workers; /* that memory had room for when the assignment began */
  dg_memory memory;
  double measured_at;
  bool has_started, start_has_failed;
  bool out_of_time;     /* the budget has ended an assignment */
  double start_seconds; /* how long the last worker took to start */
  double patience_ends; /* after this, a further worker is worth an import of torch */
  dg_text recovery;     /* how the last recover_command went */
  dg_queue queues[DG_MOST_WORKERS];
  int queues_used;

  dg_assignment assignment;
  bool has_dangerous_case;
  size_t given;                   /* of the assignment's cases, to queues */
  uint64_t cost_left;             /* of the others */
  double cost_done, seconds_done; /* of the cases that have been delivered */
  dg_result result;
  dg_text description; /* the result's */
} dg_pool;

/* DG_UNAVAILABLE when the device does not start or come back; DG_UNEXPECTED when interrupted, out
 * of time, or told to stop. */
DG_MUST_CHECK dg_status dg_pool_run(dg_pool *pool, const dg_assignment *assignment,
                                    dg_error *error);
/* Gives the channels of kept workers the names that they would have in `state_folder`, which may
 * have changed, so that a resumed run finds them. */
void dg_pool_move_channels(dg_pool *pool);
void dg_pool_close(dg_pool *pool);

#endif
