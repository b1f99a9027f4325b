/* service MS: prints "ready", with a second thread waiting. For each line of its input that thread
 * works for 3 x MS and a new one for MS, and then it prints "done". It ends with its input. */
#include "work.h"

#include <pthread.h>
#include <stdio.h>

static long ms;
static pthread_barrier_t turn;

APART void *old_thread(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&turn);
        BURN_MS(3 * ms);
        pthread_barrier_wait(&turn);
    }
    return unused;
}

APART void *new_thread(void *unused)
{
    BURN_MS(ms);
    return unused;
}

int main(int argc, char **argv)
{
    ms = argument(argc, argv, 1);
    pthread_t old, fresh;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&old, NULL, old_thread, NULL);
    setlinebuf(stdout);
    puts("ready");
    for (char line[16]; fgets(line, sizeof line, stdin); puts("done")) {
        pthread_barrier_wait(&turn);
        pthread_create(&fresh, NULL, new_thread, NULL);
        pthread_join(fresh, NULL);
        pthread_barrier_wait(&turn);
    }
    return 0;
}
