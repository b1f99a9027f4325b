#include "symbols/code/routine.h"

#include <stdlib.h>

static int compare_to_instruction(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key, other = ((const lp_instruction *)item)->address;
    return (address > other) - (address < other);
}

const lp_instruction *lp_routine_at(const lp_routine *routine, uint64_t address)
{
    if (routine->count == 0)
        return NULL;
    return bsearch(&address, routine->instructions, routine->count, sizeof(lp_instruction),
                   compare_to_instruction);
}
