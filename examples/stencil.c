/* Heat spreading over a square plate, computed twice with the same arithmetic: once along the
 * rows, as the grid lies in memory, and once down the columns, which misses the cache.
 *
 *     stencil [SIZE [STEPS [both|slow|fast]]]
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef void sweep_function(long n, const double old[n][n], double out[n][n]);

static void sweep_rows(long n, const double old[n][n], double out[n][n])
{
    for (long i = 1; i < n - 1; i++)
        for (long j = 1; j < n - 1; j++)
            out[i][j] = 0.25 * (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]);
}

static void sweep_columns(long n, const double old[n][n], double out[n][n])
{
    for (long j = 1; j < n - 1; j++)
        for (long i = 1; i < n - 1; i++)
            out[i][j] = 0.25 * (old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]);
}

static const struct {
    const char *name;
    sweep_function *sweep;
} variants[] = {{"slow", sweep_columns}, {"fast", sweep_rows}};

/* The top edge is hot. The rest is lukewarm, not zero, which would bring slow denormals. */
static void reset_plate(long n, double plate[n][n])
{
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++)
            plate[i][j] = i == 0 ? 100 : 20;
}

/* The temperature just below the middle of the hot edge, after all steps. */
static double simulate(sweep_function *sweep, long n, long steps, double plates[2][n][n])
{
    reset_plate(n, plates[0]);
    reset_plate(n, plates[1]);
    for (long step = 0; step < steps; step++)
        sweep(n, plates[step % 2], plates[(step + 1) % 2]);
    return plates[steps % 2][1][n / 2];
}

static long number(const char *text)
{
    char *end = NULL;
    long value = strtol(text, &end, 10);
    return *end ? -1 : value;
}

int main(int argc, char **argv)
{
    long n = argc > 1 ? number(argv[1]) : 2048;
    long steps = argc > 2 ? number(argv[2]) : 20;
    const char *wanted = argc > 3 ? argv[3] : "both";
    int both = strcmp(wanted, "both") == 0;
    if (argc > 4 || n < 3 || n > 1000000 || steps < 1 ||
        !(both || strcmp(wanted, "slow") == 0 || strcmp(wanted, "fast") == 0)) {
        fprintf(stderr, "usage: stencil [SIZE [STEPS [both|slow|fast]]]\n");
        return 2;
    }
    void *plates = malloc(sizeof(double[2][n][n]));
    if (!plates) {
        perror("stencil");
        return 1;
    }
    for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
        if (!both && strcmp(wanted, variants[i].name) != 0)
            continue;
        clock_t start = clock();
        double temperature = simulate(variants[i].sweep, n, steps, plates);
        printf("%s: %.6f degrees after %ld steps, %.2f s\n", variants[i].name, temperature, steps,
               (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    free(plates);
    return 0;
}
