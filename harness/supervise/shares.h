/* The part of a crew that divides the cases among the workers. */
#ifndef DG_HARNESS_SUPERVISE_SHARES_H
#define DG_HARNESS_SUPERVISE_SHARES_H

#include "harness/supervise/crew.h"

/* Whether dg_crew_share would find any case. */
bool dg_crew_has_spare_work(const dg_crew *crew);
/* Gives a post that has no case some more, if any are left. */
void dg_crew_share(dg_crew *crew, dg_post *post);
/* Sends the post's next cases to its idle worker. */
void dg_crew_send(dg_crew *crew, dg_post *post);

#endif
