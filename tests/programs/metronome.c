/* metronome MS: for so long by the wall clock, takes two page faults in `beat` each millisecond.
 * After a wait for a CPU it catches up, so the count tells the time on a busy machine too. */
#include "work.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

APART void beat(char *page)
{
    *(volatile char *)page = 1;
    madvise(page, 1, MADV_DONTNEED);
}

int main(int argc, char **argv)
{
    long wanted = 2 * argument(argc, argv, 1);
    char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return 1;

    int64_t start_ns = wall_ns();
    for (long beats = 0; beats < wanted; beats++) {
        while (wall_ns() < start_ns + 500000 * beats)
            usleep(1000);
        beat(page);
    }
    puts("finished");
    return 0;
}
