/* How loading rules and deciding cases scale: bench_rules [RULES [CASES]]
 *
 * Measures a tenth of RULES and then all of them, each in a process of its own. A fifth each of the
 * rules are whole ids, prefixes, suffixes, inner pieces, and an op with an inner piece. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "decorators/disposition.h"

enum { OPS = 500, SPREAD = 3 };

typedef struct measurement {
  double load, decide, megabytes;
  long skipped;
} measurement;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Rule N selects case SPREAD * N, and no other. */
static void write_rules(FILE *file, long count) {
  fputs("devices:\n  bench:\n    device_type: bench\n    rules:\n", file);
  for (long rule = 0; rule < count; rule++) {
    long n = rule * SPREAD, op = n % OPS;
    fputs("      - {", file);
    switch (rule % 5) {
      case 0: fprintf(file, "match: core/op%ld/float32/size=%ld/self=transposed", op, n); break;
      case 1: fprintf(file, "match: 'core/op%ld/float32/size=%ld/*'", op, n); break;
      case 2: fprintf(file, "match: '*/size=%ld/self=transposed'", n); break;
      case 3: fprintf(file, "match: 'core/*size=%ld/*'", n); break;
      default: fprintf(file, "ops: [op%ld], match: '*=%ld/*'", op, n); break;
    }
    fputs(", expect: skip, reason: not there yet}\n", file);
  }
  fflush(file);
}

static dg_status measure(long rules, long cases, measurement *result, dg_error *error) {
  FILE *file = tmpfile();
  if (!file) return DG_FAIL(error, DG_SYSTEM, "cannot make a temporary file");
  write_rules(file, rules);
  dg_arena arena = {0};
  dg_strings layers = {0};
  DG_PUSH(&arena, &layers, dg_arena_printf(&arena, "/dev/fd/%d", fileno(file)));
  dg_registry *registry = NULL;
  const dg_profile *profile = NULL;
  double start = now();
  dg_status status = dg_registry_load(&layers, &registry, error);
  fclose(file);
  DG_TRY(status);
  DG_TRY(dg_registry_profile(registry, "bench", &profile, error));
  dg_policy *policy = dg_policy_new(profile, NULL);
  result->load = now() - start;

  start = now();
  for (long n = 0; n < cases; n++) {
    dg_arena_reset(&arena);
    dg_case test = {.suite = "core", .op = dg_arena_printf(&arena, "op%ld", n % OPS)};
    test.id = dg_arena_printf(&arena, "core/%s/float32/size=%ld/self=transposed", test.op, n);
    result->skipped += dg_disposition_of(policy, &test).action == DG_DO_SKIP;
  }
  result->decide = now() - start;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  result->megabytes = (double)usage.ru_maxrss / 1024;
  long expected = (cases + SPREAD - 1) / SPREAD < rules ? (cases + SPREAD - 1) / SPREAD : rules;
  if (result->skipped == expected) return DG_OK;
  return DG_FAIL(error, DG_UNEXPECTED, "skipped %ld cases, not %ld", result->skipped, expected);
}

int main(int argc, char **argv) {
  long rules = argc > 1 ? strtol(argv[1], NULL, 10) : 300000;
  long cases = argc > 2 ? strtol(argv[2], NULL, 10) : 1000000;
  measurement *results =
      mmap(NULL, 2 * sizeof *results, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (results == MAP_FAILED) return 2;
  for (int i = 0; i < 2; i++) {
    long count = i ? rules : rules / 10;
    if (fork() == 0) {
      dg_error error;
      dg_status status = measure(count, cases, &results[i], &error);
      if (status != DG_OK) fprintf(stderr, "%s\n", error.message);
      _exit((int)status);
    }
    int ending = 0;
    if (wait(&ending) < 0 || ending != 0) return 1;
    printf("%7ld rules: load %.2f s, decide %ld cases %.2f s, peak %.0f MB\n", count,
           results[i].load, cases, results[i].decide, results[i].megabytes);
  }
  printf("ten times the rules: load x%.1f, decide x%.1f, memory x%.1f\n",
         results[1].load / results[0].load, results[1].decide / results[0].decide,
         results[1].megabytes / results[0].megabytes);
  return 0;
}
