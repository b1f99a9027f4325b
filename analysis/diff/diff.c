#include "analysis/diff/diff.h"

#include "analysis/base/ratio.h"

/* A row with less of an event's total is not tested, which leaves more power for the others. */
#define LEAST_TESTED_SHARE 0.001

/* The rest of the program shows how fast the machine was, if it has this share and precision. */
#define WITNESS_SHARE 0.25
#define WITNESS_PRECISION 0.1

const char *const lp_verdict_names[] = {NULL, NULL, "within noise", "better", "worse"};

void lp_diff_free(lp_diff *diff)
{
    lp_matched_free(diff->matched);
    g_ptr_array_unref(diff->rows);
    g_free(diff->total);
    g_free(diff);
}

/* As in reports, a ratio needs enough samples above and below the line. */
static void drop_if_vague(lp_series *ratio)
{
    double n = ratio->runs.n, mean = ratio->runs.mean;
    if (!(mean > 0 && ratio->within / (n * n) <= mean * mean * 2 / LP_LEAST_SAMPLES))
        *ratio = (lp_series){0};
}

lp_change lp_change_between(const lp_series *base, const lp_series *new)
{
    lp_change change = {lp_contrast_of(base, new), NAN, NAN, NAN, 1, 1, LP_UNMEASURED};
    const lp_contrast *c = &change.contrast;
    if (isnan(c->base) || isnan(c->new))
        return change;

    change.verdict = LP_WITHIN_NOISE;
    if (c->base == 0 && c->new == 0)
        return change;

    change.percent = 100 * (c->new / c->base - 1);
    lp_contrast_interval(c, &change.low, &change.high);
    change.low = 100 * (change.low - 1);
    change.high = 100 * (change.high - 1);
    return change;
}

void lp_forget_noise(lp_change *change)
{
    change->low = change->high = NAN;
    if (!isnan(change->percent))
        change->verdict = LP_NOISE_UNKNOWN;
}

void lp_allow_for_drift(lp_change *change, double pace)
{
    change->least = 1 / LP_ASSUMED_DRIFT;
    change->most = LP_ASSUMED_DRIFT;
    if (pace > 0) {
        change->least = fmax(change->least, fmin(pace, 1) / LP_OWN_DRIFT);
        change->most = fmin(change->most, fmax(pace, 1) * LP_OWN_DRIFT);
    }
}

double lp_change_chance(const lp_change *change)
{
    return 2 * fmin(lp_contrast_chance(&change->contrast, change->most),
                    1 - lp_contrast_chance(&change->contrast, change->least));
}

/* The factor by which all but a row changed; 0 if that is too little to tell. */
static double pace_of_rest(const lp_contrast *own, const lp_contrast *all)
{
    double base = all->base - own->base, new = all->new - own->new;
    double noise = hypot(sqrt(own->base_variance) / base, sqrt(own->new_variance) / new);
    gboolean is_large = base / all->base >= WITNESS_SHARE && new / all->new >= WITNESS_SHARE;
    return is_large && noise <= WITNESS_PRECISION ? new / base : 0;
}

static double pace_beside(const lp_diff *diff, const lp_change *change, unsigned index)
{
    const lp_diff_measure *measure = lp_diff_measure_at(diff, index);
    if (!diff->total)
        return measure->is_cpu_time ? diff->pace : 0;
    if (measure->is_ipc)
        return 0;
    return pace_of_rest(&change->contrast, &diff->total->changes[index].contrast);
}

static lp_change change_of(const lp_diff *diff, const lp_matched_row *row, unsigned index)
{
    const lp_diff_measure *measure = lp_diff_measure_at(diff, index);
    lp_series series[LP_SIDES] = {0};
    if (row != diff->matched->total || !diff->matched->rows_overlap)
        lp_matched_series(diff->matched, row, measure, series);
    for (unsigned side = 0; measure->is_ipc && side < LP_SIDES; side++)
        drop_if_vague(&series[side]);

    lp_change change = lp_change_between(&series[LP_BASE], &series[LP_NEW]);
    gboolean is_single = series[LP_BASE].runs.n == 1 && series[LP_NEW].runs.n == 1;
    if (is_single && measure->is_elapsed)
        lp_forget_noise(&change);
    else if (is_single && measure->drifts)
        lp_allow_for_drift(&change, pace_beside(diff, &change, index));
    return change;
}

static lp_diff_row *compare_row(const lp_diff *diff, const lp_matched_row *matched)
{
    lp_diff_row *row = g_malloc0(sizeof *row + diff->measures->len * sizeof(lp_change));
    row->matched = matched;
    for (unsigned i = 0; i < diff->measures->len; i++)
        row->changes[i] = change_of(diff, matched, i);
    return row;
}

static gboolean is_tested(const lp_diff *diff, const lp_diff_row *row, unsigned index)
{
    const lp_contrast *own = &row->changes[index].contrast,
                      *all = &diff->total->changes[index].contrast;
    return !isnan(row->changes[index].percent) && row->changes[index].verdict != LP_NOISE_UNKNOWN &&
           (lp_diff_measure_at(diff, index)->is_ipc ||
            !(own->base + own->new < LEAST_TESTED_SHARE *(all->base + all->new)));
}

/* All figures of these rows are one family of tests. */
static void give_verdicts(const lp_diff *diff, lp_diff_row *const *rows, unsigned count)
{
    g_autoptr(GArray) chances = g_array_new(FALSE, FALSE, sizeof(double));
    for (unsigned row = 0; row < count; row++)
        for (unsigned i = 0; i < diff->measures->len; i++)
            if (is_tested(diff, rows[row], i))
                g_array_append_vals(chances, &(double){lp_change_chance(&rows[row]->changes[i])},
                                    1);
    lp_adjust_chances((double *)chances->data, chances->len);
    const double *chance = (const double *)chances->data;
    for (unsigned row = 0; row < count; row++)
        for (unsigned i = 0; i < diff->measures->len; i++) {
            lp_change *change = &rows[row]->changes[i];
            if (is_tested(diff, rows[row], i) && *chance++ < LP_FALSE_ALARMS)
                change->verdict = (change->percent > 0) == lp_diff_measure_at(diff, i)->is_ipc
                                      ? LP_BETTER
                                      : LP_WORSE;
        }
}

/* Of several leading measures, the one whose change beyond noise costs most speaks for the row. */
static void sum_up(const lp_diff *diff, lp_diff_row *row)
{
    double largest = 0;
    row->verdict = row->changes[0].verdict;
    for (unsigned i = 0; i < diff->measures->len && lp_diff_measure_at(diff, i)->cost > 0; i++) {
        const lp_change *change = &row->changes[i];
        double shift =
            lp_diff_measure_at(diff, i)->cost * (change->contrast.new - change->contrast.base);
        row->shift += isnan(shift) ? 0 : shift;
        if (change->verdict > LP_WITHIN_NOISE && fabs(shift) > largest) {
            largest = fabs(shift);
            row->verdict = change->verdict;
        }
    }
}

static int most_changed_first(const void *left, const void *right)
{
    const lp_diff_row *a = *(lp_diff_row *const *)left, *b = *(lp_diff_row *const *)right;
    int by_verdict = (b->verdict > LP_WITHIN_NOISE) - (a->verdict > LP_WITHIN_NOISE);
    return by_verdict ? by_verdict
                      : (fabs(a->shift) < fabs(b->shift)) - (fabs(a->shift) > fabs(b->shift));
}

lp_diff *lp_diff_new(const lp_sides *sides, const GArray *measures, const lp_diff_query *query,
                     GError **error)
{
    lp_matched *matched = lp_match_rows(sides, query, error);
    if (!matched)
        return NULL;
    lp_diff *diff = g_new(lp_diff, 1);
    *diff = (lp_diff){measures, matched, g_ptr_array_new_with_free_func(g_free),
                      NULL,     {0, 0},  query->pace};
    for (unsigned i = 0; i < sides->profiles->len; i++)
        diff->runs[lp_side_of(sides, i)] +=
            ((const lp_profile *)sides->profiles->pdata[i])->repeats;
    diff->total = compare_row(diff, matched->total);
    for (unsigned i = 0; i < matched->rows->len; i++)
        g_ptr_array_add(diff->rows, compare_row(diff, matched->rows->pdata[i]));
    give_verdicts(diff, &diff->total, 1);
    give_verdicts(diff, (lp_diff_row **)diff->rows->pdata, diff->rows->len);
    sum_up(diff, diff->total);
    for (unsigned i = 0; i < diff->rows->len; i++)
        sum_up(diff, diff->rows->pdata[i]);
    g_ptr_array_sort(diff->rows, most_changed_first);
    return diff;
}
