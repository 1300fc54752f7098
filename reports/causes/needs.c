/* Whether the calls of one cluster have all that another's fault needs. */
#include "reports/causes/clusters.h"

#define VALUES \
  (DG_HAS(NAN) | DG_HAS(INF) | DG_HAS(ZEROS) | DG_HAS(WIDE) | DG_HAS(FAR) | DG_HAS(HUGE))

/* What a call with one trigger often meets on its way: large values overflow, a lazy bit is
 * resolved into a temporary, and a gradient's formula transposes. */
static const struct {
  dg_traits unseen;
  dg_traits in_operands; /* which are guessed only where the records do not list them */
} MEETS[DG_TRIGGER_COUNT] = {
    [DG_ON_NEG] = {DG_HAS(FREED), 0},
    [DG_ON_CONJ] = {DG_HAS(FREED), 0},
    [DG_ON_RESIZED] = {DG_HAS(EMPTY), 0},
    [DG_ON_HOST] = {DG_HAS(ZERO_DIM), 0},
    [DG_ON_DENORMAL] = {DG_HAS(ZEROS), 0},
    [DG_ON_HUGE] = {DG_HAS(INF) | DG_HAS(DENORMAL) | DG_HAS(ZEROS), 0},
    [DG_ON_INF] = {DG_HAS(ZEROS), 0},
    [DG_ON_ZEROS] = {DG_HAS(INF), 0},
    [DG_ON_OUT_STRIDES] = {0, DG_HAS(OUT_OFFSET)},
    [DG_ON_OUT_OFFSET] = {0, DG_HAS(OUT_STRIDED)},
    [DG_ON_HISTORY] = {0, DG_HAS_STRIDES | DG_HAS(OFFSET)},
    [DG_ON_TINY] = {DG_HAS(DENORMAL) | DG_HAS(ZEROS), 0},
    [DG_ON_TIES] = {DG_HAS(ZEROS), 0},
    [DG_ON_BROADCAST] = {0, DG_HAS_STRIDES},
    [DG_ON_HIGH_RANK] = {0, DG_HAS_STRIDES},
    [DG_ON_OPTION] = {VALUES, DG_HAS(LONG) | DG_HAS(EMPTY) | DG_HAS(ZERO_DIM) | DG_HAS_STRIDES},
    [DG_ON_RANK] = {0, DG_HAS_STRIDES},
    [DG_ON_BACKWARD] = {DG_HAS(CONJ) | DG_HAS(FREED),
                        DG_HAS_STRIDES | DG_HAS(ZERO_DIM) | DG_HAS(OUT_STRIDED) | DG_HAS(OFFSET)},
};

dg_traits dg_may_meet(const dg_cluster *part) {
  dg_traits traits = part->meets | (part->indirect ? part->operands : 0);
  for (uint64_t left = part->required | 1ULL << part->trigger; left; left &= left - 1) {
    const int trigger = __builtin_ctzll(left);
    traits |= MEETS[trigger].unseen | (part->operands ? 0 : MEETS[trigger].in_operands);
  }
  if (part->downstream && (part->usual & VALUES & ~DG_HAS(NAN))) traits |= VALUES & ~DG_HAS(WIDE);
  if (part->downstream && part->symptom == DG_NAN && part->error == 0)
    traits |= DG_HAS(FAR) | DG_HAS(HUGE);
  if (part->indirect) traits |= DG_HAS(FREED);
  /* A long operand holds any value somewhere. */
  if (part->trigger == DG_ON_LONG && part->scattered) traits |= DG_HAS(DENORMAL) | DG_HAS(ZEROS);
  if (part->rare) traits |= part->always;
  return traits;
}

bool dg_has_needs(const dg_cluster *part, dg_traits traits, const dg_cluster *host) {
  if (traits & DG_HAS(LONG) && part->operands && host->trigger == DG_ON_LONG &&
      part->least_operand <= (host->threshold ? host->threshold : host->least_size - 1))
    return false;
  for (uint64_t left = host->required | 1ULL << host->trigger; left; left &= left - 1) {
    const dg_trigger trigger = (dg_trigger)__builtin_ctzll(left);
    const dg_traits needed =
        trigger == DG_ON_STRIDES ? dg_layouts_at_fault(host) : dg_triggers[trigger].traits;
    if ((dg_trigger_is_telling(trigger) || trigger == DG_ON_BACKWARD) && !(traits & needed))
      return false;
  }
  return true;
}
