#include "harness/supervise/shares.h"

#include "harness/supervise/hiring.h"

/* Long enough that waiting for the next batch costs nothing. */
enum { BATCH_COST = 50000 };

static const dg_planned *case_at(const dg_crew *crew, size_t position) {
  return &crew->plan->cases[crew->shift.cases[position]];
}

/* The post with most cases that it has not sent, among those that have lost a worker. */
static int most_burdened(const dg_crew *crew) {
  int found = -1;
  size_t most = 1;
  for (int i = 0; i < crew->posts_used; i++) {
    const dg_post *post = &crew->posts[i];
    if (!post->singly || post->end - post->next <= most) continue;
    most = post->end - post->next;
    found = i;
  }
  return found;
}

bool dg_crew_has_spare_work(const dg_crew *crew) {
  return crew->given < crew->shift.count || most_burdened(crew) >= 0;
}

/* An op that hangs does so in many adjacent cases, whose time limits should pass side by side. */
static void relieve(dg_crew *crew, dg_post *post) {
  int number = most_burdened(crew);
  if (number < 0) return;
  dg_post *other = &crew->posts[number];
  post->end = other->end;
  post->next = other->end -= (other->end - other->next) / 2;
  post->singly = true;
}

/* Shares shrink towards the end, so that the workers finish together. */
void dg_crew_share(dg_crew *crew, dg_post *post) {
  if (crew->given == crew->shift.count) {
    relieve(crew, post);
    return;
  }
  post->singly = false;
  uint64_t fair = crew->cost_left / (4 * (uint64_t)dg_crew_size(crew));
  uint64_t budget = fair < BATCH_COST ? fair : BATCH_COST;
  uint64_t cost = 0;
  post->next = crew->given;
  while (crew->given < crew->shift.count &&
         (cost <= budget || case_at(crew, crew->given)->joined)) {
    cost += case_at(crew, crew->given++)->cost;
  }
  post->end = crew->given;
  crew->cost_left -= cost;
}

void dg_crew_send(dg_crew *crew, dg_post *post) {
  size_t end = post->singly ? post->next + 1 : post->end;
  dg_slot_open_batch(&post->slot);
  for (size_t at = post->next; at < end; at++) {
    const dg_planned *test = case_at(crew, at);
    dg_ticket ticket = {.index = crew->shift.cases[at],
                        .source = test->source,
                        .job = {.id = test->id,
                                .tolerance = test->fate->tolerance,
                                .backend = test->backend ? *test->backend : (dg_backend){0},
                                .timeout = crew->timeout,
                                .diagnose = test->fate->action == DG_RUN && !crew->shift.retrial}};
    if (!dg_slot_add(&post->slot, &ticket)) break;
  }
  dg_slot_send(&post->slot, crew->shift.careful_seconds > 0);
}
