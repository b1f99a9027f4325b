#include "../samples/./shared.h"

static INLINED void padding(void)
{
    __asm__ volatile(".rept 2000\nnop\n.endr");
}

/* With --gc-sections its lines land at address 0, and reach over the code that remains. */
void discarded(void)
{
    padding();
    padding();
    padding();
    padding();
    padding();
    padding();
}

CALLED int other(struct totals *totals, int count)
{
    for (int i = 0; i < count; i++)
        innermost(totals);
    mark_f(); // in other
    return count;
}
