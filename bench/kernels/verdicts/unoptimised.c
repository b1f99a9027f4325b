/* Sound code, to be built without optimisation. */
#include "driver.h"

KERNEL void diffuse(const double *old, double *new, int n)
{
    for (int i = 1; i < n - 1; i++) {
        for (int j = 1; j < n - 1; j++) {                    /* culprit: debug_stencil */
            int k = i * n + j;                               /* culprit: debug_stencil */
            double across = old[k - 1] + old[k + 1];         /* culprit: debug_stencil */
            new[k] = (across + old[k - n] + old[k + n]) / 4; /* culprit: debug_stencil */
        }
    }
}

void run_debug_stencil(bool cured)
{
    enum { N = 130 };
    double *old = random_doubles(N * N), *new = random_doubles(N * N);
    (void)cured;

    declare(
        (truth){.elements = (N - 2) * (N - 2), .flops = 4, .trip_count = N - 2, .stride_bytes = 8});
    while (next_pass()) {
        diffuse(old, new, N);
        keep(new[N + 7]);
    }
}
