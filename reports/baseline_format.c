/* Writes a baseline. Cases that differ only in dtype and scenario fold into one line,
 * "core/add/{float16|float32}/{dense|offset} pass", so a change to one op changes only its lines.
 */
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "reports/baseline.h"
#include "reports/results.h"

/* An id is its family's head, its dtype's name, and a tail. */
typedef struct member {
  const char *tail;
  dg_dtype dtype;
} member;

typedef struct family {
  const char *head;
  dg_standing standing;
  DG_LIST_OF(member) members;
} family;

typedef struct folding {
  bool fold_all;
  dg_strings lines;
  DG_LIST_OF(family *) families;
  dg_map by_head[DG_STANDING_COUNT], tails;
  dg_text scratch;
  dg_arena arena;
} folding;

static void add_literal(dg_text *text, const char *literal) {
  for (const char *at = literal; *at; at++) {
    bool special =
        (unsigned char)*at <= ' ' || strchr("\\{|}#", *at) || (*at == '@' && at == literal);
    if (special) {
      dg_text_printf(text, "\\x%02x", (unsigned char)*at);
    } else {
      dg_text_add_bytes(text, at, 1);
    }
  }
}

/* Ends the line that `scratch` holds. */
static void keep_line(folding *state, dg_standing standing) {
  const char *line = dg_arena_printf(&state->arena, "%s %s", dg_text_string(&state->scratch),
                                     dg_standing_name(standing, &state->arena));
  DG_PUSH(&state->arena, &state->lines, line);
}

/* Where the id names the record's dtype, or NULL. */
static const char *find_dtype(const dg_record *record) {
  dg_id id = dg_id_parse(record->id);
  return id.dtype && id.dtype == record->dtype ? id.dtype_name.start : NULL;
}

static family *family_of(folding *state, const char *head, dg_standing standing) {
  family *found = dg_map_get(&state->by_head[dg_standing_code(standing)], head);
  if (found) return found;
  found = DG_NEW(&state->arena, family, 1);
  *found = (family){.head = dg_arena_strdup(&state->arena, head), .standing = standing};
  dg_map_put(&state->by_head[dg_standing_code(standing)], found->head, found);
  DG_PUSH(&state->arena, &state->families, found);
  return found;
}

static const char *shared_tail(folding *state, const char *tail) {
  char *found = dg_map_get(&state->tails, tail);
  if (found) return found;
  found = dg_arena_strdup(&state->arena, tail);
  dg_map_put(&state->tails, found, found);
  return found;
}

static dg_status add_record(void *user, const dg_record *record, dg_error *error) {
  (void)error;
  folding *state = user;
  bool folds = state->fold_all || record->status == DG_PASS || record->status == DG_UNSUPPORTED;
  const char *dtype = folds ? find_dtype(record) : NULL;
  dg_text_clear(&state->scratch);
  if (!dtype) {
    add_literal(&state->scratch, record->id);
    keep_line(state, dg_standing_of(record));
    return DG_OK;
  }
  dg_text_add_bytes(&state->scratch, record->id, (size_t)(dtype - record->id));
  family *home = family_of(state, dg_text_string(&state->scratch), dg_standing_of(record));
  member one = {shared_tail(state, dtype + strlen(dg_dtype_table[record->dtype].name)),
                record->dtype};
  DG_PUSH(&state->arena, &home->members, one);
  return DG_OK;
}

static int compare_members(const void *a, const void *b) {
  const member *left = a;
  const member *right = b;
  return left->tail == right->tail ? 0 : strcmp(left->tail, right->tail);
}

static void add_choices(dg_text *text, const dg_strings *choices, size_t skipped) {
  if (choices->count > 1) dg_text_add(text, "{");
  for (size_t i = 0; i < choices->count; i++) {
    if (i > 0) dg_text_add(text, "|");
    add_literal(text, choices->items[i] + skipped);
  }
  if (choices->count > 1) dg_text_add(text, "}");
}

/* The tails that occur in just these dtypes. */
typedef struct product {
  dg_dtypes dtypes;
  dg_strings tails;
} product;

static void keep_product(folding *state, const family *of, const product *line, dg_arena *arena) {
  dg_strings dtypes = {0};
  for (int dtype = 0; dtype < DG_DTYPE_COUNT; dtype++) {
    if (line->dtypes & DG_DTYPE_BIT(dtype)) DG_PUSH(arena, &dtypes, dg_dtype_table[dtype].name);
  }
  dg_strings_sort(&dtypes);
  /* A tail is empty, which sorts first, or starts with a slash. */
  bool slash = line->tails.items[0][0] == '/';
  dg_text_clear(&state->scratch);
  add_literal(&state->scratch, of->head);
  add_choices(&state->scratch, &dtypes, 0);
  if (slash) dg_text_add(&state->scratch, "/");
  add_choices(&state->scratch, &line->tails, slash);
  keep_line(state, of->standing);
}

static void keep_family(folding *state, family *of) {
  dg_arena arena = {0};
  DG_LIST_OF(product) products = {0};
  const member *members = of->members.items;
  qsort(of->members.items, of->members.count, sizeof *members, compare_members);
  for (size_t i = 0; i < of->members.count;) {
    const char *tail = members[i].tail;
    dg_dtypes dtypes = 0;
    for (; i < of->members.count && members[i].tail == tail; i++)
      dtypes |= DG_DTYPE_BIT(members[i].dtype);
    size_t at = 0;
    while (at < products.count && products.items[at].dtypes != dtypes) at++;
    if (at == products.count) DG_PUSH(&arena, &products, (product){.dtypes = dtypes});
    DG_PUSH(&arena, &products.items[at].tails, tail);
  }
  for (size_t i = 0; i < products.count; i++) keep_product(state, of, &products.items[i], &arena);
  dg_arena_free(&arena);
}

static void add_setting(dg_text *text, const char *name, const char *value) {
  if (!value || !*value) return;
  dg_text_printf(text, "@%s ", name);
  add_literal(text, value);
  dg_text_add(text, "\n");
}

static void add_lines(folding *state, const dg_run *run, dg_text *text) {
  for (size_t i = 0; i < state->families.count; i++) keep_family(state, state->families.items[i]);
  dg_strings_sort(&state->lines);
  dg_text_printf(text,
                 "# A devgauge baseline: cases and their statuses. {a|b} stands for both a and b.\n"
                 "@baseline %d\n",
                 DG_BASELINE_VERSION);
  add_setting(text, "depth", dg_depth_name(run->selection.depth));
  add_setting(text, "devgauge", run->devgauge_version);
  add_setting(text, "device", run->device);
  add_setting(text, "level", dg_level_name(run->selection.level));
  if (run->selection.level)
    dg_text_printf(text, "@level_version %d\n", run->selection.level_version);
  add_setting(text, "torch", run->torch_version);
  for (size_t i = 0; i < state->lines.count; i++)
    dg_text_printf(text, "%s\n", state->lines.items[i]);
}

dg_status dg_baseline_format(const dg_run *run, const char *folder, bool fold_all, dg_text *text,
                             dg_error *error) {
  folding state = {.fold_all = fold_all};
  dg_status status = dg_results_read(folder, run->complete, add_record, &state, error);
  if (status == DG_OK) add_lines(&state, run, text);
  for (int i = 0; i < DG_STANDING_COUNT; i++) dg_map_free(&state.by_head[i]);
  dg_map_free(&state.tails);
  dg_text_free(&state.scratch);
  dg_arena_free(&state.arena);
  return status;
}
