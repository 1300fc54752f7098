#include "decorators/disposition.h"

#include "base/map.h"
#include "decorators/rule_index.h"
#include "registry/backends.h"
#include "registry/dictionary.h"

struct dg_policy {
  dg_arena arena;
  const dg_profile *profile;
  dg_rule_index *index;
  bool allows_dangerous;
  dg_text draft;
  dg_map reasons; /* one copy of each reason that was put together here */
};

/* What a case's rules come to, the last winning field by field. */
typedef struct ruling {
  const dg_rule *expecting, *tolerating, *endangering;
  bool opens; /* some rule says `run`; a later xfail then applies to the opened case */
  dg_disposition disposition;
} ruling;

dg_policy *dg_policy_new(const dg_profile *profile, const char *torch_version) {
  dg_arena arena = {0};
  dg_policy *policy = DG_NEW(&arena, dg_policy, 1);
  policy->arena = arena;
  policy->profile = profile;
  policy->index = dg_rule_index_new(profile->rules, torch_version);
  return policy;
}

void dg_policy_free(dg_policy *policy) {
  if (!policy) return;
  dg_rule_index_free(policy->index);
  dg_text_free(&policy->draft);
  dg_map_free(&policy->reasons);
  dg_arena arena = policy->arena;
  dg_arena_free(&arena);
}

void dg_policy_allow_dangerous(dg_policy *policy) { policy->allows_dangerous = true; }

/* Turns the draft into a string that outlives the case. */
static const char *keep_draft(dg_policy *policy) {
  char *reason = dg_map_get(&policy->reasons, dg_text_string(&policy->draft));
  if (!reason) {
    reason = dg_arena_strdup(&policy->arena, dg_text_string(&policy->draft));
    dg_map_put(&policy->reasons, reason, reason);
  }
  dg_text_clear(&policy->draft);
  return reason;
}

static ruling apply_rules(dg_policy *policy, const dg_case *test) {
  ruling result = {.disposition.strict = true};
  const dg_selectors *found = dg_rule_index_find(policy->index, test);
  for (size_t i = 0; i < found->count; i++) {
    const dg_rule *rule = found->items[i]->rule;
    if (rule->expect != DG_RULE_SILENT) result.expecting = rule;
    if (rule->expect == DG_RULE_RUN) result.opens = true;
    if (rule->error) result.disposition.error = rule->error;
    if (rule->sets_dangerous) result.endangering = rule->dangerous ? rule : NULL;
    if (rule->sets_strict) result.disposition.strict = rule->strict;
    if (rule->rtol >= 0) result.disposition.tolerance.rtol = rule->rtol;
    if (rule->atol >= 0) result.disposition.tolerance.atol = rule->atol;
    if (rule->rtol >= 0 || rule->atol >= 0) result.tolerating = rule;
  }
  return result;
}

static const dg_claim *claim_of(const dg_dtype_entry *entry, const dg_case *test) {
  return test->backward ? &entry->backward : &entry->forward;
}

dg_dtypes dg_policy_dtypes(const dg_policy *policy, const dg_case *test) {
  const dg_dtype_dictionary *dictionary = policy->profile->dictionary;
  return claim_of(dg_dictionary_find(dictionary, test->op, test->module), test)->dtypes;
}

/* A case's further dtypes (an index, a cast's result) need only be held by the device. */
static bool lacks_dtype(dg_policy *policy, const dg_case *test, dg_disposition *disposition) {
  const dg_dtype_dictionary *dictionary = policy->profile->dictionary;
  const dg_dtype_entry *entry = dg_dictionary_find(dictionary, test->op, test->module);
  const dg_claim *claim = claim_of(entry, test);
  dg_dtype lacked = test->dtype;
  if (lacked == DG_NO_DTYPE || claim->dtypes & DG_DTYPE_BIT(lacked)) {
    dg_dtypes held =
        claim->dtypes | dictionary->standard.forward.dtypes | DG_DTYPE_BIT(DG_NO_DTYPE);
    if (!(test->other_dtypes & ~held)) return false;
    lacked = (dg_dtype)__builtin_ctz(test->other_dtypes & ~held);
    entry = &dictionary->standard;
    claim = &entry->forward;
  }
  dg_text_add(&policy->draft, "the profile does not claim ");
  dg_text_add(&policy->draft, dg_dtype_table[lacked].name);
  if (entry->name) dg_text_printf(&policy->draft, " for %s", entry->name);
  if (entry->forward.dtypes & DG_DTYPE_BIT(lacked)) dg_text_add(&policy->draft, " in backward");
  *disposition =
      (dg_disposition){.action = DG_DO_UNSUPPORTED, .reason = keep_draft(policy), .at = claim->at};
  return true;
}

static bool is_among(const dg_profile *profile, const dg_strings *devices) {
  for (size_t i = 0; i < devices->count; i++) {
    if (dg_equal(devices->items[i], profile->device_type) ||
        dg_strings_contain(&profile->lineage, devices->items[i])) {
      return true;
    }
  }
  return false;
}

/* DG_RUN unless the test's own decorators close it; then the draft says why. */
static dg_action restriction(dg_policy *policy, const dg_case *test) {
  const dg_profile *profile = policy->profile;
  if (test->only_on.count && !is_among(profile, &test->only_on)) {
    for (size_t i = 0; i < test->only_on.count; i++) {
      dg_text_printf(&policy->draft, "%s%s", i ? ", " : "only on ", test->only_on.items[i]);
    }
    return DG_DO_SKIP;
  }
  if (is_among(profile, &test->skip_on)) {
    dg_text_add(&policy->draft, test->why ? test->why : "the test skips this device");
    return DG_DO_SKIP;
  }
  for (size_t i = 0; i < test->needs.count; i++) {
    if (dg_profile_has(profile, test->needs.items[i])) continue;
    dg_text_printf(&policy->draft, "the profile lacks the capability %s", test->needs.items[i]);
    return DG_DO_UNSUPPORTED;
  }
  return DG_RUN;
}

static void cite(const dg_rule *rule, dg_disposition *disposition) {
  disposition->reason = rule->reason;
  disposition->at = rule->at;
  disposition->link = rule->link;
  disposition->expires = rule->expires;
}

static dg_disposition withhold(dg_policy *policy, const dg_rule *rule) {
  dg_disposition disposition = {.action = DG_DO_SKIP};
  cite(rule, &disposition);
  dg_text_printf(
      &policy->draft,
      "known to fault or hang the device, so only `devgauge run --dangerous` runs it: %s",
      rule->reason);
  disposition.reason = keep_draft(policy);
  return disposition;
}

dg_disposition dg_disposition_of(dg_policy *policy, const dg_case *test) {
  static const dg_action actions[] = {
      [DG_RULE_RUN] = DG_RUN, [DG_RULE_XFAIL] = DG_RUN_XFAIL, [DG_RULE_SKIP] = DG_DO_SKIP};
  dg_disposition disposition = {0};
  if (test->absent)
    return (dg_disposition){.action = DG_DO_UNSUPPORTED, .reason = "this torch lacks the op"};
  if (lacks_dtype(policy, test, &disposition)) return disposition;

  ruling rules = apply_rules(policy, test);
  disposition = rules.disposition;
  if (rules.expecting) {
    disposition.action = actions[rules.expecting->expect];
    cite(rules.expecting, &disposition);
    if (disposition.action == DG_DO_SKIP) return disposition;
  }
  dg_action closed = restriction(policy, test);
  if (closed != DG_RUN) {
    const char *reason = keep_draft(policy);
    if (!rules.opens) return (dg_disposition){.action = closed, .reason = reason};
    disposition.unlocked = true;
  }
  if (rules.endangering && !policy->allows_dangerous) return withhold(policy, rules.endangering);
  disposition.dangerous = rules.endangering != NULL;
  if (rules.expecting) return disposition;
  if (is_among(policy->profile, &test->xfail_on)) {
    const char *why = test->why_xfail ? test->why_xfail : test->why;
    dg_text_add(&policy->draft, why ? why : "the test expects this device to fail");
    disposition.action = DG_RUN_XFAIL;
    disposition.reason = keep_draft(policy);
  } else if (rules.tolerating) {
    cite(rules.tolerating, &disposition);
  }
  return disposition;
}

void dg_policy_backends(dg_policy *policy, const dg_case *test, dg_arena *arena,
                        dg_backends *backends) {
  const dg_profile *profile = policy->profile;
  const dg_backends *listed = dg_equal(test->suite, "distributed") ? &profile->distributed_backends
                                                                   : &profile->dynamo_backends;
  *backends = (dg_backends){0};
  for (size_t i = 0; i < listed->count; i++) DG_PUSH(arena, backends, listed->items[i]);
  const dg_selectors *found = dg_rule_index_find(policy->index, test);
  for (size_t r = 0; r < found->count; r++) {
    const dg_rule *rule = found->items[r]->rule;
    for (size_t i = 0; i < rule->remove_backends.count; i++) {
      dg_backends_remove(backends, rule->remove_backends.items[i].name);
    }
    for (size_t i = 0; i < rule->add_backends.count; i++) {
      dg_backends_put(backends, rule->add_backends.items[i], arena);
    }
  }
}

dg_status dg_case_check_needs(const dg_registry *registry, const dg_case *test, dg_error *error) {
  const dg_strings *known = dg_registry_capabilities(registry);
  for (size_t i = 0; i < test->needs.count; i++) {
    if (dg_strings_contain(known, test->needs.items[i])) continue;
    dg_error cause;
    dg_error_unknown(&cause, (dg_location){0}, "capability", test->needs.items[i], known->items,
                     known->count);
    return DG_FAIL(error, DG_BAD_INPUT, "the test %s needs an %s", test->id, cause.message);
  }
  return DG_OK;
}
