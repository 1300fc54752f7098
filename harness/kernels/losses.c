#include "harness/kernels/losses.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "harness/worker/loop.h"

/* Each costs a worker's start. A hang costs its time limit too, so the first is the last. */
enum { MOST_LOSSES = 8, LONGEST_FILE = 16 << 10 };
/* The file has a line for each case, and this one after a case that hung. */
#define HUNG "hung"

static struct sigaction usual;
static int file_at_risk;

/* The supervisor asks a worker that has hung for its stacks. */
static void note_hang(int number) {
  if (write(file_at_risk, HUNG "\n", sizeof HUNG) < 0) file_at_risk = 0;
  sigaction(number, &usual, NULL);
  raise(number);
}

dg_kernel_losses dg_kernel_losses_open(const char *path, const dg_device *worker, dg_arena *arena) {
  dg_kernel_losses losses = {.worker = worker};
  losses.file = dg_descriptor_keep(open(path, O_RDWR | O_CREAT | O_APPEND, 0600));
  char *line = DG_NEW(arena, char, LONGEST_FILE + 1);
  losses.length = losses.file ? read(losses.file, line, LONGEST_FILE) : 0;
  for (char *end = NULL; (end = strchr(line, '\n')); line = end + 1) {
    *end = '\0';
    losses.hung = dg_equal(line, HUNG);
    if (!losses.hung) DG_PUSH(arena, &losses.cases, line);
  }
  return losses;
}

bool dg_kernel_losses_are_enough(const dg_kernel_losses *losses) {
  return losses->hung || losses->cases.count >= MOST_LOSSES;
}

void dg_kernel_losses_risk(dg_kernel_losses *losses, const char *scenario) {
  if (!losses->file) return;
  dg_serving_restart_clock();
  *losses->worker->phase = DG_PHASE_DEVICE;
  if (scenario && dprintf(losses->file, "%s\n", scenario) > 0) {
    file_at_risk = losses->file;
    sigaction(DG_STACK_SIGNAL, &(struct sigaction){.sa_handler = note_hang}, &usual);
    *losses->worker->phase = DG_PHASE_IN_PART;
    return;
  }
  if (file_at_risk) sigaction(DG_STACK_SIGNAL, &usual, NULL);
  file_at_risk = 0;
  if (ftruncate(losses->file, losses->length) != 0) dg_close(&losses->file);
}

void dg_kernel_losses_close(dg_kernel_losses *losses) { dg_close(&losses->file); }
