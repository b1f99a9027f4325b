/* Loops that wait for the core, each for one reason, and one that only seems to.
 * usage: core fold|relax|total|shift|wave|pick ELEMENTS PASSES */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define KERNEL __attribute__((noinline))
#else
#define KERNEL __attribute__((noipa))
#endif

enum { SMALL = 1024, MOST = 65536, PERIOD = 256 };

double angles[SMALL], levels[SMALL];
float terms[MOST];
int from[MOST], to[MOST];
unsigned char taken[MOST];
volatile double sink;
volatile int picked;

/* An element takes as long in memory as in the first cache. */
KERNEL double fold(const double *x, long count)
{
    double s = 1;
    for (long i = 0; i < count; i++)
        s = x[i] / (s + 1.5); /* line: fold */
    return s;
}

static void run_fold(int count, long passes)
{
    double *x = malloc(count * sizeof *x);
    for (int i = 0; i < count; i++)
        x[i] = 3 + (i & 7);

    while (passes--)
        sink = fold(x, count);
    free(x);
}

/* A true recurrence, which no flag vectorises. */
KERNEL void relax(void)
{
    for (int i = 1; i < SMALL - 1; i++)
        levels[i] = (levels[i - 1] + levels[i + 1]) / 2.1 + 1; /* line: relax */
}

KERNEL float total(int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += terms[i]; /* line: total */
    return sum;
}

/* Scalar only because the store may change the count. */
KERNEL void shift(int *out, const int *in, const int *count)
{
    for (int i = 0; i < *count; i++) /* line: bound */
        out[i] = in[i] * 3 + 1;      /* line: store */
}

KERNEL void wave(void)
{
    for (int i = 0; i < SMALL; i++)
        levels[i] = exp(angles[i]) + sin(angles[i]); /* line: wave */
}

/* The branch repeats a pattern that is short enough for a real predictor to learn. */
KERNEL void pick(int count)
{
    for (int i = 0; i < count; i++)
        if (taken[i])
            picked = i;
}

static void fill_inputs(void)
{
    for (int i = 0; i < SMALL; i++)
        angles[i] = 0.1 + 0.001 * i;
    for (int i = 0; i < MOST; i++)
        taken[i] = i < PERIOD ? random() >> 8 & 1 : taken[i - PERIOD];
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;

    const char *name = argv[1];
    int count = strtol(argv[2], NULL, 10);
    long passes = strtol(argv[3], NULL, 10);
    if (strcmp(name, "fold") == 0) {
        run_fold(count, passes);
        return 0;
    }

    fill_inputs();
    while (passes--) {
        if (strcmp(name, "relax") == 0)
            relax();
        else if (strcmp(name, "total") == 0)
            sink = total(count);
        else if (strcmp(name, "shift") == 0)
            shift(to, from, &count);
        else if (strcmp(name, "wave") == 0)
            wave();
        else if (strcmp(name, "pick") == 0)
            pick(count);
        else
            return 2;
    }
    return 0;
}
