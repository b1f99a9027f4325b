#include "cli/commands/plot.h"

#include "analysis/query/query.h"
#include "analysis/query/step_choice.h"
#include "analysis/sources/debug_copies.h"
#include "analysis/sources/sources.h"
#include "analysis/summary/roofline.h"
#include "cli/commands/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/output_names.h"
#include "cli/common/progress.h"
#include "cli/common/time_window.h"
#include "plots/report/folder.h"
#include "recording/sourceless.h"

static gboolean write_folder(lp_report *report, const char *out, GError **error)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *dir = lp_report_write(report, out, warnings, error);
    if (!dir)
        return FALSE;

    lp_say_all(warnings);
    lp_progress_end();
    fprintf(stderr, "Report: %s\n", dir);
    return TRUE;
}

gboolean lp_write_counts(const lp_question *question, const lp_table *counts, const char *out,
                         const char *csv_path, GError **error)
{
    g_auto(lp_report) report = lp_report_of_counts(question, counts);
    if (!csv_path)
        return write_folder(&report, out, error);

    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    gboolean written = lp_report_write_beside(&report, csv_path, warnings, error);
    lp_say_all(warnings);
    return written;
}

gboolean lp_write_report(const lp_summary *summary, const char *out, GError **error)
{
    const lp_profile *profile = summary->profile;
    gboolean keeps_sources =
        !summary->question->withholds_sources && !lp_is_sourceless(profile->folder->files_dir);
    g_autoptr(GError) not_kept = NULL;
    if (!lp_keep_files(summary->question, keeps_sources, &not_kept))
        lp_say("warning: %s", not_kept->message);

    lp_progress_begin("writing the report", NULL);
    g_auto(lp_report) report = lp_report_of_summary(summary);
    if (!write_folder(&report, out, error))
        return FALSE;

    /* Only now has every caller been looked up. */
    lp_keep_lookups(profile->codes, profile->folder->files_dir);
    return TRUE;
}

static gboolean must_stay_sourceless(const lp_profile *profile, const char *out)
{
    if (!lp_report_stays_in_recording(profile, out) ||
        !lp_is_sourceless(profile->folder->files_dir))
        return FALSE;
    lp_say("The recording was made with --no-source, so its report has no source text; for that, "
           "write one elsewhere with -o.");
    return TRUE;
}

static gboolean choose_step(lp_question *question, char ***where, const char *out, GError **error)
{
    if (!*where)
        return TRUE;
    if (!(question->profile = lp_chosen_profile(question->profile, *where, error)))
        return FALSE;

    if (!lp_drop_step_condition(where) || *where)
        LP_USAGE_ERROR(error, "plot takes --where only for one step, as in --where step=2");
    else if (!out)
        LP_USAGE_ERROR(error, "a step's report needs a folder of its own; name it with -o");
    return !*error;
}

int lp_plot_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *out = NULL, *interval = NULL;
    double step_ns = 0;
    g_auto(GStrv) source_map = NULL, where = NULL;
    gboolean no_source = FALSE;
    g_auto(lp_window_options) window;
    lp_window_options_init(&window);
    const GOptionEntry entries[] = {
        LP_VALUE("output", 'o', &out, "OUT", "The folder to write (DIR/report)"),
        LP_VALUE("interval", 0, &interval, "TIME", "The step of the timelines"),
        LP_VALUES("where", 0, &where, "step=N", "Only this step of a job script; needs -o"),
        LP_NO_SOURCE_FLAG(&no_source),
        LP_SOURCE_MAP_OPTION(&source_map),
        {0},
    };
    lp_syntax syntax = {"DIR",
                        "Writes a recording's index.html, CSV files, gnuplot scripts and plots.",
                        {entries, window.entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 1, 1, &error);
    lp_name_fill(&out);
    if (!operands || !lp_source_map_check(source_map, &error) ||
        !lp_parse_quantity("--interval", interval, LP_TIME, 1e6, &step_ns, &error))
        return lp_fail(error);

    lp_question question = {.source_map = source_map, .step_ns = (uint64_t)step_ns};
    g_autoptr(lp_profile) profile = lp_open_window(operands[0], &window, &question, &error);
    if (!profile || !choose_step(&question, &where, out, &error))
        return lp_fail(error);
    question.withholds_sources = no_source || must_stay_sourceless(profile, out);

    if (!profile->tells_code) {
        g_autoptr(lp_table) counts = lp_query_run(&question, &(lp_query){0}, &error);
        return counts && lp_write_counts(&question, counts, out, NULL, &error) ? 0 : lp_fail(error);
    }
    g_autoptr(lp_summary) summary = lp_summarize(&question, &error);
    if (!summary)
        return lp_fail(error);
    lp_say_notes(summary->functions->notes);
    if (summary->without_loops)
        lp_say("%s", summary->without_loops);
    const char *without_roofline = lp_why_no_roofline(summary, FALSE);
    if (without_roofline)
        lp_say("%s", without_roofline);
    return lp_write_report(summary, out, &error) ? 0 : lp_fail(error);
}
