/* Loops that wait for the divider. */
#include "driver.h"

KERNEL void normalise(const double *weights, double *shares, int count, double total)
{
    for (int i = 0; i < count; i++)
        shares[i] = weights[i] / total; /* culprit: normalise */
}

KERNEL void normalise_by_product(const double *weights, double *shares, int count, double total)
{
    double inverse = 1 / total;
    for (int i = 0; i < count; i++)
        shares[i] = weights[i] * inverse;
}

void run_normalise(bool cured)
{
    enum { COUNT = 1536 };
    double *weights = random_doubles(COUNT), *shares = random_doubles(COUNT);

    declare((truth){.elements = COUNT,
                    .flops = 1,
                    .trip_count = COUNT,
                    .stride_bytes = 8,
                    .footprint_bytes = 16 * COUNT,
                    .fits_l1 = true});
    while (next_pass()) {
        if (cured)
            normalise_by_product(weights, shares, COUNT, 2301.7);
        else
            normalise(weights, shares, COUNT, 2301.7);
        keep(shares[7]);
    }
}

KERNEL void periodic_neighbours(const int *sites, int *neighbours, int count, int shift, int size)
{
    for (int i = 0; i < count; i++)
        neighbours[i] = (sites[i] + shift) % size; /* culprit: periodic_index */
}

KERNEL void wrapped_neighbours(const int *sites, int *neighbours, int count, int shift, int size)
{
    for (int i = 0; i < count; i++) {
        int site = sites[i] + shift;
        neighbours[i] = site < size ? site : site - size;
    }
}

void run_periodic_index(bool cured)
{
    enum { COUNT = 3072, SIZE = 1000 };
    int *sites = random_indices(COUNT, SIZE), *neighbours = random_indices(COUNT, SIZE);

    declare((truth){.elements = COUNT,
                    .bytes = 8,
                    .trip_count = COUNT,
                    .stride_bytes = 4,
                    .footprint_bytes = 8 * COUNT,
                    .fits_l1 = true});
    while (next_pass()) {
        if (cured)
            wrapped_neighbours(sites, neighbours, COUNT, 700, SIZE);
        else
            periodic_neighbours(sites, neighbours, COUNT, 700, SIZE);
        keep(neighbours[7]);
    }
}
