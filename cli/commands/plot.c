#include "cli/commands/plot.h"

#include "analysis/query/notes.h"
#include "analysis/query/query.h"
#include "analysis/query/simulated.h"
#include "analysis/ranks/rank_tables.h"
#include "analysis/sources/sources.h"
#include "cli/common/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/output_names.h"
#include "cli/common/progress.h"
#include "cli/common/time_window.h"
#include "plots/export/flame.h"
#include "plots/figures/figures.h"
#include "plots/figures/variables/heap_size.h"
#include "plots/files/disclosure.h"
#include "plots/html/html.h"
#include "recording/plain.h"
#include "recording/sourceless.h"

#include <stdlib.h>

static lp_measure measure_of(const lp_profile_event *event)
{
    if (g_str_equal(event->column, "cpu_clock"))
        return (lp_measure){event->column, "CPU time", NULL};
    if (g_str_equal(event->column, "instructions_sim"))
        return (lp_measure){event->column, "simulated instructions", NULL};
    g_autofree char *words =
        g_strdelimit(g_strdup(event->column), g_ascii_islower(*event->column) ? "_" : "", ' ');
    g_autofree char *label = event->level ? g_strdup_printf("%s (%s)", words, event->level) : NULL;
    return (lp_measure){event->column, g_intern_string(label ? label : words),
                        event->hardware ? event->native : NULL};
}

static void list_simulated_misses(lp_figures *figures)
{
    for (unsigned i = 0; i < LP_SIMULATED_MISSES; i++) {
        g_autofree char *label =
            g_strdup_printf("simulated %s misses", lp_simulated_misses[i].label);
        figures->misses[i] =
            (lp_measure){lp_simulated_misses[i].column, g_intern_string(label), NULL};
    }
    figures->mpki = (lp_measure){lp_simulated_misses[LP_SIMULATED_L1D].mpki,
                                 figures->misses[LP_SIMULATED_L1D].label, NULL};
}

/* Every measured event that is neither time nor work. */
static void list_misses(const lp_profile *profile, lp_figures *figures)
{
    unsigned count = 0;
    for (unsigned i = 0; i < profile->events->len && count + 1 < G_N_ELEMENTS(figures->misses);
         i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        if (!event->missing && !event->unit && !event->probe &&
            event != lp_profile_role(profile, "instructions") &&
            event != lp_profile_role(profile, "branches"))
            figures->misses[count++] = measure_of(event);
    }
    const lp_profile_event *cache = lp_profile_role(profile, "cache-misses");
    if (cache)
        figures->mpki = (lp_measure){"cache_mpki", measure_of(cache).label, NULL};
}

static char *caption_of(const lp_profile *profile, const lp_table *rows)
{
    const lp_profile_event *first = lp_profile_first(profile);
    const lp_run_record *run = ((const lp_part *)profile->parts->pdata[0])->run;
    const char *model = lp_text(run->cpu_model ? run->cpu_model : run->system).text;
    if (first && lp_column_is_simulated(first->column))
        return g_strdup("Shares of the instructions that Callgrind counted; no time was measured");
    gboolean hardware = first && (first->hardware || first->formula);
    double samples = lp_table_samples(rows, first ? first->column : "");
    g_autofree char *count = lp_count_text(samples);
    return g_strdup_printf("Shares from %s samples of a %s%s%s", count,
                           hardware ? "hardware counter" : "software event", model ? " on " : "",
                           model ? model : "");
}

/* What makes the figures less than they seem; empty if nothing does. */
static char *caveat_of(const lp_profile *profile)
{
    gboolean multiplexed = FALSE, throttled = FALSE;
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        multiplexed |= lp_profile_multiplexed(event);
        throttled |= event->throttled_ns > 0;
    }
    g_autofree char *count = lp_count_text(profile->lost);
    g_autofree char *lost = g_strconcat(count, " samples were lost. ", NULL);
    return g_strchomp(g_strconcat(
        profile->lost > 0 ? lost : "", throttled ? "The kernel throttled the sampling. " : "",
        multiplexed ? "Events were multiplexed, and are scaled up." : "", NULL));
}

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

static gboolean stays_in_recording(const lp_profile *profile, const char *out)
{
    return !out || is_own_report(profile->folder, out);
}

static lp_destination *open_destination(const lp_profile *profile, const char *out, GError **error)
{
    if (!stays_in_recording(profile, out))
        return lp_destination_open(out, LP_REPORT_SET, error);

    /* Whoever opens the report of someone else's recording must not be led to other files. */
    g_autofree char *dir =
        out ? without_final_slashes(out) : g_build_filename(profile->folder->dir, "report", NULL);
    if (!out && !lp_check_plain(dir, NULL, error))
        return NULL;
    return lp_destination_open_own(dir, LP_REPORT_SET, error);
}

void lp_explain_audience(lp_audience audience, GPtrArray *sentences)
{
    if (audience.reach == LP_EVERYONE)
        return;
    g_ptr_array_add(sentences,
                    g_strdup("These files are as private as the sources or arguments that they "
                             "show; to share them, use chmod."));
}

/* Without a summary there is no index.html. */
static gboolean write_folder(const lp_profile *profile, const lp_figures *figures,
                             const lp_summary *summary, const char *out, GError **error)
{
    g_autoptr(lp_destination) to = open_destination(profile, out, error);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (!to || !lp_figures_write(figures, to, warnings, error) ||
        !lp_flame_write(profile, to, error))
        return FALSE;
    if (summary && !lp_html_write(summary, figures, to, error))
        return FALSE;

    g_autofree char *dir = g_build_filename(lp_destination_dir(to), "/", NULL);
    gboolean is_inside = stays_in_recording(profile, out);
    lp_audience audience =
        is_inside ? lp_audience_inside(profile, dir) : lp_audience_outside(profile, dir);
    if (!lp_destination_publish(to, audience, warnings, error))
        return FALSE;

    if (!is_inside)
        lp_explain_audience(audience, warnings);
    lp_say_all(warnings);
    lp_progress_end();
    fprintf(stderr, "Report: %s\n", dir);
    return TRUE;
}

static gboolean write_beside(const lp_profile *profile, const lp_figures *figures,
                             const char *csv_path, GError **error)
{
    g_autofree char *dir = g_path_get_dirname(csv_path), *csv = g_path_get_basename(csv_path);
    size_t extension_length = g_str_has_suffix(csv, ".csv") ? strlen(".csv") : 0;
    g_autofree char *stem = g_strndup(csv, strlen(csv) - extension_length);
    g_autofree char *set = g_strconcat(stem, ".gp", NULL);

    g_autoptr(lp_destination) to = lp_destination_open(dir, set, error);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    lp_audience audience =
        lp_audience_common(lp_audience_of(csv_path, dir), lp_audience_outside(profile, dir));
    gboolean written = to && lp_figures_write_series(figures, stem, csv, to, warnings, error) &&
                       lp_destination_publish(to, audience, warnings, error);
    lp_say_all(warnings);
    return written;
}

gboolean lp_write_counts(const lp_profile *profile, const lp_table *counts, const char *out,
                         const char *csv_path, GError **error)
{
    const lp_run_record *run = ((const lp_part *)profile->parts->pdata[0])->run;
    g_autofree char *caption =
        g_strdup_printf("Counted events on %s", run->cpu_model ? run->cpu_model
                                                : run->system  ? run->system
                                                               : "Linux");
    g_autofree char *caveat = caveat_of(profile);
    lp_figures figures = {
        .title = run->command, .caption = caption, .caveat = caveat, .counts = counts};
    if (csv_path)
        return write_beside(profile, &figures, csv_path, error);
    return write_folder(profile, &figures, NULL, out, error);
}

gboolean lp_write_report(const lp_summary *summary, const char *out, GError **error)
{
    const lp_profile *profile = summary->profile;
    gboolean keeps_sources =
        !profile->withholds_sources && !lp_is_sourceless(profile->folder->files_dir);
    g_autoptr(GError) not_kept = NULL;
    if (!lp_keep_files(profile, keeps_sources, &not_kept))
        lp_say("warning: %s", not_kept->message);
    lp_progress_begin("writing the report", NULL);
    lp_query by_cpu = {.by = "package,numa,l3,core,cpu", .sort = "host,package,numa,l3,core,cpu"};
    g_autoptr(lp_table) cores = lp_query_run(profile, &by_cpu, error);
    if (!cores)
        return FALSE;
    const lp_balance *balance = profile->ranks->len > 0 ? summary->balance : NULL;
    g_autoptr(lp_table) ranks = balance ? lp_tabulate_ranks(profile, balance) : NULL;
    g_autoptr(lp_table) rank_functions = NULL;
    if (balance && !isnan(balance->seconds_each) &&
        !(rank_functions = lp_tabulate_rank_functions(profile, balance, summary->functions, error)))
        return FALSE;
    const lp_profile_event *first = lp_profile_first(profile);
    g_autoptr(lp_table) timeline = NULL;
    if (lp_profile_has_steps(profile) && !(timeline = lp_tabulate_steps(profile, error)))
        return FALSE;
    g_autoptr(lp_table) heap_size = NULL;
    if (lp_profile_has_heap_size(profile) && !(heap_size = lp_tabulate_heap_size(profile, error)))
        return FALSE;
    const lp_profile_event *allocated = lp_profile_column(profile, "alloc_bytes");
    g_autofree char *caption = caption_of(profile, cores), *caveat = caveat_of(profile);
    lp_figures figures = {
        .title = summary->command,
        .caption = caption,
        .caveat = caveat,
        .skid = lp_profile_skids(profile),
        .spins = summary->balance && lp_balance_waiting(summary->balance) > 0,
        .simulated = lp_profile_is_simulated(profile),
        .estimated = lp_ipc_is_estimated(profile),
        .first = first ? measure_of(first) : (lp_measure){"cycles", "cycles", NULL},
        .functions = summary->functions,
        .lines = summary->lines,
        .loops = summary->loops,
        .cores = cores,
        .ranks = ranks,
        .rank_functions = rank_functions,
        .timeline = timeline,
        .stretch = lp_profile_stretch(profile),
        .delay_seconds = (double)((const lp_part *)profile->parts->pdata[0])->run->delay_ns / 1e9,
        .paused = profile->has_pauses,
        .topics = summary->topics,
        .heap_size = heap_size,
        .heap_is_sampled = allocated && allocated->traits & LP_ESTIMATED,
    };
    if (figures.simulated)
        list_simulated_misses(&figures);
    else
        list_misses(profile, &figures);
    return write_folder(profile, &figures, summary, out, error);
}

static gboolean must_stay_sourceless(const lp_profile *profile, const char *out)
{
    if (!stays_in_recording(profile, out) || !lp_is_sourceless(profile->folder->files_dir))
        return FALSE;
    lp_say("The recording was made with --no-source, so its report has no source text; for that, "
           "write one elsewhere with -o.");
    return TRUE;
}

int lp_plot_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *out = NULL, *interval = NULL;
    double step_ns = 0;
    g_auto(GStrv) source_map = NULL;
    gboolean no_source = FALSE;
    g_auto(lp_window_options) window;
    lp_window_options_init(&window);
    const GOptionEntry entries[] = {
        LP_VALUE("output", 'o', &out, "OUT", "The folder to write (DIR/report)"),
        LP_VALUE("interval", 0, &interval, "TIME", "The step of the timelines"),
        LP_NO_SOURCE_FLAG(&no_source),
        LP_SOURCE_MAP_OPTION(&source_map),
        {0},
    };
    lp_syntax syntax = {"DIR",
                        "Writes a recording's index.html, CSV files, gnuplot scripts and plots.",
                        {entries, window.entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 1, 1, &error);
    lp_name_fill(&out);
    g_autoptr(lp_profile) profile =
        operands && lp_source_map_check(source_map, &error) &&
                lp_parse_quantity("--interval", interval, LP_TIME, 1e6, &step_ns, &error)
            ? lp_open_window(operands[0], &window, &error)
            : NULL;
    if (profile) {
        profile->source_map = source_map;
        profile->withholds_sources = no_source || must_stay_sourceless(profile, out);
        profile->step_ns = (uint64_t)step_ns;
    }
    if (profile && profile->counted_by) {
        g_autoptr(lp_table) counts = lp_query_run(profile, &(lp_query){0}, &error);
        return counts && lp_write_counts(profile, counts, out, NULL, &error) ? 0 : lp_fail(error);
    }
    g_autoptr(lp_summary) summary = profile ? lp_summarize(profile, &error) : NULL;
    if (!summary)
        return lp_fail(error);
    lp_say_notes(summary->functions->notes);
    if (summary->without_loops)
        lp_say("%s", summary->without_loops);
    return lp_write_report(summary, out, &error) ? 0 : lp_fail(error);
}
