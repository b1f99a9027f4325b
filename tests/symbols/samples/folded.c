/* Functions with the same code, which a linker or GCC may fold, beside a true alias. */
#include "marks.h"

#define WHOLE __attribute__((noinline, used))

WHOLE int unused(int n)
{
    mark_a();
    return n + 1;
}

WHOLE int used(int n)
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

int second_name(int n) __attribute__((alias("real")));

int main(int argc, char **argv)
{
    return used(argc) + unused(argc + 1) + left(argc) + right(argc + 1) + second_name(!argv);
}
