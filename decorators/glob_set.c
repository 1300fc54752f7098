/* A radix tree of the patterns' literal text, in which a wildcard is a node of its own. A wildcard
 * can take up any further text, so it is explored once, from the first place that reaches it. A
 * `?` is indexed as `*`, and its pattern is then confirmed. */
#include "decorators/glob_set.h"

#include <string.h>

#include "base/text.h"

typedef struct ending {
  const char *to_confirm; /* the pattern, if it has a `?` */
  const void *value;
  struct ending *next;
} ending;

typedef struct node {
  const char *label; /* the text between the parent and here */
  size_t length;
  DG_LIST_OF(char) initials; /* of the children's labels */
  DG_LIST_OF(struct node *) children;
  struct node *wildcard;
  ending *endings;
  size_t visit; /* the last match that reached this wildcard */
} node;

typedef struct place {
  const node *wildcard;
  const char *rest;
} place;

struct dg_glob_set {
  dg_arena *arena;
  node root;
  size_t visit;
  DG_LIST_OF(place) pending;
};

dg_glob_set *dg_glob_set_new(dg_arena *arena) {
  dg_glob_set *set = DG_NEW(arena, dg_glob_set, 1);
  set->arena = arena;
  return set;
}

static node **child_slot(const node *parent, char initial) {
  if (parent->initials.count == 0) return NULL;
  const char *found = memchr(parent->initials.items, initial, parent->initials.count);
  return found ? &parent->children.items[found - parent->initials.items] : NULL;
}

static node *new_node(dg_arena *arena, const char *label, size_t length) {
  node *made = DG_NEW(arena, node, 1);
  made->label = label;
  made->length = length;
  return made;
}

static node *adopt(dg_arena *arena, node *parent, node *child) {
  DG_PUSH(arena, &parent->initials, child->label[0]);
  DG_PUSH(arena, &parent->children, child);
  return child;
}

/* The child whose whole label starts `text`, after adding or splitting one if need be. */
static node *descend(dg_arena *arena, node *parent, const char *text) {
  node **slot = child_slot(parent, *text);
  if (!slot) return adopt(arena, parent, new_node(arena, text, strcspn(text, "*?")));
  node *child = *slot;
  size_t shared = 0;
  while (shared < child->length && child->label[shared] == text[shared]) shared++;
  if (shared == child->length) return child;
  *slot = new_node(arena, child->label, shared);
  child->label += shared;
  child->length -= shared;
  adopt(arena, *slot, child);
  return *slot;
}

void dg_glob_set_add(dg_glob_set *set, const char *pattern, const void *value) {
  node *here = &set->root;
  for (const char *rest = pattern; *rest;) {
    size_t wild = strspn(rest, "*?");
    if (wild && !here->wildcard) here->wildcard = new_node(set->arena, "", 0);
    here = wild ? here->wildcard : descend(set->arena, here, rest);
    rest += wild + here->length;
  }
  ending *end = DG_NEW(set->arena, ending, 1);
  *end = (ending){strchr(pattern, '?') ? pattern : NULL, value, here->endings};
  here->endings = end;
}

static void report(dg_glob_set *set, const node *here, const char *string, dg_glob_hits *hits) {
  for (const ending *end = here->endings; end; end = end->next) {
    if (end->to_confirm && !dg_glob_matches(end->to_confirm, string)) continue;
    DG_PUSH(set->arena, hits, end->value);
  }
}

/* Follows literal text, noting the wildcards on the way. Returns the node at which `rest` ends. */
static const node *follow(dg_glob_set *set, const node *here, const char *rest) {
  for (;;) {
    if (here->wildcard && here->wildcard->visit != set->visit) {
      here->wildcard->visit = set->visit;
      DG_PUSH(set->arena, &set->pending, (place){here->wildcard, rest});
    }
    if (!*rest) return here;
    node **slot = child_slot(here, *rest);
    if (!slot || strncmp((*slot)->label, rest, (*slot)->length) != 0) return NULL;
    here = *slot;
    rest += here->length;
  }
}

void dg_glob_set_match(dg_glob_set *set, const char *string, dg_glob_hits *hits) {
  set->visit++;
  const node *end = follow(set, &set->root, string);
  if (end) report(set, end, string, hits);
  while (set->pending.count > 0) {
    place next = set->pending.items[--set->pending.count];
    report(set, next.wildcard, string, hits);
    if (next.wildcard->children.count == 0) continue;
    for (const char *rest = next.rest; *rest; rest++) {
      end = follow(set, next.wildcard, rest);
      if (end) report(set, end, string, hits);
    }
  }
}
