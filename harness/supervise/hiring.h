/* The part of a crew that starts workers, and gets the device back after one is lost. */
#ifndef DG_HARNESS_SUPERVISE_HIRING_H
#define DG_HARNESS_SUPERVISE_HIRING_H

#include "harness/supervise/crew.h"

/* How many workers the shift may have, as far as the devices are known. */
int dg_crew_size(const dg_crew *crew);
/* Starts a worker in an empty post, if there is work that is worth the wait. */
DG_MUST_CHECK dg_status dg_crew_hire(dg_crew *crew, dg_post *post, dg_error *error);
/* Does not leave to the next job a device on which a last case hung. */
void dg_crew_tidy(dg_crew *crew);
/* Moves a starting worker on, once it has greeted, ended or run out of time. */
DG_MUST_CHECK dg_status dg_crew_receive(dg_crew *crew, dg_post *post, dg_error *error);

#endif
