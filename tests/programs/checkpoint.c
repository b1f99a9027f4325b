/* Resumes from ck.dat, so that a second run in the same folder skips the work and leaves a wrong
 * result.dat. The first run adds ten million times. */
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 10, ADDITIONS = 1000000 };

static volatile long sum;

static __attribute__((noinline)) void step(void)
{
    for (long i = 0; i < ADDITIONS; i++)
        sum += 1;
}

static void save(const char *path, long value)
{
    FILE *file = fopen(path, "w");
    if (!file || fprintf(file, "%ld\n", value) < 0 || fclose(file) != 0)
        exit(1);
}

int main(void)
{
    char line[32] = "0";
    FILE *checkpoint = fopen("ck.dat", "r");
    if (checkpoint && !fgets(line, sizeof line, checkpoint))
        return 1;

    for (long done = strtol(line, NULL, 10); done < STEPS; done++)
        step();

    save("ck.dat", STEPS);
    save("result.dat", sum);
    return 0;
}
