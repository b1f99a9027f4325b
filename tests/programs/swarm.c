/* swarm THREADS CHILDREN: starts so many of each, eight at a time. Each allocates one block, which
 * the main thread frees last if it is a thread's, and touches one new page. Prints "done". */
#include "work.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AT_ONCE = 8 };

APART void *visit(void *unused __attribute__((unused)))
{
    volatile char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *page = 1;                          /* line: touches */
    void *volatile block = malloc(100); /* line: allocates */
    munmap((void *)page, 1);
    return block;
}

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 1), children = argument(argc, argv, 2), failures = 0;
    void **blocks = calloc(count + AT_ONCE, sizeof *blocks);
    for (long done = 0; done < count; done += AT_ONCE) {
        pthread_t threads[AT_ONCE];
        for (int i = 0; i < AT_ONCE; i++)
            if (pthread_create(&threads[i], NULL, visit, NULL))
                exit(1);
        for (int i = 0; i < AT_ONCE; i++)
            pthread_join(threads[i], &blocks[done + i]);
    }
    for (long done = 0; done < children; done += AT_ONCE) {
        for (int i = 0; i < AT_ONCE; i++)
            if (fork() == 0)
                _exit(!visit(NULL));
        for (int i = 0, status = 0; i < AT_ONCE; i++)
            failures += wait(&status) < 0 || status;
    }
    /* Threads have heap of libc's too, which would put the peak wherever their schedule does. */
    void *volatile crest = malloc(1 << 20);
    free(crest);
    for (long i = 0; i < count; i++)
        free(blocks[i]);
    free(blocks);
    puts("done");
    return failures > 0;
}
