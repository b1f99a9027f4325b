#include "shared.h"

static INLINED void middle(struct totals *totals)
{
    mark_b(); // in middle
    innermost(totals);
    mark_c(); // in middle
}

static CALLED int cloned(int count, int constant)
{
    for (int i = 0; i < count; i++)
        mark_d(); // in cloned
    return count * constant;
}

int main(int argc, char **argv)
{
    struct totals totals = {0};
    for (int i = 0; i < argc; i++) {
        mark_e(); // in main
        if (__builtin_expect(!argv[i], 0))
            middle(&totals);
    }
    return cloned(argc, 7) + other(&totals, argc);
}
