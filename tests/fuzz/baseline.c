/* libFuzzer target: any bytes, as a baseline, load or are refused; each case that loads has a
 * status. */
#include "reports/baseline.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void look_up(void *baseline, const char *id) {
  dg_verdict status = DG_VERDICT_COUNT;
  if (!dg_baseline_status(baseline, dg_id_hash(id), &status) || status >= DG_VERDICT_COUNT) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  dg_text text = {0};
  dg_text_add_bytes(&text, (const char *)bytes, length);
  dg_baseline baseline = {0};
  dg_error error = {0};
  dg_status status = dg_baseline_parse(&text, "baseline", &baseline, &error);
  if (status != DG_OK && (status != DG_BAD_INPUT || !error.message[0])) abort();
  if (status == DG_OK) dg_baseline_each(&baseline, look_up, &baseline);
  dg_baseline_free(&baseline);
  dg_text_free(&text);
  return 0;
}
