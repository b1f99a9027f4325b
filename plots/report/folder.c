#include "plots/report/folder.h"

#include "plots/export/flame.h"
#include "plots/figures/figures.h"
#include "plots/files/disclosure.h"
#include "plots/html/html.h"
#include "recording/plain.h"

#include <stdlib.h>

static char *without_final_slashes(const char *dir)
{
    g_autofree char *inside = g_build_filename(dir, ".", NULL);
    return g_path_get_dirname(inside);
}

/* Whether a folder is the report/ in the recording's folder or in its job's, by whatever path. */
static gboolean is_own_report(const lp_folder *folder, const char *dir)
{
    g_autofree char *bare = without_final_slashes(dir);
    g_autofree char *name = g_path_get_basename(bare), *above = g_path_get_dirname(bare);
    g_autofree char *real_above = realpath(above, NULL);
    g_autofree char *job_dir = realpath(folder->job_dir, NULL);
    if (!g_str_equal(name, "report") || !real_above || !job_dir)
        return FALSE;

    g_autofree char *recording = g_path_get_dirname(job_dir);
    return g_str_equal(real_above, job_dir) || g_str_equal(real_above, recording);
}

gboolean lp_report_stays_in_recording(const lp_profile *profile, const char *out)
{
    return !out || is_own_report(profile->folder, out);
}

static lp_destination *open_destination(const lp_profile *profile, const char *out, GError **error)
{
    if (!lp_report_stays_in_recording(profile, out))
        return lp_destination_open(out, LP_REPORT_SET, error);

    /* Whoever opens the report of someone else's recording must not be led to other files. */
    g_autofree char *dir =
        out ? without_final_slashes(out) : g_build_filename(profile->folder->dir, "report", NULL);
    if (!out && !lp_check_plain(dir, NULL, error))
        return NULL;
    return lp_destination_open_own(dir, LP_REPORT_SET, error);
}

static gboolean write_files(const lp_report *report, lp_destination *to, GPtrArray *warnings,
                            GError **error)
{
    if (!lp_figures_write(lp_figure_catalog, report, to, warnings, error) ||
        !lp_flame_write(report->question, to, error))
        return FALSE;

    /* Counts alone get no index.html. */
    return !report->summary || lp_html_write(lp_figure_catalog, report, to, error);
}

char *lp_report_write(lp_report *report, const char *out, GPtrArray *warnings, GError **error)
{
    const lp_profile *profile = report->profile;
    if (report->summary && !lp_figures_ask(lp_figure_catalog, report, error))
        return NULL;

    g_autoptr(lp_destination) to = open_destination(profile, out, error);
    if (!to || !write_files(report, to, warnings, error))
        return NULL;

    g_autofree char *dir = g_build_filename(lp_destination_dir(to), "/", NULL);
    gboolean is_inside = lp_report_stays_in_recording(profile, out);
    lp_audience audience =
        is_inside ? lp_audience_inside(profile, dir) : lp_audience_outside(profile, dir);
    if (!lp_destination_publish(to, audience, warnings, error))
        return NULL;

    if (!is_inside)
        lp_explain_audience(audience, warnings);
    return g_steal_pointer(&dir);
}

gboolean lp_report_write_beside(const lp_report *report, const char *csv_path, GPtrArray *warnings,
                                GError **error)
{
    g_autofree char *dir = g_path_get_dirname(csv_path), *csv = g_path_get_basename(csv_path);
    size_t extension_length = g_str_has_suffix(csv, ".csv") ? strlen(".csv") : 0;
    g_autofree char *stem = g_strndup(csv, strlen(csv) - extension_length);
    g_autofree char *set = g_strconcat(stem, ".gp", NULL);

    g_autoptr(lp_destination) to = lp_destination_open(dir, set, error);
    lp_audience audience = lp_audience_common(lp_audience_of(csv_path, dir),
                                              lp_audience_outside(report->profile, dir));
    return to && lp_figures_write_series(report, stem, csv, to, warnings, error) &&
           lp_destination_publish(to, audience, warnings, error);
}
