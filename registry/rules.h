/* A profile's rules, as its files give them. */
#ifndef DG_REGISTRY_RULES_H
#define DG_REGISTRY_RULES_H

#include "registry/registry.h"
#include "registry/vocabulary.h"

typedef enum dg_expect { DG_RULE_RUN, DG_RULE_XFAIL, DG_RULE_SKIP, DG_RULE_SILENT } dg_expect;
extern const char *const dg_expect_names[DG_RULE_SILENT];

/* What a rule does not give is NULL, empty or negative. */
typedef struct dg_rule {
  dg_location at;
  const dg_yaml *match, *ops, *tests; /* text, or lists of it: read with dg_yaml_item */
  dg_dtypes dtypes;
  dg_expect expect;
  const char *torch;
  const char *reason, *link, *expires, *error;
  bool sets_strict, strict;
  bool sets_dangerous, dangerous;
  double rtol, atol;
  dg_backends add_backends, remove_backends;
} dg_rule;

/* In order: the last that matches wins. */
typedef struct dg_rules {
  const dg_rule **items;
  size_t count, capacity;
} dg_rules;

/* Appends the rules of a profile's `rules` key. */
DG_MUST_CHECK dg_status dg_read_rules(const dg_reading *reading, const dg_yaml *list,
                                      dg_rules *rules);
/* Whether it can match only what the suites' own plan never lists: pytest's cases or a trace's. */
bool dg_pattern_needs_run(const char *pattern);
bool dg_rule_needs_run(const dg_rule *rule);
/* By the date in UTC. */
bool dg_rule_has_expired(const dg_rule *rule);

#endif
