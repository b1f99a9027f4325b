/* Stands in for a BLAS: its worker spins for as long as its caller works. */
#include "../work.h"

#include <pthread.h>
#include <sched.h>

static APART void *serve(void *ms)
{
    REPEAT_MS(*(long *)ms, {
        RETIRE(1000000);
        sched_yield();
    });
    return NULL;
}

static APART void multiply(long ms)
{
    BURN_MS(ms);
}

void pool_run(long ms)
{
    pthread_t worker;
    pthread_create(&worker, NULL, serve, &ms);
    multiply(ms);
    pthread_join(worker, NULL);
}
