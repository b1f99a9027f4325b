#include "analysis/diff/absence.h"

#include <math.h>

/* Of the finding's own share: what may be left of a function that is gone, and by how much one
 * that stays must change. */
#define MOST_LEFT 0.25
#define LEAST_CHANGE 0.15

static double samples_of(lp_function_cost cost)
{
    return cost.all_samples * cost.percent / 100;
}

static double amount_of(lp_function_cost cost)
{
    return cost.all_amount * cost.percent / 100;
}

/* No sample at all allows for three, at 95%. The share alone also falls if other code gets slower,
 * and the amount alone if the run is shorter. */
static gboolean has_vanished(const lp_absence *a)
{
    double most_percent = a->without.percent + 100 * 3 / a->without.all_samples;
    return most_percent <= MOST_LEFT * a->percent &&
           most_percent * a->without.all_amount <= MOST_LEFT * a->percent * a->with.all_amount;
}

static gboolean is_judged(const lp_absence *a)
{
    return a->has_as_much_evidence && a->without.is_studied &&
           samples_of(a->without) >= LP_LEAST_SAMPLES_FOR_ABSENCE;
}

/* Beyond two standard deviations of Poisson counts. */
static gboolean exceeds(lp_function_cost more, lp_function_cost less, double least_amount)
{
    double noise =
        hypot(amount_of(more) / sqrt(samples_of(more)), amount_of(less) / sqrt(samples_of(less)));
    return amount_of(more) - amount_of(less) > fmax(2 * noise, least_amount);
}

static double least_change(const lp_absence *a)
{
    return LEAST_CHANGE * a->with.all_amount * a->percent / 100;
}

gboolean lp_shows_absence(const lp_absence *absence)
{
    return has_vanished(absence) ||
           (is_judged(absence) && exceeds(absence->with, absence->without, least_change(absence)));
}

gboolean lp_shows_earlier_absence(const lp_absence *absence)
{
    gboolean was_hidden = absence->is_replaced && is_judged(absence) &&
                          exceeds(absence->without, absence->with, least_change(absence));
    return was_hidden || lp_shows_absence(absence);
}
