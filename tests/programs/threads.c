/* threads MS CPU_A CPU_B: the main thread works for MS; thread 1 binds itself to CPU_A and works
 * for 2 x MS, thread 2 to CPU_B for 3 x MS. Each prints its function, its tid, and its CPUs. */
#include "work.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static long ms;

static void bind_to(const long *cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(*cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        exit(1);
}

static void tell(const char *function)
{
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    flockfile(stdout);
    printf("%s %ld", function, syscall(SYS_gettid));
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &set))
            printf(" %d", cpu);
    printf("\n");
    funlockfile(stdout);
}

APART void *first_worker(void *cpu)
{
    bind_to(cpu);
    BURN_MS(2 * ms);
    tell(__func__);
    return NULL;
}

APART void *second_worker(void *cpu)
{
    bind_to(cpu);
    BURN_MS(3 * ms);
    tell(__func__);
    return NULL;
}

int main(int argc, char **argv)
{
    ms = argument(argc, argv, 1);
    long cpus[] = {argument(argc, argv, 2), argument(argc, argv, 3)};
    pthread_t first, second;
    if (pthread_create(&first, NULL, first_worker, &cpus[0]) != 0 ||
        pthread_create(&second, NULL, second_worker, &cpus[1]) != 0)
        return 1;
    BURN_MS(ms);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    tell(__func__);
    return 0;
}
