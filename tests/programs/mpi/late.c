/* late MS: in each of four phases the last rank is late by MS of CPU time, five times over, and
 * before work that all ranks do. With a second argument, the ranks then kill themselves. */
#include "../work.h"

#include <mpi.h>
#include <signal.h>

enum { ROUNDS = 5, LARGE = 2048 };

static int rank, last;
static long ms;
static char buffer[LARGE];

static APART void shared_work(void)
{
    BURN_MS(ms / 5);
}

static APART void late_to_collective(void)
{
    if (rank == last)
        BURN_MS(ms); /* line: before collective */
    shared_work();

    int sum = 0;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* line: collective */
}

static APART void late_to_receive(void)
{
    if (rank == last)
        BURN_MS(ms); /* line: before receive */
    shared_work();

    MPI_Status status;
    if (rank == last)
        MPI_Send(buffer, 8, MPI_CHAR, 0, 1, MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Recv(buffer, 8, MPI_CHAR, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &status); /* line: recv */
}

static APART void late_to_wait(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0)
        MPI_Irecv(buffer, 8, MPI_CHAR, last, 2, MPI_COMM_WORLD, &request);
    if (rank == last) {
        BURN_MS(ms); /* line: before wait */
        shared_work();
        MPI_Isend(buffer, 8, MPI_CHAR, 0, 2, MPI_COMM_WORLD, &request);
    } else {
        shared_work();
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* line: wait */
}

static APART void late_to_send(void)
{
    if (rank == last)
        BURN_MS(ms); /* line: before send */
    shared_work();

    if (rank == 0)
        MPI_Ssend(buffer, LARGE, MPI_CHAR, last, 3, MPI_COMM_WORLD); /* line: send */
    if (rank == last)
        MPI_Recv(buffer, LARGE, MPI_CHAR, 0, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &last);
    last--;
    ms = argument(argc, argv, 1);

    void (*const phases[])(void) = {late_to_collective, late_to_receive, late_to_wait,
                                    late_to_send};
    for (unsigned phase = 0; phase < sizeof phases / sizeof *phases; phase++) {
        MPI_Barrier(MPI_COMM_WORLD);
        for (int round = 0; round < ROUNDS; round++)
            phases[phase]();
    }

    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 2)
        raise(SIGKILL);
    MPI_Finalize();
    return 0;
}
