/* Loops in which each turn waits for the result of the last. */
#include "driver.h"

KERNEL float dot(const float *x, const float *y, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += x[i] * y[i]; /* culprit: dot_product */
    return sum;
}

void run_dot_product(bool cured)
{
    enum { COUNT = 3072 };
    float *x = random_floats(COUNT), *y = random_floats(COUNT);
    (void)cured;

    declare((truth){.elements = COUNT,
                    .flops = 2,
                    .trip_count = COUNT,
                    .stride_bytes = 4,
                    .footprint_bytes = 8 * COUNT,
                    .fits_l1 = true});
    while (next_pass())
        keep(dot(x, y, COUNT));
}

KERNEL void low_pass(const float *in, float *out, size_t count, float weight)
{
    float level = 0;
    for (size_t i = 0; i < count; i++) {
        level += weight * (in[i] - level); /* culprit: low_pass */
        out[i] = level;
    }
}

KERNEL void low_pass_four(const float *restrict in, float *restrict out, size_t count, float weight)
{
    float level[4] = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t channel = 0; channel < 4; channel++) {
            level[channel] += weight * (in[channel * count + i] - level[channel]);
            out[channel * count + i] = level[channel];
        }
}

/* The twin filters the four channels side by side. */
void run_low_pass(bool cured)
{
    enum { COUNT = 800, CHANNELS = 4 };
    float *in = random_floats(CHANNELS * COUNT), *out = random_floats(CHANNELS * COUNT);

    declare((truth){.elements = CHANNELS * COUNT,
                    .flops = 3,
                    .trip_count = COUNT,
                    .stride_bytes = 4,
                    .footprint_bytes = 8 * COUNT,
                    .fits_l1 = true});
    while (next_pass()) {
        if (cured)
            low_pass_four(in, out, COUNT, 0.1F);
        else
            for (size_t channel = 0; channel < CHANNELS; channel++)
                low_pass(in + channel * COUNT, out + channel * COUNT, COUNT, 0.1F);
        keep(out[CHANNELS * COUNT - 1]);
    }
}

static uint64_t mix(uint64_t hash, uint8_t byte)
{
    return (hash ^ byte) * 0x100000001b3; /* culprit: record_hashes */
}

KERNEL uint64_t hash_record(const uint8_t *record, size_t size)
{
    uint64_t hash = 1;
    for (size_t i = 0; i < size; i++)
        hash = mix(hash, record[i]); /* culprit: record_hashes */
    return hash;
}

KERNEL uint64_t hash_four_records(const uint8_t *records, size_t size)
{
    uint64_t a = 1, b = 1, c = 1, d = 1;
    for (size_t i = 0; i < size; i++) {
        a = mix(a, records[i]);
        b = mix(b, records[size + i]);
        c = mix(c, records[2 * size + i]);
        d = mix(d, records[3 * size + i]);
    }
    return a + b + c + d;
}

void run_record_hashes(bool cured)
{
    enum { SIZE = 4000, RECORDS = 4 };
    uint8_t *records = random_bytes(RECORDS * SIZE);

    declare((truth){.elements = RECORDS * SIZE,
                    .bytes = 1,
                    .trip_count = SIZE,
                    .stride_bytes = 1,
                    .footprint_bytes = SIZE,
                    .fits_l1 = true});
    while (next_pass()) {
        uint64_t sum = 0;
        if (cured)
            sum = hash_four_records(records, SIZE);
        else
            for (size_t record = 0; record < RECORDS; record++)
                sum += hash_record(records + record * SIZE, SIZE);
        keep(sum);
    }
}
