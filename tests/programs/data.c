/* Touches each page of one piece of memory of every kind. The sizes are in pages of 4 KiB. */
#include "paced.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PAGE 4096L
#define ALIGNED __attribute__((aligned(PAGE)))

char zeroed[3000 * PAGE] ALIGNED;
static char filled[200 * PAGE] ALIGNED = {1};

static void *touch(void *start, long pages)
{
    for (long page = 0; page < pages; page++) {
        if (page % 500 == 0)
            wait_for_recorder();
        ((volatile char *)start)[page * PAGE] = 2;
    }
    return start;
}

static void *in_thread(void *unused)
{
    static char local[700 * PAGE] ALIGNED;
    touch(local, 700);
    return unused;
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    touch(zeroed, 3000);
    touch(filled, 200);
    for (int i = 0; i < 50; i++)
        touch(malloc(10 * PAGE), 10);
    /* Neighbours, which the kernel merges. */
    char *first = malloc(4096 * PAGE), *second = malloc(4096 * PAGE), *third = malloc(2048 * PAGE);
    touch(first, 4000);
    touch(second, 1000);
    touch(third, 2000);
    char automatic[600 * PAGE];
    touch(automatic, 600);
    int fd = open("mapped file", O_RDWR | O_CREAT, 0600);
    pthread_t thread;
    if (ftruncate(fd, 300 * PAGE) < 0 || pthread_create(&thread, NULL, in_thread, NULL))
        return 1;
    touch(mmap(NULL, 300 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0), 300);
    return pthread_join(thread, NULL);
}
