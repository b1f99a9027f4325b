/* The exchange of bindings.py, as C or C++. Given an argument, rank 0 is then killed in a receive.
 */
#include <mpi.h>
#include <signal.h>
#include <time.h>

static void die_soon(void)
{
    struct sigevent event = {0};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = SIGKILL;

    /* Of CPU time, which the receive spends in spinning. */
    timer_t timer;
    struct itimerspec when = {{0, 0}, {0, 100000000}};
    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer);
    timer_settime(timer, 0, &when, NULL);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Comm reversed;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed); /* line: MPI_Comm_split */

    double out[100] = {rank + 1.0}, in[100];
    for (int turn = 0; turn < 5; turn++) {
        MPI_Request both[2];
        MPI_Irecv(in, 100, MPI_DOUBLE, MPI_ANY_SOURCE, 0, reversed, both);  /* line: MPI_Irecv */
        MPI_Isend(out, 10 + rank, MPI_DOUBLE, rank, 0, reversed, both + 1); /* line: MPI_Isend */
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE);                          /* line: MPI_Waitall */
    }

    MPI_Allreduce(MPI_IN_PLACE, out, 3, MPI_DOUBLE, MPI_SUM, reversed); /* line: MPI_Allreduce */
    MPI_Barrier(MPI_COMM_WORLD);                                        /* line: MPI_Barrier */

    if (argc > 1) {
        if (rank == 0)
            die_soon();
        MPI_Recv(in, 1, MPI_DOUBLE, rank, 0, reversed, MPI_STATUS_IGNORE); /* line: never ends */
    }
    MPI_Finalize();
    return out[0] != 3;
}
