/* Made-up routines with their loops, from instructions that are written one after the other. */
#pragma once

#include "symbols/code/flow.h"
#include "symbols/code/loop_widths.h"
#include "tests/symbols/listing.h"

enum { FIRST_ADDRESS = 0x1000 };

/* Semicolons part the instructions, and @3 is the address of the one with that index. */
static inline listed_routine *assemble(unsigned machine, const char *text)
{
    g_auto(GStrv) instructions = g_strsplit(text, ";", -1);
    g_autoptr(GString) listing = g_string_new(NULL);

    for (unsigned i = 0; instructions[i]; i++) {
        g_auto(GStrv) parts = g_strsplit(g_strstrip(instructions[i]), "@", 2);

        g_string_append_printf(listing, "%x:\t%s", FIRST_ADDRESS + 4 * i, parts[0]);
        if (parts[1])
            g_string_append_printf(listing, "0x%x",
                                   FIRST_ADDRESS +
                                       4 * (unsigned)g_ascii_strtoull(parts[1], NULL, 10));
        g_string_append_c(listing, '\n');
    }

    listed_routine *made = routine_of_listing(machine, listing->str);
    lp_flow_find_loops(&made->routine);
    lp_loops_find_widths(&made->routine);
    return made;
}
