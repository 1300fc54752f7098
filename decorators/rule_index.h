/* Finds the rules that select a case, without looking at the others. */
#ifndef DG_DECORATORS_RULE_INDEX_H
#define DG_DECORATORS_RULE_INDEX_H

#include "model/case.h"
#include "registry/rules.h"

typedef struct dg_rule_index dg_rule_index;

/* One of a rule's patterns, or the rule itself when it has none. */
typedef struct dg_selector {
  const dg_rule *rule;
  const dg_yaml *pattern; /* or NULL */
  size_t rule_number;     /* its rule's place in the profile's rules */
  size_t number;          /* its place among the index's selectors */
} dg_selector;

typedef DG_LIST_OF(const dg_selector *) dg_selectors;

/* Leaves out rules whose `torch` range lacks the version; none when that is NULL. */
dg_rule_index *dg_rule_index_new(const dg_rules *rules, const char *torch_version);
void dg_rule_index_free(dg_rule_index *index);
const dg_selectors *dg_rule_index_all(const dg_rule_index *index);
/* In the rules' order; valid until the next call. */
const dg_selectors *dg_rule_index_find(dg_rule_index *index, const dg_case *test);

#endif
