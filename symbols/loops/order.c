#include "symbols/loops/order.h"

lp_block lp_block_of(const lp_routine *routine, const lp_instruction *instruction)
{
    const lp_instruction *end = routine->instructions + routine->count;
    lp_block block = {.first = routine->instructions + instruction->block, .last = instruction};

    while (block.last + 1 < end && block.last[1].block == instruction->block)
        block.last++;

    if (block.last + 1 < end && lp_routine_falls_into(routine, block.last + 1))
        block.next[0] = block.last + 1;
    if (block.last->flow == LP_FLOW_BRANCH || block.last->flow == LP_FLOW_JUMP)
        block.next[1] = lp_routine_at(routine, block.last->target);
    return block;
}

/* The jump's target first, so that in the end the neighbour comes before it. */
static const lp_instruction *unseen_successor(const lp_block *block, const gboolean *seen)
{
    for (unsigned i = G_N_ELEMENTS(block->next); i-- > 0;)
        if (block->next[i] && !seen[block->next[i]->block])
            return block->next[i];
    return NULL;
}

static void add_in_postorder(const lp_routine *routine, const lp_instruction *root, gboolean *seen,
                             GArray *blocks)
{
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(lp_block));

    for (const lp_instruction *next = root; next || path->len;) {
        if (next) {
            lp_block block = lp_block_of(routine, next);
            seen[next->block] = TRUE;
            g_array_append_val(path, block);
        }

        const lp_block *top = &g_array_index(path, lp_block, path->len - 1);
        next = unseen_successor(top, seen);
        if (!next) {
            g_array_append_vals(blocks, top, 1);
            g_array_set_size(path, path->len - 1);
        }
    }
}

GArray *lp_order_blocks(const lp_routine *routine)
{
    g_autofree gboolean *seen = g_new0(gboolean, routine->count);
    g_autoptr(GArray) postorder = g_array_new(FALSE, FALSE, sizeof(lp_block));

    const lp_instruction *entry = lp_routine_at(routine, routine->entry);
    if (entry)
        add_in_postorder(routine, entry, seen, postorder);

    /* The cases of a switch, and the handlers of exceptions. */
    for (unsigned i = 0; i < routine->count; i++) {
        const lp_instruction *instruction = &routine->instructions[i];
        if (!seen[instruction->block] && !instruction->is_dead)
            add_in_postorder(routine, instruction, seen, postorder);
    }

    GArray *blocks = g_array_sized_new(FALSE, FALSE, sizeof(lp_block), postorder->len);
    for (unsigned i = postorder->len; i-- > 0;)
        g_array_append_val(blocks, g_array_index(postorder, lp_block, i));
    return blocks;
}
