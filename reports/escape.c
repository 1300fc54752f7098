#include "reports/escape.h"

#include <string.h>

/* What a format writes in place of each ASCII character, and of each longer sequence. */
typedef struct escapes {
  const char *ascii[128];
  struct {
    const char *from, *to;
  } wide[2];
} escapes;

/* Python's splitlines(), with which people read results, ends a line at each of these. */
#define LINE_SEPARATORS \
  { {"\xe2\x80\xa8", "\\u2028"}, {"\xe2\x80\xa9", "\\u2029"}, }
#define JSON_ASCII ['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['\t'] = "\\t"

static const escapes json = {{JSON_ASCII}, LINE_SEPARATORS};
static const escapes script_json = {{JSON_ASCII, ['<'] = "\\u003c"}, LINE_SEPARATORS};
static const escapes xml = {.ascii = {['&'] = "&amp;",
                                      ['<'] = "&lt;",
                                      ['>'] = "&gt;",
                                      ['"'] = "&quot;",
                                      ['\n'] = "&#10;",
                                      ['\t'] = "&#9;"}};
static const escapes csv = {.ascii = {['"'] = "\"\""}};
/* Renderers disagree on what "\\|" is in a table, so neither it nor a backtick is written. */
static const escapes markdown = {
    .ascii = {['|'] = "\xe2\x88\xa3", ['`'] = "'", ['\n'] = " ", ['\t'] = " "}};

/* The replacement for the character at `at`, whose length is returned too; NULL for none. */
static const char *replacement(const escapes *table, const char *at, size_t *length) {
  *length = 1;
  if ((unsigned char)*at < DG_COUNT(table->ascii)) return table->ascii[(unsigned char)*at];
  for (size_t i = 0; i < DG_COUNT(table->wide) && table->wide[i].from; i++) {
    if (!dg_starts_with(at, table->wide[i].from)) continue;
    *length = strlen(table->wide[i].from);
    return table->wide[i].to;
  }
  return NULL;
}

static void add_escaped(dg_text *text, const char *string, const escapes *table) {
  const unsigned char *plain = (const unsigned char *)string;
  while (*plain >= ' ' && *plain <= '~' && !table->ascii[*plain]) plain++;
  const char *rest = (const char *)plain;
  dg_text_add_bytes(text, string, (size_t)(rest - string));
  if (!*rest) return;

  dg_text clean = {0};
  dg_text_add_clean(&clean, rest, strlen(rest));
  const char *pending = dg_text_string(&clean);
  size_t length = 0;
  for (const char *at = pending; *at; at += length) {
    const char *instead = replacement(table, at, &length);
    if (!instead) continue;
    dg_text_add_bytes(text, pending, (size_t)(at - pending));
    dg_text_add(text, instead);
    pending = at + length;
  }
  dg_text_add(text, pending);
  dg_text_free(&clean);
}

static void add_between(dg_text *text, const char *quote, const char *string,
                        const escapes *table) {
  dg_text_add_bytes(text, quote, 1);
  add_escaped(text, string, table);
  dg_text_add_bytes(text, quote, 1);
}

void dg_add_json(dg_text *text, const char *string) { add_between(text, "\"", string, &json); }

void dg_add_script_json(dg_text *text, const char *string) {
  add_between(text, "\"", string, &script_json);
}

void dg_add_xml(dg_text *text, const char *string) { add_escaped(text, string, &xml); }

void dg_add_csv(dg_text *text, const char *string) {
  char first = string[strspn(string, " \t\n")];
  bool formula = first && strchr("=+-@", first);
  /* Some locales' spreadsheets split at a semicolon. */
  bool quoted = formula || strpbrk(string, ",;\"\n\t");
  if (quoted) dg_text_add(text, formula ? "\"'" : "\"");
  add_escaped(text, string, &csv);
  if (quoted) dg_text_add(text, "\"");
}

void dg_add_markdown_code(dg_text *text, const char *string) {
  if (*string) add_between(text, "`", string, &markdown);
}

static bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

void dg_cut_text(dg_text *text, size_t limit) {
  static const char mark[] = " [...] ";
  if (text->length <= limit) return;
  size_t head = (limit - strlen(mark)) / 2;
  size_t tail = text->length - head;
  while (head > 0 && continues_character(text->data[head])) head--;
  while (continues_character(text->data[tail])) tail++;
  memcpy(text->data + head, mark, sizeof mark - 1);
  head += sizeof mark - 1;
  memmove(text->data + head, text->data + tail, text->length - tail + 1);
  text->length -= tail - head;
}

static void add_digits(dg_text *text, uint64_t value, int least) {
  char digits[24];
  char *first = digits + sizeof digits;
  for (; value > 0 || least > 0; value /= 10, least--) *--first = (char)('0' + value % 10);
  dg_text_add_bytes(text, first, (size_t)(digits + sizeof digits - first));
}

void dg_add_integer(dg_text *text, uint64_t value) { add_digits(text, value, 1); }

void dg_add_seconds(dg_text *text, double seconds, int decimals) {
  uint64_t scale = 1;
  for (int i = 0; i < decimals; i++) scale *= 10;
  double scaled = seconds * (double)scale + 0.5;
  uint64_t ticks = seconds > 0 && seconds < 1e12 ? (uint64_t)scaled : 0;
  add_digits(text, ticks / scale, 1);
  dg_text_add_bytes(text, ".", 1);
  add_digits(text, ticks % scale, decimals);
}
