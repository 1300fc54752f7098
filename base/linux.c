/* Every call and file that only Linux or glibc has: resources.h and system.h. */
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/resources.h"
#include "base/system.h"
#include "base/text.h"

enum { FILE_SIZE = 8 << 10, RESERVED_PART = 10 };
static const int64_t UNLIMITED = (int64_t)1 << 60, MOST_RESERVED = (int64_t)4 << 30;

typedef struct contents {
  char text[FILE_SIZE];
} contents;

/* Empty when there is no such file. */
static const char *read_file(const char *folder, const char *name, contents *into) {
  char path[2 * PATH_MAX];
  (void)snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "re");
  into->text[file ? fread(into->text, 1, sizeof into->text - 1, file) : 0] = '\0';
  if (file) fclose(file);
  return into->text;
}

/* The number after `key` at the start of a line. A word there, such as "max", is no number. */
static int64_t number_after(const char *text, const char *key, int64_t otherwise) {
  while (*text && !dg_starts_with(text, key)) {
    text += strcspn(text, "\n");
    text += *text == '\n';
  }
  if (!*text) return otherwise;
  char *end = NULL;
  int64_t number = strtoll(text + strlen(key), &end, 10);
  return end == text + strlen(key) ? otherwise : number;
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static const char *root(void) {
  const char *folder = getenv("DEVGAUGE_TEST_ROOT");
  return folder ? folder : "";
}

static bool lists(char *controllers, const char *controller) {
  while (controllers) {
    if (dg_equal(strsep(&controllers, ","), controller)) return true;
  }
  return false;
}

/* Visits this process's cgroup and each one above it, since any of them may hold the limit. A
 * container that has only its own part of the tree mounted finds that at the top. */
static void visit_cgroups(const char *controller, void (*visit)(const char *, int, void *),
                          void *user) {
  contents own;
  read_file(root(), "proc/self/cgroup", &own);
  for (char *rest = own.text; rest;) {
    char *path = strsep(&rest, "\n"); /* NUMBER:CONTROLLERS:PATH, with no controller for v2 */
    strsep(&path, ":");
    char *controllers = strsep(&path, ":");
    if (!path) continue;
    int version = *controllers ? 1 : 2;
    if (version == 1 && !lists(controllers, controller)) continue;
    char folder[PATH_MAX];
    for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
      *end = '\0';
      (void)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root(),
                     version == 1 ? controller : "", path);
      visit(folder, version, user);
    }
  }
}

static void limit_memory(const char *folder, int version, void *user) {
  static const struct {
    const char *limit, *usage, *cache[2];
  } NAMES[] = {{"memory.limit_in_bytes",
                "memory.usage_in_bytes",
                {"total_active_file ", "total_inactive_file "}},
               {"memory.max", "memory.current", {"active_file ", "inactive_file "}}};
  dg_memory *memory = user;
  contents file;
  int64_t limit = number_after(read_file(folder, NAMES[version - 1].limit, &file), "", UNLIMITED);
  if (limit >= UNLIMITED) return;
  int64_t used = number_after(read_file(folder, NAMES[version - 1].usage, &file), "", 0);
  read_file(folder, "memory.stat", &file);
  for (int i = 0; i < 2; i++) used -= number_after(file.text, NAMES[version - 1].cache[i], 0);
  memory->total = least(memory->total, limit);
  memory->free = least(memory->free, used < limit ? limit - used : 0);
}

dg_memory dg_memory_read(void) {
  contents file;
  read_file(root(), "proc/meminfo", &file);
  dg_memory memory = {.total = 1024 * number_after(file.text, "MemTotal:", UNLIMITED / 1024),
                      .free = 1024 * number_after(file.text, "MemAvailable:", UNLIMITED / 1024)};
  visit_cgroups("memory", limit_memory, &memory);
  memory.reserve = least(memory.total / RESERVED_PART, MOST_RESERVED);
  return memory;
}

enum { RESIDENT_FIELD = 1, DATA_FIELD = 5 };

static int64_t statm_bytes(const char *process, int which) {
  char folder[sizeof "/proc/" + NAME_MAX];
  (void)snprintf(folder, sizeof folder, "/proc/%s", process);
  contents file;
  const char *field = read_file(folder, "statm", &file);
  for (int i = 0; i < which && *field; i++) field = strchrnul(field + 1, ' ');
  return number_after(field, "", 0) * sysconf(_SC_PAGESIZE);
}

void dg_memory_of_groups(const pid_t *groups, int64_t *bytes, size_t count) {
  memset(bytes, 0, count * sizeof *bytes);
  DIR *processes = opendir("/proc");
  if (!processes) return;
  for (const struct dirent *entry = readdir(processes); entry; entry = readdir(processes)) {
    pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
    pid_t group = pid > 0 ? getpgid(pid) : 0;
    for (size_t i = 0; group > 0 && i < count; i++) {
      if (groups[i] == group) bytes[i] += statm_bytes(entry->d_name, RESIDENT_FIELD);
    }
  }
  closedir(processes);
}

void dg_memory_yield_first(void) {
  FILE *file = fopen("/proc/self/oom_score_adj", "we");
  if (!file) return;
  fputs("1000", file);
  fclose(file);
}

/* A quota of 200,000 microseconds in each period of 100,000 is two cores. */
static void limit_cores(const char *folder, int version, void *user) {
  int64_t *cores = user;
  contents file;
  read_file(folder, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", &file);
  int64_t quota = number_after(file.text, "", 0);
  int64_t period = number_after(
      version == 1 ? read_file(folder, "cpu.cfs_period_us", &file) : strchrnul(file.text, ' '), "",
      0);
  if (quota > 0 && period > 0) *cores = least(*cores, (quota + period - 1) / period);
}

int dg_core_count(void) {
  int64_t cores = sysconf(_SC_NPROCESSORS_ONLN);
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  visit_cgroups("cpu", limit_cores, &cores);
  return cores < 1 ? 1 : (int)cores;
}

const char *dg_own_program(void) { return "/proc/self/exe"; }

const char *dg_own_binary(void) {
  Dl_info symbol;
  struct link_map *object = NULL;
  bool found = dladdr1(&UNLIMITED, &symbol, (void **)&object, RTLD_DL_LINKMAP);
  return found && object->l_name[0] ? object->l_name : dg_own_program();
}

const char *dg_boot_id_file(void) { return "/proc/sys/kernel/random/boot_id"; }

void dg_libraries_visit(void (*visit)(const char *path)) {
  void *program = dlopen(NULL, RTLD_LAZY);
  struct link_map *object = NULL;
  if (dlinfo(program, RTLD_DI_LINKMAP, (void *)&object) == 0) {
    while ((object = object->l_next)) visit(object->l_name);
  }
  dlclose(program);
}

void dg_end_with_parent(void) { prctl(PR_SET_PDEATHSIG, SIGKILL); }

/* glibc fills new blocks with the complement, and takes 0 for no filling. */
void dg_heap_fill(unsigned char byte) { mallopt(M_PERTURB, UCHAR_MAX - byte); }

const char *dg_heap_fill_in_python(void) { return "ctypes.CDLL(None).mallopt(-6, 164)"; }

void dg_heap_map_large(bool maps) { mallopt(M_MMAP_MAX, maps ? UINT16_MAX : 0); }

void dg_heap_keep(int bytes) {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, bytes);
}

void dg_heap_share(void) { mallopt(M_ARENA_MAX, 1); }

void dg_heap_release(void) {
  /* Where glibc's own thresholds end up in a program that has freed large blocks. */
  enum { MOST_MAPS = 65536, LARGE_BLOCK = 32 << 20 };
  mallopt(M_MMAP_MAX, MOST_MAPS);
  mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
  mallopt(M_TRIM_THRESHOLD, 2 * LARGE_BLOCK);
  malloc_trim(0);
}

int64_t dg_process_bytes_resident(void) { return statm_bytes("self", RESIDENT_FIELD); }

int64_t dg_process_bytes_in_use(void) {
  enum { LEAST_HEAP = 1 << 20 };
#if __GLIBC_PREREQ(2, 33)
  const struct mallinfo2 heap = mallinfo2();
#else
  const struct mallinfo heap = mallinfo();
#endif
  if (heap.uordblks < LEAST_HEAP) return -1;
  const int64_t mapped = statm_bytes("self", DATA_FIELD);
  return (mapped ? mapped : (int64_t)heap.arena + (int64_t)heap.hblkhd) - (int64_t)heap.fordblks;
}
