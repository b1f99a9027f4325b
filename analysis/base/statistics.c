#include "analysis/base/statistics.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

/* Student's t is as good as normal with so many degrees of freedom. */
#define MOST_FREEDOM 1000

/* Welford's update, which keeps its precision for large counts that barely differ. */
void lp_moments_add(lp_moments *moments, double value)
{
    double distance = value - moments->mean;
    moments->mean += distance / ++moments->n;
    moments->squares += distance * (value - moments->mean);
}

double lp_moments_margin(const lp_moments *moments)
{
    static _Thread_local double known_n, known_bound; /* every row of a table asks the same */
    if (moments->n < 2)
        return NAN;
    if (moments->n != known_n)
        known_bound = lp_student_bound(0.025, (known_n = moments->n) - 1);
    return known_bound * sqrt(moments->squares / (moments->n - 1) / moments->n);
}

/* The regularised incomplete beta function, by its hypergeometric series (DLMF 8.17.8). */
static double beta_share(double x, double a, double b)
{
    if (x > (a + 1) / (a + b + 2))
        return 1 - beta_share(1 - x, b, a);
    double sum = 1, term = 1;
    for (int n = 0; term > 1e-14 * sum; n++)
        sum += term *= x * (a + b + n) / (a + 1 + n);
    return sum * exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a + 1) - lgamma(b));
}

double lp_student_tail(double t, double freedom)
{
    double half = beta_share(freedom / (freedom + t * t), freedom / 2, 0.5) / 2;
    return t > 0 ? half : 1 - half;
}

double lp_student_bound(double tail, double freedom)
{
    double low = 1e-9, high = 1e12;
    for (int i = 0; i < 48; i++) {
        double middle = sqrt(low * high);
        *(lp_student_tail(middle, freedom) > tail ? &low : &high) = middle;
    }
    return high;
}

void lp_series_add(lp_series *series, double value, double variance)
{
    lp_moments_add(&series->runs, value);
    series->within += variance;
}

static double variance_of_mean(const lp_series *own, const lp_series *other)
{
    const lp_moments *runs = own->runs.n > 1 ? &own->runs : &other->runs;
    double between = runs->n > 1 ? runs->squares / (runs->n - 1) : 0;
    return fmax(between, own->within / own->runs.n) / own->runs.n;
}

lp_contrast lp_contrast_of(const lp_series *base, const lp_series *new)
{
    double m = base->runs.n, n = new->runs.n;
    double a = variance_of_mean(base, new), b = variance_of_mean(new, base);
    double freedom =
        m > 1 && n > 1 ? (a + b) * (a + b) / (a * a / (m - 1) + b * b / (n - 1)) : fmax(m, n) - 1;
    return (lp_contrast){m ? base->runs.mean : NAN, n ? new->runs.mean : NAN, a, b,
                         freedom >= 1 ? fmin(freedom, MOST_FREEDOM) : MOST_FREEDOM};
}

double lp_contrast_chance(const lp_contrast *contrast, double factor)
{
    double t = (contrast->new - factor * contrast->base) /
               sqrt(contrast->new_variance + factor * factor * contrast->base_variance);
    return isnan(t) ? 0.5 : lp_student_tail(t, contrast->freedom);
}

/* A table asks for thousands, so tenths of a degree share a bound. */
static double usual_bound(double freedom)
{
    static _Thread_local float known[10 * MOST_FREEDOM + 1];
    unsigned tenths = (unsigned)(10 * freedom + 1e-6);
    if (known[tenths] == 0)
        known[tenths] = (float)lp_student_bound(0.025, tenths / 10.0);
    return known[tenths];
}

/* The factors r with (new - r base)^2 <= t^2 (new_variance + r^2 base_variance). */
void lp_contrast_interval(const lp_contrast *contrast, double *low, double *high)
{
    double t = usual_bound(contrast->freedom), x = contrast->base, y = contrast->new;
    double x_noise = t * t * contrast->base_variance, y_noise = t * t * contrast->new_variance;
    double a = x * x - x_noise, c = y * y - y_noise;
    double sum = x * y + sqrt(fmax(x_noise * c + y_noise * x * x, 0));
    *low = c > 0 ? c / sum : 0;
    *high = a > 0 ? sum / a : INFINITY;
}

static int compare_chances(const void *left, const void *right)
{
    double a = **(double *const *)left, b = **(double *const *)right;
    return (a > b) - (a < b);
}

void lp_adjust_chances(double *chances, unsigned count)
{
    g_autofree double **order = g_new(double *, count + 1);
    for (unsigned i = 0; i < count; i++)
        order[i] = &chances[i];
    qsort(order, count, sizeof *order, compare_chances);
    double highest = 0;
    for (unsigned i = 0; i < count; i++)
        *order[i] = highest = fmin(fmax(highest, *order[i] * (count - i)), 1);
}
