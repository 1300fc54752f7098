/* Compiler attributes used by the public headers. */
#ifndef DG_EXPORT_H
#define DG_EXPORT_H

/* Exported from libdevgauge; every other symbol is hidden. */
#define DG_API __attribute__((visibility("default")))
#define DG_MUST_CHECK __attribute__((warn_unused_result))
#define DG_PRINTF(string, first) __attribute__((format(printf, string, first)))

#endif
