/* headless MS: its main thread ends. The other then prints "ready", waits for a line, works for MS
 * and prints "done". */
#include "work.h"

#include <pthread.h>
#include <stdio.h>

static long ms;
static pthread_t first;

APART void *survivor(void *unused)
{
    pthread_join(first, NULL);
    puts("ready");
    for (char line[16]; fgets(line, sizeof line, stdin); puts("done"))
        BURN_MS(ms);
    return unused;
}

int main(int argc, char **argv)
{
    ms = argument(argc, argv, 1);
    first = pthread_self();
    setlinebuf(stdout);
    pthread_create(&(pthread_t){0}, NULL, survivor, NULL);
    pthread_exit(NULL);
}
