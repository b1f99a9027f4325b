/* prints fprintf|fwrite|putc|fscanf TURNS DEPTH: makes that call so often, below so many frames.
 * It writes to /dev/null, or reads the file `numbers`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *call;
static long turns;

__attribute__((noinline)) static void dump(FILE *stream)
{
    if (strcmp(call, "fprintf") == 0)
        for (long i = 0; i < turns; i++)
            fprintf(stream, "%ld\n", i);
    else if (strcmp(call, "fwrite") == 0)
        for (long i = 0; i < turns; i++)
            fwrite(&i, sizeof i, 1, stream);
    else if (strcmp(call, "fscanf") == 0)
        for (long i = 0; i < turns && fscanf(stream, "%*d") != EOF; i++)
            continue;
    else
        for (long i = 0; i < turns; i++)
            putc('x', stream);
}

__attribute__((noinline)) static void descend(FILE *stream, long depth)
{
    if (depth > 0)
        descend(stream, depth - 1);
    else
        dump(stream);
    __asm__ volatile(""); /* or the call would become a jump */
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    call = argv[1];
    turns = strtol(argv[2], NULL, 10);

    FILE *stream = strcmp(call, "fscanf") == 0 ? fopen("numbers", "r") : fopen("/dev/null", "w");
    if (!stream)
        return 1;
    descend(stream, strtol(argv[3], NULL, 10));
    return fclose(stream);
}
