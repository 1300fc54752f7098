/* The life of a C test, and what it reports. */
#include "harness/c_tests/running.h"

#include <string.h>

static void add_context(dg_test *t, const char *source) {
  if (t->step) dg_observe_detail(t->seen, "with %s", t->step);
  if (!source) return;
  const char *slash = strrchr(source, '/');
  dg_observe_detail(t->seen, "at %s", slash ? slash + 1 : source);
}

static void end(dg_test *t, dg_fact fact, const char *source, const char *format, va_list arguments)
    DG_PRINTF(4, 0);
static void end(dg_test *t, dg_fact fact, const char *source, const char *format,
                va_list arguments) {
  if (!dg_running(t)) return;
  dg_text text = {0};
  dg_text_vprintf(&text, format, arguments);
  const char *message = text.length ? dg_text_string(&text) : "no reason was given";
  size_t first_line = strcspn(message, "\n");
  t->ended = true;
  dg_observe(t->seen, fact, "%s", message);
  if (message[first_line] && message[first_line + 1])
    dg_observe_detail(t->seen, "%s", message + first_line + 1);
  add_context(t, source);
  dg_text_free(&text);
}

void dg_test_end(dg_test *t, dg_fact fact, const char *source, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  end(t, fact, source, format, arguments);
  va_end(arguments);
}

void dg_fail(dg_test *t, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  end(t, DG_SAW_MISMATCH, NULL, format, arguments);
  va_end(arguments);
}

void dg_skip(dg_test *t, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  end(t, DG_SAW_TEST_DECLINE, NULL, format, arguments);
  va_end(arguments);
}

bool dg_test_accept(dg_test *t, const char *source, dg_call call, const dg_error *error) {
  if (call == DG_CALL_OK || !dg_running(t)) return call == DG_CALL_OK;
  t->ended = true;
  dg_observe_exception(t->seen, call, error->message);
  add_context(t, source);
  return false;
}

bool dg_test_has(dg_test *t, const char *source, const dg_tensor *tensor) {
  if (!tensor) dg_test_end(t, DG_SAW_HARNESS_FAIL, source, "the test passed NULL for a tensor");
  return dg_running(t);
}

dg_tensor_info dg_info(const dg_test *t, const dg_tensor *tensor) {
  dg_tensor_info info = {0};
  if (tensor) t->torch->describe(tensor, &info);
  return info;
}

void dg_synchronize(dg_test *t) {
  dg_error error;
  if (dg_running(t)) dg_test_accept(t, NULL, t->torch->synchronize(&error), &error);
}

bool dg_running(const dg_test *t) { return !t->ended; }

void dg_count_checks(dg_test *t, unsigned count) {
  if (dg_running(t)) t->seen->facts.checks += count;
}

dg_dtype dg_test_element(const dg_test *t) { return t->dtype ? t->dtype : DG_FLOAT32; }
const char *dg_test_device(const dg_test *t) { return t->device_name; }
const char *dg_test_dtype(const dg_test *t) {
  return t->dtype ? dg_dtype_table[t->dtype].name : "";
}
const char *dg_test_scenario(const dg_test *t) { return t->scenario; }
const void *dg_test_user(const dg_test *t) { return t->spec->user; }

const char *dg_test_backend(const dg_test *t) {
  return t->job->backend.name ? t->job->backend.name : "";
}

/* Even after a failure: the next case must find no work pending and the usual stream current. */
static void tidy(dg_test *t) {
  dg_error error;
  dg_value nothing;
  dg_test_accept(t, NULL, t->torch->call(t->scope, "runtime::restore", NULL, 0, &nothing, &error),
                 &error);
  dg_test_accept(t, NULL, t->torch->synchronize(&error), &error);
}

void dg_test_run(dg_test *t) {
  dg_error error;
  dg_fallback_report fallback;
  t->torch = t->device->torch;
  t->scope = t->torch->scope_new();
  t->device_name = DG_CALL(t, "runtime::name", DG_DEVICE).string;
  dg_test_accept(t, NULL, t->torch->seed(t->key >> 1U, &error), &error);
  t->torch->observe_begin();
  if (dg_running(t)) t->spec->body(t);
  t->step = NULL;
  tidy(t);
  t->torch->observe_end(&fallback);
  if (!t->fallback_is_ok) dg_observe_fallback(t->seen, &fallback);
  t->torch->scope_free(t->scope);
  dg_arena_free(&t->arena);
}
