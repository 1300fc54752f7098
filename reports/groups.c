#include "reports/groups.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/locale/c_locale.h"

#define MOST_GROUPS 20000
#define CAUSE_LIMIT 200
#define DETAIL_LINES 6

static bool is_word(char c) { return isalnum_l((unsigned char)c, dg_c_locale()) || c == '_'; }

/* The length of the number at `at`, with its sign, point, exponent or hexadecimal digits. */
static size_t number_length(const char *at) {
  size_t length = *at == '-';
  if (!isdigit((unsigned char)at[length])) return 0;
  bool hexadecimal = at[length + 1] == 'x';
  for (length++;; length++) {
    char c = at[length];
    bool joins = c && strchr(".,e-+", c) && isdigit((unsigned char)at[length + 1]);
    bool exponent = c == 'e' && (at[length + 1] == '-' || at[length + 1] == '+');
    if (!isdigit((unsigned char)c) && !joins && !exponent && !(hexadecimal && is_word(c))) break;
  }
  return length;
}

static bool is_name(const char *word, size_t length, const char *name) {
  return name && strlen(name) == length && memcmp(word, name, length) == 0;
}

/* Where a message names the op as "aten::add_.out", the length of that name. */
static size_t operator_length(const char *at) {
  if (!dg_starts_with(at, "aten::")) return 0;
  size_t length = strlen("aten::");
  while (is_word(at[length]) || (at[length] == '.' && is_word(at[length + 1]))) length++;
  return length;
}

void dg_record_cause(const dg_record *record, dg_text *cause) {
  const char *at = record->reason ? record->reason : "";
  size_t start = cause->length;
  while (*at && *at != '\n') {
    /* Never inside a UTF-8 sequence. */
    if (cause->length - start >= CAUSE_LIMIT && (*at & 0xc0) != 0x80) break;
    size_t word = 0;
    while (is_word(at[word])) word++;
    size_t length = number_length(at);
    if (length > 0) {
      dg_text_add(cause, "N");
    } else if ((length = operator_length(at)) > 0) {
      dg_text_add(cause, "OP");
    } else if (is_name(at, word, dg_dtype_table[record->dtype].name)) {
      length = word;
      dg_text_add(cause, "DTYPE");
    } else {
      length = word ? word : 1;
      dg_text_add_bytes(cause, at, length);
    }
    at += length;
  }
}

static const char *op_of(const dg_record *record) { return record->op ? record->op : record->id; }

void dg_groups_add(dg_groups *groups, const dg_record *record) {
  groups->cases++;
  dg_text_clear(&groups->key);
  dg_text_printf(&groups->key, "%d\n%s\n%s\n", (int)record->status, record->suite, op_of(record));
  dg_record_cause(record, &groups->key);
  dg_group *group = dg_map_get(&groups->by_key, groups->key.data);
  if (!group) {
    if (groups->list.count >= MOST_GROUPS) return;
    group = DG_NEW(&groups->arena, dg_group, 1);
    dg_map_put(&groups->by_key, dg_arena_strdup(&groups->arena, groups->key.data), group);
    DG_PUSH(&groups->arena, &groups->list, group);
    group->first = dg_record_copy(record, &groups->arena);
  }
  group->count++;
  if (record->dtype != DG_NO_DTYPE) group->dtypes |= DG_DTYPE_BIT(record->dtype);
}

int dg_verdict_gravity(dg_verdict verdict) {
  static const int gravity[DG_VERDICT_COUNT] = {
      [DG_ERROR] = 12,  [DG_CRASH] = 11,  [DG_TIMEOUT] = 10, [DG_FAILED] = 9,
      [DG_FLAKY] = 8,   [DG_MISSING] = 7, [DG_FALLBACK] = 6, [DG_XPASS] = 5,
      [DG_NOT_RUN] = 4, [DG_XFAIL] = 3,   [DG_SKIP] = 2,     [DG_UNSUPPORTED] = 1};
  return gravity[verdict];
}

static int compare_groups(const void *a, const void *b) {
  const dg_group *left = *(dg_group *const *)a;
  const dg_group *right = *(dg_group *const *)b;
  int order = dg_verdict_gravity(right->first.status) - dg_verdict_gravity(left->first.status);
  if (order) return order;
  if (left->count != right->count) return left->count > right->count ? -1 : 1;
  return strcmp(left->first.id, right->first.id);
}

void dg_groups_sort(dg_groups *groups) {
  if (groups->list.count > 0)
    qsort(groups->list.items, groups->list.count, sizeof(dg_group *), compare_groups);
}

static void add_indented(dg_text *text, const char *lines) {
  for (int count = 0; lines && *lines; count++) {
    if (count == DETAIL_LINES) {
      dg_text_add(text, "  ...\n");
      return;
    }
    size_t length = strcspn(lines, "\n");
    dg_text_add(text, "  ");
    dg_text_add_clean(text, lines, length);
    dg_text_add(text, "\n");
    lines += length + (lines[length] == '\n');
  }
}

static void describe_group(const dg_group *group, const dg_run *run, dg_text *text) {
  const dg_record *first = &group->first;
  for (const char *c = dg_verdict_name(first->status); *c; c++)
    dg_text_printf(text, "%c", toupper_l(*c, dg_c_locale()));
  dg_text_printf(text, " %s\n", first->id);
  add_indented(text, first->reason);
  add_indented(text, first->detail);
  if (group->count > 1) {
    dg_text_printf(text, "  %" PRIu64 " cases of %s share this cause", group->count, op_of(first));
    const char *separator = ", in ";
    for (int dtype = 0; dtype < DG_DTYPE_COUNT; dtype++) {
      if (!(group->dtypes & DG_DTYPE_BIT(dtype))) continue;
      dg_text_printf(text, "%s%s", separator, dg_dtype_table[dtype].name);
      separator = ", ";
    }
    dg_text_add(text, "\n");
  }
  dg_text_add(text, "  rerun: ");
  dg_run_rerun_command(run, first, text);
  dg_text_add(text, "\n\n");
}

void dg_groups_describe(dg_groups *groups, const dg_run *run, size_t most, dg_text *text) {
  dg_groups_sort(groups);
  uint64_t left = groups->cases;
  for (size_t i = 0; i < groups->list.count && i < most; i++) {
    describe_group(groups->list.items[i], run, text);
    left -= groups->list.items[i]->count;
  }
  if (left > 0)
    dg_text_printf(text, "... and %" PRIu64 " more cases, with other ops or causes\n", left);
}

void dg_groups_free(dg_groups *groups) {
  dg_map_free(&groups->by_key);
  dg_text_free(&groups->key);
  dg_arena_free(&groups->arena);
  *groups = (dg_groups){0};
}
