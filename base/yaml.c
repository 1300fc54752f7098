/* Builds the tree from libyaml's events, which lets the limits stop a file as it is read. */
#include "base/yaml.h"

#include <string.h>
#include <yaml.h>

#include "base/file.h"
#include "base/map.h"

enum {
  TEXT_PER_VALUE = 32, /* an alias of a long text counts as many values */
  SMALL_MAP = 12,      /* searching is quicker than hashing up to here */
};

/* A finished node, and what it amounts to with its aliases expanded. */
typedef struct subtree {
  const dg_yaml *node;
  size_t values;
  int height;
} subtree;

/* A list or a map that has not ended yet. */
typedef struct open_node {
  dg_yaml *node;
  subtree whole;
  const char *anchor;
  size_t first_child;
} open_node;

typedef struct builder {
  const char *path;
  dg_arena *arena, scratch;
  dg_error *error;
  dg_map anchors;
  DG_LIST_OF(const dg_yaml *) children; /* of all open nodes, outermost first */
  open_node open[DG_YAML_MAX_DEPTH];
  int depth, documents;
  size_t values;
  const dg_yaml *root;
} builder;

static dg_location locate(const builder *b, yaml_mark_t mark) {
  return (dg_location){b->path, (int)mark.line + 1, (int)mark.column + 1};
}

static const char *keep_anchor(builder *b, const yaml_char_t *anchor) {
  return anchor ? dg_arena_strdup(&b->scratch, (const char *)anchor) : NULL;
}

static dg_status count_values(builder *b, size_t values, dg_location at) {
  b->values += values;
  if (b->values <= DG_YAML_MAX_VALUES) return DG_OK;
  return DG_FAIL_AT(b->error, at, "more than %d values, counting what aliases expand to",
                    DG_YAML_MAX_VALUES);
}

static dg_status too_deep(builder *b, dg_location at) {
  return DG_FAIL_AT(b->error, at, "nested more than %d levels deep", DG_YAML_MAX_DEPTH);
}

static void attach(builder *b, subtree child, const char *anchor) {
  if (anchor) {
    subtree *kept = DG_NEW(&b->scratch, subtree, 1);
    *kept = child;
    dg_map_put(&b->anchors, anchor, kept);
  }
  if (b->depth == 0) {
    b->root = child.node;
    return;
  }
  subtree *parent = &b->open[b->depth - 1].whole;
  parent->values += child.values;
  if (child.height >= parent->height) parent->height = child.height + 1;
  DG_PUSH(&b->scratch, &b->children, child.node);
}

static bool spells_null(const char *text) {
  return !*text || dg_equal(text, "~") || dg_equal(text, "null") || dg_equal(text, "Null") ||
         dg_equal(text, "NULL");
}

/* What word processors and web pages put in place of quotes and spaces is plain text to YAML. */
static dg_status refuse_lookalikes(builder *b, const char *text, dg_location at) {
  if ((dg_starts_with(text, "\u201c") && dg_ends_with(text, "\u201d")) ||
      (dg_starts_with(text, "\u2018") && dg_ends_with(text, "\u2019"))) {
    return DG_FAIL_AT(b->error, at, "%.200s is in curly quotes; use straight ones", text);
  }
  if (dg_starts_with(text, "\u00a0") || dg_ends_with(text, "\u00a0") || strstr(text, ":\u00a0")) {
    return DG_FAIL_AT(b->error, at, "a no-break space (U+00A0); use an ordinary one");
  }
  return DG_OK;
}

static dg_status add_scalar(builder *b, const yaml_event_t *event, dg_location at) {
  const char *text = (const char *)event->data.scalar.value;
  const char *tag = (const char *)event->data.scalar.tag;
  size_t length = event->data.scalar.length;
  if (strlen(text) != length) return DG_FAIL_AT(b->error, at, "text holds a NUL character");
  if (tag && !dg_starts_with(tag, "tag:yaml.org,2002:")) {
    return DG_FAIL_AT(b->error, at, "unknown tag '%.200s'; quote text that starts with '!'", tag);
  }
  dg_yaml *node = DG_NEW(b->arena, dg_yaml, 1);
  node->at = at;
  node->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE || dg_equal(tag, YAML_STR_TAG);
  if (!node->quoted) DG_TRY(refuse_lookalikes(b, text, at));
  if (node->quoted || !spells_null(text)) {
    node->kind = DG_YAML_SCALAR;
    node->text = dg_arena_strndup(b->arena, text, length);
  }
  DG_TRY(count_values(b, 1, at));
  attach(b, (subtree){node, 1 + length / TEXT_PER_VALUE, 0},
         keep_anchor(b, event->data.scalar.anchor));
  return DG_OK;
}

static dg_status add_alias(builder *b, const char *name, dg_location at) {
  const subtree *target = dg_map_get(&b->anchors, name);
  if (!target) {
    return DG_FAIL_AT(b->error, at,
                      "no finished anchor is named '%.200s'; quote text that starts with '*'",
                      name);
  }
  if (b->depth + target->height > DG_YAML_MAX_DEPTH) return too_deep(b, at);
  DG_TRY(count_values(b, target->values, at));
  attach(b, *target, NULL);
  return DG_OK;
}

static dg_status begin(builder *b, dg_yaml_kind kind, const yaml_char_t *anchor, dg_location at) {
  if (b->depth == DG_YAML_MAX_DEPTH) return too_deep(b, at);
  dg_yaml *node = DG_NEW(b->arena, dg_yaml, 1);
  node->kind = kind;
  node->at = at;
  b->open[b->depth++] = (open_node){node, {node, 1, 1}, keep_anchor(b, anchor), b->children.count};
  return count_values(b, 1, at);
}

/* A map being filled. `index` is used only when the map is large. */
typedef struct filling {
  dg_yaml *map;
  bool large;
  dg_map index;
} filling;

/* Adds the pair and returns NULL, or returns the earlier key with the same text. */
static const dg_yaml *add_pair(filling *f, const dg_yaml *key, const dg_yaml *value) {
  if (f->large) {
    const dg_yaml *earlier = dg_map_get(&f->index, key->text);
    if (earlier) return earlier;
    dg_map_put(&f->index, key->text, (void *)key);
  } else {
    for (size_t i = 0; i < f->map->count; i++) {
      if (dg_equal(f->map->keys[i]->text, key->text)) return f->map->keys[i];
    }
  }
  f->map->keys[f->map->count] = key;
  f->map->items[f->map->count++] = value;
  return NULL;
}

static bool is_merge(const dg_yaml *key) { return !key->quoted && dg_equal(key->text, "<<"); }

/* The map's own keys win over merged ones, and earlier merged maps over later ones. */
static dg_status fill_map(builder *b, filling *f, const dg_yaml **pairs, size_t count,
                          const dg_yaml *const *merged, size_t merged_count) {
  for (size_t i = 0; i < count; i += 2) {
    const dg_yaml *earlier = is_merge(pairs[i]) ? NULL : add_pair(f, pairs[i], pairs[i + 1]);
    if (earlier) {
      return DG_FAIL_AT(b->error, pairs[i]->at, "duplicate key '%.200s', first given on line %d",
                        earlier->text, earlier->at.line);
    }
  }
  for (size_t m = 0; m < merged_count; m++) {
    for (size_t i = 0; i < merged[m]->count; i++) {
      add_pair(f, merged[m]->keys[i], merged[m]->items[i]);
    }
  }
  return DG_OK;
}

static dg_status finish_map(builder *b, dg_yaml *map, const dg_yaml **pairs, size_t count) {
  const dg_yaml *const *merged = NULL;
  size_t merged_count = 0;
  for (size_t i = 0; i < count; i += 2) {
    if (pairs[i]->kind != DG_YAML_SCALAR) {
      return DG_FAIL_AT(b->error, pairs[i]->at, "a key must be text");
    }
    if (!is_merge(pairs[i])) continue;
    if (merged) return DG_FAIL_AT(b->error, pairs[i]->at, "duplicate key '<<'; give it a list");
    bool several = pairs[i + 1]->kind == DG_YAML_LIST;
    merged = several ? pairs[i + 1]->items : &pairs[i + 1];
    merged_count = several ? pairs[i + 1]->count : 1;
  }
  size_t most = count / 2;
  for (size_t m = 0; m < merged_count; m++) {
    if (merged[m]->kind != DG_YAML_MAP) {
      return DG_FAIL_AT(b->error, merged[m]->at, "'<<' takes a map or a list of maps");
    }
    most += merged[m]->count;
  }
  map->keys = DG_NEW(b->arena, const dg_yaml *, most);
  map->items = DG_NEW(b->arena, const dg_yaml *, most);
  filling f = {.map = map, .large = most > SMALL_MAP};
  dg_status status = fill_map(b, &f, pairs, count, merged, merged_count);
  dg_map_free(&f.index);
  return status;
}

static dg_status end(builder *b, dg_location at) {
  if (b->depth == 0) return DG_FAIL_AT(b->error, at, "the end of a list or map that never began");
  open_node *top = &b->open[--b->depth];
  size_t count = b->children.count - top->first_child;
  const dg_yaml **children = count ? &b->children.items[top->first_child] : NULL;
  if (top->node->kind == DG_YAML_MAP) {
    DG_TRY(finish_map(b, top->node, children, count));
  } else {
    top->node->count = count;
    top->node->items = DG_NEW(b->arena, const dg_yaml *, count);
    for (size_t i = 0; i < count; i++) top->node->items[i] = children[i];
  }
  b->children.count = top->first_child;
  attach(b, top->whole, top->anchor);
  return DG_OK;
}

static dg_status take_event(builder *b, const yaml_event_t *event) {
  dg_location at = locate(b, event->start_mark);
  switch (event->type) {
    case YAML_DOCUMENT_START_EVENT:
      if (b->documents++ == 0) return DG_OK;
      return DG_FAIL_AT(b->error, at, "a second YAML document; give each its own file");
    case YAML_SCALAR_EVENT: return add_scalar(b, event, at);
    case YAML_ALIAS_EVENT: return add_alias(b, (const char *)event->data.alias.anchor, at);
    case YAML_SEQUENCE_START_EVENT:
      return begin(b, DG_YAML_LIST, event->data.sequence_start.anchor, at);
    case YAML_MAPPING_START_EVENT:
      return begin(b, DG_YAML_MAP, event->data.mapping_start.anchor, at);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT: return end(b, at);
    default: return DG_OK;
  }
}

/* libyaml gives only a byte offset for a fault in the encoding. */
static dg_status encoding_error(const builder *b, const yaml_parser_t *parser, const char *bytes,
                                size_t length) {
  dg_location at = {b->path, 1, 1};
  for (size_t i = 0; i < parser->problem_offset && i < length; i++) {
    at.line += bytes[i] == '\n';
    at.column = bytes[i] == '\n' ? 1 : at.column + 1;
  }
  return DG_FAIL_AT(b->error, at, "%s; save the file as UTF-8 text", parser->problem);
}

static bool line_holds(const char *bytes, size_t length, size_t line, char wanted) {
  for (size_t i = 0; i < length; i++) {
    if (bytes[i] == wanted && line == 0) return true;
    if (bytes[i] == '\n' && line-- == 0) break;
  }
  return false;
}

/* The likely cause, in a user's words. */
static const char *advice(const yaml_parser_t *parser, const char *bytes, size_t length) {
  size_t line = parser->problem_mark.line;
  if (dg_equal(parser->context, "while scanning an alias")) {
    return "quote text that starts with '*': ";
  }
  if (line_holds(bytes, length, line, '\t')) return "indent with spaces, not tabs: ";
  if (dg_starts_with(parser->problem, "found character") && line_holds(bytes, length, line, '`')) {
    return "remove a Markdown fence, or quote text that starts with '`': ";
  }
  if (dg_starts_with(parser->problem, "mapping values are not allowed")) {
    return "check the indentation, and quote text that holds a colon: ";
  }
  return "";
}

static dg_status syntax_error(const builder *b, const yaml_parser_t *parser, const char *bytes,
                              size_t length) {
  if (!parser->problem) return DG_FAIL(b->error, DG_SYSTEM, "%s: out of memory", b->path);
  if (parser->error == YAML_READER_ERROR) return encoding_error(b, parser, bytes, length);
  dg_location at = locate(b, parser->problem_mark);
  const char *hint = advice(parser, bytes, length);
  if (!parser->context) return DG_FAIL_AT(b->error, at, "%s%s", hint, parser->problem);
  return DG_FAIL_AT(b->error, at, "%s%s (%s that starts on line %zu)", hint, parser->problem,
                    parser->context, parser->context_mark.line + 1);
}

dg_status dg_yaml_parse(const char *path, const char *bytes, size_t length, dg_arena *arena,
                        const dg_yaml **root, dg_error *error) {
  yaml_parser_t parser;
  if (!yaml_parser_initialize(&parser)) return DG_FAIL(error, DG_SYSTEM, "out of memory");
  yaml_parser_set_input_string(&parser, (const unsigned char *)bytes, length);
  builder b = {.path = dg_arena_strdup(arena, path), .arena = arena, .error = error};
  dg_yaml *empty = DG_NEW(arena, dg_yaml, 1);
  empty->at = (dg_location){b.path, 1, 1};
  b.root = empty;

  dg_status status = DG_OK;
  for (bool ended = false; !ended && status == DG_OK;) {
    yaml_event_t event;
    if (!yaml_parser_parse(&parser, &event)) {
      status = syntax_error(&b, &parser, bytes, length);
      break;
    }
    ended = event.type == YAML_STREAM_END_EVENT;
    status = take_event(&b, &event);
    yaml_event_delete(&event);
  }
  *root = b.root;
  yaml_parser_delete(&parser);
  dg_map_free(&b.anchors);
  dg_arena_free(&b.scratch);
  return status;
}

dg_status dg_yaml_load(const char *path, dg_arena *arena, const dg_yaml **root, dg_error *error) {
  dg_text contents = {0};
  dg_status status = dg_file_read_text(path, DG_YAML_MAX_BYTES, &contents, error);
  if (status == DG_OK) {
    status = dg_yaml_parse(path, dg_text_string(&contents), contents.length, arena, root, error);
  }
  dg_text_free(&contents);
  return status;
}
