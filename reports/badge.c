#include <ctype.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "reports/dashboard.h"
#include "reports/escape.h"

#define NAME_LIMIT 120

static size_t width_of(const char *label) { return 14 + strlen(label) * 63 / 10; }

static void add_label(dg_text *svg, const char *label, size_t left) {
  size_t width = width_of(label);
  dg_text_printf(svg,
                 "<text x=\"%zu\" y=\"14\" textLength=\"%zu\" lengthAdjust=\"spacingAndGlyphs\">",
                 left + 7, width - 14);
  dg_add_xml(svg, label);
  dg_text_add(svg, "</text>");
}

void dg_badge_svg(const dg_series *series, dg_text *svg) {
  const dg_run *run = dg_series_latest(series)->run;
  const dg_counts *total = &run->tally.total;
  dg_text figures = {0};
  if (!run->complete) dg_text_add(&figures, "incomplete: ");
  dg_counts_describe_percents(total, &figures);
  if (run->complete && total->unexpected > 0)
    dg_text_printf(&figures, ", %" PRIu64 " unexpected", total->unexpected);
  const char *colour = !run->complete || total->attempted == 0 ? "#57606a"
                       : total->unexpected > 0                 ? "#b42318"
                                                               : "#17753a";
  size_t left = width_of(run->device);
  size_t right = width_of(figures.data);
  dg_text_printf(
      svg,
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"20\" role=\"img\"><title>",
      left + right);
  dg_add_xml(svg, run->device);
  dg_text_printf(
      svg,
      ": %s</title><rect width=\"%zu\" height=\"20\" rx=\"3\" fill=\"#24292f\"/>"
      "<rect x=\"%zu\" width=\"%zu\" height=\"20\" rx=\"3\" fill=\"%s\"/>"
      "<rect x=\"%zu\" width=\"4\" height=\"20\" fill=\"%s\"/>"
      "<g fill=\"#fff\" font-family=\"Verdana,DejaVu Sans,sans-serif\" font-size=\"11\">",
      figures.data, left + 4, left, right, colour, left, colour);
  add_label(svg, run->device, 0);
  add_label(svg, figures.data, left);
  dg_text_add(svg, "</g></svg>\n");
  dg_text_free(&figures);
}

void dg_badge_name(const dg_series *series, dg_text *name) {
  dg_text_add(name, "badge-");
  bool faithful = strlen(series->name) <= NAME_LIMIT;
  for (const char *at = series->name; *at && at - series->name < NAME_LIMIT; at++) {
    if (isalnum_l((unsigned char)*at, dg_c_locale()) || strchr("._-", *at)) {
      if (*at != '-' || name->data[name->length - 1] != '-') dg_text_add_bytes(name, at, 1);
    } else {
      faithful = false;
      if (name->data[name->length - 1] != '-') dg_text_add(name, "-");
    }
  }
  /* Two names must not come to share a file. */
  if (!faithful || strstr(series->name, "--"))
    dg_text_printf(name, "-%06x", (unsigned)(dg_hash(0, series->name, strlen(series->name)) >> 40));
  dg_text_add(name, ".svg");
}
