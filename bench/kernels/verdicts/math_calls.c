/* Loops whose time is in the math library. */
#include "driver.h"

#include <math.h>

enum { COUNT = 1024 };

KERNEL void viscosity(const double *temperature, double *mu, int count)
{
    for (int i = 0; i < count; i++) {
        double t = temperature[i];
        double growth = pow(t, 1.5); /* culprit: viscosity */
        mu[i] = 1.458e-6 * growth;
    }
}

KERNEL void viscosity_by_root(const double *temperature, double *mu, int count)
{
    for (int i = 0; i < count; i++) {
        double t = temperature[i];
        mu[i] = 1.458e-6 * t * sqrt(t);
    }
}

void run_viscosity(bool cured)
{
    double *temperature = random_doubles(COUNT), *mu = random_doubles(COUNT);

    declare((truth){.elements = COUNT, .trip_count = COUNT, .stride_bytes = 8});
    while (next_pass()) {
        if (cured)
            viscosity_by_root(temperature, mu, COUNT);
        else
            viscosity(temperature, mu, COUNT);
        keep(mu[7]);
    }
}

KERNEL float entropy(const float *p, size_t count)
{
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum -= p[i] * logf(p[i]); /* culprit: entropy */
    return sum;
}

void run_entropy(bool cured)
{
    float *p = random_floats(COUNT);
    (void)cured;

    declare((truth){.elements = COUNT, .trip_count = COUNT, .stride_bytes = 4});
    while (next_pass())
        keep(entropy(p, COUNT));
}
