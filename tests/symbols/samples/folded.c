/* Functions with the same code, which a linker or GCC may fold, beside a true alias. */
#include "marks.h"

#define WHOLE __attribute__((noinline, used))

int unused(int n)
{
    mark_a();
    return n + 1;
}

int used(int n)
{
    mark_a();
    return n + 1;
}

static CALLED int left(int n)
{
    mark_b();
    return n + 2;
}

static CALLED int right(int n)
{
    mark_b();
    return n + 2;
}

WHOLE int real(int n)
{
    mark_c();
    return n + 3;
}

/* This only jumps there, but is another function. */
WHOLE int wrapper(int n)
{
    return real(n);
}

int second_name(int n) __attribute__((alias("real")));

int (*volatile calls[])(int) = {unused, used, wrapper};

int main(int argc, char **argv)
{
    return calls[argc](argc) + left(argc) + right(argc + 1) + second_name(!argv);
}
