#include "reports/timestamp.h"

#include <time.h>

void dg_time_format(int64_t seconds, char text[DG_TIME_SIZE]) {
  time_t when = (time_t)seconds;
  struct tm parts;
  if (!gmtime_r(&when, &parts) || !strftime(text, DG_TIME_SIZE, "%Y-%m-%dT%H:%M:%SZ", &parts))
    text[0] = '\0';
}

int64_t dg_time_parse(const char *text) {
  struct tm parts = {0};
  return text && strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : 0;
}
