#include "registry/torch_range.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { PARTS = 3 };

typedef struct comparison {
  const char *sign;
  bool below, equal, above;
} comparison;

/* Longest first; a bare version means "==". */
static const comparison comparisons[] = {
    {">=", false, true, true}, {"<=", true, true, false}, {"==", false, true, false},
    {"!=", true, false, true}, {">", false, false, true}, {"<", true, false, false},
    {"", false, true, false},
};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Reads leading dotted numbers, and returns how many there were. */
static int read_version(const char **text, long *parts) {
  int count = 0;
  while (count < PARTS && is_digit(**text)) {
    char *end = NULL;
    parts[count++] = strtol(*text, &end, 10);
    *text = end + (count < PARTS && end[0] == '.' && is_digit(end[1]));
  }
  return count;
}

/* False when the range is malformed. */
static bool evaluate(const char *range, const long *version, bool *holds) {
  *holds = true;
  do {
    range += strspn(range, " ");
    const comparison *c = comparisons;
    while (!dg_starts_with(range, c->sign)) c++;
    range += strlen(c->sign);
    range += strspn(range, " ");
    long bound[PARTS] = {0};
    int count = read_version(&range, bound);
    if (count == 0) return false;
    if (dg_starts_with(range, ".*")) range += 2;
    range += strspn(range, " ");
    if (*range && *range != ',') return false;

    int part = 0;
    while (part < count - 1 && version[part] == bound[part]) part++;
    *holds = *holds && ((c->below && version[part] < bound[part]) ||
                        (c->equal && version[part] == bound[part]) ||
                        (c->above && version[part] > bound[part]));
  } while (*range++ == ',');
  return true;
}

bool dg_torch_range_is_valid(const char *range) {
  const long any[PARTS] = {0};
  bool holds = false;
  return evaluate(range, any, &holds);
}

bool dg_torch_range_holds(const char *range, const char *version) {
  long parts[PARTS] = {0};
  read_version(&version, parts);
  bool holds = false;
  return evaluate(range, parts, &holds) && holds;
}
