#include "analysis/model/loops.h"

static gboolean address_of(const lp_code *code, uint64_t offset, uint64_t *address)
{
    return code->binary && lp_binary_address(code->binary, offset, address);
}

void lp_code_expect(lp_code *code, uint64_t offset)
{
    uint64_t address;
    if (address_of(code, offset, &address))
        lp_binary_expect(code->binary, address);
}

const lp_loop *lp_code_loop_at(lp_code *code, uint64_t offset)
{
    uint64_t address;
    if (!address_of(code, offset, &address))
        return NULL;

    const lp_routine *routine = lp_binary_routine(code->binary, address, NULL);
    const lp_instruction *instruction = routine ? lp_routine_at(routine, address) : NULL;
    if (!instruction)
        return NULL;

    lp_binary_place_loops(code->binary, routine);
    return instruction->loop;
}
