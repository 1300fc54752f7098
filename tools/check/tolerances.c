#include "tools/check/tolerances.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "registry/tolerance.h"

/* A tolerance past both of these would hide wrong answers. */
static const double largest_tolerance = 0.01;
static const double largest_in_roundings = 8;

typedef struct dg_op_error {
  const char *suite, *op;
  dg_dtype dtype;
  dg_rule_tolerance worst;
  size_t cases;
} op_error;

void dg_tolerances_add(dg_tolerances *tolerances, const dg_record *record) {
  dg_rule_tolerance measured = record->measured;
  if (record->status != DG_FAILED || !record->op || !(measured.rtol > 0 || measured.atol > 0)) {
    return;
  }
  dg_arena *arena = &tolerances->arena;
  const char *key = dg_arena_printf(arena, "%d %s/%s", record->dtype, record->suite, record->op);
  op_error *found = dg_map_get(&tolerances->by_key, key);
  if (!found) {
    found = DG_NEW(arena, op_error, 1);
    *found = (op_error){.suite = dg_arena_strdup(arena, record->suite),
                        .op = dg_arena_strdup(arena, record->op),
                        .dtype = record->dtype};
    dg_map_put(&tolerances->by_key, key, found);
    DG_PUSH(arena, &tolerances->all, found);
  }
  found->worst.rtol = fmax(found->worst.rtol, measured.rtol);
  found->worst.atol = fmax(found->worst.atol, measured.atol);
  found->cases++;
}

/* To two digits, so that printing cannot make it too small. */
static double round_up(double value) {
  if (!(value > 0)) return 0;
  double step = pow(10, floor(log10(value)) - 1);
  return (floor(value / step) + 1) * step;
}

/* A JSON string is also a YAML one, and stays on one line. */
static const char *quoted(dg_arena *arena, const char *text) {
  json_t *string = json_string(text);
  char *spelt = json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
  const char *kept = dg_arena_strdup(arena, spelt ? spelt : "\"\"");
  free(spelt);
  json_decref(string);
  return kept;
}

static const char *suggestion(const op_error *found, dg_arena *arena) {
  const dg_dtype_info *dtype = &dg_dtype_table[found->dtype];
  const char *selector = dg_arena_printf(
      arena, "match: %s, ops: [%s]%s", quoted(arena, dg_arena_printf(arena, "%s/*", found->suite)),
      quoted(arena, found->op),
      dtype->name ? dg_arena_printf(arena, ", dtypes: [%s]", dtype->name) : "");
  double rtol = round_up(found->worst.rtol), atol = round_up(found->worst.atol);
  dg_error refusal;
  if (!(fmax(rtol, atol) <= fmax(largest_tolerance, largest_in_roundings * dtype->epsilon)) ||
      dg_tolerance_check(rtol, atol, (dg_location){0}, &refusal) != DG_OK) {
    return dg_arena_printf(arena, "# %s: an error of %.1e is a wrong answer, not rounding",
                           selector, fmax(found->worst.rtol, found->worst.atol));
  }
  return dg_arena_printf(
      arena, "- {%s, tolerance: {rtol: %.1e, atol: %.1e}, reason: \"measured in %zu case%s\"}",
      selector, rtol, atol, found->cases, found->cases == 1 ? "" : "s");
}

void dg_tolerances_suggest(const dg_tolerances *tolerances, dg_arena *arena, dg_strings *lines) {
  if (tolerances->all.count == 0) return;
  DG_PUSH(
      arena, lines,
      dg_arena_printf(arena, "# Tolerances measured on %s. Find each cause before adding a rule.",
                      tolerances->device));
  for (size_t i = 0; i < tolerances->all.count; i++) {
    DG_PUSH(arena, lines, suggestion(tolerances->all.items[i], arena));
  }
}

void dg_tolerances_free(dg_tolerances *tolerances) {
  dg_map_free(&tolerances->by_key);
  dg_arena_free(&tolerances->arena);
}
