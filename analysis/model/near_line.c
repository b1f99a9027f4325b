#include "analysis/model/near_line.h"

enum { MOST_STEPS = 32, MOST_INLINE_DEPTH = 64 };

/* That of the function at an address, with what is inlined into it on the line of its call. */
static lp_place place_within(lp_binary *binary, uint64_t address, const char *function)
{
    for (unsigned depth = 0; depth < MOST_INLINE_DEPTH; depth++) {
        lp_place place = lp_binary_outer_place(binary, address, depth);
        if (g_strcmp0(place.function, function) == 0)
            return place;
        if (!place.is_inlined)
            break;
    }
    return (lp_place){0};
}

typedef struct {
    lp_binary *binary;
    const lp_routine *routine;
    const lp_instruction *own;
    gboolean skips_opening_line;
} neighbours;

static gboolean search(const neighbours *n, int direction, gboolean within_block, lp_place *place)
{
    ptrdiff_t index = n->own - n->routine->instructions;

    for (unsigned step = 0; step < MOST_STEPS; step++) {
        index += direction;
        if (index < 0 || index >= (ptrdiff_t)n->routine->count)
            break;
        const lp_instruction *other = &n->routine->instructions[index];
        if (within_block && other->block != n->own->block)
            break;

        lp_place near = place_within(n->binary, other->address, place->function);
        if (near.line && !(n->skips_opening_line && near.line == near.function_line)) {
            place->file = near.file;
            place->line = near.line;
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean search_around(const neighbours *n, lp_place *place)
{
    return search(n, -1, TRUE, place) || search(n, +1, TRUE, place) || search(n, -1, FALSE, place);
}

void lp_take_near_line(lp_binary *binary, uint64_t address, lp_place *place)
{
    if (place->line || !place->function_file)
        return;

    const lp_routine *routine = lp_binary_routine(binary, address, NULL);
    const lp_instruction *own = routine ? lp_routine_at(routine, address) : NULL;
    if (!own)
        return;

    /* The prologue's line lasts until another is given, which may be well inside a loop. */
    neighbours n = {binary, routine, own, .skips_opening_line = TRUE};
    if (search_around(&n, place))
        return;
    n.skips_opening_line = FALSE;
    search_around(&n, place);
}
