#include "analysis/base/ratio.h"

#include <math.h>

static const double z = 1.959964;

/* Kish's effective size, for unequal weights. A row of only light samples may have missed the
 * heavy ones by chance, so none counts as lighter than the usual one. */
static double equal_samples(const lp_estimate *estimate)
{
    const lp_tally *tally = &estimate->tally;
    return tally->weight / fmax(tally->squares / tally->weight, estimate->usual_weight);
}

/* Weights that differ only a little, as between kinds of core, must not cost a row its ratios. */
double lp_usable_samples(const lp_estimate *estimate)
{
    return estimate->tally.weight > 0 ? fmin(estimate->tally.samples, 2 * equal_samples(estimate))
                                      : 0;
}

/* The number of Poisson counts that would be as noisy as this estimate.
 *
 * The period is fixed, so the run's number of samples is too, and a row's is binomial: its
 * relative variance is (1 - p) / n, where p is the row's part of the total. Even at p = 1 the last
 * period is cut short, which p / n^2 covers. */
static double effective_count(const lp_estimate *estimate)
{
    const lp_tally *tally = &estimate->tally;
    if (tally->weight <= 0)
        return 0;
    double n = equal_samples(estimate);
    double p = estimate->total > 0 ? fmin(tally->unscaled / estimate->total, 1) : 0;
    return 1 / ((1 - p) / n + p / (n * n));
}

/* Given the sum of two Poisson counts, the first is binomial. Wilson's interval for its share
 * gives one for the odds, and holds down to a count of 0. */
lp_ratio lp_ratio_of(const lp_estimate *above, const lp_estimate *below, double least_above)
{
    double a = effective_count(above), b = effective_count(below);
    if (lp_usable_samples(below) < LP_LEAST_SAMPLES || lp_usable_samples(above) < least_above ||
        b == 0)
        return (lp_ratio){NAN, NAN, NAN};
    double unit = (a > 0 ? above->tally.weight / a : above->usual_weight) * b / below->tally.weight;
    double spread = z * sqrt(a * b / (a + b) + z * z / 4), shift = z * z / 2;
    return (lp_ratio){
        .value = above->tally.weight / below->tally.weight,
        .low = a > 0 ? unit * (a + shift - spread) / (b + shift + spread) : 0,
        .high = unit * (a + shift + spread) / (b + shift - spread),
    };
}

/* The score interval of a Poisson count, which is Wilson's against an exact denominator. */
lp_ratio lp_count_of(const lp_estimate *estimate)
{
    double weight = estimate->tally.weight, n = effective_count(estimate);
    if (n == 0) /* a row cannot hold more than the whole run */
        return (lp_ratio){0, 0, fmin(z * z * estimate->usual_weight, estimate->total)};
    double spread = z * sqrt(n + z * z / 4), middle = n + z * z / 2;
    return (lp_ratio){weight, weight / n * (middle - spread), weight / n * (middle + spread)};
}
