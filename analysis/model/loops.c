#include "analysis/model/loops.h"

#include <inttypes.h>

lp_cell lp_loop_name(const lp_loop *loop)
{
    g_autofree char *name =
        loop->file ? g_strdup_printf("%s:%u-%u", loop->file, loop->first_line, loop->last_line)
                   : g_strdup_printf("0x%" PRIx64 "-0x%" PRIx64, loop->start, loop->last);
    return lp_text(name);
}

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

const lp_routine *lp_code_routine(lp_code *code, uint64_t offset, GError **error)
{
    uint64_t address;
    const lp_routine *routine =
        address_of(code, offset, &address) ? lp_binary_routine(code->binary, address, error) : NULL;
    if (routine)
        lp_binary_place_loops(code->binary, routine);
    return routine;
}

static lp_loop_cells find_loop(lp_code *code, uint64_t offset)
{
    uint64_t address = 0;
    const lp_routine *routine = lp_code_routine(code, offset, NULL);
    const lp_instruction *instruction =
        routine && address_of(code, offset, &address) ? lp_routine_at(routine, address) : NULL;
    const lp_loop *loop = instruction ? instruction->loop : NULL;
    lp_cell empty = lp_text(NULL);
    if (!loop)
        return (lp_loop_cells){empty, lp_code_place(code, offset)->function, empty, empty, empty};
    return (lp_loop_cells){lp_loop_name(loop), lp_text(loop->function), lp_number(loop->depth),
                           lp_number(loop->vector_bits),
                           lp_text(loop->is_float ? "float" : "integer")};
}

lp_loop_cells lp_code_loop(lp_code *code, uint64_t offset)
{
    lp_loop_cells *cells = g_hash_table_lookup(code->loops, GSIZE_TO_POINTER(offset));
    if (!cells) {
        *(cells = g_new(lp_loop_cells, 1)) = find_loop(code, offset);
        g_hash_table_insert(code->loops, GSIZE_TO_POINTER(offset), cells);
    }
    return *cells;
}
