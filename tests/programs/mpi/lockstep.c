/* lockstep spin|sleep STEPS ALL LAST TURN TALK: in each step every rank works for ALL microseconds,
 * the last rank for LAST more, and one rank, in turns, for TURN more. They meet at a barrier, and
 * then do nothing but communicate for TALK. The times are elapsed ones. At the end it prints what
 * MPI_Wtime has measured: the elapsed time, and for each rank its time outside MPI in each step. */
#include "../work.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static APART void work(long us)
{
    for (int64_t end_ns = wall_ns() + 1000 * us; wall_ns() < end_ns;)
        RETIRE(40000);
}

/* As a library does that gives up its CPU. */
static void sleep_at_barrier(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;)
        usleep(500);
}

static void talk(long us)
{
    int64_t end_ns = wall_ns() + 1000 * us;
    for (int goes_on = us > 0; goes_on;) {
        goes_on = wall_ns() < end_ns;
        MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    long steps = argument(argc, argv, 2), all_us = argument(argc, argv, 3);
    long last_us = argument(argc, argv, 4), turn_us = argument(argc, argv, 5);
    long talk_us = argument(argc, argv, 6);
    double *outside = calloc(steps, sizeof *outside);

    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);

    double start = MPI_Wtime();
    for (long step = 0; step < steps; step++) {
        talk(step > 0 ? talk_us : 0);

        double from = MPI_Wtime();
        work(all_us + (rank == size - 1 ? last_us : 0) + (rank == step % size ? turn_us : 0));
        outside[step] = MPI_Wtime() - from;

        if (strcmp(argv[1], "sleep") == 0)
            sleep_at_barrier();
        else
            MPI_Barrier(MPI_COMM_WORLD);
    }
    double elapsed = MPI_Wtime() - start;

    double *of_all = calloc(size * steps, sizeof *of_all);
    MPI_Gather(outside, (int)steps, MPI_DOUBLE, of_all, (int)steps, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    MPI_Finalize();

    if (rank == 0)
        printf("elapsed %f\n", elapsed);
    for (long i = 0; rank == 0 && i < size * steps; i++)
        printf("%s %f%s", i % steps ? "" : "outside", of_all[i], (i + 1) % steps ? "" : "\n");
    free(of_all);
    free(outside);
    return 0;
}
