/* Loops with nothing to cure, though some look like those that have. */
#include "driver.h"

enum { COUNT = 1536 };

KERNEL void axpy(double *restrict y, const double *restrict x, double a, size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] += a * x[i]; /* healthy: axpy */
}

void run_axpy(bool cured)
{
    double *y = random_doubles(COUNT), *x = random_doubles(COUNT);
    (void)cured;

    declare((truth){.elements = COUNT,
                    .flops = 2,
                    .trip_count = COUNT,
                    .stride_bytes = 8,
                    .footprint_bytes = 16 * COUNT,
                    .fits_l1 = true});
    while (next_pass())
        axpy(y, x, 1e-3, COUNT);
}

typedef double lanes __attribute__((vector_size(32)));
enum { TILE_ROWS = 4, TILE_VECTORS = 3, TILE_COLUMNS = 4 * TILE_VECTORS, DEPTH = 192 };

/* A tile of the product stays in registers, while packed panels of both factors stream by. */
KERNEL void multiply_tile(const double *a, const lanes *b, lanes *restrict c, long depth)
{
    lanes tile[TILE_ROWS][TILE_VECTORS] = {0};
    for (long k = 0; k < depth; k++)
        for (int i = 0; i < TILE_ROWS; i++)
            for (int j = 0; j < TILE_VECTORS; j++)
                tile[i][j] += a[k * TILE_ROWS + i] * b[k * TILE_VECTORS + j]; /* healthy: tiles */

    for (int i = 0; i < TILE_ROWS; i++)
        for (int j = 0; j < TILE_VECTORS; j++)
            c[i * TILE_VECTORS + j] = tile[i][j];
}

void run_tiles(bool cured)
{
    enum { N = 96, TILE = TILE_ROWS * TILE_COLUMNS };
    double *a = random_doubles(N * DEPTH), *b = random_doubles(N * DEPTH);
    double *c = random_doubles(N * N);
    (void)cured;

    declare((truth){.elements = N * N / TILE * DEPTH,
                    .flops = 2 * TILE,
                    .trip_count = DEPTH,
                    .footprint_bytes = 8 * DEPTH * (TILE_ROWS + TILE_COLUMNS),
                    .fits_l1 = true});
    while (next_pass()) {
        lanes *tile = (lanes *)c;
        for (long j = 0; j < N; j += TILE_COLUMNS)
            for (long i = 0; i < N; i += TILE_ROWS, tile += TILE_ROWS * TILE_VECTORS)
                multiply_tile(a + i * DEPTH, (lanes *)(b + j * DEPTH), tile, DEPTH);
    }
}

KERNEL int list_marked(const uint8_t *marks, int *listed, int count)
{
    int found = 0;
    for (int i = 0; i < count; i++) {
        if (marks[i]) /* healthy: steady_branch patterned_branch */
            listed[found++] = i;
    }
    return found;
}

static void list_pattern(const char *pattern, int period)
{
    uint8_t *marks = allocate(COUNT, 1);
    int *listed = allocate(COUNT, sizeof *listed);
    for (int i = 0; i < COUNT; i++)
        marks[i] = pattern[i % period] == 'x';

    declare((truth){.elements = COUNT, .trip_count = COUNT});
    while (next_pass())
        keep(list_marked(marks, listed, COUNT));
}

void run_steady_branch(bool cured)
{
    (void)cured;
    list_pattern("x", 1);
}

/* Taken half of the time, as a random branch is. */
void run_patterned_branch(bool cured)
{
    (void)cured;
    list_pattern("xx.x..x.", 8);
}

KERNEL void look_up(uint8_t *restrict out, const uint8_t *in, const uint8_t *table, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = table[in[i]]; /* healthy: small_table */
}

void run_small_table(bool cured)
{
    enum { PIXELS = 8192 };
    uint8_t *out = random_bytes(PIXELS), *in = random_bytes(PIXELS), *table = random_bytes(256);
    (void)cured;

    declare((truth){.elements = PIXELS, .bytes = 3, .trip_count = PIXELS, .fits_l1 = true});
    while (next_pass())
        look_up(out, in, table, PIXELS);
}

/* Each element is a chain, but no element waits for another. */
KERNEL void polynomial(double *restrict y, const double *restrict x, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        double t = x[i];
        double high = ((0.0002 * t + 0.0014) * t + 0.0083) * t + 0.0417;
        y[i] = (((high * t + 0.1667) * t + 0.51) * t + 1.01) * t + 0.99; /* healthy: polynomial */
    }
}

void run_polynomial(bool cured)
{
    double *y = random_doubles(COUNT), *x = random_doubles(COUNT);
    (void)cured;

    declare((truth){.elements = COUNT,
                    .flops = 14,
                    .trip_count = COUNT,
                    .stride_bytes = 8,
                    .footprint_bytes = 16 * COUNT,
                    .fits_l1 = true});
    while (next_pass())
        polynomial(y, x, COUNT);
}

KERNEL void power(float *restrict out, const float *restrict pairs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        float real = pairs[2 * i], imaginary = pairs[2 * i + 1];
        out[i] = real * real + imaginary * imaginary; /* healthy: interleaved */
    }
}

void run_interleaved(bool cured)
{
    float *out = random_floats(COUNT), *pairs = random_floats(2 * COUNT);
    (void)cured;

    declare((truth){.elements = COUNT,
                    .flops = 3,
                    .trip_count = COUNT,
                    .footprint_bytes = 12 * COUNT,
                    .fits_l1 = true});
    while (next_pass())
        power(out, pairs, COUNT);
}

KERNEL uint32_t checksum(const uint32_t *words, size_t count)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += words[i] ^ words[i] >> 7; /* healthy: checksum */
    return sum;
}

void run_checksum(bool cured)
{
    enum { WORDS = 6144 };
    uint32_t *words = (uint32_t *)random_indices(WORDS, 1 << 30);
    (void)cured;

    declare((truth){
        .elements = WORDS, .trip_count = WORDS, .stride_bytes = 4, .footprint_bytes = 4 * WORDS});
    while (next_pass())
        keep(checksum(words, WORDS));
}
