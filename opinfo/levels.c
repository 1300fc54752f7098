#include "opinfo/levels.h"

#include <pthread.h>
#include <string.h>

#include "base/map.h"
#include "opinfo/levels/v1.txt.h"

static struct {
  pthread_once_t once;
  dg_arena arena;
  dg_level_cases all;
  dg_map by_id, by_op;
} stored = {.once = PTHREAD_ONCE_INIT};

/* "LEVEL FORM/DTYPE/WORDS [VALUES...]" is a case, and one more for each further word. */
static void read_cases(dg_level_case one, char *rest) {
  const char *stem = dg_arena_printf(&stored.arena, "core/%s", strtok_r(NULL, " ", &rest));
  one.id = stem;
  DG_PUSH(&stored.arena, &stored.all, one);
  for (const char *values = NULL; (values = strtok_r(NULL, " ", &rest));) {
    bool is_plain = dg_ends_with(stem, "/dense");
    int length = (int)(strlen(stem) - (is_plain ? strlen("dense") : 0));
    one.id = dg_arena_printf(&stored.arena, "%.*s%s%s", length, stem, is_plain ? "" : ",", values);
    DG_PUSH(&stored.arena, &stored.all, one);
  }
}

static void index_cases(void) {
  for (size_t i = 0; i < stored.all.count; i++) {
    dg_level_case *one = &stored.all.items[i];
    dg_map_put(&stored.by_id, one->id, one);
    dg_level_cases *of_op = dg_map_get(&stored.by_op, one->op);
    if (!of_op) {
      of_op = DG_NEW(&stored.arena, dg_level_cases, 1);
      of_op->items = one;
      dg_map_put(&stored.by_op, one->op, of_op);
    }
    of_op->capacity = ++of_op->count;
  }
}

/* A line "op NAME" or "test NAME" comes before the cases of that op or C test. */
static void read_list(void) {
  char *text = dg_arena_strdup(&stored.arena, dg_asset_v1_txt), *lines = NULL;
  dg_level_case one = {0};
  for (char *line = strtok_r(text, "\n", &lines); line; line = strtok_r(NULL, "\n", &lines)) {
    char *rest = NULL;
    const char *first = strtok_r(line, " ", &rest);
    if (dg_level_parse(first, &one.level)) {
      read_cases(one, rest);
    } else if (!dg_equal(first, "#")) {
      one.is_c_test = dg_equal(first, "test");
      one.op = rest;
    }
  }
  index_cases();
}

const dg_level_cases *dg_level_cases_all(void) {
  pthread_once(&stored.once, read_list);
  return &stored.all;
}

dg_level_cases dg_level_cases_of(const char *op) {
  pthread_once(&stored.once, read_list);
  const dg_level_cases *cases = op ? dg_map_get(&stored.by_op, op) : NULL;
  return cases ? *cases : (dg_level_cases){0};
}

bool dg_level_has_op(dg_level level, const char *op) {
  dg_level_cases cases = dg_level_cases_of(op);
  for (size_t i = 0; i < cases.count; i++) {
    if (cases.items[i].level <= level) return true;
  }
  return false;
}

bool dg_level_has_case(dg_level level, const char *id) {
  pthread_once(&stored.once, read_list);
  const dg_level_case *one = dg_map_get(&stored.by_id, id);
  return one && one->level <= level;
}
