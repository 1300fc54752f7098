/* Times as reports write them: "2026-01-31T12:00:00Z". */
#ifndef DG_REPORTS_TIMESTAMP_H
#define DG_REPORTS_TIMESTAMP_H

#include <stdint.h>

#define DG_TIME_SIZE 32

void dg_time_format(int64_t seconds, char text[DG_TIME_SIZE]);
/* Seconds since 1970; 0 when `text` is NULL or is not such a time. */
int64_t dg_time_parse(const char *text);

#endif
