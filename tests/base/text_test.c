#include "base/text.h"

#include <fnmatch.h>
#include <stdalign.h>

#include "base/dtype.h"
#include "base/map.h"
#include "tests/support/unit.h"

TEST(arena_memory_is_zeroed_aligned_and_separate) {
  dg_arena arena = {0};
  for (int round = 0; round < 2; round++) {
    for (size_t size = 1; size < (size_t)8 << 20; size = size * 3 + 1) {
      const char *text = dg_arena_strdup(&arena, "odd");
      char *bytes = DG_NEW(&arena, char, size);
      ck_assert_uint_eq((uintptr_t)bytes % alignof(max_align_t), 0);
      ck_assert(bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
      memset(bytes, 'x', size);
      ck_assert_str_eq(text, "odd");
    }
    dg_arena_reset(&arena);
  }
  dg_arena_free(&arena);
}

TEST(formatting_is_whole_at_every_length) {
  dg_arena arena = {0};
  dg_text text = {0};
  for (int width = 1; width < 600; width++) {
    dg_text_printf(&text, "%*d", width, 7);
    ck_assert_str_eq(text.data + text.length - width, dg_arena_printf(&arena, "%*d", width, 7));
    ck_assert_uint_eq(strlen(text.data), (size_t)width * (width + 1) / 2);
  }
  dg_text_free(&text);
  dg_arena_free(&arena);
}

TEST(a_map_keeps_every_key_as_it_grows) {
  dg_arena arena = {0};
  dg_strings keys = {0};
  dg_map map = {0};
  for (int i = 0; i < 1000; i++) {
    char *key = dg_arena_printf(&arena, "key%d", i);
    DG_PUSH(&arena, &keys, key);
    ck_assert_ptr_null(dg_map_get(&map, key));
    ck_assert_ptr_null(dg_map_put(&map, key, key));
  }
  for (size_t i = 0; i < keys.count; i++)
    ck_assert_ptr_eq(dg_map_put(&map, keys.items[i], &map), keys.items[i]);
  ck_assert_uint_eq(map.count, 1000);
  dg_map_free(&map);
  dg_arena_free(&arena);
}

static const struct {
  const char *raw, *clean;
} cleanings[] = {
    {"tab\tline\n", "tab\tline\n"},
    {"caf\xC3\xA9 \xF0\x9F\x98\x80", "caf\xC3\xA9 \xF0\x9F\x98\x80"},
    {"\x1B[0m\r\x7F", "\\x1b[0m\\x0d\\x7f"},
    {"\xC2\x9B", "\\xc2\\x9b"},
    {"cut \xE2\x82", "cut \\xe2\\x82"},
    {"\xC0\xAF", "\\xc0\\xaf"},
    {"\xED\xA0\x80", "\\xed\\xa0\\x80"},
    {"\xEF\xBF\xBF", "\\xef\\xbf\\xbf"},
    {"\xF4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
};

TEST_EACH(cleaning_spells_out_what_is_not_text, DG_COUNT(cleanings)) {
  dg_text text = {0};
  dg_text_add_clean(&text, cleanings[_i].raw, strlen(cleanings[_i].raw));
  ck_assert_str_eq(dg_text_string(&text), cleanings[_i].clean);
  dg_text_free(&text);
}

TEST(shell_words_are_quoted_only_where_needed) {
  const char *words[] = {"--op", "core/add.out", "", "a b", "it's", "$(x)*", "a=b"};
  dg_text text = {0};
  for (size_t i = 0; i < DG_COUNT(words); i++) {
    dg_text_add_shell_word(&text, words[i]);
    dg_text_add(&text, " ");
  }
  ck_assert_str_eq(text.data, "--op core/add.out '' 'a b' 'it'\\''s' '$(x)*' 'a=b' ");
  dg_text_free(&text);
}

static void random_word(char word[8], const char *letters) {
  size_t length = unit_random() % 8;
  for (size_t i = 0; i < length; i++) word[i] = letters[unit_random() % strlen(letters)];
  word[length] = '\0';
}

TEST(globs_agree_with_fnmatch) {
  for (int i = 0; i < 50000; i++) {
    char pattern[8], string[8];
    random_word(pattern, "ab/*?");
    random_word(string, "ab/*");
    if (dg_glob_matches(pattern, string) != (fnmatch(pattern, string, 0) == 0))
      ck_abort_msg("'%s' against '%s'", pattern, string);
  }
  ck_assert(dg_glob_matches("test[0]\\", "test[0]\\"));
  ck_assert(dg_glob_matches("caf?", "caf\xC3\xA9"));
}

TEST(the_nearest_spelling_forgives_swaps_and_case) {
  const char *names[] = {"lazy", "cuda", "cpu", "hpu"};
  ck_assert_str_eq(dg_nearest_spelling("cdua", names, 4), "cuda");
  ck_assert_str_eq(dg_nearest_spelling("HPU", names, 4), "hpu");
  ck_assert_ptr_null(dg_nearest_spelling("cpu", names, 0));
}

/* Generated values and shards depend on these, so they must never change. */
TEST(hashes_are_stable) {
  const char *id = "core/addcmul_/float32/self=transposed";
  ck_assert_uint_eq(dg_hash(0, "", 0), 0x84faaf72f9c3c4ec);
  ck_assert_uint_eq(dg_hash(7, id, strlen(id)), 0x6621be49214ddc26);
}

TEST(every_bit_and_the_length_change_a_hash) {
  unsigned char bytes[100] = {0};
  uint64_t plain = dg_hash(0, bytes, sizeof bytes);
  for (size_t bit = 0; bit < sizeof bytes * 8; bit++) {
    bytes[bit / 8] = (unsigned char)(1 << bit % 8);
    ck_assert_int_gt(__builtin_popcountll(plain ^ dg_hash(0, bytes, sizeof bytes)), 12);
    bytes[bit / 8] = 0;
  }
  ck_assert_uint_ne(plain, dg_hash(0, bytes, sizeof bytes - 1));
}

TEST(dtypes_parse_as_people_write_them) {
  const char *names[] = {"float16", "torch.float16", "half", "Float16", "torch.HALF"};
  for (size_t i = 0; i < DG_COUNT(names); i++) ck_assert(dg_dtype_parse(names[i]) == DG_FLOAT16);
  ck_assert(dg_dtype_parse("float1") == DG_NO_DTYPE);
}

TEST(an_error_can_wrap_its_own_message) {
  dg_error error;
  dg_error_set(&error, "no such key");
  dg_error_at(&error, (dg_location){"a.yaml", 3, 5}, "bad: %s", error.message);
  ck_assert_str_eq(error.message, "a.yaml:3:5: bad: no such key");
}
