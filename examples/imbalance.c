/* imbalance [PARTICLES [STEPS]]: an MPI + OpenMP program whose ranks get equal numbers of particles
 * but not equal work. Each particle meets all those before it, so the last rank has the most pairs
 * and the others wait for it in MPI_Allreduce.
 *
 *     OMP_NUM_THREADS=2 mpirun -n 4 lastprof run -- ./imbalance */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void move(double *position, long count, long step)
{
    for (long i = 0; i < count; i++)
        position[i] = (double)i + 0.25 * sin((double)(i + step));
}

static double pair_energy(const double *position, long first, long end)
{
    double energy = 0;
#pragma omp parallel for schedule(static, 16) reduction(+ : energy)
    for (long i = first; i < end; i++)
        for (long j = 0; j < i; j++)
            energy += 1 / (position[i] - position[j]);
    return energy;
}

int main(int argc, char **argv)
{
    int provided, rank, ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 20000;
    long steps = argc > 2 ? strtol(argv[2], NULL, 10) : 10;
    double *position = count > 0 && steps > 0 ? calloc(count, sizeof *position) : NULL;
    if (!position) {
        fputs("usage: imbalance [PARTICLES [STEPS]]\n", stderr);
        return MPI_Abort(MPI_COMM_WORLD, 2);
    }

    double total = 0;
    for (long step = 0; step < steps; step++) {
        move(position, count, step);
        double own = pair_energy(position, count * rank / ranks, count * (rank + 1) / ranks);
        MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("energy %.6g\n", total);
    free(position);
    return MPI_Finalize();
}
