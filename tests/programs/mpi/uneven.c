/* uneven MS [abort|crash|stay]: each rank works for MS, the last for three times that, and all meet
 * at a barrier. Then the last rank calls MPI_Abort or crashes, or all say "worked" and sleep. */
#include "../work.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static APART void uneven(long ms)
{
    BURN_MS(ms); /* line: uneven */
}

static APART void only_on_last(long ms)
{
    BURN_MS(ms);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long ms = argument(argc, argv, 1);
    const char *ending = argc > 2 ? argv[2] : "";
    int is_last = rank == size - 1;

    uneven(is_last ? 3 * ms : ms);
    if (is_last)
        only_on_last(10);
    MPI_Barrier(MPI_COMM_WORLD); /* line: barrier */

    if (is_last && strcmp(ending, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (is_last && strcmp(ending, "crash") == 0)
        raise(SIGSEGV);
    if (*ending && write(STDOUT_FILENO, "worked\n", 7) == 7)
        for (;;)
            pause();
    MPI_Finalize();
    printf("rank %d of %d\n", rank, size);
    return 0;
}
