#include "analysis/diff/gate.h"

#include "analysis/diff/gate_checks.h"
#include "analysis/diff/tabulate.h"
#include "analysis/diff/trial.h"

/* A function matters from this share of the leading measures, on the new side. */
#define MATTERING_SHARE 0.05

/* The chance at which runs that lie apart by more than a machine drifts need no further proof. */
#define CERTAIN_CHANCE 0.001

/* On a core whose other hardware thread is busy, the same code can take over twice as long. A
 * verdict may be wrong for that now and then, but a gate must not. */
#define WORST_DRIFT 2.5

/* Beside a simulation, a rise in time that it cannot see is judged from this much. */
#define LEAST_UNSIMULATED_NS 100e6

enum { MOST_NAMED = 5 };

/* What a trial is about: a measure in a row of a diff, or else a time. */
typedef struct {
    const lp_diff *diff;
    const lp_diff_row *row;
    unsigned measure;
    lp_time time;
} suspect;

typedef struct {
    const lp_gate *gate;
    double limit; /* as a factor */
    const lp_diff *diff;
    const lp_times *times;
    GArray *suspects, *trials; /* side by side */
} hearing;

static const suspect *suspect_at(const hearing *h, unsigned index)
{
    return &g_array_index(h->suspects, suspect, index);
}

static const lp_trial *trial_at(const hearing *h, unsigned index)
{
    return &g_array_index(h->trials, lp_trial, index);
}

/* A margin below the assumed one was measured by the rest of the program, and stays. */
static double widened(double drift)
{
    return drift < LP_ASSUMED_DRIFT ? drift : WORST_DRIFT;
}

static void add_row(const hearing *h, const lp_diff *diff, const lp_diff_row *row, unsigned measure)
{
    lp_trial trial = {.contrast = row->changes[measure].contrast,
                      .drift = widened(row->changes[measure].most),
                      .is_total = row == diff->total,
                      .is_simulated = lp_diff_measure_at(diff, measure)->stands_in};
    suspect about = {.diff = diff, .row = row, .measure = measure};

    g_array_append_val(h->trials, trial);
    g_array_append_val(h->suspects, about);
}

static double priced(const lp_diff *diff, const lp_diff_row *row, unsigned measure)
{
    return lp_diff_measure_at(diff, measure)->cost * row->changes[measure].contrast.new;
}

/* A function that the base lacks may only have been renamed or split off, so it counts in the
 * total alone. */
static void add_rows(const hearing *h, const lp_diff *diff, gboolean with_total)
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
                add_row(h, diff, row, i);
    }
}

static gboolean exceeds_limit(const hearing *h, lp_time time)
{
    return h->times->of[time].change.percent > h->gate->percent;
}

/* Whether the elapsed time would have kept to the limit if the program had had its CPUs. */
static gboolean was_only_hindered(const hearing *h)
{
    return lp_time_is_telling(h->times, LP_TIME_UNHINDERED) &&
           !exceeds_limit(h, LP_TIME_UNHINDERED);
}

/* The factor that the machine alone could have caused, by how much slower all compute was. */
static double drift_of_time(const lp_times *times, lp_time time)
{
    if (times->pace == 0)
        return WORST_DRIFT;

    /* A steady pace of compute says little of the kernel's, or of a disk's. */
    double least = time == LP_TIME_SLOWEST_RANK ? LP_OWN_DRIFT : LP_ASSUMED_DRIFT;
    return CLAMP(times->pace * LP_OWN_DRIFT, least, WORST_DRIFT);
}

static double rise_ns(const lp_times *times, lp_time time)
{
    const lp_contrast *contrast = &times->of[time].change.contrast;
    return lp_time_is_telling(times, time) ? contrast->new - contrast->base : 0;
}

/* The part of a time that rose most; LP_TIMES if none did. */
static lp_time largest_part(const lp_times *times, lp_time whole)
{
    static const struct {
        lp_time time;
        gboolean is_cpu_time;
    } parts[] = {
        {LP_TIME_COMPUTE, TRUE}, {LP_TIME_WAITING, TRUE},   {LP_TIME_KERNEL, TRUE},
        {LP_TIME_SYSTEM, TRUE},  {LP_TIME_UNSAMPLED, TRUE}, {LP_TIME_NOT_RUNNING, FALSE},
        {LP_TIME_QUEUED, FALSE}, {LP_TIME_BLOCKED, FALSE},
    };

    if (whole == LP_TIME_SLOWEST_RANK) {
        gboolean is_uneven = 2 * rise_ns(times, LP_TIME_IMBALANCE) > rise_ns(times, whole);
        return is_uneven ? LP_TIME_IMBALANCE : LP_TIME_COMPUTE;
    }

    lp_time largest = LP_TIMES;
    double most_ns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        gboolean belongs = parts[i].is_cpu_time || whole == LP_TIME_ELAPSED;
        if (belongs && rise_ns(times, parts[i].time) > most_ns) {
            largest = parts[i].time;
            most_ns = rise_ns(times, largest);
        }
    }
    return largest;
}

/* Whether a time rose above all in the kernel or asleep, where a simulation counts nothing. */
static gboolean is_unsimulated(const lp_times *times, lp_time time)
{
    lp_time part = largest_part(times, time);
    return part == LP_TIME_KERNEL || part == LP_TIME_SYSTEM || part == LP_TIME_UNSAMPLED ||
           part == LP_TIME_BLOCKED;
}

/* The one native run beside a simulation would make that gate as unsteady as a timed one. So it has
 * a say only in what the simulation cannot see, and only if there is no doubt. */
static gboolean has_a_say(const hearing *h, lp_time time, gboolean is_certain)
{
    if (!lp_diff_measure_at(h->diff, 0)->stands_in)
        return TRUE;
    return is_certain && is_unsimulated(h->times, time) &&
           rise_ns(h->times, largest_part(h->times, time)) >= LEAST_UNSIMULATED_NS;
}

static void add_time(const hearing *h, lp_time time)
{
    if (!lp_time_is_telling(h->times, time))
        return;

    /* Elapsed time is judged without the waiting for a CPU, which is the machine's doing. */
    gboolean is_elapsed = time == LP_TIME_ELAPSED;
    gboolean is_hindered = is_elapsed && was_only_hindered(h);
    gboolean takes_unhindered = is_elapsed && !is_hindered && exceeds_limit(h, time) &&
                                lp_time_is_telling(h->times, LP_TIME_UNHINDERED);
    const lp_time_change *own = &h->times->of[takes_unhindered ? LP_TIME_UNHINDERED : time];

    double drift = drift_of_time(h->times, time);
    double chance = lp_contrast_chance(&own->least_rise.contrast, drift * h->limit);
    gboolean has_repeats = lp_diff_has_repeats(h->diff);

    lp_trial trial = {.contrast = own->change.contrast,
                      .drift = has_repeats ? 1 : drift,
                      .is_total = TRUE,
                      .is_certain = chance < CERTAIN_CHANCE,
                      .cannot_fail = is_hindered || (is_elapsed && !has_repeats)};
    if (!has_a_say(h, time, trial.is_certain))
        return;
    g_array_append_val(h->trials, trial);
    g_array_append_vals(h->suspects, &(suspect){.time = time}, 1);
}

static gboolean is_narrowed(const lp_gate *gate)
{
    return gate->has_event || (gate->where && *gate->where);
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

static char *describe_time(const lp_times *times, lp_time time)
{
    const lp_time_kind *kind = &lp_time_kinds[time];
    g_autofree char *change = lp_change_text(&kind->measure, &times->of[time].change);
    return g_strdup_printf("%s went from %s", kind->label, change);
}

/* Where a total's rise went; NULL for a function, or if that is not known. */
static char *describe_cause(const hearing *h, const suspect *s)
{
    if (s->diff && s->row != s->diff->total)
        return NULL;

    lp_time part = s->diff ? LP_TIME_COMPUTE : largest_part(h->times, s->time);
    const lp_diff_row *row = part == LP_TIME_COMPUTE ? largest_rise(h->diff, s->measure) : NULL;
    if (row)
        return describe(h->diff, row, s->measure);
    return s->diff || part == LP_TIMES ? NULL : describe_time(h->times, part);
}

static char *describe_suspect(const hearing *h, unsigned index)
{
    const suspect *s = suspect_at(h, index);
    g_autofree char *what =
        s->diff ? describe(s->diff, s->row, s->measure) : describe_time(h->times, s->time);
    g_autofree char *cause = describe_cause(h, s);
    return g_strconcat(what, cause ? "; above all, " : NULL, cause, NULL);
}

/* Returns whether any has failed. */
static gboolean say_failures(const hearing *h, GPtrArray *said)
{
    unsigned failures = 0, named_rows = 0;
    for (unsigned i = 0; i < h->trials->len && named_rows < MOST_NAMED; i++) {
        if (trial_at(h, i)->outcome != LP_TRIAL_FAILS)
            continue;

        g_autofree char *what = describe_suspect(h, i);
        g_ptr_array_add(said, g_strdup_printf("Gate of %g%% failed: %s.", h->gate->percent, what));
        named_rows += suspect_at(h, i)->diff != NULL;
        failures++;
    }
    return failures > 0;
}

/* As in lp_trial_runs_needed. */
static unsigned runs_needed(const hearing *h, unsigned index)
{
    if (trial_at(h, index)->cannot_fail)
        return 0;
    return lp_trial_runs_needed(trial_at(h, index), h->trials->len, h->limit,
                                h->diff->runs[LP_BASE], h->diff->runs[LP_NEW]);
}

/* The open trial that the fewest runs would decide, or else the first; -1 if none is open. */
static int nearest_open(const hearing *h)
{
    int nearest = -1;
    unsigned fewest = G_MAXUINT;
    for (unsigned i = 0; i < h->trials->len; i++) {
        if (trial_at(h, i)->outcome != LP_TRIAL_IS_OPEN)
            continue;

        unsigned runs = lp_diff_has_repeats(h->diff) ? runs_needed(h, i) : 0;
        if (runs == 0)
            runs = LP_MOST_ADVISED_RUNS + 1 + trial_at(h, i)->cannot_fail;
        if (runs < fewest) {
            nearest = (int)i;
            fewest = runs;
        }
    }
    return nearest;
}

static const char *or_simulate(const hearing *h, unsigned index)
{
    const suspect *s = suspect_at(h, index);
    return s->diff || !is_unsimulated(h->times, s->time) ? ", or with --simulate" : "";
}

static char *advise(const hearing *h, unsigned index)
{
    if (trial_at(h, index)->cannot_fail)
        return g_strdup("That is the waiting for a CPU, which more runs would not decide; record "
                        "on a quieter machine, or with --simulate.");

    unsigned needed = runs_needed(h, index);
    if (needed == 0)
        return g_strdup_printf("It is so near the limit that %d more runs a side might not "
                               "decide; try with another limit%s.",
                               LP_MOST_ADVISED_RUNS, or_simulate(h, index));

    unsigned more = needed - MIN(h->diff->runs[LP_BASE], h->diff->runs[LP_NEW]);
    return g_strdup_printf("That may be noise; about %u more run%s a side would decide.", more,
                           more == 1 ? "" : "s");
}

static gboolean check_decided(const hearing *h, GError **error)
{
    int open = nearest_open(h);
    if (open < 0)
        return TRUE;

    g_autofree char *what = describe_suspect(h, open);
    if (!lp_diff_has_repeats(h->diff))
        return lp_gate_cannot(error,
                              "%s. One run a side cannot tell that from noise; record with "
                              "--repeat 10%s",
                              what, or_simulate(h, open));

    g_autofree char *advice = advise(h, open);
    g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                "Gate of %g%% undecided: %s. %s", h->gate->percent, what, advice);
    return FALSE;
}

static void say_pass(const hearing *h, GPtrArray *said)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "Gate of %g%% passed: no total that it judges rose by more than that, and no "
                    "function did beyond noise",
                    h->gate->percent);
    g_autofree char *what = describe(h->diff, h->diff->total, 0);
    if (!h->diff->matched->rows_overlap)
        g_string_append_printf(text, "; %s", what);
    g_string_append_c(text, '.');

    const lp_change *total = &h->diff->total->changes[0];
    if (lp_diff_measure_at(h->diff, 0)->stands_in)
        g_string_append(text, " The simulated counts are judged, and of the times only a clear "
                              "rise in the kernel or asleep.");
    else if (total->most > 1 || total->high > h->gate->percent)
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
                       const lp_times *times, gboolean *passed, GPtrArray *said, GError **error)
{
    const lp_diff_measure *lead = &g_array_index(measures, lp_diff_measure, 0);
    if (!lp_gate_check_sides(sides, lead, gate->has_event, error))
        return FALSE;

    gboolean has_code =
        !(lp_profile_column(sides->profiles->pdata[0], lead->column)->lacks & LP_LACKS_CODE);
    g_autoptr(GPtrArray) where = conditions_of(gate, sides, has_code);
    lp_diff_query query = {.by = has_code ? NULL : LP_BY_TOTAL, .where = (char **)where->pdata};
    g_autoptr(lp_diff) diff = lp_diff_new(sides, measures, &query, error);
    if (!diff)
        return FALSE;

    g_autoptr(GArray) suspects = g_array_new(FALSE, FALSE, sizeof(suspect));
    g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(lp_trial));
    hearing h = {gate, 1 + gate->percent / 100, diff, times, suspects, trials};
    if (!is_narrowed(gate)) {
        add_time(&h, LP_TIME_ELAPSED);
        add_time(&h, LP_TIME_CPU);
        add_time(&h, LP_TIME_SLOWEST_RANK);
    }

    /* The times can fail a program that has too few samples, but they cannot pass it. */
    g_autoptr(GError) too_little = NULL;
    gboolean has_enough = lp_gate_check_amounts(diff, &too_little);
    g_autoptr(lp_diff) scripts =
        has_enough && has_code ? compare_scripts(sides, measures, query) : NULL;
    if (scripts)
        add_rows(&h, scripts, FALSE);
    if (has_enough)
        add_rows(&h, diff, TRUE);

    lp_trials_decide((lp_trial *)trials->data, trials->len, h.limit);
    *passed = FALSE;
    if (say_failures(&h, said))
        return TRUE;
    if (!has_enough) {
        g_propagate_error(error, g_steal_pointer(&too_little));
        return FALSE;
    }
    if (!check_decided(&h, error))
        return FALSE;

    say_pass(&h, said);
    *passed = TRUE;
    return TRUE;
}
