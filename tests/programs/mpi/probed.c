/* Rank R leaks R + 1 million bytes, and makes R + 1 writes of 10 bytes to the file rankR. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile block;

int main(int argc, char **argv)
{
    int rank;
    char name[32];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    block = malloc((rank + 1) * 1000000UL); /* line: leak */
    snprintf(name, sizeof name, "rank%d", rank);
    int fd = creat(name, 0600);
    for (int i = 0; i <= rank; i++)
        if (write(fd, "0123456789", 10) != 10) /* line: write */
            return 1;
    return MPI_Finalize();
}
