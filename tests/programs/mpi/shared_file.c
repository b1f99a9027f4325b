/* Each rank appends a byte to the file "shared", and then expects everyone's there. Rank 0 also
 * echoes its standard input, which must be "input". */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    char line[16] = "";
    int failed = rank == 0 && (!fgets(line, sizeof line, stdin) || strcmp(line, "input") != 0);
    fputs(line, stdout);

    int fd = open("shared", O_WRONLY | O_CREAT | O_APPEND, 0644);
    failed |= write(fd, "+", 1) != 1;
    MPI_Barrier(MPI_COMM_WORLD);

    struct stat status;
    failed |= stat("shared", &status) < 0 || status.st_size != size;
    MPI_Finalize();
    return failed;
}
