#include "base/resources.h"

#include <stdlib.h>

#include "base/file.h"
#include "tests/support/unit.h"

enum { MIB = 1 << 20 };

static void put(const char *folder, const char *name, const char *contents) {
  dg_arena arena = {0};
  dg_error error;
  ASSERT_OK(dg_folder_make(unit_path(folder), &error), error);
  unit_file(dg_arena_printf(&arena, "%s/%s", folder, name), contents);
  dg_arena_free(&arena);
}

static void fake_machine(const char *cgroups) {
  setenv("DEVGAUGE_TEST_ROOT", unit_path("."), 1);
  put("proc", "meminfo", "MemTotal:  1024000 kB\nMemFree: 1024 kB\nMemAvailable:  819200 kB\n");
  put("proc/self", "cgroup", cgroups);
}

static void assert_memory(int64_t total, int64_t free) {
  dg_memory memory = dg_memory_read();
  ck_assert_int_eq(memory.total, total * MIB);
  ck_assert_int_eq(memory.free, free * MIB);
  ck_assert_int_eq(memory.reserve, total * MIB / 10);
}

TEST(a_limit_of_a_parent_cgroup_holds_and_the_file_cache_is_free) {
  fake_machine("0::/job/step\n");
  put("sys/fs/cgroup/job/step", "memory.max", "max\n");
  put("sys/fs/cgroup/job/step", "cpu.max", "max 100000\n");
  assert_memory(1000, 800);
  put("sys/fs/cgroup/job", "memory.max", "104857600\n");
  put("sys/fs/cgroup/job", "memory.current", "94371840\n");
  put("sys/fs/cgroup/job", "memory.stat", "anon 1\ninactive_file 20971520\nactive_file 10485760\n");
  assert_memory(100, 40);
  put("sys/fs/cgroup/job", "cpu.max", "50000 100000\n");
  ck_assert_int_eq(dg_core_count(), 1);
}

TEST(a_container_finds_its_version_1_limits_at_the_top_of_the_tree) {
  fake_machine("5:cpuset:/other\n4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n");
  put("sys/fs/cgroup/memory", "memory.limit_in_bytes", "9223372036854771712\n");
  assert_memory(1000, 800);
  put("sys/fs/cgroup/memory", "memory.limit_in_bytes", "209715200\n");
  put("sys/fs/cgroup/memory", "memory.usage_in_bytes", "104857600\n");
  put("sys/fs/cgroup/memory", "memory.stat", "inactive_file 1\ntotal_inactive_file 10485760\n");
  assert_memory(200, 110);
  put("sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "100000\n");
  put("sys/fs/cgroup/cpu", "cpu.cfs_period_us", "100000\n");
  ck_assert_int_eq(dg_core_count(), 1);
}

TEST(a_system_that_tells_nothing_limits_nothing) {
  setenv("DEVGAUGE_TEST_ROOT", unit_path("."), 1);
  dg_memory memory = dg_memory_read();
  ck_assert_int_gt(memory.free - memory.reserve, (int64_t)1 << 50);
}
