/* The library runs inside programs that may call setlocale, after which "1.5" is no number and "I"
 * is not the capital of "i". So text is read with the `_l` functions and this locale, and numbers
 * are written with dg_text_printf or dg_arena_printf, which use it. */
#ifndef DG_BASE_LOCALE_C_LOCALE_H
#define DG_BASE_LOCALE_C_LOCALE_H

#include <locale.h>
#include <stdarg.h>
#include <stddef.h>

locale_t dg_c_locale(void);
/* vsnprintf in that locale. */
size_t dg_c_vsnprintf(char *buffer, size_t size, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

#endif
