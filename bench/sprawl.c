/* sprawl stacks N: descends N times through one of very many chains of calls.
 * sprawl libraries N FOLDER: loads FOLDER/libK.so for each K below N, and works in each. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH = 12, SPINS = 100000 };

static volatile unsigned long sink;

/* Each bit of the path chooses between two lines. */
__attribute__((noinline)) static void descend(unsigned long path, int depth)
{
    if (depth == 0) {
        for (int i = 0; i < SPINS; i++)
            sink += i;
    } else if (path & 1) {
        descend(path >> 1, depth - 1);
        sink += 1;
    } else {
        descend(path >> 1, depth - 1);
        sink *= 3;
    }
}

static int work_in_library(const char *folder, long number)
{
    char *path = NULL;
    if (asprintf(&path, "%s/lib%ld.so", folder, number) < 0)
        return 1;
    void *library = dlopen(path, RTLD_NOW);
    free(path);

    void (*work)(void) = NULL;
    if (library)
        *(void **)&work = dlsym(library, "work");
    if (work)
        work();
    return !work;
}

int main(int argc, char **argv)
{
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;

    for (long i = 0; i < count; i++) {
        if (strcmp(argv[1], "stacks") == 0)
            descend(i * 0x9e3779b97f4a7c15UL >> 16, DEPTH + (int)(i % 32));
        else if (argc < 4 || work_in_library(argv[3], i))
            return 1;
    }
    return 0;
}
