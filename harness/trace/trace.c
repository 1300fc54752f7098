#include "harness/trace/trace.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum { VERSION = 1, MOST_BYTES = 256 << 20, MOST_NESTING = 4 };
static const double MOST_EXTENT = 0x1p36;
static const char NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:";

typedef struct reader {
  const dg_schemas *schemas;
  dg_trace *trace;
  dg_location at;
  dg_error *error;
  dg_traced_call *call;
  const json_t *leading; /* the tensor that names the case */
  json_int_t owed;       /* calls that the last header promises, and that are yet to come */
} reader;

static dg_dtype dtype_in(const json_t *object) {
  const char *name = json_string_value(json_object_get(object, "dtype"));
  return name ? dg_dtype_parse(name) : DG_NO_DTYPE;
}

dg_array dg_traced_tensor(const json_t *tensor) {
  const json_t *shape = json_object_get(tensor, "shape"),
               *strides = json_object_get(tensor, "strides");
  dg_array array = {.dtype = dtype_in(tensor), .rank = (int)json_array_size(shape)};
  for (int dim = 0; dim < array.rank; dim++) {
    array.sizes[dim] = json_integer_value(json_array_get(shape, (size_t)dim));
    array.strides[dim] = json_integer_value(json_array_get(strides, (size_t)dim));
  }
  return array;
}

static bool are_sizes(const json_t *list, size_t count) {
  bool valid = json_is_array(list) && json_array_size(list) == count;
  for (size_t i = 0; i < count && valid; i++) {
    valid = json_is_integer(json_array_get(list, i)) &&
            json_integer_value(json_array_get(list, i)) >= 0;
  }
  return valid;
}

/* The call is well formed, so it stays in the plan, and is skipped. */
static dg_status set_aside(reader *r, const char *what) {
  r->call->obstacle = dg_arena_printf(&r->trace->arena, "it takes %.80s", what);
  return DG_OK;
}

static bool is_range(const json_t *range) {
  const json_t *low = json_array_get(range, 0), *high = json_array_get(range, 1);
  return json_array_size(range) == 2 && json_is_integer(low) && json_is_integer(high) &&
         json_integer_value(low) <= json_integer_value(high);
}

static dg_status check_tensor(reader *r, const json_t *tensor) {
  const json_t *shape = json_object_get(tensor, "shape");
  if (!are_sizes(shape, json_array_size(shape)) ||
      !are_sizes(json_object_get(tensor, "strides"), json_array_size(shape))) {
    return DG_FAIL_AT(r->error, r->at, "a tensor needs a whole size and stride for each dimension");
  }
  const json_t *range = json_object_get(tensor, "range");
  if (range && !is_range(range))
    return DG_FAIL_AT(r->error, r->at, "a range needs two whole numbers, the least first");
  if (json_array_size(shape) > DG_MAX_RANK) return set_aside(r, "a tensor of too many dimensions");
  dg_array array = dg_traced_tensor(tensor);
  double elements = 1, extent = 0;
  for (int dim = 0; dim < array.rank; dim++) {
    elements *= (double)(array.sizes[dim] ? array.sizes[dim] : 1);
    if (array.sizes[dim]) extent += (double)(array.sizes[dim] - 1) * (double)array.strides[dim];
  }
  if (elements > MOST_EXTENT || extent > MOST_EXTENT)
    return set_aside(r, "a tensor that spans more than 2^36 elements");
  r->call->elements += (int64_t)fmax(elements, extent);
  r->call->shape = dg_hash(r->call->shape + 1, array.sizes, (size_t)array.rank * sizeof(int64_t));
  if (!r->leading ||
      (dg_dtype_is_inexact(array.dtype) && !dg_dtype_is_inexact(dtype_in(r->leading))))
    r->leading = tensor;
  return DG_OK;
}

static dg_status check_value(reader *r, const json_t *value, int depth) {
  if (depth > MOST_NESTING)
    return DG_FAIL_AT(r->error, r->at, "lists are nested more than %d deep", MOST_NESTING);
  for (size_t i = 0; i < json_array_size(value); i++)
    DG_TRY(check_value(r, json_array_get(value, i), depth + 1));
  const char *opaque = json_string_value(json_object_get(value, "opaque"));
  const char *dtype = json_string_value(json_object_get(value, "dtype"));
  if (opaque) return set_aside(r, opaque);
  if (!json_is_object(value)) return DG_OK;
  if (!json_object_get(value, "dtype") &&
      (json_object_get(value, "device") || json_object_get(value, "real")))
    return DG_OK;
  if (!dtype) return DG_FAIL_AT(r->error, r->at, "an argument is of no known kind");
  if (!dtype_in(value))
    return set_aside(r, dg_arena_printf(&r->trace->arena, "the unknown dtype %s", dtype));
  r->call->dtypes |= DG_DTYPE_BIT(dtype_in(value));
  if (!r->call->dtype) r->call->dtype = dtype_in(value);
  return json_object_get(value, "shape") ? check_tensor(r, value) : DG_OK;
}

/* "PREFIX/OP/DTYPE/8x768-HASH": the hash of the arguments is the same in every trace. */
static const char *id_of(const reader *r, const char *name) {
  dg_text id = {0};
  dg_array shape = dg_traced_tensor(r->leading);
  char *arguments = json_dumps(r->call->arguments, JSON_COMPACT | JSON_SORT_KEYS);
  dg_text_printf(&id, "%s/%s/%s/", r->trace->prefix, name, dg_dtype_table[r->call->dtype].name);
  for (int dim = 0; dim < shape.rank; dim++)
    dg_text_printf(&id, "%" PRId64 "%s", shape.sizes[dim], dim + 1 < shape.rank ? "x" : "-");
  dg_text_printf(&id, "%012" PRIx64,
                 arguments ? dg_hash(0, arguments, strlen(arguments)) >> 16U : 0);
  if (r->call->gradient) dg_text_add(&id, ",backward");
  const char *kept = dg_arena_strdup(&r->trace->arena, dg_text_string(&id));
  dg_text_free(&id);
  free(arguments);
  return kept;
}

static dg_status read_call(reader *r, json_t *line) {
  dg_trace *trace = r->trace;
  const char *name = json_string_value(json_object_get(line, "op")), *key = NULL;
  json_t *arguments = json_object_get(line, "arguments"), *value = NULL;
  if (!name || !*name || name[strspn(name, NAME_CHARACTERS)] || !json_is_object(arguments)) {
    return DG_FAIL_AT(r->error, r->at,
                      "a call needs an op's name in \"op\" and an object in \"arguments\"");
  }
  dg_traced_call *call = r->call = DG_NEW(&trace->arena, dg_traced_call, 1);
  r->leading = NULL;
  json_object_foreach(arguments, key, value) DG_TRY(check_value(r, value, 0));
  call->gradient = json_object_get(line, "gradient");
  if (call->gradient) DG_TRY(check_value(r, call->gradient, 0));
  double results = json_number_value(json_object_get(line, "results"));
  call->elements += (int64_t)fmin(fmax(results, 0), MOST_EXTENT);
  call->arguments = arguments;
  r->owed -= r->owed > 0;
  call->random = json_is_true(json_object_get(line, "random"));
  call->schema = dg_schemas_find(r->schemas, name);
  call->op = call->schema ? call->schema->base : name;
  if (r->leading) call->dtype = dtype_in(r->leading);
  if (!call->dtype) call->dtype = DG_FLOAT32;
  call->id = id_of(r, name);
  const char *own = call->id + strlen(trace->prefix);
  call->signature = dg_hash(0, own, strlen(own));
  /* Traces that were joined may repeat a call. */
  if (!dg_map_put(&trace->by_id, call->id, call)) DG_PUSH(&trace->arena, &trace->calls, call);
  return DG_OK;
}

/* Lost calls would otherwise leave a shorter run that passes. */
static dg_status check_complete(const reader *r) {
  if (r->owed <= 0) return DG_OK;
  return DG_FAIL_AT(r->error, r->at, "the trace is cut short: it lacks %lld of its header's calls",
                    (long long)r->owed);
}

static dg_status read_line(reader *r, const char *text, size_t length) {
  bool is_first = json_array_size(r->trace->lines) == 0;
  json_error_t problem;
  json_t *line = json_loadb(text, length, JSON_REJECT_DUPLICATES, &problem);
  if (line) json_array_append_new(r->trace->lines, line);
  bool is_header = dg_equal(json_string_value(json_object_get(line, "format")), "devgauge-trace");
  if (is_first && !is_header)
    return DG_FAIL_AT(r->error, r->at, "this is not a trace from `devgauge record`");
  if (!line)
    return DG_FAIL_AT(r->error, r->at, "the line is damaged or cut short: %s", problem.text);
  if (!is_header) return read_call(r, line);
  DG_TRY(check_complete(r));
  r->owed = json_integer_value(json_object_get(line, "calls"));
  if (!json_is_integer(json_object_get(line, "version")))
    return DG_FAIL_AT(r->error, r->at, "the header needs a whole number in \"version\"");
  json_int_t version = json_integer_value(json_object_get(line, "version"));
  if (version == VERSION) return DG_OK;
  return DG_FAIL_AT(r->error, r->at,
                    "the trace has format version %lld, and this devgauge reads %d",
                    (long long)version, VERSION);
}

static dg_status read_lines(reader *r, const dg_text *contents) {
  for (const char *next = dg_text_string(contents), *end = next + contents->length; next < end;) {
    const char *stop = memchr(next, '\n', (size_t)(end - next));
    size_t length = (size_t)((stop ? stop : end) - next);
    r->at.line++;
    if (strspn(next, " \t\r") < length) DG_TRY(read_line(r, next, length));
    next += length + 1;
  }
  if (json_array_size(r->trace->lines)) return check_complete(r);
  return DG_FAIL(r->error, DG_BAD_INPUT, "%s: the trace is empty", r->at.file);
}

dg_status dg_trace_parse(const dg_text *contents, const char *name, const dg_schemas *schemas,
                         dg_trace *trace, dg_error *error) {
  reader r = {.schemas = schemas, .trace = trace, .at = {.file = name}, .error = error};
  if (!trace->prefix) trace->prefix = "trace";
  trace->lines = json_array();
  return read_lines(&r, contents);
}

dg_status dg_trace_load(const char *path, const dg_schemas *schemas, dg_trace *trace,
                        dg_error *error) {
  dg_text contents = {0};
  dg_status status = dg_file_read_text(path, MOST_BYTES, &contents, error);
  if (status == DG_OK) status = dg_trace_parse(&contents, path, schemas, trace, error);
  dg_text_free(&contents);
  return status;
}

dg_status dg_trace_add(dg_trace *trace, json_t *line, const dg_schemas *schemas,
                       const dg_traced_call **call, dg_error *error) {
  reader r = {.schemas = schemas, .trace = trace, .at = {.file = trace->prefix}, .error = error};
  if (!trace->lines) trace->lines = json_array();
  json_array_append_new(trace->lines, line);
  DG_TRY(read_call(&r, line));
  *call = r.call;
  return DG_OK;
}

void dg_trace_free(dg_trace *trace) {
  json_decref(trace->lines);
  dg_map_free(&trace->by_id);
  dg_arena_free(&trace->arena);
}
