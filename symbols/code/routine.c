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

unsigned lp_routine_index_from_entry(const lp_routine *routine, unsigned index)
{
    const lp_instruction *entry = lp_routine_at(routine, routine->entry);
    return entry ? index - (unsigned)(entry - routine->instructions) : index;
}

void lp_routine_clear(lp_routine *routine)
{
    g_clear_pointer(&routine->instructions, g_free);
    g_clear_pointer(&routine->loops, g_ptr_array_unref);
    g_free((void *)routine->listing);
    routine->listing = NULL;
    routine->count = 0;
}

lp_operation lp_routine_operation(const lp_routine *routine, const lp_instruction *instruction)
{
    const lp_decoder *decoder = routine->decoder;

    if (routine->listing)
        return decoder->operation_of_text(routine->listing[instruction - routine->instructions]);

    const lp_code_range *part = routine->parts;
    if (instruction->address - part->start >= part->bytes.left)
        part++;
    lp_cursor code = lp_cursor_from(part->bytes, instruction->address - part->start);
    return decoder->operation_of_bytes(code, instruction->address);
}

gboolean lp_routine_falls_into(const lp_routine *routine, const lp_instruction *instruction)
{
    if (instruction == routine->instructions)
        return FALSE;

    const lp_instruction *before = instruction - 1;
    gboolean goes_on = before->flow == LP_FLOW_ON || before->flow == LP_FLOW_BRANCH;
    return goes_on && !before->is_dead && before->address + before->length == instruction->address;
}

void lp_routine_predecessors(const lp_routine *routine, const lp_instruction *instruction,
                             GPtrArray *found)
{
    gboolean is_fallen_into = lp_routine_falls_into(routine, instruction);
    gboolean may_be_case = !is_fallen_into && !instruction->first_jump && !instruction->is_dead &&
                           instruction->address != routine->entry;

    g_ptr_array_set_size(found, 0);
    if (is_fallen_into)
        g_ptr_array_add(found, (void *)(instruction - 1));

    unsigned next = may_be_case ? routine->first_table : instruction->first_jump;
    while (next) {
        lp_instruction *jump = &routine->instructions[next - 1];

        if (!is_fallen_into || jump != instruction - 1)
            g_ptr_array_add(found, jump);
        next = jump->next_jump;
    }
}
