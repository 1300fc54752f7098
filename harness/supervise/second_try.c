#include "harness/supervise/second_try.h"

#include "decorators/decide.h"

/* A case gives up long before this, unless a stray write has set its phase. */
enum { MOST_PARTS = 64 };

static bool go_on_without_part(dg_second_try *self, dg_observation *end, uint32_t previous) {
  if (++self->parts > MOST_PARTS) return false;
  if (self->first.facts.saw) return true;
  self->first = *end;
  self->previous = previous;
  *end = (dg_observation){0};
  return true;
}

/* The first end stands, under what the case went on to report. */
static void end_parts(dg_second_try *self, dg_observation *seen, uint32_t *previous) {
  dg_observation *first = &self->first;
  const dg_text *report = seen->message.length ? &seen->message : &seen->reason;
  dg_text detail = {0};
  dg_text_printf(&detail, "%s\n\nthe first worker's end:\n%s", dg_text_string(report),
                 dg_text_string(&first->detail));
  dg_text_free(&first->detail);
  first->detail = detail;
  first->facts.saw |= seen->facts.saw & DG_SAW_DEVICE_LOST;
  dg_observation_free(seen);
  *seen = *first;
  *previous = self->previous;
  *self = (dg_second_try){0};
}

bool dg_second_try_begin(dg_second_try *self, dg_observation *end, uint32_t previous) {
  if (end->facts.saw & DG_SAW_END_IN_PART) return go_on_without_part(self, end, previous);
  if (!(end->facts.saw & DG_SAW_END_IN_REFERENCE) || previous == DG_NO_CASE) return false;
  *self = (dg_second_try){.first = *end, .previous = previous};
  *end = (dg_observation){0};
  return true;
}

void dg_second_try_end(dg_second_try *self, const dg_profile *profile, dg_observation *seen,
                       uint32_t *previous) {
  dg_observation *first = &self->first;
  if (!first->facts.saw) return;
  if (first->facts.saw & DG_SAW_END_IN_PART) {
    end_parts(self, seen, previous);
    return;
  }
  dg_verdict second = dg_verdict_of(seen, profile);
  if (second == DG_PASS || second == DG_SKIP || second == DG_UNSUPPORTED || second == DG_FALLBACK) {
    /* Nothing else would show that the device took a worker down. */
    first->facts.saw &= ~(unsigned)DG_SAW_END_IN_REFERENCE;
    if (second == DG_PASS) first->facts.saw |= DG_SAW_RERUN_PASS;
    dg_observe_detail(first, "a new worker was not lost, so an earlier case may have done harm");
    first->facts.saw |= seen->facts.saw & DG_SAW_DEVICE_LOST; /* the pool still reads this */
    dg_observation_free(seen);
    *seen = *first;
    *first = (dg_observation){0};
    *previous = self->previous;
  } else {
    dg_observe_detail(seen, "on a first try, %s", dg_text_string(&first->reason));
    dg_second_try_drop(self);
  }
}

void dg_second_try_drop(dg_second_try *self) {
  dg_observation_free(&self->first);
  *self = (dg_second_try){0};
}
