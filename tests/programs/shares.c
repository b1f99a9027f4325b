/* shares MS: spends 60, 30 and 10 percent of MS of CPU time in three functions, in that order. */
#include "work.h"

APART void sixty(long ms)
{
    BURN_MS(ms * 6 / 10); /* line: sixty */
}

/* Has no symbol of its own: its code lies in thirty_caller. */
static inline __attribute__((always_inline)) void thirty(long ms)
{
    BURN_MS(ms * 3 / 10); /* line: thirty */
}

APART void thirty_caller(long ms)
{
    thirty(ms);
}

APART void ten(long ms)
{
    BURN_MS(ms / 10); /* line: ten */
}

int main(int argc, char **argv)
{
    long ms = argument(argc, argv, 1);
    sixty(ms);
    thirty_caller(ms);
    ten(ms);
    return 0;
}
