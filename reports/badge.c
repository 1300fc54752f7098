#include <ctype.h>
#include <string.h>

#include "base/locale/c_locale.h"
#include "reports/caveats.h"
#include "reports/dashboard.h"
#include "reports/escape.h"
#include "reports/scores.h"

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

typedef struct panel {
  const char *label, *colour;
} panel;

/* The level and the device, their figures, and any caveats. */
static void add_panels(const panel *panels, size_t count, dg_text *svg) {
  size_t width = 0;
  for (size_t i = 0; i < count; i++) width += width_of(panels[i].label);
  dg_text_printf(
      svg,
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"20\" role=\"img\"><title>",
      width);
  dg_add_xml(svg, panels[0].label);
  dg_text_printf(svg, ": %s</title><desc>", panels[1].label);
  dg_add_xml(svg, count > 2 ? panels[2].label : "");
  dg_text_printf(svg,
                 "</desc><clipPath id=\"round\"><rect width=\"%zu\" height=\"20\" rx=\"3\"/>"
                 "</clipPath><g clip-path=\"url(#round)\" fill=\"#fff\" "
                 "font-family=\"Verdana,DejaVu Sans,sans-serif\" font-size=\"11\">",
                 width);
  for (size_t i = 0, left = 0; i < count; left += width_of(panels[i++].label)) {
    dg_text_printf(svg, "<rect x=\"%zu\" width=\"%zu\" height=\"20\" fill=\"%s\"/>", left,
                   width_of(panels[i].label), panels[i].colour);
    add_label(svg, panels[i].label, left);
  }
  dg_text_add(svg, "</g></svg>\n");
}

static void add_score(const dg_run *run, const char *noun, dg_score score, dg_text *figures) {
  if (score.planned == 0 || dg_run_why_unscored(run)) return;
  dg_text_printf(figures, ", %s %" PRIu64 "/%" PRIu64, noun, score.passing, score.planned);
}

void dg_badge_svg(const dg_series *series, dg_text *svg) {
  const dg_run *run = dg_series_latest(series)->run;
  const dg_counts *total = &run->tally.total;
  dg_text figures = {0};
  if (!run->complete) dg_text_add(&figures, "incomplete: ");
  dg_counts_describe_percents(total, &figures);
  add_score(run, "ops", dg_run_ops(run), &figures);
  add_score(run, "models", dg_run_models(run), &figures);
  if (run->complete && total->unexpected > 0)
    dg_text_printf(&figures, ", %" PRIu64 " unexpected", total->unexpected);
  const char *colour = !run->complete || total->attempted == 0 ? "#57606a"
                       : total->unexpected > 0                 ? "#b42318"
                                                               : "#17753a";
  dg_text caveats = {0};
  dg_run_brief_caveats(run, &caveats);
  dg_arena arena = {0};
  const char *level = dg_run_level(run, &arena);
  const char *subject =
      level ? dg_arena_printf(&arena, "%s on %s", level, run->device) : run->device;
  const panel panels[] = {{subject, "#24292f"}, {figures.data, colour}, {caveats.data, "#8f5400"}};
  add_panels(panels, caveats.length ? 3 : 2, svg);
  dg_arena_free(&arena);
  dg_text_free(&caveats);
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
