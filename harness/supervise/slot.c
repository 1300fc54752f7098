#include "harness/supervise/slot.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "harness/worker/loop.h"

static const double MOST_EXTRA_SECONDS = 7200, LONGEST_GAP_SECONDS = 1, STACK_SECONDS = 1;

/* Writes the file through, since a mapped hole on a full disk would kill whoever touched it. */
static dg_channel *map_new(int file) {
  static const char zeros[64 << 10];
  for (size_t length = 0; length < sizeof(dg_channel); length += sizeof zeros) {
    if (!dg_write_all(file, zeros, sizeof zeros)) return NULL;
  }
  return dg_channel_map(file);
}

static dg_status make_channel(dg_slot *slot, int *file, dg_error *error) {
  unlink(slot->channel_path); /* a worker of a killed run may still have the old one mapped */
  *file = dg_descriptor_keep(open(slot->channel_path, O_RDWR | O_CREAT | O_EXCL, 0600));
  slot->channel = *file ? map_new(*file) : NULL;
  /* Some network file systems cannot share a mapping. A kill then costs a rerun of one batch. */
  if (*file && !slot->channel && (errno == ENODEV || errno == EINVAL)) {
    dg_close(file);
    FILE *unnamed = tmpfile();
    if (unnamed) {
      *file = dg_descriptor_keep(dup(fileno(unnamed)));
      fclose(unnamed);
      slot->channel = map_new(*file);
    }
  }
  if (slot->channel) return DG_OK;
  return DG_FAIL(error, DG_SYSTEM, "cannot write %s: %s", slot->channel_path, strerror(errno));
}

static uint64_t new_nonce(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  int64_t parts[] = {now.tv_sec, now.tv_nsec, getpid()};
  return dg_hash(0, parts, sizeof parts);
}

dg_status dg_slot_start(dg_slot *slot, dg_fork_server *server, dg_worker_options options,
                        dg_error *error) {
  *slot = (dg_slot){.number = slot->number, .channel_path = slot->channel_path, .server = server};
  slot->output.noise = server->program->noise;
  int channel = 0;
  int wakeup[2] = {0};
  int output = 0;
  dg_status status = make_channel(slot, &channel, error);
  if (status == DG_OK) status = dg_socket_open(wakeup, error);
  slot->wakeup = wakeup[0];
  if (status == DG_OK) status = dg_tail_open(&slot->output, &output, error);
  if (status == DG_OK) {
    slot->channel->nonce = slot->nonce = new_nonce();
    slot->channel->options = options;
    dg_fork_server_request(server, slot->number, (int[]){channel, wakeup[1], output}, &slot->child);
    dg_slot_enter(slot, options.spare ? DG_SLOT_STANDING_BY : DG_SLOT_STARTING);
  } else {
    dg_slot_clear(slot, false);
  }
  dg_close(&channel);
  dg_close(&wakeup[1]);
  dg_close(&output);
  return status;
}

void dg_slot_call(dg_slot *slot) {
  slot->channel->called = slot->was_spare = true;
  dg_slot_enter(slot, DG_SLOT_STARTING);
  if (slot->wakeup) dg_wake_up(slot->wakeup);
}

static void move(dg_slot *to, const dg_slot *from) {
  *to = *from;
  if (to->state != DG_SLOT_EMPTY && !to->child.ended) to->server->children[to->number] = &to->child;
}

void dg_slot_swap(dg_slot *a, dg_slot *b) {
  dg_slot first = *a;
  move(a, b);
  move(b, &first);
}

void dg_slot_enter(dg_slot *slot, dg_slot_state state) {
  slot->state = state;
  slot->since = dg_now();
}

void dg_slot_listen(dg_slot *slot, void (*echo)(const char *bytes, size_t length)) {
  char rings[4096];
  if (slot->wakeup && recv(slot->wakeup, rings, sizeof rings, MSG_DONTWAIT) == 0)
    dg_close(&slot->wakeup);
  dg_tail_read(&slot->output, echo);
  if (slot->printing_stack && dg_now() - slot->since > STACK_SECONDS) dg_slot_kill(slot);
}

void dg_slot_open_batch(dg_slot *slot) {
  slot->channel->begun = 0;
  slot->posted = slot->taken = 0;
  slot->jobs = slot->results = dg_batch_start(slot->nonce, ++slot->batch);
  slot->output.length = 0;
}

bool dg_slot_add(dg_slot *slot, const dg_job_message *message) {
  if (!dg_channel_put_message(slot->channel, &slot->jobs, message)) return false;
  slot->posted++;
  return true;
}

void dg_slot_send(dg_slot *slot, bool durable) {
  slot->channel->durable = durable;
  slot->channel->batch = slot->batch;
  dg_slot_enter(slot, DG_SLOT_BUSY);
  if (slot->wakeup) dg_wake_up(slot->wakeup);
}

static void ask_for_stack(dg_slot *slot) {
  slot->earlier_output = slot->output;
  slot->output.length = 0;
  slot->output.keeps_start = slot->printing_stack = slot->killed = true;
  slot->since = dg_now();
  dg_process_signal(slot->child.pid, DG_STACK_SIGNAL);
}

void dg_slot_watch_clock(dg_slot *slot, double timeout) {
  if (slot->killed) return;
  uint32_t step = slot->channel->step;
  /* Time for which the whole job was suspended is not the case's. */
  double gap = dg_now() - fmax(slot->looked_at, slot->since);
  if (gap > LONGEST_GAP_SECONDS) slot->since += gap - LONGEST_GAP_SECONDS;
  slot->looked_at = dg_now();
  if (slot->channel->claim == DG_CLAIM_ASKED) slot->since += fmin(gap, LONGEST_GAP_SECONDS);
  if (step != slot->step) {
    slot->step = step;
    slot->since = dg_now();
  }
  double extra = slot->channel->extra_seconds;
  if (extra > 0) timeout += extra < MOST_EXTRA_SECONDS ? extra : MOST_EXTRA_SECONDS;
  if (dg_now() - slot->since <= timeout) return;
  slot->overran = timeout;
  ask_for_stack(slot);
}

uint64_t dg_slot_case_number(const dg_slot *slot) {
  return (uint64_t)slot->batch << 32U | slot->channel->begun;
}

bool dg_slot_was_in_case(const dg_slot *slot) {
  if (slot->taken >= slot->posted) return false;
  /* It moved on between the last look at the clock and the kill. */
  if (slot->overran > 0 && slot->channel->step != slot->step) return false;
  if (slot->memory.ran_away && dg_slot_case_number(slot) != slot->memory.case_number) return false;
  /* With one job there is no doubt, whatever has been written over the channel. */
  return slot->posted == 1 || slot->channel->begun == slot->taken + 1;
}

static const char *activity(dg_phase phase) {
  switch (phase) {
    case DG_PHASE_PLACING: return " (while its operands were put on the device)";
    case DG_PHASE_CALLING: return " (while the op was called)";
    case DG_PHASE_READING_BACK: return " (while its results were read back)";
    default: return "";
  }
}

static void describe_end(const dg_slot *slot, dg_text *text) {
  if (slot->overran > 0) {
    dg_text_printf(text, "did not finish within %g s%s", slot->overran,
                   activity(slot->channel->phase));
  } else if (slot->memory.ran_away) {
    dg_text_add(text, "was ended before it used up the machine's memory");
  } else if (slot->killed) {
    dg_text_add(text, "wrote over its own results");
  } else {
    dg_ending_describe(slot->child.ending, text);
  }
}

void dg_slot_explain_end(const dg_slot *slot, uint32_t index, dg_result *result) {
  dg_observation *seen = &result->seen;
  const unsigned end = slot->overran > 0 ? DG_SAW_HANG : DG_SAW_DEATH;
  if (dg_channel_get_note(slot->channel, slot->results, index, result)) {
    seen->facts.saw |= end | DG_SAW_END_AFTERWARDS;
    dg_observe_detail(seen, "after this was known, the worker ");
    describe_end(slot, &seen->detail);
    return;
  }
  dg_observation_free(seen);
  *result = (dg_result){.index = index,
                        .seconds = slot->overran > 0 ? slot->overran : dg_now() - slot->since};
  bool collecting = slot->channel->phase == DG_PHASE_COLLECTING;
  if (slot->channel->phase == DG_PHASE_HOST) {
    dg_observe(seen, end | DG_SAW_END_IN_REFERENCE, "while computing the reference, the worker ");
  } else {
    dg_observe(seen, end | (collecting ? DG_SAW_END_IN_REFERENCE : 0), "the worker ");
  }
  if (slot->channel->phase == DG_PHASE_IN_PART) seen->facts.saw |= DG_SAW_END_IN_PART;
  describe_end(slot, &seen->reason);
  if (collecting) dg_text_add(&seen->reason, " while collecting");
  if (slot->memory.ran_away) {
    dg_text_printf(&seen->detail, "it and its children took %.0f MiB in this case",
                   ldexp((double)slot->memory.ran_away, -20));
  }
  dg_tail_describe(&slot->earlier_output, &seen->detail);
  dg_tail_describe(&slot->output, &seen->detail);
}

void dg_slot_kill(dg_slot *slot) {
  if (slot->killed && !slot->printing_stack) return;
  slot->printing_stack = false;
  dg_fork_server_kill_child(slot->server, &slot->child);
  slot->killed = true;
  slot->since = dg_now();
}

void dg_slot_dismiss(dg_slot *slot) {
  if (slot->wakeup) shutdown(slot->wakeup, SHUT_WR);
  dg_slot_enter(slot, DG_SLOT_LEAVING);
}

void dg_slot_clear(dg_slot *slot, bool keep_channel) {
  if (slot->channel) slot->channel->begun = 0; /* so that a resumed run suspects no case */
  dg_channel_unmap(slot->channel);
  if (!keep_channel) unlink(slot->channel_path);
  slot->channel = NULL;
  dg_close(&slot->wakeup);
  dg_close(&slot->output.pipe);
  slot->state = DG_SLOT_EMPTY;
}
