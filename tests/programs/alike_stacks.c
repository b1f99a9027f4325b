/* alike_stacks [LIBRARY...]: writes and allocates through stacks that are easy to take for each
 * other. Each way is taken 1,000 times, and writes a number of bytes of its own each time. */
#include <alloca.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { TURNS = 1000, LEVELS = 6 };

/* Also keeps the last call of a function from becoming a jump. */
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")
#define FRAME __attribute__((noinline)) static void

static FILE *sink;
static uintptr_t low_mark;

FRAME emit(int bytes)
{
    fprintf(sink, "%*s", bytes, "");
    void *block = malloc(bytes);
    USE(block);
    free(block);
}

/* Both reach emit with the same stack pointer. */
FRAME left(void)
{
    emit(1);
    USE(0);
}

FRAME right(void)
{
    emit(2);
    USE(0);
}

/* So do all callers of this one. Its array keeps the return addresses of earlier calls. */
FRAME pad_to_mark(int bytes)
{
    USE(alloca((uintptr_t)__builtin_frame_address(0) - low_mark));
    emit(bytes);
    USE(0);
}

FRAME large_frame(void)
{
    char unused[512];
    USE(unused);
    pad_to_mark(3);
    USE(0);
}

FRAME small_frame(void)
{
    pad_to_mark(4);
    USE(0);
}

FRAME realigned(void)
{
    _Alignas(128) char aligned[128];
    USE(aligned);
    USE(alloca(1 + low_mark % 64));
    emit(5);
    USE(0);
}

FRAME on_signal(int number __attribute__((unused)))
{
    emit(6);
    USE(0);
}

FRAME interrupted(void)
{
    raise(SIGUSR1);
    USE(0);
}

/* More stacks of one depth than are remembered. */
FRAME branch(int levels, int path);

FRAME zero(int levels, int path)
{
    branch(levels, path);
    USE(0);
}

FRAME one(int levels, int path)
{
    branch(levels, path);
    USE(1);
}

FRAME branch(int levels, int path)
{
    if (levels == 0)
        emit(7);
    else if (path % 2)
        one(levels - 1, path / 2);
    else
        zero(levels - 1, path / 2);
    USE(0);
}

/* Each library is loaded where the last one was. */
FRAME call_library(const char *path, int bytes)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*call_back)(void (*)(int), int) = library ? dlsym(library, "call_back") : NULL;
    if (!call_back)
        exit(1);

    for (int turn = 0; turn < TURNS; turn++)
        call_back(emit, bytes);
    dlclose(library);
}

int main(int argc, char **argv)
{
    static void (*volatile const ways[])(void) = {left,        right,     large_frame,
                                                  small_frame, realigned, interrupted};
    sink = fopen("/dev/null", "w");
    low_mark = (uintptr_t)__builtin_frame_address(0) - 4096;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);

    /* Each way ten times in a row, from one call instruction. */
    for (int turn = 0; turn < 6 * TURNS; turn++)
        ways[turn / 10 % 6]();
    for (int turn = 0; turn < TURNS << LEVELS; turn++)
        branch(LEVELS, turn);
    for (int i = 1; i < argc; i++)
        call_library(argv[i], 7 + i);
    return 0;
}
