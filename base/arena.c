#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "base/memory.h"

/* Under AddressSanitizer, a gap that must not be touched follows each allocation. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { GAP = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
enum { GAP = 0 };
#endif

/* Many arenas never outgrow the first block, which is small enough for malloc's quick lists. */
enum { FIRST_BLOCK = 960, LARGEST_BLOCK = 1 << 20, ALIGNMENT = alignof(max_align_t) };

/* The first block in the list is the one being filled. */
typedef struct dg_arena_block {
  struct dg_arena_block *next;
  size_t used, capacity;
  alignas(max_align_t) char bytes[];
} block;

static block *block_new(size_t capacity, block *next) {
  block *fresh = dg_allocated(malloc(sizeof(block) + capacity));
  fresh->next = next;
  fresh->used = 0;
  fresh->capacity = capacity;
  ASAN_POISON_MEMORY_REGION(fresh->bytes, capacity);
  return fresh;
}

static block *add_block(dg_arena *arena, size_t size) {
  block *current = arena->blocks;
  size_t capacity = current ? current->capacity * 2 : FIRST_BLOCK;
  if (capacity > LARGEST_BLOCK) capacity = LARGEST_BLOCK;
  if (size <= capacity) return arena->blocks = block_new(capacity, current);
  /* A large request gets a block of its own, and the current one goes on filling. */
  if (!current) current = arena->blocks = block_new(capacity, NULL);
  return current->next = block_new(size, current->next);
}

/* Uninitialised. `alignment` is a power of two. */
static char *take(dg_arena *arena, size_t size, size_t alignment) {
  block *home = arena->blocks;
  size_t start = home ? (home->used + alignment - 1) & ~(alignment - 1) : 0;
  if (!home || start + size + GAP > home->capacity) {
    home = add_block(arena, size + GAP);
    start = 0;
  }
  home->used = start + size + GAP;
  ASAN_UNPOISON_MEMORY_REGION(home->bytes + start, size);
  return home->bytes + start;
}

void *dg_arena_alloc(dg_arena *arena, size_t count, size_t size) {
  size_t total = 0;
  if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX) abort();
  return memset(take(arena, total, ALIGNMENT), 0, total);
}

static char *copy_string(dg_arena *arena, const char *text, size_t length) {
  char *copy = take(arena, length + 1, 1);
  memcpy(copy, text, length);
  copy[length] = '\0';
  return copy;
}

char *dg_arena_strdup(dg_arena *arena, const char *text) {
  return text ? copy_string(arena, text, strlen(text)) : NULL;
}

char *dg_arena_strndup(dg_arena *arena, const char *text, size_t length) {
  return length ? copy_string(arena, text, strnlen(text, length)) : copy_string(arena, "", 0);
}

char *dg_arena_printf(dg_arena *arena, const char *format, ...) {
  char small[256];
  va_list arguments;
  va_start(arguments, format);
  size_t length = dg_c_vsnprintf(small, sizeof small, format, arguments);
  va_end(arguments);
  if (length < sizeof small) return copy_string(arena, small, length);

  char *text = take(arena, length + 1, 1);
  va_start(arguments, format);
  dg_c_vsnprintf(text, length + 1, format, arguments);
  va_end(arguments);
  return text;
}

void *dg_arena_grow(dg_arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
  if (count < *capacity) return items;
  *capacity = count < 2 ? 4 : count * 2;
  void *larger = dg_arena_alloc(arena, *capacity, size);
  if (count) memcpy(larger, items, count * size);
  return larger;
}

static void free_blocks(block *first) {
  while (first) {
    block *next = first->next;
    free(first);
    first = next;
  }
}

void dg_arena_reset(dg_arena *arena) {
  block *kept = arena->blocks;
  if (!kept) return;
  free_blocks(kept->next);
  kept->next = NULL;
  kept->used = 0;
  ASAN_POISON_MEMORY_REGION(kept->bytes, kept->capacity);
}

void dg_arena_free(dg_arena *arena) {
  free_blocks(arena->blocks);
  arena->blocks = NULL;
}
