/* unlike_runs CASE: work that is the same under Valgrind, or not. Each case also calls `steady`.
 *
 *   other   takes another routine there, as libraries do that choose by the CPU
 *   timed   repeats until 0.3 s have passed, as benchmark libraries do
 *   more    does far more there
 *   chase   has a true low IPC, and reads the clock often */
#include "work.h"

#include <string.h>

enum { NODES = 1 << 19, STRIDE = 8 };

static size_t next[NODES * STRIDE];

APART void steady(void)
{
    RETIRE(20000000);
}

APART void native_only(void)
{
    RETIRE(100000000);
}

APART void timed(void)
{
    RETIRE(500000);
}

APART void more(uint64_t instructions)
{
    RETIRE(instructions);
}

APART size_t chase(size_t at)
{
    for (unsigned step = 0; step < 20000; step++)
        at = next[at];
    return at;
}

static int chase_and_time(void)
{
    for (size_t node = 0; node < NODES; node++)
        next[node * STRIDE] = (node * 1664525 + 1013904223) % NODES * STRIDE;

    size_t at = 0;
    for (unsigned round = 0; round < 50; round++) {
        at = chase(at);
        wall_ns();
    }
    return at % STRIDE != 0;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "", *preload = getenv("LD_PRELOAD");
    int is_simulated = preload && strstr(preload, "vgpreload");

    steady();
    if (strcmp(name, "other") == 0 && !is_simulated)
        native_only();
    if (strcmp(name, "more") == 0)
        more(is_simulated ? 200000000 : 12000000);
    if (strcmp(name, "timed") == 0)
        for (int64_t end_ns = thread_ns() + 300000000; thread_ns() < end_ns;)
            timed();
    return strcmp(name, "chase") == 0 ? chase_and_time() : 0;
}
