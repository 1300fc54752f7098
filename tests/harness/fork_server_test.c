#include "harness/supervise/fork_server.h"

#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/unit.h"

/* In a group of its own, which is all that a kill of process 0 would end. */
TEST(killing_a_worker_that_has_no_process_yet_spares_the_supervisor) {
  pid_t supervisor = fork();
  if (supervisor == 0) {
    if (setpgid(0, 0) != 0) _exit(1);
    dg_fork_server server = {0};
    dg_child child = {0};
    dg_fork_server_kill_child(&server, &child);
    dg_fork_server_request(&server, 0, (int[]){0, 0, 0}, &child);
    _exit(0);
  }
  int ending = -1;
  waitpid(supervisor, &ending, 0);
  ck_assert_int_eq(ending, 0);
}
