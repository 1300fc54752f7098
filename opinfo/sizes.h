/* The long sizes that scenarios try, and their names in the op table. */
#ifndef DG_OPINFO_SIZES_H
#define DG_OPINFO_SIZES_H

#include <stdint.h>

/* Each is odd, and from 512 on DG_FAR_END past a power of two. */
enum {
  PAST_64 = 67,
  PAST_512 = 579,
  PAST_1024 = 1091,
  PAST_4096 = 4163,
  PAST_32768 = 32835,
  PAST_65536 = 65603,
  HUGE_TOTAL = 1 << 22,
};

typedef struct dg_named_size {
  const char *name;
  int64_t threshold, size;
} dg_named_size;

static const dg_named_size DG_NAMED_SIZES[] = {
    {"past_64", 64, PAST_64},          {"past_512", 512, PAST_512},
    {"past_1024", 1024, PAST_1024},    {"past_4096", 4096, PAST_4096},
    {"past_32768", 32768, PAST_32768}, {"past_65536", 65536, PAST_65536}};

#endif
