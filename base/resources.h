/* The cores and memory that this process may use, as Linux and its cgroups (v1 or v2) report them.
 *
 * For tests, the folder that DEVGAUGE_TEST_ROOT names stands in for / when /proc/meminfo,
 * /proc/self/cgroup and /sys/fs/cgroup are read. */
#ifndef DG_BASE_RESOURCES_H
#define DG_BASE_RESOURCES_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "devgauge/export.h"

/* In bytes, under the tightest limit. Vast where the system does not tell. */
typedef struct dg_memory {
  int64_t total;
  int64_t free;    /* with the file cache, which the kernel gives back */
  int64_t reserve; /* the part of `free` that no run may take */
} dg_memory;

DG_API dg_memory dg_memory_read(void);
/* The bytes that each process group has resident. A group of 0 has none. */
void dg_memory_of_groups(const pid_t *groups, int64_t *bytes, size_t count);
/* Makes this process, and those that it starts, the first that the kernel ends for memory. */
DG_API void dg_memory_yield_first(void);
DG_API int dg_core_count(void);

#endif
