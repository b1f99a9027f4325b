/* retire MILLIONS [cycles]: `large` retires 3 x MILLIONS million instructions on two lines, 2:1,
 * and `small` MILLIONS million. With `cycles`, it prints the cycles of each by its own counter. */
#include "counter.h"
#include "work.h"

#include <inttypes.h>
#include <stdio.h>

APART void large(uint64_t unit)
{
    RETIRE(2 * unit); /* line: two_units */
    RETIRE(unit);     /* line: one_unit */
}

APART void small(uint64_t unit)
{
    RETIRE(unit); /* line: small */
}

int main(int argc, char **argv)
{
    uint64_t unit = argument(argc, argv, 1) * 1000000;
    int cycles = argc > 2 ? counter_open(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) : -1;
    uint64_t start = counter_read(cycles);
    large(unit);
    uint64_t middle = counter_read(cycles);
    small(unit);
    if (cycles >= 0)
        printf("%" PRIu64 " %" PRIu64 "\n", middle - start, counter_read(cycles) - middle);
    return 0;
}
