/* libFuzzer target: any bytes, as a trace, load or are refused; each call that loads can be made a
 * scenario or is set aside. FUZZ_SCHEMAS names a folder of the cache that holds schemas.json. */
#include "harness/trace/trace.h"

#include <stdio.h>
#include <stdlib.h>

#include "harness/ops/op_case.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static dg_schemas *schemas;
static dg_table table;

static dg_status load_table(dg_error *error) {
  static dg_registry *registry;
  const char *folder = getenv("FUZZ_SCHEMAS");
  if (!folder) return DG_FAIL(error, DG_BAD_INPUT, "set FUZZ_SCHEMAS");
  DG_TRY(dg_schemas_load(folder, &schemas, error));
  DG_TRY(dg_registry_load(&(dg_strings){0}, &registry, error));
  return dg_op_table_open(registry, schemas, &table, error);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  dg_error error = {0};
  if (!schemas && load_table(&error) != DG_OK) {
    fprintf(stderr, "%s\n", error.message);
    abort();
  }
  dg_text input = {0};
  dg_trace trace = {0};
  dg_text_add_bytes(&input, (const char *)bytes, length);
  dg_status status = dg_trace_parse(&input, "trace", schemas, &trace, &error);
  for (size_t i = 0; status == DG_OK && i < trace.calls.count; i++) {
    dg_workspace space = {0};
    dg_scenario scenario;
    dg_status made = dg_traced_scenario(trace.calls.items[i], &table, 0, &space, &scenario, &error);
    if (made != DG_OK && made != DG_BAD_INPUT) abort();
    dg_workspace_free(&space);
  }
  if (status != DG_OK && (status != DG_BAD_INPUT || !error.message[0])) abort();
  dg_trace_free(&trace);
  dg_text_free(&input);
  return 0;
}
