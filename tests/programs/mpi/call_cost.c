/* Loops of MPI's fastest calls, within one rank, for bench/mpi_calls.py. Prints the nanoseconds of
 * a call in the best of many batches, which nothing has interrupted.
 *
 * usage: call_cost [blocking|requests|allreduce|test] */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { BATCHES = 100, TURNS = 1000 };

static MPI_Comm comm;
static MPI_Request pending;
static double out, in;

/* Each returns the number of its calls. */
static int blocking(void)
{
    MPI_Sendrecv(&out, 1, MPI_DOUBLE, 0, 0, &in, 1, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);
    return 1;
}

static int requests(void)
{
    MPI_Request request;
    MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, comm, &request);
    MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return 3;
}

static int allreduce(void)
{
    MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, comm);
    return 1;
}

static int test(void)
{
    int is_done;
    MPI_Test(&pending, &is_done, MPI_STATUS_IGNORE);
    return 1;
}

static double best_ns(int (*turn)(void))
{
    double best = 1e9;

    for (int batch = 0; batch < BATCHES; batch++) {
        int calls = 0;
        double start = MPI_Wtime();
        for (int i = 0; i < TURNS; i++)
            calls += turn();

        double ns = 1e9 * (MPI_Wtime() - start) / calls;
        if (ns < best)
            best = ns;
    }
    return best;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*turn)(void);
    } loops[] = {
        {"blocking", blocking}, {"requests", requests}, {"allreduce", allreduce}, {"test", test}};

    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 1, comm, &pending);

    for (size_t i = 0; i < sizeof loops / sizeof *loops; i++)
        if (argc < 2 || strcmp(argv[1], loops[i].name) == 0)
            printf("cost %s %.1f\n", loops[i].name, best_ns(loops[i].turn));

    MPI_Send(&out, 1, MPI_DOUBLE, 0, 1, comm);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
