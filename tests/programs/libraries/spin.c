/* A function that runs wherever it is put. */
#include "../work.h"

APART void spin(long turns)
{
    COUNT_DOWN(turns); /* line: spin */
}
