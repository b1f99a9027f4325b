/* A shared library. It is built twice, with two names for WORK. */
#include "work.h"

void WORK(long ms)
{
    BURN_MS(ms);
}

void nothing(void)
{
}
