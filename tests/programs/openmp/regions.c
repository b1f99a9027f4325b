/* regions MS: two threads go through each kind of work twice. In all, `in_serial` takes one thread
 * 2 MS, `in_uneven` one 2 MS and the other 6 MS, `in_even` each 2 MS, and `in_single` one 4 MS. */
#include "../work.h"

static APART void in_serial(long ms)
{
    BURN_MS(ms); /* line: serial */
}

static APART void in_uneven(long ms)
{
    BURN_MS(ms); /* line: uneven */
}

static APART void in_even(long ms)
{
    BURN_MS(ms);
}

static APART void in_single(long ms)
{
    BURN_MS(ms); /* line: single */
}

/* Hardly any sample falls in the bodies themselves. */
static APART void step(long ms)
{
    in_serial(ms);

#pragma omp parallel for num_threads(2) schedule(static, 1) /* line: first region */
    for (long thread = 0; thread < 2; thread++)
        in_uneven(thread ? ms : 3 * ms);

#pragma omp parallel num_threads(2) /* line: second region */
    in_even(ms);

#pragma omp parallel num_threads(2) /* line: third region */
#pragma omp master
    in_single(2 * ms);
}

int main(int argc, char **argv)
{
    step(argument(argc, argv, 1));
    step(argument(argc, argv, 1));
    return 0;
}
