/* hybrid MS: in each rank, OpenMP's thread 0 works for MS and thread 1 for three times that. */
#include "../work.h"

#include <mpi.h>

static APART void in_parallel(long ms)
{
#pragma omp parallel for num_threads(2) schedule(static, 1)
    for (long thread = 0; thread < 2; thread++)
        BURN_MS(thread ? 3 * ms : ms); /* line: body */
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    in_parallel(argument(argc, argv, 1));
    return MPI_Finalize();
}
