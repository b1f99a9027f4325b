#include "analysis/diff/causes.h"
#include "analysis/diff/gate.h"
#include "analysis/diff/tabulate.h"
#include "analysis/query/step_choice.h"
#include "cli/commands/commands.h"
#include "cli/commands/plot.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/output_names.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/console/diff_text.h"
#include "plots/figures/diff_plots.h"
#include "plots/files/disclosure.h"
#include "plots/tables/json.h"

enum { EXIT_REGRESSION = 3 };
enum { ROWS_FOR_PEOPLE = 15, FUNCTIONS_FOR_PEOPLE = 6 };

typedef struct {
    char **bases, **news, **operands, **by, **where;
    char *format_name, *top_text, *gate_text, *event, *output, *workers_text;
    gboolean scaling, weak;
    const lp_format *format;
    double top, gate; /* NAN if not given */
    GArray *workers;
} request;

static void clear_request(request *r)
{
    char **lists[] = {r->bases, r->news, r->operands, r->by, r->where};
    char *texts[] = {r->format_name, r->top_text, r->gate_text,
                     r->event,       r->output,   r->workers_text};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_array_unref(r->workers);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(request, clear_request)

static gboolean parse_gate(request *r, GError **error)
{
    if (!r->gate_text)
        return TRUE;
    char *end = NULL;
    r->gate = g_ascii_strtod(r->gate_text, &end);
    if (end > r->gate_text && (!*end || g_str_equal(end, "%")) && isfinite(r->gate) && r->gate >= 0)
        return TRUE;
    LP_USAGE_ERROR(error, "--fail-above takes a percentage, such as 5, not '%s'", r->gate_text);
    return FALSE;
}

static gboolean parse_workers(const request *r, GError **error)
{
    g_auto(GStrv) counts = g_strsplit(r->workers_text ? r->workers_text : "", ",", -1);
    for (char **count = counts; *count; count++) {
        double workers = 0;
        if (!lp_parse_quantity("--workers", *count, LP_NUMBER, 1, &workers, error))
            return FALSE;
        g_array_append_val(r->workers, workers);
    }
    return TRUE;
}

static const char *misuse_of(const request *r)
{
    unsigned operands = g_strv_length(r->operands);
    if (!r->scaling && (r->weak || r->workers_text))
        return "--weak and --workers belong to --scaling";
    if (!r->scaling)
        return operands + (r->bases != NULL) + (r->news != NULL) == 2
                   ? NULL
                   : "give two recordings, BASE and NEW, or name each with --base or --new";
    if (r->bases || r->news || r->by || r->gate_text || r->event)
        return "--scaling goes by function and time, without --base, --new, --by, --event or a "
               "gate";
    if (r->workers_text && r->workers->len != operands)
        return "--workers takes one count for each recording";
    return operands < 2 ? "--scaling needs recordings at two or more rank or thread counts" : NULL;
}

static gboolean parse(request *r, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        LP_VALUES("base", 0, &r->bases, "DIR", "A recording from before; repeat it for more runs"),
        LP_VALUES("new", 0, &r->news, "DIR", "A recording from after; likewise"),
        LP_VALUES("by", 0, &r->by, "KEY,...", "The keys of 'report' (function), or total"),
        LP_VALUES("where", 0, &r->where, "KEY=VALUE", "Only these samples; takes globs and ranges"),
        LP_VALUE("fail-above", 0, &r->gate_text, "PERCENT",
                 "Exit with 3 if NEW is worse by more than this beyond noise"),
        LP_VALUE("event", 'e', &r->event, "EVENT", "The event to order and judge by"),
        LP_VALUE("top", 0, &r->top_text, "N", "Only the first N rows"),
        LP_VALUE("format", 0, &r->format_name, "FORMAT", "table, full, csv, json or markdown"),
        LP_VALUE("output", 'o', &r->output, "DIR", "Also write CSV, gnuplot and SVG files here"),
        LP_FLAG("scaling", 0, &r->scaling,
                "Speed-up over recordings at several rank or thread counts"),
        LP_FLAG("weak", 0, &r->weak, "With --scaling: the problem grows with the count"),
        LP_VALUE("workers", 0, &r->workers_text, "N,...", "With --scaling: each recording's count"),
        {0},
    };
    lp_syntax syntax = {"BASE NEW",
                        "Tells what changed between recordings beyond noise, or how they scale.",
                        {entries}};
    if (!(r->operands = lp_parse_operands(&syntax, argv, 0, G_MAXINT, error)) ||
        !(r->format = lp_parse_format(r->format_name, error)) || !parse_gate(r, error) ||
        !parse_workers(r, error) ||
        !lp_parse_quantity("--top", r->top_text, LP_NUMBER, 1, &r->top, error))
        return FALSE;
    lp_name_fill(&r->output);
    if (misuse_of(r)) {
        LP_USAGE_ERROR(error, "%s", misuse_of(r));
        return FALSE;
    }
    g_autofree char *by = lp_join_values(r->by);
    return lp_diff_query_check(&(lp_diff_query){.by = by, .where = r->where}, error);
}

static gboolean open_all(GPtrArray *profiles, char *const *dirs, GError **error)
{
    for (; *dirs; dirs++) {
        lp_profile *profile = lp_profile_open(*dirs, error);
        if (!profile)
            return FALSE;
        g_ptr_array_add(profiles, profile);
    }
    return TRUE;
}

static gboolean open_sides(const request *r, lp_sides *sides, GError **error)
{
    if (r->scaling)
        return open_all(sides->profiles, r->operands, error);
    if (!open_all(sides->profiles, r->bases ? r->bases : (char *[]){r->operands[0], NULL}, error))
        return FALSE;
    sides->bases = sides->profiles->len;
    return open_all(sides->profiles, r->news ? r->news : r->operands + !r->bases, error);
}

static void add_sentences(lp_notes *notes, const GPtrArray *sentences)
{
    for (unsigned i = 0; i < sentences->len; i++)
        lp_note_add(notes, LP_ON_COMPARISON, LP_REMARK, "%s", (const char *)sentences->pdata[i]);
}

static void print_table(const request *r, lp_table *table, const lp_notes *notes)
{
    lp_notes_copy(table->notes, notes, LP_REMARK, NULL);
    r->format->write(table, stdout);
    fflush(stdout);
    if (!r->format->holds_notes)
        lp_say_notes(table->notes);
}

static void print_json(lp_table *table, const lp_times *times, const lp_table *causes,
                       const lp_notes *notes)
{
    g_autoptr(lp_table) totals = lp_tabulate_times(times);
    lp_notes_copy(table->notes, notes, LP_REMARK, NULL);
    lp_json_write_with(table, (lp_json_member[]){{"totals", totals}, {"causes", causes}, {0}},
                       stdout);
    fflush(stdout);
}

static void print_diff(const request *r, const lp_diff *diff, const lp_times *times,
                       const lp_notes *notes)
{
    g_autoptr(lp_table) causes = NULL;
    if (r->format->for_people || r->format->write == lp_json_write)
        causes = lp_compare_causes(diff->matched->sides, r->where);

    if (r->format->for_people) {
        lp_diff_print(diff, times, causes, r->format,
                      isnan(r->top) ? ROWS_FOR_PEOPLE : (unsigned)fmin(r->top, G_MAXINT), notes,
                      stdout);
        fflush(stdout);
        return;
    }

    g_autoptr(lp_table) table = lp_tabulate_diff(diff);
    if (diff->matched->keys->len == 0)
        lp_add_time_columns(table, times);
    if (r->top < table->rows->len)
        lp_table_keep_top(table, (unsigned)r->top);

    lp_add_time_notes(table->notes, times);
    if (r->format->write == lp_json_write)
        print_json(table, times, causes, notes);
    else
        print_table(r, table, notes);
}

static gboolean publish(lp_destination *to, const lp_sides *sides, GPtrArray *warnings,
                        GError **error)
{
    lp_audience audience = LP_PUBLIC;
    for (unsigned i = 0; i < sides->profiles->len; i++)
        audience = lp_audience_common(
            audience, lp_audience_outside(sides->profiles->pdata[i], lp_destination_dir(to)));

    lp_explain_audience(audience, warnings);
    return lp_destination_publish(to, audience, warnings, error);
}

/* Without stacks the graph is flat, but for inlined calls. */
static gboolean write_plots(const request *r, const lp_diff *diff, const lp_times *times,
                            GError **error)
{
    const lp_sides *sides = diff->matched->sides;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(lp_destination) to = lp_destination_open(r->output, "diff", error);
    if (!to || !lp_diff_plot(diff, times, to, warnings, error))
        return FALSE;

    unsigned stacked = 0, counted = 0;
    for (unsigned i = 0; i < sides->profiles->len; i++) {
        stacked += ((const lp_profile *)sides->profiles->pdata[i])->has_stacks;
        counted += !((const lp_profile *)sides->profiles->pdata[i])->tells_code;
    }
    if (stacked < sides->profiles->len && !counted)
        g_ptr_array_add(warnings,
                        g_strdup("For a flame graph of the calls, record both sides with -g."));
    if (!counted && (stacked == 0 || stacked == sides->profiles->len)) {
        lp_diff_query query = {.where = r->where, .by_calls = TRUE};
        g_autoptr(lp_diff) calls = lp_diff_new(sides, diff->measures, &query, error);
        if (!calls || !lp_diff_flame(calls, to, error))
            return FALSE;
    }

    if (!publish(to, sides, warnings, error))
        return FALSE;
    lp_say_all(warnings);
    fprintf(stderr, "Plots: %s\n", r->output);
    return TRUE;
}

static int compare(const request *r, const lp_sides *sides, lp_notes *notes)
{
    g_autoptr(GError) error = NULL, undecided = NULL;
    g_autofree char *by = lp_join_values(r->by);
    g_autoptr(GArray) measures = lp_shared_measures(sides, r->event, notes, &error);
    g_autoptr(lp_times) times = measures ? lp_compare_times(sides, &error) : NULL;
    if (!times)
        return lp_fail(error);

    lp_diff_query query = {.by = by, .where = r->where, .pace = r->where ? 0 : times->pace};
    g_autoptr(lp_diff) diff = lp_diff_new(sides, measures, &query, &error);
    if (!diff)
        return lp_fail(error);
    lp_add_diff_notes(notes, diff);

    gboolean passed = TRUE;
    g_autoptr(GPtrArray) said = g_ptr_array_new_with_free_func(g_free);
    lp_gate gate = {r->gate, r->where, r->event != NULL};
    if (r->gate_text && !lp_gate_judge(&gate, sides, measures, times, &passed, said, &undecided))
        g_ptr_array_add(said, g_strdup(undecided->message));
    /* These formats tend to go to a file, whose reader never sees stderr. */
    if (r->format->holds_notes && !r->format->is_plain)
        add_sentences(notes, said);

    /* Files keep every function. */
    query.folds_waiting = r->format->for_people && !r->format->is_full && !by && !r->where;
    g_autoptr(lp_diff) folded =
        query.folds_waiting ? lp_diff_new(sides, measures, &query, NULL) : NULL;
    print_diff(r, folded ? folded : diff, times, notes);
    int status = r->output && !write_plots(r, diff, times, &error) ? lp_fail(error) : 0;
    lp_say_all(said);
    return undecided ? LP_EXIT_FAILURE : passed ? status : EXIT_REGRESSION;
}

static void keep_functions(const request *r, const lp_scaling *scaling)
{
    GPtrArray *rows = scaling->table->rows;
    unsigned points = scaling->points;
    for (unsigned row = rows->len; r->format->for_people && isnan(r->top) && (row -= points) > 0;)
        if (!lp_scaling_matters(scaling, row))
            g_ptr_array_remove_range(rows, row, points);
    double top = isnan(r->top) && r->format->for_people ? FUNCTIONS_FOR_PEOPLE : r->top;
    if ((top + 1) * points < rows->len)
        lp_table_keep_top(scaling->table, ((unsigned)top + 1) * points);
}

static gboolean plot_scaling(const request *r, const lp_sides *sides, const lp_scaling *scaling,
                             GPtrArray *warnings, GError **error)
{
    const lp_part *part = ((const lp_profile *)sides->profiles->pdata[0])->parts->pdata[0];
    g_autoptr(lp_destination) to = lp_destination_open(r->output, "scaling", error);
    return to && lp_scaling_plot(scaling, part->run->command, to, warnings, error) &&
           publish(to, sides, warnings, error);
}

/* They are the study's answer, so on a terminal they lead, where no limit on notes cuts them. */
static void tell_findings(const request *r, const GPtrArray *findings, lp_notes *notes)
{
    if (!r->format->is_plain) {
        add_sentences(notes, findings);
        return;
    }

    for (unsigned i = 0; i < findings->len; i++) {
        g_autofree char *lines = lp_wrap_prose(findings->pdata[i], lp_table_width(stdout));
        printf("%s%s", lines, i + 1 == findings->len ? "\n" : "");
    }
}

static int study_scaling(const request *r, const lp_sides *sides, lp_notes *notes)
{
    g_autoptr(GError) error = NULL;
    lp_scaling_query query = {r->where, r->workers_text ? (double *)r->workers->data : NULL,
                              r->weak};
    g_autoptr(lp_scaling) scaling = lp_scaling_new(sides->profiles, &query, &error);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (!scaling || (r->output && !plot_scaling(r, sides, scaling, warnings, &error)))
        return lp_fail(error);
    tell_findings(r, scaling->findings, notes);
    lp_warn_of_cpus(sides, notes);
    lp_add_side_warnings(notes, sides);
    keep_functions(r, scaling);
    print_table(r, scaling->table, notes);
    lp_say_all(warnings);
    if (r->output)
        fprintf(stderr, "Plots: %s\n", r->output);
    return 0;
}

/* One step is compared as a whole recording is, with its times and its ranks. */
static gboolean choose_step(request *r, lp_sides *sides, GPtrArray *chosen, GError **error)
{
    for (unsigned i = 0; i < sides->profiles->len; i++) {
        const lp_profile *profile = lp_chosen_profile(sides->profiles->pdata[i], r->where, error);
        if (!profile)
            return FALSE;
        g_ptr_array_add(chosen, (void *)profile);
    }

    if (lp_drop_step_condition(&r->where))
        sides->profiles = chosen;
    return TRUE;
}

int lp_diff_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_auto(request) r = {
        .top = NAN, .gate = NAN, .workers = g_array_new(FALSE, FALSE, sizeof(double))};
    g_autoptr(GPtrArray) profiles =
        g_ptr_array_new_with_free_func((GDestroyNotify)lp_profile_close);
    g_autoptr(lp_notes) notes = lp_notes_new();
    g_autoptr(GPtrArray) of_step = g_ptr_array_new();
    lp_sides sides = {profiles, 0};
    if (!parse(&r, argv, &error) || !open_sides(&r, &sides, &error) ||
        !choose_step(&r, &sides, of_step, &error))
        return lp_fail(error);
    return (r.scaling ? study_scaling : compare)(&r, &sides, notes);
}
