/* Loops that vectors would speed up, had the compiler used them. */
#include "driver.h"

#include <math.h>

enum { COUNT = 2048 };

KERNEL void blend(float *out, const float *a, const float *b, float weight, int count)
{
    for (int i = 0; i < count; i++)                   /* culprit: blend */
        out[i] = weight * a[i] + (1 - weight) * b[i]; /* culprit: blend */
}

void run_blend(bool cured)
{
    float *out = random_floats(COUNT), *a = random_floats(COUNT), *b = random_floats(COUNT);
    (void)cured;

    declare((truth){.elements = COUNT,
                    .flops = 3,
                    .trip_count = COUNT,
                    .stride_bytes = 4,
                    .footprint_bytes = 12 * COUNT,
                    .fits_l1 = true});
    while (next_pass()) {
        blend(out, a, b, 0.3F, COUNT);
        keep(out[7]);
    }
}

typedef struct {
    int size, offset;
    int *labels;
} label_map;

/* The store may change the size and the offset, for all that the compiler knows. */
KERNEL void renumber(label_map *map)
{
    for (int i = 0; i < map->size; i++) /* culprit: aliased_bound */
        map->labels[i] ^= map->offset;  /* culprit: aliased_bound */
}

KERNEL void renumber_with_locals(label_map *map)
{
    int size = map->size, offset = map->offset;
    for (int i = 0; i < size; i++)
        map->labels[i] ^= offset;
}

void run_aliased_bound(bool cured)
{
    label_map map = {COUNT, 21, random_indices(COUNT, 1000)};

    declare((truth){.elements = COUNT,
                    .bytes = 8,
                    .trip_count = COUNT,
                    .stride_bytes = 4,
                    .footprint_bytes = 4 * COUNT,
                    .fits_l1 = true});
    while (next_pass()) {
        if (cured)
            renumber_with_locals(&map);
        else
            renumber(&map);
        keep(map.labels[7]);
    }
}

/* The root may have to set errno. */
KERNEL void speeds(const float *restrict u, const float *restrict v, float *restrict out, int count)
{
    for (int i = 0; i < count; i++)                /* culprit: speeds */
        out[i] = sqrtf(u[i] * u[i] + v[i] * v[i]); /* culprit: speeds */
}

void run_speeds(bool cured)
{
    float *u = random_floats(COUNT), *v = random_floats(COUNT), *out = random_floats(COUNT);
    (void)cured;

    declare((truth){.elements = COUNT,
                    .bytes = 12,
                    .trip_count = COUNT,
                    .stride_bytes = 4,
                    .footprint_bytes = 12 * COUNT,
                    .fits_l1 = true});
    while (next_pass()) {
        speeds(u, v, out, COUNT);
        keep(out[7]);
    }
}

KERNEL bool all_below(const int *values, int count, int limit)
{
    for (int i = 0; i < count; i++) /* culprit: early_exit */
        if (values[i] >= limit)     /* culprit: early_exit */
            return false;
    return true;
}

KERNEL bool all_below_without_exit(const int *values, int count, int limit)
{
    int above = 0;
    for (int i = 0; i < count; i++)
        above += values[i] >= limit;
    return above == 0;
}

void run_early_exit(bool cured)
{
    int *values = random_indices(COUNT, 1000);

    declare((truth){.elements = COUNT,
                    .bytes = 4,
                    .trip_count = COUNT,
                    .stride_bytes = 4,
                    .footprint_bytes = 4 * COUNT,
                    .fits_l1 = true});
    while (next_pass()) {
        if (cured)
            keep(all_below_without_exit(values, COUNT, 1000));
        else
            keep(all_below(values, COUNT, 1000));
    }
}
