/* Two threads count in one cache line. usage: shared_line STEPS */
#include <omp.h>
#include <stdlib.h>

_Alignas(128) long tallies[2];

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;

    long steps = strtol(argv[1], NULL, 10);
#pragma omp parallel num_threads(2)
    {
        long *mine = tallies + omp_get_thread_num();
        for (long i = 0; i < steps; i++)
            __atomic_fetch_add(mine, 1, __ATOMIC_RELAXED); /* line: count */
    }
    return 0;
}
