#include "harness/worker/channel.h"

#include <string.h>
#include <sys/mman.h>

enum { PROSE_TEXTS = 3, FRAME_TEXTS = PROSE_TEXTS + DG_SHORT_TEXTS };

/* A frame is this, a fixed part, and its texts, each with a terminator. */
typedef struct header {
  uint64_t check; /* of all that follows it */
  uint32_t lengths[FRAME_TEXTS];
  uint32_t length; /* of the whole frame */
} header;

typedef struct frame {
  void *fixed;
  size_t fixed_size;
  const char *texts[FRAME_TEXTS];
  size_t lengths[FRAME_TEXTS];
} frame;

typedef struct packed_message {
  dg_rule_tolerance tolerance;
  double timeout;
  uint32_t index;
  uint8_t source;
  bool diagnose;
} packed_message;

typedef struct packed_result {
  dg_facts facts;
  double seconds;
  uint32_t index;
  bool ends_batch, retires;
} packed_result;

dg_channel *dg_channel_map(int file) {
  void *memory = mmap(NULL, sizeof(dg_channel), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

void dg_channel_unmap(dg_channel *channel) {
  if (channel) munmap(channel, sizeof *channel);
}

dg_cursor dg_batch_start(uint64_t nonce, uint32_t batch) {
  return (dg_cursor){.salt = dg_hash(nonce, &batch, sizeof batch)};
}

static uint64_t checksum(const dg_cursor *cursor, const char *bytes, size_t length) {
  return dg_hash(cursor->salt + cursor->offset, bytes + sizeof(uint64_t),
                 length - sizeof(uint64_t));
}

static bool put_frame(char *shelf, size_t size, dg_cursor *cursor, const frame *parts) {
  size_t length = sizeof(header) + parts->fixed_size;
  for (int i = 0; i < FRAME_TEXTS; i++) length += parts->lengths[i] + 1;
  if (length > DG_FRAME_LIMIT || length > size - cursor->offset) return false;
  char *start = shelf + cursor->offset;
  header head = {.length = (uint32_t)length};
  if (parts->fixed) memcpy(start + sizeof head, parts->fixed, parts->fixed_size);
  char *at = start + sizeof head + parts->fixed_size;
  for (int i = 0; i < FRAME_TEXTS; i++) {
    head.lengths[i] = (uint32_t)parts->lengths[i];
    if (parts->lengths[i]) memcpy(at, parts->texts[i], parts->lengths[i]);
    at += parts->lengths[i];
    *at++ = '\0';
  }
  memcpy(start, &head, sizeof head);
  head.check = checksum(cursor, start, length);
  memcpy(start, &head.check, sizeof head.check);
  cursor->offset += length;
  return true;
}

/* `copy` has room for DG_FRAME_LIMIT bytes, and then holds the texts. */
static bool get_frame(const char *shelf, size_t size, dg_cursor *cursor, char *copy, frame *parts) {
  header head;
  if (sizeof head > size - cursor->offset) return false;
  memcpy(&head, shelf + cursor->offset, sizeof head);
  size_t length = sizeof head + parts->fixed_size;
  for (int i = 0; i < FRAME_TEXTS; i++) length += (size_t)head.lengths[i] + 1;
  if (length != head.length || length > DG_FRAME_LIMIT || length > size - cursor->offset) {
    return false;
  }
  memcpy(copy, &head, sizeof head);
  memcpy(copy + sizeof head, shelf + cursor->offset + sizeof head, length - sizeof head);
  if (checksum(cursor, copy, length) != head.check) return false;
  if (parts->fixed) memcpy(parts->fixed, copy + sizeof head, parts->fixed_size);
  const char *at = copy + sizeof head + parts->fixed_size;
  for (int i = 0; i < FRAME_TEXTS; i++) {
    parts->texts[i] = at;
    parts->lengths[i] = head.lengths[i];
    at += head.lengths[i] + 1;
  }
  cursor->offset += length;
  return true;
}

bool dg_channel_put_message(dg_channel *channel, dg_cursor *cursor, const dg_job_message *message) {
  const dg_job *job = &message->job;
  packed_message packed = {job->tolerance, job->timeout, message->index, message->source,
                           job->diagnose};
  frame parts = {&packed,
                 sizeof packed,
                 {job->id, job->backend.name, job->backend.options, job->following},
                 {0}};
  for (int i = 0; i < FRAME_TEXTS; i++) {
    if (parts.texts[i]) parts.lengths[i] = strlen(parts.texts[i]);
  }
  return put_frame(channel->jobs, sizeof channel->jobs, cursor, &parts);
}

bool dg_channel_get_message(const dg_channel *channel, dg_cursor *cursor, dg_text *buffer,
                            dg_job_message *message) {
  packed_message packed;
  frame parts = {.fixed = &packed, .fixed_size = sizeof packed};
  dg_text_clear(buffer);
  char *copy = dg_text_reserve(buffer, DG_FRAME_LIMIT);
  if (!get_frame(channel->jobs, sizeof channel->jobs, cursor, copy, &parts)) return false;
  *message = (dg_job_message){.index = packed.index,
                              .source = packed.source,
                              .job = {.id = parts.texts[0],
                                      .following = parts.lengths[3] ? parts.texts[3] : NULL,
                                      .tolerance = packed.tolerance,
                                      .backend = {parts.lengths[1] ? parts.texts[1] : NULL,
                                                  parts.lengths[2] ? parts.texts[2] : NULL},
                                      .timeout = packed.timeout,
                                      .diagnose = packed.diagnose}};
  return true;
}

static size_t limited(size_t length) { return length < DG_TEXT_LIMIT ? length : DG_TEXT_LIMIT; }

static dg_text *text_at(dg_observation *seen, int index) {
  dg_text *named[] = {&seen->message, &seen->reason, &seen->detail, &seen->renaming};
  return index < (int)DG_COUNT(named) ? named[index]
                                      : &seen->evidence[index - (int)DG_COUNT(named)];
}

static void put_result(char *shelf, size_t size, dg_cursor *cursor, const dg_result *result) {
  dg_observation seen = result->seen;
  packed_result packed = {seen.facts, result->seconds, result->index, result->ends_batch,
                          result->retires};
  frame parts = {.fixed = &packed, .fixed_size = sizeof packed};
  for (int i = 0; i < FRAME_TEXTS; i++) {
    const dg_text *text = text_at(&seen, i);
    if (i >= PROSE_TEXTS && text->length > DG_SHORT_LIMIT) continue; /* a part would be untrue */
    parts.texts[i] = text->data;
    parts.lengths[i] = limited(text->length);
  }
  put_frame(shelf, size, cursor, &parts);
}

static bool get_result(const char *shelf, size_t size, dg_cursor *cursor, dg_result *result) {
  char copy[DG_FRAME_LIMIT];
  packed_result packed;
  frame parts = {.fixed = &packed, .fixed_size = sizeof packed};
  if (!get_frame(shelf, size, cursor, copy, &parts)) return false;
  result->index = packed.index;
  result->seconds = packed.seconds;
  result->ends_batch = packed.ends_batch;
  result->retires = packed.retires;
  dg_observation *seen = &result->seen;
  seen->facts = packed.facts;
  for (int i = 0; i < FRAME_TEXTS; i++) {
    dg_text *text = text_at(seen, i);
    dg_text_clear(text);
    if (parts.lengths[i]) dg_text_add_clean(text, parts.texts[i], parts.lengths[i]);
  }
  return true;
}

void dg_channel_put_result(dg_channel *channel, dg_cursor *cursor, dg_result *result) {
  if (sizeof channel->results - cursor->offset < 2 * DG_FRAME_LIMIT) result->ends_batch = true;
  put_result(channel->results, sizeof channel->results, cursor, result);
}

bool dg_channel_get_result(const dg_channel *channel, dg_cursor *cursor, dg_result *result) {
  return get_result(channel->results, sizeof channel->results, cursor, result);
}

void dg_channel_put_note(dg_channel *channel, dg_cursor batch, const dg_result *result) {
  batch.offset = 0;
  put_result(channel->note, sizeof channel->note, &batch, result);
}

bool dg_channel_get_note(const dg_channel *channel, dg_cursor batch, uint32_t index,
                         dg_result *result) {
  batch.offset = 0;
  return get_result(channel->note, sizeof channel->note, &batch, result) && result->index == index;
}

bool dg_channel_put_description(dg_channel *channel, dg_cursor batch, const char *text) {
  batch.offset = 0;
  return put_frame(channel->description, sizeof channel->description, &batch,
                   &(frame){.texts = {text}, .lengths = {strlen(text)}});
}

const char *dg_channel_get_description(const dg_channel *channel, dg_cursor batch,
                                       dg_text *buffer) {
  frame parts = {0};
  batch.offset = 0;
  dg_text_clear(buffer);
  char *copy = dg_text_reserve(buffer, DG_FRAME_LIMIT);
  bool found = get_frame(channel->description, sizeof channel->description, &batch, copy, &parts);
  return found ? parts.texts[0] : NULL;
}

void dg_channel_put_greeting(dg_channel *channel, const char *json) {
  dg_cursor cursor = {.salt = channel->nonce};
  put_frame(channel->note, sizeof channel->note, &cursor,
            &(frame){.texts = {json}, .lengths = {strlen(json)}});
}

bool dg_channel_get_greeting(const dg_channel *channel, uint64_t nonce, dg_text *json) {
  char copy[DG_FRAME_LIMIT];
  frame parts = {0};
  if (!get_frame(channel->note, sizeof channel->note, &(dg_cursor){.salt = nonce}, copy, &parts)) {
    return false;
  }
  dg_text_add_bytes(json, parts.texts[0], parts.lengths[0]);
  return true;
}
