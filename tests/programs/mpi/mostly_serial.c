/* Twice, every rank works for 200 ms in one thread, and then for 50 ms in each of two. So 80% of
 * its time is serial, and its threads have an efficiency of 60%. */
#include "../work.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    for (int step = 0; step < 2; step++) {
        BURN_MS(200);
#pragma omp parallel num_threads(2)
        BURN_MS(50);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
