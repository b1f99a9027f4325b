#include "symbols/code/blocks.h"

#include "base/search.h"

static lp_instruction instruction_of(uint64_t address, lp_outline outline)
{
    return (lp_instruction){.address = address,
                            .target = outline.target,
                            .length = outline.length,
                            .flow = outline.flow,
                            .is_call = outline.is_call,
                            .is_padding = outline.is_padding};
}

/* A computed jump is a tail call if it goes through a fixed slot, or once the frame is gone. */
static gboolean is_tail_call(const lp_routine *routine, const lp_instruction *jump)
{
    lp_operation own = lp_routine_operation(routine, jump);
    const lp_operand *slot = lp_operation_memory(&own);

    if (slot && !slot->reg && !slot->index)
        return TRUE;
    if (jump == routine->instructions)
        return FALSE;

    lp_operation before = lp_routine_operation(routine, jump - 1);
    if (before.kind == LP_OP_MOVE && !before.loads &&
        before.writes & lp_register_bit(routine->decoder->tail_call_register))
        return TRUE;

    gboolean moves_stack = (before.writes & lp_register_bit(routine->decoder->stack_pointer)) != 0;
    return moves_stack && !before.stores && before.kind != LP_OP_CALL &&
           before.kind != LP_OP_RETURN;
}

static void take_instructions(lp_routine *routine, GArray *found)
{
    routine->count = found->len;
    routine->instructions = (lp_instruction *)g_array_free(found, FALSE);

    for (unsigned i = 0; i < routine->count; i++) {
        lp_instruction *instruction = &routine->instructions[i];

        if (instruction->flow == LP_FLOW_TABLE && is_tail_call(routine, instruction))
            instruction->flow = LP_FLOW_END;
    }
}

static GArray *new_instructions(const lp_routine *routine)
{
    enum { USUAL_BYTES = 4 };
    size_t bytes = routine->parts[0].bytes.left + routine->parts[1].bytes.left;

    return g_array_sized_new(FALSE, FALSE, sizeof(lp_instruction), bytes / USUAL_BYTES);
}

gboolean lp_blocks_read_bytes(lp_routine *routine)
{
    GArray *found = new_instructions(routine);
    gboolean is_known = TRUE;

    for (size_t i = 0; i < G_N_ELEMENTS(routine->parts); i++) {
        uint64_t address = routine->parts[i].start;

        for (lp_cursor code = routine->parts[i].bytes; code.left;) {
            lp_outline outline = routine->decoder->outline_of_bytes(code, address);
            is_known &= outline.length > 0;
            outline.length = MAX(outline.length, 1);

            lp_instruction instruction = instruction_of(address, outline);
            g_array_append_val(found, instruction);
            lp_cursor_take(&code, outline.length);
            address += outline.length;
        }
    }

    take_instructions(routine, found);
    return is_known;
}

static gboolean is_below(const void *listed, uint64_t address)
{
    return ((const lp_listed_instruction *)listed)->address < address;
}

void lp_blocks_read_listing(lp_routine *routine, const GArray *listing)
{
    const lp_listed_instruction *all = (const lp_listed_instruction *)listing->data;
    GArray *found = new_instructions(routine);
    GPtrArray *texts = g_ptr_array_new();

    for (size_t i = 0; i < G_N_ELEMENTS(routine->parts); i++) {
        uint64_t start = routine->parts[i].start, end = start + routine->parts[i].bytes.left;
        unsigned first = LP_ARRAY_COUNT_BEFORE(listing, lp_listed_instruction, is_below, start);

        for (unsigned j = first; j < listing->len && all[j].address < end; j++) {
            uint64_t next = j + 1 < listing->len ? MIN(all[j + 1].address, end) : end;
            lp_outline outline = routine->decoder->outline_of_text(all[j].text);
            outline.length = MIN(next - all[j].address, routine->decoder->longest_bytes);

            lp_instruction instruction = instruction_of(all[j].address, outline);
            g_array_append_val(found, instruction);
            g_ptr_array_add(texts, (void *)all[j].text);
        }
    }

    routine->listing = (const char **)g_ptr_array_free(texts, FALSE);
    take_instructions(routine, found);
}

/* From the last one back, so that each list is by address. */
static void list_jumps(lp_routine *routine)
{
    for (unsigned i = routine->count; i-- > 0;) {
        lp_instruction *jump = &routine->instructions[i];
        unsigned *first = NULL;

        if (jump->flow == LP_FLOW_TABLE) {
            first = &routine->first_table;
        } else if (jump->flow == LP_FLOW_BRANCH || jump->flow == LP_FLOW_JUMP) {
            lp_instruction *target = (lp_instruction *)lp_routine_at(routine, jump->target);
            first = target ? &target->first_jump : NULL;
        }

        if (first) {
            jump->next_jump = *first;
            *first = i + 1;
        }
    }
}

void lp_blocks_split(lp_routine *routine)
{
    lp_instruction *all = routine->instructions;

    list_jumps(routine);
    for (unsigned i = 0; i < routine->count; i++) {
        gboolean follows = lp_routine_falls_into(routine, &all[i]);
        gboolean is_entered = all[i].first_jump || all[i].address == routine->entry;
        gboolean continues_block = follows && !is_entered && all[i - 1].flow == LP_FLOW_ON;

        all[i].is_dead = all[i].is_padding && !follows && !is_entered;
        all[i].block = continues_block ? all[i - 1].block : i;
    }
}
