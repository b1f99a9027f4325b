/* Made-up machine code, for tests that need neither a compiler nor objdump. */
#pragma once

#include "symbols/code/blocks.h"

#include <elf.h>

typedef struct {
    lp_routine routine;
    GStringChunk *strings;
} listed_routine;

/* From lines such as "1000:\tmov rax,QWORD PTR [rax]\n", for x86-64 in Intel syntax. It has its
 * blocks, but no loops yet. */
static inline listed_routine *routine_of_listing(unsigned machine, const char *lines)
{
    listed_routine *made = g_new0(listed_routine, 1);
    made->strings = g_string_chunk_new(1); /* so that ASan sees where each text ends */
    made->routine.decoder = lp_decoder_for(machine, NULL);

    g_autofree char *copy = g_strdup(lines);
    g_autoptr(GArray) listing = lp_objdump_parse(copy, made->strings);
    if (listing->len) {
        uint64_t first = g_array_index(listing, lp_listed_instruction, 0).address;
        uint64_t last = g_array_index(listing, lp_listed_instruction, listing->len - 1).address;

        made->routine.entry = made->routine.parts[0].start = first;
        made->routine.parts[0].bytes.left = MIN(last - first, G_MAXUINT16) + 4;
    }

    lp_blocks_read_listing(&made->routine, listing);
    lp_blocks_split(&made->routine);
    return made;
}

static inline void listed_routine_free(listed_routine *made)
{
    lp_routine_clear(&made->routine);
    g_string_chunk_free(made->strings);
    g_free(made);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(listed_routine, listed_routine_free)
