#include "harness/upstream/session.h"

#include <stdlib.h>

#include "harness/plan/review.h"

const char *dg_upstream_string(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

bool dg_upstream_flag(const json_t *object, const char *key) {
  return json_is_true(json_object_get(object, key));
}

dg_strings dg_upstream_strings(const json_t *object, const char *key, dg_arena *arena) {
  dg_strings strings = {0};
  const json_t *array = json_object_get(object, key);
  for (size_t i = 0; i < json_array_size(array); i++) {
    const char *string = json_string_value(json_array_get(array, i));
    if (string) DG_PUSH(arena, &strings, dg_arena_strdup(arena, string));
  }
  return strings;
}

static dg_status review_profile(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)request;
  dg_review review = dg_review_of_shipped_suites(&self->scratch);
  review.expiry = true;
  DG_TRY(dg_review_profile(&review, self->profile, &self->error));
  dg_strings lines = dg_review_lines(&review);
  json_t *warnings = json_array();
  for (size_t i = 0; i < lines.count; i++)
    json_array_append_new(warnings, json_string(lines.items[i]));
  json_object_set_new(reply, "warnings", warnings);
  return DG_OK;
}

static dg_status open_profile(dg_upstream *self, const json_t *request, json_t *reply) {
  dg_strings layers = dg_upstream_strings(request, "layers", &self->arena);
  DG_TRY(dg_registry_load(&layers, &self->registry, &self->error));
  DG_TRY(dg_registry_profile(self->registry, dg_upstream_string(request, "device"), &self->profile,
                             &self->error));
  json_object_set_new(reply, "profile", dg_profile_json(self->profile));
  if (!self->profile->like) return DG_OK;
  const dg_profile *like = NULL;
  DG_TRY(dg_registry_profile(self->registry, self->profile->like, &like, &self->error));
  json_object_set_new(reply, "like", json_string(like->device_type));
  return DG_OK;
}

/* Rules can depend on the version, which only a worker knows. It comes before any case. */
static dg_status use_torch(dg_upstream *self, const json_t *request, json_t *reply) {
  (void)reply;
  dg_policy_free(self->policy);
  self->policy = dg_policy_new(
      self->profile, dg_arena_strdup(&self->arena, dg_upstream_string(request, "version")));
  return DG_OK;
}

static const struct {
  const char *name;
  dg_upstream_verb *run;
} verbs[] = {
    {"open", open_profile},
    {"review", review_profile},
    {"use_torch", use_torch},
    {"decide", dg_upstream_decide},
    {"dtypes", dg_upstream_dtypes},
    {"claims", dg_upstream_claims},
    {"backends", dg_upstream_backends},
    {"lacks_kernel", dg_upstream_lacks_kernel},
    {"observe_begin", dg_upstream_observe_begin},
    {"observe_end", dg_upstream_observe_end},
    {"become_source", dg_upstream_become_source},
    {"collecting", dg_upstream_collecting},
    {"started", dg_upstream_started},
    {"finished", dg_upstream_finished},
    {"lock", dg_upstream_lock},
    {"begin", dg_upstream_begin},
    {"open_pool", dg_upstream_open_pool},
    {"collect", dg_upstream_collect},
    {"supervise", dg_upstream_supervise},
    {"finish", dg_upstream_finish},
};

static dg_status answer(dg_upstream *self, const char *verb, const json_t *request, json_t *reply) {
  for (size_t i = 0; request && i < DG_COUNT(verbs); i++) {
    if (dg_equal(verbs[i].name, verb)) return verbs[i].run(self, request, reply);
  }
  return DG_FAIL(&self->error, DG_BAD_INPUT, "the library cannot read the request %s", verb);
}

dg_status dg_upstream_call(dg_upstream *self, const char *verb, const char *request,
                           const char **reply) {
  dg_arena_reset(&self->scratch);
  json_t *asked = json_loads(request, 0, NULL);
  json_t *answered = json_object();
  dg_status status = answer(self, verb, asked, answered);
  free(self->reply);
  self->reply = json_dumps(answered, JSON_COMPACT);
  json_decref(asked);
  json_decref(answered);
  *reply = status == DG_OK ? self->reply : self->error.message;
  return status;
}

void dg_upstream_listen(dg_upstream *self, dg_upstream_listener listener) {
  self->listener = listener;
}

bool dg_upstream_tell(dg_upstream *self, json_t *message) {
  char *text = json_dumps(message, JSON_COMPACT);
  json_decref(message);
  bool answer = text && self->listener(text);
  free(text);
  return answer;
}

dg_upstream *dg_upstream_new(void) {
  dg_arena arena = {0};
  dg_upstream *self = DG_NEW(&arena, dg_upstream, 1);
  self->arena = arena;
  return self;
}

void dg_upstream_free(dg_upstream *self) {
  dg_upstream_close_pool(self);
  dg_ids_free(&self->plan.elsewhere);
  dg_journal_close(self->journal);
  dg_run_free(&self->run);
  dg_baseline_free(&self->baseline);
  dg_policy_free(self->policy);
  dg_registry_free(self->registry);
  free(self->reply);
  dg_arena_free(&self->scratch);
  dg_arena arena = self->arena;
  dg_arena_free(&arena);
}
