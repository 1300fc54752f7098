#include "decorators/fate.h"

#include "base/map.h"
#include "decorators/rule_index.h"
#include "registry/backends.h"
#include "registry/dictionary.h"

struct dg_decider {
  dg_arena arena;
  const dg_profile *profile;
  dg_rule_index *index;
  dg_text draft;
  dg_map reasons; /* one copy of each reason that was put together here */
};

/* What a case's rules come to, the last winning field by field. */
typedef struct ruling {
  const dg_rule *expecting, *tolerating;
  bool opens; /* some rule says `run`; a later xfail then applies to the opened case */
  dg_fate fate;
} ruling;

dg_decider *dg_decider_new(const dg_profile *profile, const char *torch_version) {
  dg_arena arena = {0};
  dg_decider *decider = DG_NEW(&arena, dg_decider, 1);
  decider->arena = arena;
  decider->profile = profile;
  decider->index = dg_rule_index_new(profile->rules, torch_version);
  return decider;
}

void dg_decider_free(dg_decider *decider) {
  if (!decider) return;
  dg_rule_index_free(decider->index);
  dg_text_free(&decider->draft);
  dg_map_free(&decider->reasons);
  dg_arena arena = decider->arena;
  dg_arena_free(&arena);
}

/* Turns the draft into a string that outlives the case. */
static const char *keep_draft(dg_decider *decider) {
  char *reason = dg_map_get(&decider->reasons, dg_text_string(&decider->draft));
  if (!reason) {
    reason = dg_arena_strdup(&decider->arena, dg_text_string(&decider->draft));
    dg_map_put(&decider->reasons, reason, reason);
  }
  dg_text_clear(&decider->draft);
  return reason;
}

static ruling apply_rules(dg_decider *decider, const dg_case *test) {
  ruling result = {.fate.strict = true};
  const dg_selectors *found = dg_rule_index_find(decider->index, test);
  for (size_t i = 0; i < found->count; i++) {
    const dg_rule *rule = found->items[i]->rule;
    if (rule->expect != DG_RULE_SILENT) result.expecting = rule;
    if (rule->expect == DG_RULE_RUN) result.opens = true;
    if (rule->error) result.fate.error = rule->error;
    if (rule->sets_strict) result.fate.strict = rule->strict;
    if (rule->rtol >= 0) result.fate.tolerance.rtol = rule->rtol;
    if (rule->atol >= 0) result.fate.tolerance.atol = rule->atol;
    if (rule->rtol >= 0 || rule->atol >= 0) result.tolerating = rule;
  }
  return result;
}

static const dg_claim *claim_of(const dg_dtype_entry *entry, const dg_case *test) {
  return test->backward ? &entry->backward : &entry->forward;
}

dg_dtypes dg_decide_dtypes(const dg_decider *decider, const dg_case *test) {
  const dg_dtype_dictionary *dictionary = decider->profile->dictionary;
  return claim_of(dg_dictionary_find(dictionary, test->op, test->module), test)->dtypes;
}

/* A case's further dtypes (an index, a cast's result) need only be held by the device. */
static bool lacks_dtype(dg_decider *decider, const dg_case *test, dg_fate *fate) {
  const dg_dtype_dictionary *dictionary = decider->profile->dictionary;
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
  dg_text_add(&decider->draft, "the profile does not claim ");
  dg_text_add(&decider->draft, dg_dtype_table[lacked].name);
  if (entry->name) dg_text_printf(&decider->draft, " for %s", entry->name);
  if (entry->forward.dtypes & DG_DTYPE_BIT(lacked)) dg_text_add(&decider->draft, " in backward");
  *fate = (dg_fate){.action = DG_DO_UNSUPPORTED, .reason = keep_draft(decider), .at = claim->at};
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
static dg_action restriction(dg_decider *decider, const dg_case *test) {
  const dg_profile *profile = decider->profile;
  if (test->only_on.count && !is_among(profile, &test->only_on)) {
    for (size_t i = 0; i < test->only_on.count; i++) {
      dg_text_printf(&decider->draft, "%s%s", i ? ", " : "only on ", test->only_on.items[i]);
    }
    return DG_DO_SKIP;
  }
  if (is_among(profile, &test->skip_on)) {
    dg_text_add(&decider->draft, test->why ? test->why : "the test skips this device");
    return DG_DO_SKIP;
  }
  for (size_t i = 0; i < test->needs.count; i++) {
    if (dg_profile_has(profile, test->needs.items[i])) continue;
    dg_text_printf(&decider->draft, "the profile lacks the capability %s", test->needs.items[i]);
    return DG_DO_UNSUPPORTED;
  }
  return DG_RUN;
}

static void cite(const dg_rule *rule, dg_fate *fate) {
  fate->reason = rule->reason;
  fate->at = rule->at;
  fate->link = rule->link;
  fate->expires = rule->expires;
}

dg_fate dg_decide(dg_decider *decider, const dg_case *test) {
  static const dg_action actions[] = {
      [DG_RULE_RUN] = DG_RUN, [DG_RULE_XFAIL] = DG_RUN_XFAIL, [DG_RULE_SKIP] = DG_DO_SKIP};
  dg_fate fate = {0};
  if (lacks_dtype(decider, test, &fate)) return fate;

  ruling rules = apply_rules(decider, test);
  fate = rules.fate;
  if (rules.expecting) {
    fate.action = actions[rules.expecting->expect];
    cite(rules.expecting, &fate);
    if (fate.action == DG_DO_SKIP) return fate;
  }
  dg_action closed = restriction(decider, test);
  if (closed != DG_RUN) {
    const char *reason = keep_draft(decider);
    if (!rules.opens) return (dg_fate){.action = closed, .reason = reason};
    fate.unlocked = true;
  }
  if (rules.expecting) return fate;
  if (is_among(decider->profile, &test->xfail_on)) {
    const char *why = test->why_xfail ? test->why_xfail : test->why;
    dg_text_add(&decider->draft, why ? why : "the test expects this device to fail");
    fate.action = DG_RUN_XFAIL;
    fate.reason = keep_draft(decider);
  } else if (rules.tolerating) {
    cite(rules.tolerating, &fate);
  }
  return fate;
}

void dg_decide_backends(dg_decider *decider, const dg_case *test, dg_arena *arena,
                        dg_backends *backends) {
  const dg_profile *profile = decider->profile;
  const dg_backends *listed = dg_equal(test->suite, "distributed") ? &profile->distributed_backends
                                                                   : &profile->dynamo_backends;
  *backends = (dg_backends){0};
  for (size_t i = 0; i < listed->count; i++) DG_PUSH(arena, backends, listed->items[i]);
  const dg_selectors *found = dg_rule_index_find(decider->index, test);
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
