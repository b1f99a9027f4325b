/* spend STEP N...: takes the steps in turn, to spend its time in known ways.
 *
 *   burn N     N ms in user mode          sleep N    N ms blocked
 *   kernel N   N ms in system calls       pair N     two threads burn N ms each
 *   brief N    N ms in threads that each end before their first sample
 *   touch N    makes N MiB of a static array resident */
#include "work.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { MIB = 1 << 20, BRIEF_NS = 250000 };

static char array[256 * MIB];

APART void burn(long ms)
{
    BURN_MS(ms);
}

static void doze(long ms)
{
    usleep(1000 * ms);
}

static void kernel(long ms)
{
    int fd = open("/dev/urandom", O_RDONLY);
    REPEAT_MS(ms, if (read(fd, array, MIB / 4) < 0) abort());
    close(fd);
}

static void *burn_in_thread(void *ms)
{
    burn(*(long *)ms);
    return NULL;
}

static void pair(long ms)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, burn_in_thread, &ms);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void *burn_briefly(void *unused)
{
    while (thread_ns() < BRIEF_NS)
        RETIRE(200000);
    return unused;
}

static void brief(long ms)
{
    for (long i = 0; i < ms * 1000000 / BRIEF_NS; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, burn_briefly, NULL);
        pthread_join(thread, NULL);
    }
}

static void touch(long mib)
{
    memset(array, 1, mib * MIB);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*take)(long amount);
    } steps[] = {{"burn", burn}, {"sleep", doze},  {"kernel", kernel},
                 {"pair", pair}, {"brief", brief}, {"touch", touch}};

    for (int i = 1; i < argc; i += 2)
        for (size_t j = 0; j < sizeof steps / sizeof *steps; j++)
            if (strcmp(argv[i], steps[j].name) == 0)
                steps[j].take(argument(argc, argv, i + 1));
    return 0;
}
