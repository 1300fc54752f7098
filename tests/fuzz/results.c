/* libFuzzer target: any bytes, as results.jsonl or as run.json, load or are refused. A line means
 * the same on the reader's quick path as through jansson. */
#include "reports/results.h"

#include <stdlib.h>
#include <string.h>

#include "reports/cause_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static dg_status add_to_causes(void *causes, const dg_record *record, dg_error *error) {
  (void)error;
  (record->status == DG_PASS ? dg_causes_note : dg_causes_add)(causes, record);
  return DG_OK;
}

static void read_as_run(const dg_text *input) {
  dg_run run = {0};
  dg_causes causes = {0};
  dg_text text = {0};
  dg_error error;
  if (dg_run_parse(input, "run", &run, &error) == DG_OK &&
      dg_run_check_same(&run, &run, true, &error) != DG_OK)
    abort();
  run.device = "acme";
  FILE *file = fmemopen(input->data, input->length, "r");
  if (!file) abort();
  dg_status status = dg_results_stream(file, "results", true, add_to_causes, &causes, &error);
  if (status != DG_OK && status != DG_BAD_INPUT) abort();
  dg_causes_find(&causes);
  dg_causes_describe(&causes, &run, SIZE_MAX, &text);
  fclose(file);
  dg_text_free(&text);
  dg_causes_free(&causes);
  dg_run_free(&run);
}

static void write_again(const char *line, size_t length, dg_text *again) {
  dg_arena arena = {0};
  dg_record record;
  dg_error error;
  if (dg_record_parse(line, length, (dg_location){0}, &arena, &record, &error) == DG_OK)
    dg_record_format(&record, again);
  dg_arena_free(&arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  /* A leading space keeps a line off the quick path. */
  dg_text spaced = {0};
  dg_text_add(&spaced, " ");
  dg_text_add_bytes(&spaced, (const char *)bytes, length);
  read_as_run(&spaced);
  dg_text quick = {0};
  dg_text slow = {0};
  write_again((const char *)bytes, length, &quick);
  write_again(spaced.data, spaced.length, &slow);
  if (strcmp(dg_text_string(&quick), dg_text_string(&slow)) != 0) abort();
  dg_text_free(&spaced);
  dg_text_free(&quick);
  dg_text_free(&slow);
  return 0;
}
