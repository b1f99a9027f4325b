/* habits MODE MS: ranks that meet at a barrier after each of four steps.
 *   serial  one thread works for 4 MS, and then two for MS each
 *   turns   one rank works for 4 MS, and in the next step another
 *   even    each rank works for 4 MS */
#include "../work.h"

#include <mpi.h>
#include <string.h>

static APART void serial_part(long ms)
{
    BURN_MS(ms); /* line: serial */
}

static APART void parallel_part(long ms)
{
    BURN_MS(ms);
}

static APART void in_turn(long ms)
{
    BURN_MS(ms); /* line: turn */
}

int main(int argc, char **argv)
{
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long ms = argument(argc, argv, 2);

    for (int step = 0; step < 4; step++) {
        if (strcmp(argv[1], "serial") == 0) {
            serial_part(4 * ms);
#pragma omp parallel num_threads(2)
            parallel_part(ms);
        } else if (strcmp(argv[1], "even") == 0 || step % ranks == rank) {
            in_turn(4 * ms);
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
