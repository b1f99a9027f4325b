/* A library of stubs, or an MPI of unknown ABI; and with -DPROGRAM, a program that uses it if it is
 * there. Without -DLIBRARY, the program only has weak references to it. */
#include <dlfcn.h>
#include <stdio.h>

#ifdef LIBRARY
int PMPI_Sendrecv(const char *out, int count, long type, int target, int tag, char *in, int room,
                  long in_type, int source, int in_tag, long comm, long *status)
{
    *in = *out;
    *status = count + type + target + tag + room + in_type + source + in_tag + comm;
    return 42;
}

extern __typeof__(PMPI_Sendrecv) MPI_Sendrecv __attribute__((alias("PMPI_Sendrecv")));
#else
int MPI_Sendrecv(const char *, int, long, int, int, char *, int, long, int, int, long, long *)
    __attribute__((weak));
#endif

#ifdef PROGRAM
/* With an argument, it is a plug-in's host, which keeps that plug-in's symbols local. */
int main(int argc, char **argv)
{
    if (argc > 1) {
        int (*plugin)(int, char **) = dlsym(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), "main");
        return plugin(1, argv);
    }

    __typeof__(MPI_Sendrecv) *volatile exchange = MPI_Sendrecv;
    if (!exchange) {
        printf("no MPI, and %s MPI_Init\n", dlsym(RTLD_DEFAULT, "MPI_Init") ? "an" : "no");
        return 0;
    }

    char in = 0;
    long status = 0;
    int code = exchange("x", 1, 1L << 40, 2, 3, &in, 4, 5, 6, 7, 8, &status);
    printf("%c %ld %d\n", in, status - (1L << 40), code);
    return 0;
}
#endif
