/* What causes_fit.py needs of a run: bench_causes_clues FOLDER
 *
 * Prints three lines for each cluster, by rank. The first has the ranks of its cause's root and of
 * its group's lead, its effect and its cases' ids. The second has its hosts and the third, for a
 * lead, the causes that its group may join. Each of those is a word
 * "RANK,CERTAINTY,PLACE=VALUE,...", where PLACE counts the points in clues.c or signs.c. */
#include <stdio.h>

#include "reports/cause_text.h"
#include "reports/causes/groups.h"
#include "reports/results.h"

static void print_hosts(const struct dg_evidence *evidence, const dg_cluster *part) {
  dg_cluster *hosts[DG_MOST_HOSTS];
  const size_t count = dg_hosts_for(evidence, part, hosts);
  for (size_t i = 0; i < count; i++) {
    const dg_clues clues = dg_clues_for(part, hosts[i], evidence->ops);
    printf(" %zu,%d", hosts[i]->rank, (int)clues.certainty);
    for (int k = 0; k < clues.count; k++) {
      /* The last tells how many there are. */
      if (clues.held[k] || k == clues.count - 1)
        printf(",%d=%d", 2 * k + !clues.same_op, clues.held[k]);
    }
  }
}

static void print_options(const dg_group *group) {
  for (size_t i = 0; i < group->options.count; i++) {
    const dg_option *option = &group->options.items[i];
    printf(" %zu,%d", dg_lead_of(option->cause)->rank, (int)DG_PERHAPS);
    for (int k = 0; k < option->count; k++) printf(",%d=%.3g", k, (double)option->signs[k]);
  }
}

static void print_cluster(const struct dg_evidence *evidence, dg_cluster *part) {
  const dg_cluster *lead = dg_lead_of(part->group);
  printf("%zu\t%zu\t%s", dg_cluster_root(part)->rank, lead->rank,
         part->effect == DG_GIVES_WRONG_VALUES ? "values" : "other");
  for (size_t i = 0; i < part->failures.count; i++)
    printf("\t%s", part->failures.items[i]->record.id);
  putchar('\n');
  print_hosts(evidence, part);
  putchar('\n');
  if (lead == part) print_options(part->group);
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
