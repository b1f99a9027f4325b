/* foreign MS: works for MS each in code that has no source: through a PLT stub, in the vDSO, and
 * in anonymous memory. */
#include "work.h"

#include <string.h>
#include <sys/mman.h>

void nothing(void);

static void through_plt(void)
{
    for (int i = 0; i < 100000; i++)
        nothing();
}

/* Coarse clocks stay in the vDSO whatever the clock source. */
static void in_vdso(void)
{
    struct timespec now;
    for (int i = 0; i < 50000; i++)
        clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

__attribute__((section("movable"))) APART void original(void)
{
    RETIRE(1000000);
}

/* The linker marks the ends of the section. */
extern char movable_start[] __asm__("__start_movable"), movable_end[] __asm__("__stop_movable");

int main(int argc, char **argv)
{
    long ms = argument(argc, argv, 1);
    size_t size = (uintptr_t)movable_end - (uintptr_t)movable_start;
    char *copy =
        mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return 1;
    memcpy(copy, movable_start, size);
    __builtin___clear_cache(copy, copy + size);

    REPEAT_MS(ms, through_plt());
    REPEAT_MS(ms, in_vdso());
    REPEAT_MS(ms, ((void (*)(void))copy)());
    return 0;
}
