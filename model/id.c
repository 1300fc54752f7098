#include "model/id.h"

#include <string.h>

#include "base/text.h"
#include "model/suite.h"

static const char BACKEND[] = "/backend=";

bool dg_span_is(dg_span span, const char *text) {
  return strlen(text) == span.length && memcmp(span.start, text, span.length) == 0;
}

const char *dg_span_copy(dg_span span, dg_arena *arena) {
  return dg_arena_strndup(arena, span.start, span.length);
}

/* Moves `rest` past its first component and the slash after that. */
static dg_span take_component(dg_span *rest) {
  const char *slash = memchr(rest->start, '/', rest->length);
  dg_span first = {rest->start, slash ? (size_t)(slash - rest->start) : rest->length};
  size_t taken = first.length + (slash != NULL);
  *rest = (dg_span){rest->start + taken, rest->length - taken};
  return first;
}

static bool take_dtype(dg_id *id, dg_span name) {
  for (int dtype = DG_NO_DTYPE + 1; dtype < DG_DTYPE_COUNT; dtype++) {
    if (!dg_span_is(name, dg_dtype_table[dtype].name)) continue;
    id->dtype = (dg_dtype)dtype;
    id->dtype_name = name;
    return true;
  }
  return false;
}

dg_id dg_id_parse(const char *text) {
  const char *backend = strstr(text, BACKEND);
  dg_span rest = {text, backend ? (size_t)(backend - text) : strlen(text)};
  const char *stem_end = text + rest.length;
  dg_id id = {.stem_end = rest.length, .dtype_name = {stem_end, 0}};
  id.backend.start = backend ? backend + strlen(BACKEND) : stem_end;
  id.backend.length = strlen(id.backend.start);
  id.suite = take_component(&rest);
  id.model = dg_span_is(id.suite, "models") ? take_component(&rest) : (dg_span){text, 0};
  id.name = take_component(&rest);
  id.name_end = (size_t)(id.name.start - text) + id.name.length;
  id.scenario = rest;
  if (take_dtype(&id, take_component(&rest))) {
    id.scenario = rest;
  } else if (dg_span_is(id.suite, DG_UPSTREAM_SUITE)) {
    const char *last = stem_end;
    while (last > text && last[-1] != '_') last--;
    if (last > text) take_dtype(&id, (dg_span){last, (size_t)(stem_end - last)});
  }
  return id;
}

void dg_id_bounds(const char *text, size_t bounds[5][2]) {
  dg_id id = dg_id_parse(text);
  const dg_span spans[] = {id.suite, id.name, id.dtype_name, id.scenario, {text, id.stem_end}};
  for (size_t i = 0; i < DG_COUNT(spans); i++) {
    bounds[i][0] = (size_t)(spans[i].start - text);
    bounds[i][1] = bounds[i][0] + spans[i].length;
  }
}

uint64_t dg_id_hash(const char *id) {
  uint64_t hash = dg_hash(0, id, strlen(id));
  return hash ? hash : 1;
}

bool dg_id_is_of_call(const dg_id *id) { return dg_suite_of(id).of_calls; }

dg_span dg_id_base_name(const dg_id *id) {
  dg_span base = id->name;
  const char *dot = memchr(base.start, '.', base.length);
  if (dot) base.length = (size_t)(dot - base.start);
  const char *end = base.start + base.length;
  if (base.length > 1 && end[-1] == '_' && end[-2] != '_') base.length--;
  return base;
}
