/* refaults MODE ROUNDS: touches 16 MiB in each round.
 *   anew  it maps the memory for the round, and then gives it back
 *   kept  it keeps each round's memory */
#include "work.h"

#include <string.h>
#include <sys/mman.h>

enum { BYTES = 16 << 20, PAGE_BYTES = 4096 };

static APART void touch(volatile char *memory)
{
    for (long at = 0; at < BYTES; at += PAGE_BYTES)
        memory[at] = 1; /* line: touch */
}

int main(int argc, char **argv)
{
    for (long round = argument(argc, argv, 2); round > 0; round--) {
        char *memory =
            mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return 1;

        madvise(memory, BYTES, MADV_NOHUGEPAGE);
        touch(memory);
        if (strcmp(argv[1], "anew") == 0)
            munmap(memory, BYTES);
    }
    return 0;
}
