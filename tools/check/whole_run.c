#include "tools/check/whole_run.h"

#include "reports/ids.h"

static bool names_a_file(const char *pattern) {
  return dg_starts_with(pattern, "upstream/") && dg_ends_with(pattern, "/*") &&
         !dg_glob_matches("*/*/*/*", pattern);
}

dg_status dg_run_is_whole(const dg_run *run, const char *folder, bool *whole, dg_error *error) {
  const dg_selection *selection = &run->selection;
  dg_ids left_out = {0};
  bool found = false;
  dg_status status = dg_other_cases_read(folder, &left_out, &found, error);
  *whole = run->complete && !left_out.count && !selection->ops.count && !selection->dtypes &&
           !selection->level;
  for (size_t i = 0; i < selection->cases.count; i++) {
    *whole = *whole && names_a_file(selection->cases.items[i]);
  }
  dg_ids_free(&left_out);
  return status;
}
