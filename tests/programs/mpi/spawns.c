/* spawns: each world works for 200 ms. The first starts a second of two ranks, and waits for it. */
#include "../work.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Comm other;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                       MPI_ERRCODES_IGNORE);

    BURN_MS(200);
    MPI_Comm_disconnect(&other);
    MPI_Finalize();
    return 0;
}
