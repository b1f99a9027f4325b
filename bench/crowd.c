/* crowd threads|mappings N: makes N threads in turn, or N mappings of generated code, and touches
 * ten new pages for each. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGES = 10 };

static void *touch(void *unused)
{
    long page_bytes = sysconf(_SC_PAGESIZE);
    volatile char *pages =
        mmap(NULL, PAGES * page_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < PAGES; i++)
        pages[i * page_bytes] = 1;
    munmap((void *)pages, PAGES * page_bytes);
    return unused;
}

int main(int argc, char **argv)
{
    for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 0; left > 0; left--) {
        pthread_t thread;
        if (strcmp(argv[1], "threads") == 0) {
            if (pthread_create(&thread, NULL, touch, NULL) || pthread_join(thread, NULL))
                return 1;
            continue;
        }
        /* Neighbours differ in their protection, or the kernel would join them. */
        if (mmap(NULL, 1, PROT_EXEC | (left % 2 ? PROT_READ : PROT_WRITE),
                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
            return 1;
        touch(NULL);
    }
    return 0;
}
