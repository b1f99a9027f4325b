#include "analysis/diff/gate.h"

#include "analysis/diff/tabulate.h"
#include "analysis/model/metrics.h"
#include "analysis/model/roster.h"
#include "analysis/query/stand_ins.h"

/* A function matters from this share of the leading measures, on the new side. */
#define MATTERING_SHARE 0.05

/* Of the samples; with more of them lost, a regression could hide. */
#define MOST_LOST_SHARE 0.02

enum { MOST_NAMED = 5 };

G_GNUC_PRINTF(2, 3) static gboolean cannot(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED, "the gate cannot compare: %s",
                cause);
    return FALSE;
}

static gboolean is_whole(const lp_profile *profile)
{
    g_autoptr(lp_notes) missing = lp_notes_new();
    lp_add_missing_ranks_note(missing, profile);

    gboolean whole = lp_notes_count(missing) == 0 && profile->problems->len == 0;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        whole &= part->end && !part->damaged_bytes && !part->missing_chunks &&
                 !part->missing_periods && !part->run->failure;
    }
    return whole;
}

/* As a shell has it; the gravest of the parts'. -1 if the program's end was not seen. */
static int status_of(const lp_profile *profile)
{
    uint64_t status = 0;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_end_record *end = ((const lp_part *)profile->parts->pdata[i])->end;
        if (end->lacks_status)
            return -1;
        status = MAX(status, end->signal ? 128 + end->signal : end->status);
    }
    return (int)MIN(status, G_MAXINT);
}

static double samples_of(const lp_profile *profile)
{
    double samples = 0;
    for (unsigned i = 0; i < profile->events->len; i++) {
        const lp_profile_event *event = profile->events->pdata[i];
        samples += event->period && !event->missing ? event->total / (double)event->period : 0;
    }
    return samples;
}

static gboolean check_profile(const lp_gate *gate, const lp_profile *profile,
                              const lp_profile *first, const lp_diff_measure *lead, GError **error)
{
    const char *dir = profile->name;
    if (!is_whole(profile))
        return cannot(error, "%s is incomplete or damaged; 'lastprof report' says how", dir);
    if (status_of(profile) != status_of(first) && MIN(status_of(profile), status_of(first)) >= 0)
        return cannot(error, "the program ended with status %d in %s, but with %d in %s",
                      status_of(profile), dir, status_of(first), first->name);
    if (!gate->has_event && lp_has_stand_ins(profile) != lp_has_stand_ins(first))
        return cannot(error, "only one of %s and %s is simulated; --event chooses another event",
                      first->name, dir);
    if (profile->job_size == first->job_size && profile->ranks->len != first->ranks->len)
        return cannot(error, "%s and %s hold different parts of their jobs; use the same --ranks",
                      first->name, dir);
    if (!lead->stands_in && (!lp_event_is_sound(lp_profile_column(profile, lead->column)) ||
                             profile->lost > MOST_LOST_SHARE * samples_of(profile)))
        return cannot(error, "samples of %s were lost or throttled; lower the rate with -F", dir);
    return TRUE;
}

static gboolean check_sides(const lp_gate *gate, const lp_sides *sides, const lp_diff_measure *lead,
                            GError **error)
{
    for (unsigned i = 0; i < sides->profiles->len; i++)
        if (!check_profile(gate, sides->profiles->pdata[i], sides->profiles->pdata[0], lead, error))
            return FALSE;
    g_autofree char *unlike = lp_unlike_stretches(sides);
    if (unlike)
        return cannot(error, "%s", unlike);
    const lp_profile *first = sides->profiles->pdata[0];
    if (!gate->has_event && !lead->stands_in && !lead->is_time &&
        lp_profile_column(first, lead->column) != lp_profile_role(first, "cycles"))
        return cannot(error,
                      "the recordings share neither cycles nor a clock; --event %s judges "
                      "by that",
                      lead->column);
    if (lead->drifts && !lp_sides_share_cpu(sides))
        return cannot(error,
                      "%s is from different CPUs; record both sides on one machine, or "
                      "with --simulate",
                      lead->column);
    return TRUE;
}

static gboolean check_amounts(const lp_diff *diff, GError **error)
{
    const lp_diff_measure *lead = lp_diff_measure_at(diff, 0);
    const lp_profile *first = lp_side_first(diff->matched->sides, LP_BASE);
    const lp_profile_event *event = lp_profile_column(first, lead->column);
    gboolean any = FALSE;
    for (unsigned i = 0; i < diff->rows->len; i++)
        any |= ((const lp_diff_row *)diff->rows->pdata[i])->verdict != LP_UNMEASURED;
    const lp_contrast *all = &diff->total->changes[0].contrast;
    if (!any || (!diff->matched->rows_overlap && diff->total->verdict == LP_UNMEASURED))
        return cannot(error, "there is no %s of compute activity to judge", lead->column);
    if (lead->is_elapsed && !lp_diff_has_repeats(diff))
        return cannot(error, "one run a side does not tell the noise of %s; record with --repeat",
                      lead->column);
    gboolean is_work =
        (lead->is_time && !lead->is_elapsed) || lead->stands_in || event->unit == LP_UNIT_CYCLES;
    if (is_work && (all->base == 0 || all->new == 0))
        return cannot(error, "the %s side has no %s in compute activity",
                      all->base == 0 ? "base" : "new", lead->column);
    double most = fmax(all->base * diff->runs[LP_BASE], all->new * diff->runs[LP_NEW]);
    const double *usual = diff->matched->usual->pdata[0];
    if (is_work && most < LP_LEAST_SAMPLES * usual[event->index])
        return cannot(error, "both sides have fewer than %d samples of %s; run longer, or raise -F",
                      LP_LEAST_SAMPLES, lead->column);
    return TRUE;
}

typedef struct {
    const lp_diff *diff;
    const lp_diff_row *row;
    unsigned measure;
} suspect;

static double priced(const lp_diff *diff, const lp_diff_row *row, unsigned measure)
{
    return lp_diff_measure_at(diff, measure)->cost * row->changes[measure].contrast.new;
}

/* A function that the base lacks may only have been renamed or split off, so it counts in the
 * total alone. */
static void add_suspects(GArray *suspects, const lp_diff *diff, gboolean with_total)
{
    unsigned leading = 0;
    double whole = 0;
    for (; leading < diff->measures->len && lp_diff_measure_at(diff, leading)->cost > 0; leading++)
        whole += priced(diff, diff->total, leading);
    unsigned rows = diff->matched->keys->len ? diff->rows->len : 0;
    for (unsigned r = 0; r < rows + with_total; r++) {
        const lp_diff_row *row = r < rows ? diff->rows->pdata[r] : diff->total;
        for (unsigned i = 0; i < leading; i++)
            if (row->changes[i].verdict != LP_UNMEASURED &&
                (row == diff->total || row->changes[0].contrast.base > 0) &&
                (!(priced(diff, row, i) < MATTERING_SHARE * whole) || (r == rows && i == 0)))
                g_array_append_vals(suspects, &(suspect){diff, row, i}, 1);
    }
}

static char *describe(const lp_diff *diff, const lp_diff_row *row, unsigned index)
{
    const lp_diff_measure *measure = lp_diff_measure_at(diff, index);
    g_autofree char *place = NULL, *change = lp_change_text(measure, &row->changes[index]);
    if (row == diff->total)
        return g_strdup_printf("the judged total %s went from %s", measure->column, change);
    g_autofree char *name = lp_diff_row_name(diff, row, &place);
    return g_strdup_printf(*place ? "%s in %s (%s) went from %s" : "%s in %s%s went from %s",
                           measure->column, name, place, change);
}

static const lp_diff_row *largest_rise(const lp_diff *diff, unsigned index)
{
    const lp_diff_row *largest = NULL;
    double most = 0;
    for (unsigned i = 0; diff->matched->keys->len && i < diff->rows->len; i++) {
        const lp_diff_row *row = diff->rows->pdata[i];
        double rise = row->changes[index].contrast.new - row->changes[index].contrast.base;
        largest = rise > most ? row : largest;
        most = fmax(most, rise);
    }
    return largest;
}

static void say_failure(const lp_gate *gate, suspect s, gboolean is_first, GPtrArray *said)
{
    const lp_diff *diff = s.diff;
    g_autofree char *what = describe(diff, s.row, s.measure);
    const lp_diff_row *cause =
        is_first && s.row == diff->total ? largest_rise(diff, s.measure) : NULL;
    g_autofree char *why = cause ? describe(diff, cause, s.measure) : NULL;
    g_ptr_array_add(said, g_strdup_printf("Gate of %g%% failed: %s%s%s.", gate->percent, what,
                                          why ? "; above all, " : "", why ? why : ""));
}

static void say_pass(const lp_gate *gate, const lp_diff *diff, GPtrArray *said)
{
    const lp_change *total = &diff->total->changes[0];
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "Gate of %g%% passed: nothing that matters is worse by more than that "
                    "beyond noise",
                    gate->percent);
    g_autofree char *what = describe(diff, diff->total, 0);
    if (!diff->matched->rows_overlap)
        g_string_append_printf(text, "; %s", what);
    g_string_append_c(text, '.');
    if (total->most > 1)
        g_string_append_printf(text, " With one run a side, the total must rise by %.0f%% to fail.",
                               total->most * (100 + gate->percent) - 100);
    else if (total->high > gate->percent)
        g_string_append(text, " The noise could hide a larger rise; add repeats.");
    g_ptr_array_add(said, g_string_free(text, FALSE));
}

/* Waiting rises when anything else slows down, and `stat` cannot tell it apart. */
static GPtrArray *conditions_of(const lp_gate *gate, const lp_sides *sides, gboolean narrows)
{
    GPtrArray *where = g_ptr_array_new();
    for (unsigned i = 0; i < sides->profiles->len; i++)
        narrows &= ((const lp_profile *)sides->profiles->pdata[i])->tells_code;
    for (char *const *condition = gate->where; condition && *condition; condition++) {
        g_autofree char *key = g_strndup(*condition, strcspn(*condition, "="));
        narrows &= lp_key_find(key, NULL) != lp_key_find("activity", NULL);
        g_ptr_array_add(where, *condition);
    }
    if (narrows)
        g_ptr_array_add(where, "activity=compute");
    g_ptr_array_add(where, NULL);
    return where;
}

/* Once an agent stops naming, the last named function gets the time of all that it calls. */
static gboolean names_scripts_throughout(const lp_profile *profile)
{
    if (!profile->has_stacks || !lp_codes_have_trampolines(profile->codes))
        return FALSE;

    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        const GPtrArray *notes = lp_records_all(part->records, LP_NOTE);
        for (unsigned j = 0; j < notes->len; j++)
            if (((const lp_note_record *)notes->pdata[j])->kind == LP_ON_UNNAMED_SCRIPTS)
                return FALSE;
    }
    return TRUE;
}

/* A script's time is all in the same few functions of its interpreter, so its own are judged too.
 */
static lp_diff *compare_scripts(const lp_sides *sides, const GArray *measures, lp_diff_query query)
{
    for (unsigned i = 0; i < sides->profiles->len; i++)
        if (!names_scripts_throughout(sides->profiles->pdata[i]))
            return NULL;
    query.by = "script_function";
    return lp_diff_new(sides, measures, &query, NULL);
}

gboolean lp_gate_judge(const lp_gate *gate, const lp_sides *sides, const GArray *measures,
                       gboolean *passed, GPtrArray *said, GError **error)
{
    const lp_diff_measure *lead = &g_array_index(measures, lp_diff_measure, 0);
    if (!check_sides(gate, sides, lead, error))
        return FALSE;
    gboolean has_code =
        !(lp_profile_column(sides->profiles->pdata[0], lead->column)->lacks & LP_LACKS_CODE);
    g_autoptr(GPtrArray) where = conditions_of(gate, sides, has_code);
    lp_diff_query query = {.by = has_code ? NULL : LP_BY_TOTAL, .where = (char **)where->pdata};
    g_autoptr(lp_diff) diff = lp_diff_new(sides, measures, &query, error);
    if (!diff || !check_amounts(diff, error))
        return FALSE;
    g_autoptr(lp_diff) scripts = has_code ? compare_scripts(sides, measures, query) : NULL;
    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(suspect));
    if (scripts)
        add_suspects(suspects, scripts, FALSE);
    add_suspects(suspects, diff, TRUE);
    g_autofree double *chances = g_new(double, suspects->len + 1);
    for (unsigned i = 0; i < suspects->len; i++) {
        suspect s = g_array_index(suspects, suspect, i);
        const lp_change *change = &s.row->changes[s.measure];
        chances[i] =
            lp_contrast_chance(&change->contrast, change->most * (1 + gate->percent / 100));
    }
    lp_adjust_chances(chances, suspects->len);
    unsigned failures = 0;
    for (unsigned i = 0; i < suspects->len && failures < MOST_NAMED; i++)
        if (chances[i] < LP_FALSE_ALARMS)
            say_failure(gate, g_array_index(suspects, suspect, i), failures++ == 0, said);
    if ((*passed = failures == 0))
        say_pass(gate, diff, said);
    return TRUE;
}
