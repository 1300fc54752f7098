/* Reads a baseline, as baseline_format.c writes it and as people then edit it. */
#include "reports/baseline.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/locale/c_locale.h"

#define FILE_LIMIT ((size_t)1 << 30)
#define MOST_CASES 20000000
#define MOST_CHOICES 4
#define LONGEST_ID 65536
/* Of all ids spelled out, which bounds the time that a small file can cost. */
#define MOST_BYTES 4e9

/* Marks a status given by a line of its own, which overrides a folded line's. */
#define ALONE 0x80

typedef void id_visitor(void *user, const char *id);

static int hex_digit(char c) {
  return isdigit((unsigned char)c) ? c - '0'
                                   : tolower_l((unsigned char)c, dg_c_locale()) - 'a' + 10;
}

/* Appends the characters up to the first of `stops` or the end, which it returns. */
static const char *add_literal(dg_text *id, const char *at, const char *stops) {
  for (;;) {
    size_t length = strcspn(at, stops);
    dg_text_add_bytes(id, at, length);
    at += length;
    if (*at != '\\') return at;
    char byte = (char)(hex_digit(at[2]) * 16 + hex_digit(at[3]));
    dg_text_add_bytes(id, &byte, 1);
    at += 4;
  }
}

/* Visits each id that a checked pattern stands for; `id` holds what came before `pattern`. */
static void expand(const char *pattern, dg_text *id, id_visitor *visit, void *user) {
  const char *at = add_literal(id, pattern, "\\{");
  if (!*at) {
    visit(user, dg_text_string(id));
    return;
  }
  const char *rest = strchr(at, '}') + 1;
  size_t stem = id->length;
  while (*at != '}') {
    id->length = stem;
    at = add_literal(id, at + 1, "\\|}");
    expand(rest, id, visit, user);
  }
}

static dg_status check_escapes(const char *word, dg_location at, dg_error *error) {
  for (const char *c = strchr(word, '\\'); c; c = strchr(c + 1, '\\')) {
    if (c[1] == 'x' && isxdigit((unsigned char)c[2]) && isxdigit((unsigned char)c[3]) &&
        !dg_starts_with(c, "\\x00"))
      continue;
    return DG_FAIL_AT(error, at, "a backslash must start a character's code, such as \\x20");
  }
  return DG_OK;
}

typedef struct extent {
  double cases, longest;
} extent;

static dg_status measure(const char *pattern, dg_location at, extent *size, dg_error *error) {
  *size = (extent){.cases = 1};
  int groups = 0;
  for (const char *c = pattern; *c; c++) {
    if (*c == '}' || *c == '|') return DG_FAIL_AT(error, at, "'%c' with no '{' before it", *c);
    size->longest++;
    if (*c != '{') continue;
    if (++groups > MOST_CHOICES)
      return DG_FAIL_AT(error, at, "more than %d lists in braces", MOST_CHOICES);
    size_t choices = 0;
    size_t longest = 0;
    do {
      size_t length = strcspn(++c, "{|}");
      if (length > longest) longest = length;
      c += length;
      choices++;
    } while (*c == '|');
    if (*c != '}') return DG_FAIL_AT(error, at, "'{' is not closed");
    size->cases *= (double)choices;
    size->longest += (double)longest;
  }
  if (size->longest > LONGEST_ID)
    return DG_FAIL_AT(error, at, "an id is longer than %d bytes", LONGEST_ID);
  return DG_OK;
}

typedef struct parser {
  dg_baseline *baseline;
  dg_location at;
  bool versioned;
  double cases, bytes;
  int value;            /* of the line being read */
  const char *conflict; /* an id that has two statuses */
  dg_text id;
} parser;

static void add_case(void *user, const char *id) {
  parser *state = user;
  uint64_t hash = dg_id_hash(id);
  int old = dg_ids_put(&state->baseline->cases, hash, state->value);
  if (old < 0 || old == state->value) return;
  if ((old & ALONE) != (state->value & ALONE)) {
    if (old & ALONE) dg_ids_put(&state->baseline->cases, hash, old);
  } else if (!state->conflict) {
    state->conflict = dg_arena_strdup(&state->baseline->arena, id);
  }
}

static dg_status read_cases(parser *state, const char *pattern, char *name, dg_error *error) {
  dg_standing standing;
  DG_TRY(dg_standing_parse(name, state->at, &standing, error));
  extent size;
  DG_TRY(measure(pattern, state->at, &size, error));
  state->cases += size.cases;
  state->bytes += size.cases * size.longest;
  if (state->cases > MOST_CASES || state->bytes > MOST_BYTES) {
    return DG_FAIL_AT(error, state->at,
                      "the baseline stands for more than %d cases or %.0f GB of ids", MOST_CASES,
                      MOST_BYTES / 1e9);
  }
  state->value = dg_standing_code(standing) | (size.cases == 1 ? ALONE : 0);
  dg_text_clear(&state->id);
  expand(pattern, &state->id, add_case, state);
  if (state->conflict)
    return DG_FAIL_AT(error, state->at, "an earlier line gives %s another status", state->conflict);
  DG_PUSH(&state->baseline->arena, &state->baseline->patterns, pattern);
  return DG_OK;
}

static dg_status read_version(parser *state, const char *text, dg_error *error) {
  char *end = NULL;
  long version = strtol(text, &end, 10);
  if (*end || version < 1)
    return DG_FAIL_AT(error, state->at, "'%.80s' is not a format version", text);
  if (version > DG_BASELINE_VERSION) {
    return DG_FAIL_AT(
        error, state->at,
        "format version %ld is newer than version %d, which this devgauge reads; upgrade devgauge",
        version, DG_BASELINE_VERSION);
  }
  state->versioned = true;
  return DG_OK;
}

static dg_status read_setting(parser *state, const char *name, const char *text, dg_error *error) {
  dg_baseline *baseline = state->baseline;
  static const char *const names[] = {"@depth", "@devgauge", "@device",
                                      "@torch", "@level",    "@level_version"};
  const char **values[] = {&baseline->depth,  &baseline->devgauge_version,
                           &baseline->device, &baseline->torch_version,
                           &baseline->level,  &baseline->level_version};
  dg_depth depth = DG_STANDARD;
  if (dg_equal(name, "@depth") && !dg_depth_parse(text, &depth)) {
    return DG_FAIL_AT(error, state->at, "the depth must be smoke, standard or deep, not '%.80s'",
                      text);
  }
  dg_level level = DG_NO_LEVEL;
  if (dg_equal(name, "@level") && !dg_level_parse(text, &level)) {
    return DG_FAIL_AT(error, state->at,
                      "the level must be bringup, inference or training, not '%.80s'", text);
  }
  for (size_t i = 0; i < DG_COUNT(names); i++) {
    if (!dg_equal(name, names[i])) continue;
    dg_text_clear(&state->id);
    add_literal(&state->id, text, "\\");
    *values[i] = dg_arena_strdup(&baseline->arena, dg_text_string(&state->id));
    return DG_OK;
  }
  return DG_FAIL_AT(error, state->at, "unknown setting '%.80s'; did you mean '%s'?", name,
                    dg_nearest_spelling(name, names, DG_COUNT(names)));
}

static dg_status read_line(parser *state, char *line, dg_error *error) {
  line[strcspn(line, "#")] = '\0';
  char *rest = NULL;
  char *first = strtok_r(line, " \t", &rest);
  if (!first) return DG_OK;
  char *second = strtok_r(NULL, " \t", &rest);
  bool two_words = second && !strtok_r(NULL, " \t", &rest);
  if (dg_equal(first, "<<<<<<<"))
    return DG_FAIL_AT(error, state->at, "an unresolved merge conflict");
  if (two_words && dg_equal(first, "@baseline")) return read_version(state, second, error);
  if (!state->versioned) {
    return DG_FAIL_AT(
        error, state->at,
        "not a baseline: expected '@baseline %d' first; `devgauge baseline DIR` writes one",
        DG_BASELINE_VERSION);
  }
  if (!two_words)
    return DG_FAIL_AT(error, state->at, "expected a case and its status, with a space between");
  DG_TRY(check_escapes(first, state->at, error));
  DG_TRY(check_escapes(second, state->at, error));
  return *first == '@' ? read_setting(state, first, second, error)
                       : read_cases(state, first, second, error);
}

/* Such a character would silently make the line about some other case. */
static dg_status check_characters(parser *state, const char *line, size_t length, dg_error *error) {
  const char *comment = memchr(line, '#', length);
  if (comment) length = (size_t)(comment - line);
  dg_text_clear(&state->id);
  dg_text_add_clean(&state->id, line, length);
  if (state->id.length == length) return DG_OK;
  return DG_FAIL_AT(error, state->at,
                    "not a baseline's text: the line holds a control character or is not UTF-8");
}

static dg_status read_lines(parser *state, char *text, size_t length, dg_error *error) {
  for (char *line = text, *end = text + length; line < end;) {
    char *stop = line;
    while (stop < end && *stop != '\n' && *stop != '\r') stop++;
    char *next = stop + 1 + (stop[0] == '\r' && stop[1] == '\n');
    *stop = '\0';
    state->at.line++;
    DG_TRY(check_characters(state, line, (size_t)(stop - line), error));
    DG_TRY(read_line(state, line, error));
    line = next;
  }
  state->at.line = 0;
  if (!state->versioned)
    return DG_FAIL_AT(error, state->at,
                      "the baseline is empty; `devgauge baseline DIR` writes one");
  return DG_OK;
}

dg_status dg_baseline_parse(const dg_text *text, const char *path, dg_baseline *baseline,
                            dg_error *error) {
  char *copy = DG_NEW(&baseline->arena, char, text->length + 1);
  memcpy(copy, dg_text_string(text), text->length);
  parser state = {.baseline = baseline, .at = {.file = path}};
  dg_status status = read_lines(&state, copy, text->length, error);
  dg_text_free(&state.id);
  return status;
}

dg_status dg_baseline_read(const char *path, dg_baseline *baseline, dg_error *error) {
  dg_text text = {0};
  dg_status status = dg_file_read_text(path, FILE_LIMIT, &text, error);
  if (status == DG_OK) status = dg_baseline_parse(&text, path, baseline, error);
  dg_text_free(&text);
  return status;
}

bool dg_baseline_standing(const dg_baseline *baseline, uint64_t id_hash, dg_standing *standing) {
  int value = dg_ids_get(&baseline->cases, id_hash);
  if (value >= 0) *standing = dg_standing_from_code(value & ~ALONE);
  return value >= 0;
}

bool dg_baseline_status(const dg_baseline *baseline, uint64_t id_hash, dg_verdict *status) {
  dg_standing standing;
  bool known = dg_baseline_standing(baseline, id_hash, &standing);
  if (known) *status = standing.status;
  return known;
}

void dg_baseline_each(const dg_baseline *baseline, id_visitor *visit, void *user) {
  dg_text id = {0};
  for (size_t i = 0; i < baseline->patterns.count; i++) {
    dg_text_clear(&id);
    expand(baseline->patterns.items[i], &id, visit, user);
  }
  dg_text_free(&id);
}

void dg_baseline_free(dg_baseline *baseline) {
  dg_ids_free(&baseline->cases);
  dg_arena_free(&baseline->arena);
  *baseline = (dg_baseline){0};
}
