/* What POSIX has no call for. linux.c implements this and resources.h, and is all that another
 * system would have to replace. */
#ifndef DG_BASE_SYSTEM_H
#define DG_BASE_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

#include "devgauge/export.h"

/* A path that starts this program again. */
const char *dg_own_program(void);
/* The library that holds devgauge's code, or else dg_own_program(). */
const char *dg_own_binary(void);
/* A file whose text changes at each boot. */
const char *dg_boot_id_file(void);
DG_API void dg_libraries_visit(void (*visit)(const char *path));
/* The kernel kills this process when its parent ends. */
DG_API void dg_end_with_parent(void);

/* malloc fills new blocks with `byte`, or with DG_HEAP_UNFILLED leaves them as they are. */
enum { DG_HEAP_UNFILLED = 0xff };
void dg_heap_fill(unsigned char byte);
/* A Python expression, using ctypes, that has a script's heap filled too. */
const char *dg_heap_fill_in_python(void);
/* malloc keeps up to this much freed memory, or all for -1, and maps no block apart. */
void dg_heap_keep(int bytes);
/* After dg_heap_keep: whether a large block is mapped by itself, and so given back when freed. */
void dg_heap_map_large(bool maps);
/* Threads that start later share one heap. In its own, a thread keeps no large block. */
void dg_heap_share(void);
/* Undoes dg_heap_keep, and gives back what is kept. */
void dg_heap_release(void);
int64_t dg_process_bytes_resident(void);
/* The bytes of private memory that this process has mapped, less what malloc holds free. -1 where
 * another allocator has taken malloc's place. */
int64_t dg_process_bytes_in_use(void);

#endif
