#include "analysis/statistics.h"

#include <math.h>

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
