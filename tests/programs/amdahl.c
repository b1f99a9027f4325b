/* amdahl THREADS MS: one thread spends MS of CPU time in `serial`. Then the threads share four
 * times that in `parallel`, and each spends half of MS in `repeated`. */
#include "work.h"

#include <pthread.h>

enum { MOST_THREADS = 64 };

static long threads, ms;

APART void serial(void)
{
    BURN_MS(ms);
}

APART void parallel(void)
{
    BURN_MS(4 * ms / threads);
}

APART void repeated(void)
{
    BURN_MS(ms / 2);
}

static void *work(void *unused)
{
    parallel();
    repeated();
    return unused;
}

int main(int argc, char **argv)
{
    threads = argument(argc, argv, 1);
    ms = argument(argc, argv, 2);
    if (threads < 1 || threads > MOST_THREADS)
        return 2;
    serial();
    pthread_t others[MOST_THREADS] = {0};
    for (long i = 1; i < threads; i++)
        pthread_create(&others[i], NULL, work, NULL);
    work(NULL);
    for (long i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    return 0;
}
