/* Walks across the rows of a matrix, and rows that fall into the same sets of a cache. */
#include "driver.h"

KERNEL void column_sums(const double *matrix, double *restrict sums, int rows, int columns)
{
    for (int j = 0; j < columns; j++) {
        double sum = 0;
        for (int i = 0; i < rows; i++)
            sum += matrix[(size_t)i * columns + j]; /* culprit: column_sums */
        sums[j] = sum;
    }
}

KERNEL void column_sums_by_rows(const double *matrix, double *restrict sums, int rows, int columns)
{
    for (int j = 0; j < columns; j++)
        sums[j] = 0;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++)
            sums[j] += matrix[(size_t)i * columns + j];
}

void run_column_sums(bool cured)
{
    enum { ROWS = 6000, COLUMNS = 1000 };
    double *matrix = random_doubles(ROWS * COLUMNS), *sums = random_doubles(COLUMNS);

    declare((truth){.elements = ROWS * COLUMNS,
                    .flops = 1,
                    .trip_count = ROWS,
                    .stride_bytes = 8 * COLUMNS,
                    .footprint_bytes = 64 * ROWS});
    while (next_pass()) {
        if (cured)
            column_sums_by_rows(matrix, sums, ROWS, COLUMNS);
        else
            column_sums(matrix, sums, ROWS, COLUMNS);
        keep(sums[7]);
    }
}

KERNEL void multiply(const double *a, const double *b, double *restrict c, long m, long n, long p)
{
    for (long i = 0; i < m; i++)
        for (long j = 0; j < p; j++) {
            double sum = 0;
            for (long k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * p + j]; /* culprit: matrix_product */
            c[i * p + j] = sum;
        }
}

KERNEL void multiply_by_rows(const double *a, const double *b, double *restrict c, long m, long n,
                             long p)
{
    for (long i = 0; i < m; i++) {
        for (long j = 0; j < p; j++)
            c[i * p + j] = 0;
        for (long k = 0; k < n; k++)
            for (long j = 0; j < p; j++)
                c[i * p + j] += a[i * n + k] * b[k * p + j];
    }
}

void run_matrix_product(bool cured)
{
    enum { M = 2, N = 4000, P = 600 };
    double *a = random_doubles(M * N), *b = random_doubles(N * P), *c = random_doubles(M * P);

    declare((truth){.elements = M * N * P,
                    .flops = 2,
                    .trip_count = N,
                    .stride_bytes = 8 * P,
                    .footprint_bytes = (64 + 8) * N});
    while (next_pass()) {
        if (cured)
            multiply_by_rows(a, b, c, M, N, P);
        else
            multiply(a, b, c, M, N, P);
        keep(c[7]);
    }
}

KERNEL void scale_columns(float *image, const float *gain, int height, int width, size_t pitch)
{
    for (int x = 0; x < width; x++) {
        float factor = gain[x];
        for (int y = 0; y < height; y++)
            image[y * pitch + x] *= factor; /* culprit: image_columns */
    }
}

/* A column would fit the first cache, but all its lines are in one set. The twin pads the rows. */
void run_image_columns(bool cured)
{
    enum { HEIGHT = 256, WIDTH = 256, PITCH = 1024 };
    size_t pitch = cured ? PITCH + 16 : PITCH;
    float *image = random_floats(HEIGHT * pitch), *gain = random_floats(WIDTH);
    for (int x = 0; x < WIDTH; x++)
        gain[x] = -1;

    declare((truth){.elements = HEIGHT * WIDTH,
                    .flops = 1,
                    .trip_count = HEIGHT,
                    .stride_bytes = 4 * PITCH,
                    .footprint_bytes = 64 * HEIGHT});
    while (next_pass()) {
        scale_columns(image, gain, HEIGHT, WIDTH, pitch);
        keep(image[7]);
    }
}
