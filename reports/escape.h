/* Text made safe for each format that the reports write. Any bytes may go in. */
#ifndef DG_REPORTS_ESCAPE_H
#define DG_REPORTS_ESCAPE_H

#include "base/text.h"

/* A quoted JSON string. */
void dg_add_json(dg_text *text, const char *string);
/* A quoted JSON string that cannot end the HTML script element that holds it. */
void dg_add_script_json(dg_text *text, const char *string);
/* For an element's content or a double-quoted attribute. */
void dg_add_xml(dg_text *text, const char *string);
/* A field that a spreadsheet never takes for a formula. */
void dg_add_csv(dg_text *text, const char *string);
/* A one-line code span for a table's cell: nothing in it is markup, a link or a mention. */
void dg_add_markdown_code(dg_text *text, const char *string);

/* Takes the middle out of UTF-8 text that is longer than `limit`, which is at least 16 bytes. */
void dg_cut_text(dg_text *text, size_t limit);

/* These two are quicker than printf, and the same in every locale. */
void dg_add_integer(dg_text *text, uint64_t value);
/* To `decimals` places, at most 6. */
void dg_add_seconds(dg_text *text, double seconds, int decimals);

#endif
