/* What causes_fit.py needs of a run: bench_causes_clues FOLDER
 *
 * Prints two lines for each cluster, by rank. The first has its effect and its cases' ids. The
 * second has a word "RANK,CERTAINTY,SAME_OP,CLUES" for each host, with a digit for each clue. */
#include <stdio.h>

#include "reports/cause_text.h"
#include "reports/causes/clusters.h"
#include "reports/results.h"

static void print_cluster(const struct dg_evidence *evidence, const dg_cluster *part) {
  printf("%s", part->effect == DG_GIVES_WRONG_VALUES ? "values" : "other");
  for (size_t i = 0; i < part->failures.count; i++)
    printf("\t%s", part->failures.items[i]->record.id);
  putchar('\n');
  dg_cluster *hosts[DG_MOST_HOSTS];
  const size_t count = dg_hosts_for(evidence, part, hosts);
  for (size_t i = 0; i < count; i++) {
    const dg_clues clues = dg_clues_for(part, hosts[i], evidence->ops);
    printf(" %zu,%d,%d,", hosts[i]->rank, (int)clues.certainty, clues.same_op);
    for (int k = 0; k < clues.count; k++) putchar('0' + clues.held[k]);
  }
  putchar('\n');
}

int main(int argc, char **argv) {
  dg_run run = {0};
  dg_causes causes = {0};
  dg_error error = {.message = "usage: bench_causes_clues FOLDER"};
  const bool read = argc == 2 && dg_run_load(argv[1], &run, &error) == DG_OK &&
                    dg_run_causes(argv[1], &run, &causes, &error) == DG_OK;
  if (!read) (void)fprintf(stderr, "%s\n", error.message);
  for (size_t i = 0; read && causes.evidence && i < causes.evidence->ranked.count; i++)
    print_cluster(causes.evidence, causes.evidence->ranked.items[i]);
  dg_causes_free(&causes);
  dg_run_free(&run);
  return read ? 0 : 2;
}
