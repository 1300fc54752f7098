/* Memory that is freed all at once.
 *
 * Arenas, texts and maps hold bookkeeping, whose size the input limits bound. They abort when the
 * machine has no memory left; the journal makes such a run resumable. */
#ifndef DG_BASE_ARENA_H
#define DG_BASE_ARENA_H

#include <stddef.h>

#include "devgauge/export.h"

/* Zero-initialise to use. */
typedef struct dg_arena {
  struct dg_arena_block *blocks;
} dg_arena;

/* Zeroed, aligned for any type, never NULL. */
void *dg_arena_alloc(dg_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* NULL for NULL. */
char *dg_arena_strdup(dg_arena *arena, const char *text);
char *dg_arena_strndup(dg_arena *arena, const char *text, size_t length);
char *dg_arena_printf(dg_arena *arena, const char *format, ...) DG_PRINTF(2, 3);
/* Forgets every allocation and keeps one block for reuse. */
void dg_arena_reset(dg_arena *arena);
void dg_arena_free(dg_arena *arena);

#define DG_NEW(arena, type, count) ((type *)dg_arena_alloc((arena), (count), sizeof(type)))
#define DG_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A growing array in an arena. Zero-initialise to use. DG_PUSH may move `items`. */
#define DG_LIST_OF(type)    \
  struct {                  \
    type *items;            \
    size_t count, capacity; \
  }
#define DG_PUSH(arena, list, ...)                                                                  \
  ((list)->items = dg_arena_grow((arena), (void *)(list)->items, (list)->count, &(list)->capacity, \
                                 sizeof(*(list)->items)),                                          \
   (void)((list)->items[(list)->count] = (__VA_ARGS__)), (void)(list)->count++)
/* Returns `items`, or a copy with room for one more. */
void *dg_arena_grow(dg_arena *arena, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

typedef DG_LIST_OF(const char *) dg_strings;

#endif
