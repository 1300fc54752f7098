#include "base/file.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/unit.h"

static dg_error error;
static dg_text contents;
static dg_arena arena;

#define BYTES(text) \
  { text, sizeof(text) - 1 }

static const struct {
  const char *bytes;
  size_t length;
} encodings[] = {
    BYTES("k:\xC3\xA9"),
    BYTES("\xEF\xBB\xBFk:\xC3\xA9"),
    BYTES("\xFF\xFEk\0:\0\xE9\0"),
    BYTES("\xFE\xFF\0k\0:\0\xE9"),
    BYTES("k\0:\0\xE9\0"),
    BYTES("\0k\0:\0\xE9"),
    BYTES("\xFF\xFE\0\0k\0\0\0:\0\0\0\xE9\0\0\0"),
};

TEST_EACH(text_is_read_as_utf8, DG_COUNT(encodings)) {
  const char *path = unit_path("text");
  ASSERT_OK(dg_file_write(path, encodings[_i].bytes, encodings[_i].length, &error), error);
  ASSERT_OK(dg_file_read_text(path, 100, &contents, &error), error);
  ck_assert_str_eq(contents.data, "k:\xC3\xA9");
}

TEST(what_cannot_be_read_is_named) {
  const char *four = unit_file("four", "1234");
  ASSERT_OK(dg_file_read(four, 4, &contents, &error), error);
  ck_assert(dg_file_read(four, 3, &contents, &error) == DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "four: larger than the limit of 3 bytes");
  ck_assert(dg_file_read("/dev/zero", 1000, &contents, &error) == DG_BAD_INPUT);
  ck_assert(dg_file_read(unit_path(""), 1000, &contents, &error) == DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "Is a directory");
  ck_assert(dg_file_read_text(unit_file("cut", "\xFF\xFEk"), 9, &contents, &error) == DG_BAD_INPUT);
  ASSERT_CONTAINS(error.message, "not valid UTF-16LE at byte 2");
}

TEST(a_failed_write_leaves_the_old_file_and_no_other) {
  const char *path = unit_file("kept", "old");
  struct rlimit usual;
  ck_assert(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
  dg_status status = dg_file_write(path, "too long", 8, &error);
  setrlimit(RLIMIT_FSIZE, &usual);
  ck_assert(status == DG_SYSTEM);

  ASSERT_OK(dg_file_read(path, 100, &contents, &error), error);
  ck_assert_str_eq(contents.data, "old");
  dg_strings paths = {0};
  ASSERT_OK(dg_folder_list(unit_path(""), "*", &arena, &paths, &error), error);
  ck_assert_uint_eq(paths.count, 1);
}

TEST(writing_goes_through_a_link_and_keeps_the_mode) {
  const char *target = unit_file("target", "old");
  ck_assert(chmod(target, 0600) == 0 && symlink(target, unit_path("link")) == 0);
  unit_file("link", "new");
  struct stat about;
  ck_assert(stat(target, &about) == 0 && (about.st_mode & 0777) == 0600);
  ASSERT_OK(dg_file_read(target, 100, &contents, &error), error);
  ck_assert_str_eq(contents.data, "new");
}

TEST(folders_are_made_and_listed_in_order) {
  ASSERT_OK(dg_folder_make(unit_path("a/b/"), &error), error);
  const char *second = unit_file("a/b/2.yaml", ""), *first = unit_file("a/b/1.yaml", "");
  unit_file("a/b/.#1.yaml", "");
  unit_file("a/b/3.txt", "");
  dg_strings paths = {0};
  ASSERT_OK(dg_folder_list(unit_path("a/b"), "*.yaml", &arena, &paths, &error), error);
  ck_assert_uint_eq(paths.count, 2);
  ck_assert(dg_equal(paths.items[0], first) && dg_equal(paths.items[1], second));
  ck_assert(dg_folder_make(first, &error) == DG_SYSTEM);
  ASSERT_CONTAINS(error.message, "Not a directory");
}

TEST(the_data_folder_holds_the_registry) {
  ck_assert(dg_is_folder(dg_arena_printf(&arena, "%s/registry", dg_data_folder())));
}
