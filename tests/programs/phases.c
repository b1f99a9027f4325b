/* Computes, sleeps and computes again, for so many milliseconds each by the wall clock, and prints
 * when each phase began and the last one ended. With a second argument it then takes that many
 * naps of 200 microseconds, and prints when those ended. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static volatile unsigned long sink;

__attribute__((noinline)) static void before(double until)
{
    while (now() < until)
        for (int i = 0; i < 100000; i++)
            sink += 1;
}

__attribute__((noinline)) static void after(double until)
{
    while (now() < until)
        for (int i = 0; i < 100000; i++)
            sink += 3;
}

__attribute__((noinline)) static void rest(long ns)
{
    struct timespec length = {ns / 1000000000, ns % 1000000000};
    if (nanosleep(&length, NULL) != 0) /* line: sleeps */
        exit(1);
}

int main(int argc, char **argv)
{
    long ms = argc > 1 ? strtol(argv[1], NULL, 10) : 300;
    double start = now();
    before(start + (double)ms / 1e3);
    double asleep = now();
    rest(ms * 1000000);
    double awake = now();
    after(awake + (double)ms / 1e3);
    double done = now();
    for (long naps = argc > 2 ? strtol(argv[2], NULL, 10) : 0; naps > 0; naps--)
        rest(200000);
    printf("%.6f %.6f %.6f %.6f %.6f\n", start, asleep, awake, done, now());
    return 0;
}
