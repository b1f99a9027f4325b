/* A user's own tool on MPI's profiling interface. */
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Isend(const void *data, int count, MPI_Datatype type, int target, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    sends++;
    return PMPI_Isend(data, count, type, target, tag, comm, request);
}

int MPI_Finalize(void)
{
    printf("the tool saw %d sends\n", sends);
    return PMPI_Finalize();
}
