/* probe_cost heap|io|locks TURNS THREADS: each thread does nothing but the calls that one probe
 * measures. With 0 threads, the main one does. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 64, BLOCKS = 64, PAGES = 256 };

static long turns;

static void *allocate(void *unused)
{
    void *volatile blocks[BLOCKS] = {0};
    for (long i = 0; i < turns; i++) {
        free(blocks[i % BLOCKS]);
        blocks[i % BLOCKS] = malloc(16 + i * 40 % 496);
    }
    return unused;
}

static void *transfer(void *unused)
{
    char page[4096] = {0};
    int fd = open("cached.dat", O_RDWR | O_CREAT, 0600);
    for (long i = 0; i < turns; i++) {
        off_t at = i % PAGES * (off_t)sizeof page;
        if (pwrite(fd, page, sizeof page, at) < 0 || pread(fd, page, sizeof page, at) < 0)
            exit(1);
    }
    return unused;
}

static void *lock(void *unused)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    for (long i = 0; i < turns; i++) {
        pthread_mutex_lock(&own);
        pthread_mutex_unlock(&own);
    }
    return unused;
}

int main(int argc, char **argv)
{
    long count = argc == 4 ? strtol(argv[3], NULL, 10) : -1;
    if (count < 0 || count > MOST_THREADS)
        return 2;
    turns = strtol(argv[2], NULL, 10);
    void *(*work)(void *) = strcmp(argv[1], "heap") == 0 ? allocate
                            : strcmp(argv[1], "io") == 0 ? transfer
                                                         : lock;
    pthread_t threads[MOST_THREADS];
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return count == 0 && work(NULL);
}
