#include "base/locale/c_locale.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static locale_t plain;

static void make_locale(void) {
  plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain) abort();
}

locale_t dg_c_locale(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_locale);
  return plain;
}

size_t dg_c_vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
  locale_t before = uselocale(dg_c_locale());
  int length = vsnprintf(buffer, size, format, arguments);
  uselocale(before);
  if (length < 0) abort();
  return (size_t)length;
}
