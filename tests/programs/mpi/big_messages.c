/* big_messages MS: for so long the ranks exchange 8 MB, with a little work in between. With 0, rank
 * r touches (r + 1) x 100 MiB of a static array instead. Each prints its number, its share of time
 * in MPI and its peak resident size in bytes. */
#include "../work.h"

#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

enum { COUNT = 1 << 20, MIB = 1 << 20 };

char ballast[200 * MIB];
static double sent[COUNT], received[COUNT];

int main(int argc, char **argv)
{
    double seconds = (double)argument(argc, argv, 1) / 1000;
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    double start = MPI_Wtime(), in_mpi = 0;
    for (int goes_on = seconds > 0; goes_on;) {
        RETIRE(200000);

        double from = MPI_Wtime();
        MPI_Alltoall(sent, COUNT / size, MPI_DOUBLE, received, COUNT / size, MPI_DOUBLE,
                     MPI_COMM_WORLD);
        goes_on = from < start + seconds;
        MPI_Allreduce(MPI_IN_PLACE, &goes_on, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
        in_mpi += MPI_Wtime() - from;
    }
    double share = in_mpi / (MPI_Wtime() - start);

    if (seconds == 0) {
        memset(ballast, 1, (size_t)(rank % 2 + 1) * 100 * MIB);
        BURN_MS(50);
    }

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%d %f %ld\n", rank, share, usage.ru_maxrss * 1024);
    MPI_Finalize();
    return 0;
}
