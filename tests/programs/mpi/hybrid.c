/* hybrid MS: in each rank, OpenMP's thread 0 works for MS and thread 1 for three times that. */
#include "../work.h"

#include <mpi.h>
#include <omp.h>

static APART void in_parallel(long ms)
{
#pragma omp parallel num_threads(2)
    {
        long own_ms = omp_get_thread_num() == 1 ? 3 * ms : ms;
        BURN_MS(own_ms); /* line: body */
    }
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    in_parallel(argument(argc, argv, 1));
    return MPI_Finalize();
}
