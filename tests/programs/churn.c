/* churn SECONDS: for so long, keeps starting a thread and a child that each touch 100 new pages and
 * work for a millisecond. Prints how many of each there were. */
#include "paced.h"
#include "work.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGES = 100 };

APART void *touch(void *unused)
{
    long page_bytes = sysconf(_SC_PAGESIZE);
    volatile char *pages =
        mmap(NULL, PAGES * page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < PAGES; i++)
        pages[i * page_bytes] = 1; /* line: touches */
    munmap((void *)pages, PAGES * page_bytes);
    BURN_MS(1);
    return unused;
}

int main(int argc, char **argv)
{
    long turns = 0;
    for (time_t end = time(NULL) + argument(argc, argv, 1); time(NULL) <= end; turns++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, touch, NULL) || pthread_join(thread, NULL))
            return 1;
        pid_t child = fork();
        if (child == 0)
            _exit(touch(NULL) != NULL);
        if (waitpid(child, NULL, 0) < 0)
            return 1;
        usleep(3000);
        wait_for_recorder();
    }
    printf("%ld\n", turns);
    return 0;
}
