#include "analysis/model/near_line.h"

/* Some dozens of instructions. */
enum { MOST_BYTES = 128, MOST_INLINE_DEPTH = 64 };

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

static gboolean search(lp_binary *binary, uint64_t address, int64_t direction, lp_place *place)
{
    for (int64_t distance = 1; distance <= MOST_BYTES; distance++) {
        lp_place near = place_within(binary, address + direction * distance, place->function);
        if (!near.line)
            continue;
        if (near.line == near.function_line)
            return FALSE;

        place->file = near.file;
        place->line = near.line;
        return TRUE;
    }
    return FALSE;
}

void lp_take_near_line(lp_binary *binary, uint64_t address, lp_place *place)
{
    if (place->line || !place->function_file)
        return;
    if (!search(binary, address, -1, place))
        search(binary, address, +1, place);
}
