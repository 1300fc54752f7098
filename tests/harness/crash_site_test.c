#include "harness/supervise/crash_site.h"

#include "tests/support/op_tables.h"

#define ADD_FRAME "at libtorch_cpu.so+0x2a _ZN2at4_ops10add_Tensor4callERKNS_6TensorE\n"

TEST(a_crash_is_blamed_on_another_op_only_if_that_is_the_innermost) {
  static const struct {
    const char *op, *frames, *culprit;
    unsigned saw;
  } rows[] = {
      {"linear", "at acme.so+0x10\n" ADD_FRAME, "add.Tensor", DG_SAW_DEATH},
      {"linear", ADD_FRAME, "add.Tensor", DG_SAW_HANG},
      {"add", ADD_FRAME, "", DG_SAW_DEATH},
      {"linear", ADD_FRAME, "", DG_SAW_DEATH | DG_SAW_END_IN_REFERENCE},
      {"linear", "at libtorch_cpu.so+0x1 _ZN2at4_ops5other4callEv\n" ADD_FRAME, "", DG_SAW_DEATH},
      {"linear", "at libtorch_cpu.so+0x1 _ZN2at4_ops99add", "", DG_SAW_DEATH},
  };
  ASSERT_OK(load_row(SOUND_ROW), error);
  for (size_t i = 0; i < DG_COUNT(rows); i++) {
    dg_observation seen = {.facts.saw = rows[i].saw};
    dg_observe_detail(&seen, "%s", rows[i].frames);
    dg_blame_crash_site(schemas, rows[i].op, &seen);
    ck_assert_str_eq(dg_text_string(&seen.evidence[DG_CULPRIT]), rows[i].culprit);
    dg_observation_free(&seen);
  }
}
