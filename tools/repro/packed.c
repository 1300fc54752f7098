#include "tools/repro/packed.h"

#include <string.h>

#include "opinfo/values.h"

/* Runs are made of whole blocks. */
enum { BLOCK = 64, MOST_RUN_BYTES = 1 << 18 };

typedef struct bytes {
  const unsigned char *data;
  size_t length, period;
} bytes;

static bytes bytes_of(const dg_array *array) {
  size_t size = dg_dtype_table[array->dtype].size, count = (size_t)dg_array_count(array);
  return (bytes){array->data, size * count,
                 size * (count < DG_VALUE_PERIOD ? count : (size_t)DG_VALUE_PERIOD)};
}

static size_t block_end(const bytes *b, size_t start) {
  return b->length - start < BLOCK ? b->length : start + BLOCK;
}

static bool departs(const bytes *b, size_t start) {
  size_t place = start % b->period, length = block_end(b, start) - start;
  size_t head = b->period - place < length ? b->period - place : length;
  return memcmp(b->data + start, b->data + place, head) != 0 ||
         memcmp(b->data + start + head, b->data, length - head) != 0;
}

bool dg_can_pack(const dg_array *array) {
  bytes b = bytes_of(array);
  size_t departing = 0;
  for (size_t at = b.period; at < b.length && departing <= MOST_RUN_BYTES; at += BLOCK)
    departing += departs(&b, at) ? BLOCK : 0;
  return departing <= MOST_RUN_BYTES;
}

static void add_hex(dg_text *text, const bytes *b, size_t start, size_t end) {
  dg_text_add(text, "\"");
  for (size_t i = start; i < end; i++) dg_text_printf(text, "%02x", b->data[i]);
  dg_text_add(text, "\"");
}

void dg_pack(dg_text *text, const dg_array *array) {
  bytes b = bytes_of(array);
  dg_text_add(text, ", ");
  add_hex(text, &b, 0, b.period);
  dg_text_add(text, ", {");
  for (size_t at = b.period, runs = 0; at < b.length; at += BLOCK) {
    size_t start = at;
    while (at < b.length && departs(&b, at)) at = block_end(&b, at);
    if (at == start) continue;
    dg_text_printf(text, "%s%zu: ", runs++ ? ", " : "", start);
    add_hex(text, &b, start, at);
  }
  dg_text_add(text, "}");
}
