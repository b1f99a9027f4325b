/* prints fprintf|fwrite|putc TURNS DEPTH: makes that call so often, below so many frames. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *call;
static long turns;

__attribute__((noinline)) static void dump(FILE *out)
{
    if (strcmp(call, "fprintf") == 0)
        for (long i = 0; i < turns; i++)
            fprintf(out, "%ld\n", i);
    else if (strcmp(call, "fwrite") == 0)
        for (long i = 0; i < turns; i++)
            fwrite(&i, sizeof i, 1, out);
    else
        for (long i = 0; i < turns; i++)
            putc('x', out);
}

__attribute__((noinline)) static void descend(FILE *out, long depth)
{
    if (depth > 0)
        descend(out, depth - 1);
    else
        dump(out);
    __asm__ volatile(""); /* or the call would become a jump */
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    call = argv[1];
    turns = strtol(argv[2], NULL, 10);

    FILE *out = fopen("/dev/null", "w");
    descend(out, strtol(argv[3], NULL, 10));
    return fclose(out);
}
