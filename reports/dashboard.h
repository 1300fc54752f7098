/* The dashboard: one page that holds its own data, styles and scripts. */
#ifndef DG_REPORTS_DASHBOARD_H
#define DG_REPORTS_DASHBOARD_H

#include "reports/causes/causes.h"
#include "reports/series.h"

dg_report_format dg_report_html;
/* Writes the page as the folder's index.html, with a badge-NAME.svg for each device. */
DG_MUST_CHECK dg_status dg_report_site(const dg_stored_runs *runs, const char *folder,
                                       dg_error *error);

/* Appends an SVG image of the latest run's level and scores. */
void dg_badge_svg(const dg_series *series, dg_text *svg);
/* Appends the badge's file name, which holds only letters, digits, '.', '_' and '-'. */
void dg_badge_name(const dg_series *series, dg_text *name);

/* How many of a device's causes the page describes. */
#define DG_DASHBOARD_CAUSES 1000
/* Appends the members of a device's JSON that describe its causes. */
void dg_dashboard_causes(const dg_causes *causes, const dg_run *run, dg_text *json);
/* Writes the members of the page's JSON that say what became of each case. */
DG_MUST_CHECK dg_status dg_dashboard_cases(const dg_series_list *list, dg_output *output,
                                           dg_error *error);

#endif
