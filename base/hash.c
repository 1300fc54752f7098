/* dg_hash, which text.h declares. Changing it changes every generated value and every shard. */
#include <string.h>

#include "base/text.h"

/* The fractional parts of the square roots of 3, 5, 7 and 11. */
static const uint64_t salt[] = {0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B, 0xA54FF53A5F1D36F1,
                                0x510E527FADE682D1};

static inline uint64_t fold(uint64_t a, uint64_t b) {
  __uint128_t product = (__uint128_t)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t word_at(const unsigned char *bytes) {
  uint64_t word = 0;
  memcpy(&word, bytes, sizeof word);
  return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
}

static inline uint64_t absorb(uint64_t state, const unsigned char *sixteen) {
  return fold(word_at(sixteen) ^ salt[1], word_at(sixteen + 8) ^ state);
}

uint64_t dg_hash(uint64_t seed, const void *bytes, size_t length) {
  const unsigned char *next = bytes;
  size_t left = length;
  /* Two independent lanes keep the multiplier busy. */
  uint64_t first = fold(seed ^ salt[0], salt[2]), second = first ^ salt[3];
  for (; left > 32; left -= 32, next += 32) {
    first = absorb(first, next);
    second = absorb(second, next + 16);
  }
  unsigned char tail[32] = {0};
  if (left) memcpy(tail, next, left);
  first = absorb(first, tail);
  second = absorb(second, tail + 16);
  return fold(fold(first ^ salt[2], second ^ salt[0]) ^ length, salt[3]);
}
