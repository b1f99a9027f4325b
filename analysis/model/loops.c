#include "analysis/model/loops.h"

#include "analysis/model/culprits.h"

static gboolean address_of(const lp_code *code, uint64_t offset, uint64_t *address)
{
    return code->binary && lp_binary_address(code->binary, offset, address);
}

void lp_code_expect(lp_code *code, uint64_t offset)
{
    lp_decoding *known = lp_code_decoding(code, offset);
    uint64_t address;
    if (!known->is_expected && address_of(code, offset, &address))
        lp_binary_expect(code->binary, address);
    known->is_expected = TRUE;
}

static const lp_loop *find_loop(lp_code *code, uint64_t offset)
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

const lp_loop *lp_code_loop_at(lp_code *code, uint64_t offset)
{
    lp_decoding *known = lp_code_decoding(code, offset);
    if (!known->is_loop_known)
        known->loop = find_loop(code, offset);
    known->is_loop_known = TRUE;
    return known->loop;
}
