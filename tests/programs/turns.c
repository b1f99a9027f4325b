/* turns THREADS: they divide 200 ms of work, but do it under one lock. */
#include "work.h"

#include <pthread.h>

enum { MOST_THREADS = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t start;
static long count;

APART void *take_turn(void *unused)
{
    pthread_barrier_wait(&start);
    pthread_mutex_lock(&lock); /* line: waits */
    BURN_MS(200 / count);
    pthread_mutex_unlock(&lock);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    count = argument(argc, argv, 1);
    if (count < 1 || count > MOST_THREADS || pthread_barrier_init(&start, NULL, count))
        return 2;
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, take_turn, NULL))
            return 1;
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
