#include "symbols/code/flow.h"

typedef struct block block;
struct block {
    unsigned first, end; /* indexes of instructions */
    GSList *next, *previous;
    GSList *unvisited; /* the rest of `next` during the walk */
    block *root;       /* of the walk that reached it */
    unsigned finished; /* its place in postorder */
    block *dominator;
    lp_loop *loop;
    gboolean is_entry; /* of its loop */
};

typedef struct {
    lp_routine *routine;
    block *blocks; /* at the index of their first instruction; then the hub of all jump tables */
    GPtrArray *postorder;
} graph;

gboolean lp_loop_holds(const lp_loop *outer, const lp_loop *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

static block *block_at(const graph *g, uint64_t address)
{
    const lp_instruction *found = lp_routine_at(g->routine, address);
    return found ? &g->blocks[found - g->routine->instructions] : NULL;
}

static block *target_of(const graph *g, const lp_instruction *i)
{
    return i->flow == LP_FLOW_BRANCH || i->flow == LP_FLOW_JUMP ? block_at(g, i->target) : NULL;
}

static void add_edge(block *from, block *to)
{
    from->next = g_slist_prepend(from->next, to);
    to->previous = g_slist_prepend(to->previous, from);
}

static void join_blocks(const graph *g)
{
    const lp_instruction *all = g->routine->instructions;

    for (unsigned i = 0; i < g->routine->count; i++) {
        block *current = &g->blocks[all[i].block];
        current->first = all[i].block;
        current->end = i + 1;

        if (all[i].block == i && lp_routine_falls_into(g->routine, &all[i]))
            add_edge(&g->blocks[all[i - 1].block], current);

        block *target = target_of(g, &all[i]);
        if (target)
            add_edge(current, target);
    }
}

static void walk(const graph *g, block *root)
{
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (block *next = root; next || path->len;) {
        if (next && !next->root) {
            next->root = root;
            next->unvisited = next->next;
            g_ptr_array_add(path, next);
        }
        if (!path->len)
            return;
        block *top = path->pdata[path->len - 1];
        next = top->unvisited ? top->unvisited->data : NULL;
        if (next) {
            top->unvisited = top->unvisited->next;
        } else {
            top->finished = g->postorder->len;
            g_ptr_array_add(g->postorder, g_ptr_array_remove_index(path, path->len - 1));
        }
    }
}

/* The cases of a switch are the blocks that nothing else leads to. Which table holds which is
 * unknown, so each table that is reached without another leads to them all. Surplus edges can only
 * hide a loop, whereas one from a table within a case would invent one. */
static void join_tables(const graph *g, block *entry)
{
    const lp_instruction *all = g->routine->instructions;
    block *hub = &g->blocks[g->routine->count];
    walk(g, entry);
    for (block *b = g->blocks; b < hub; b++) {
        if (b->root && all[b->end - 1].flow == LP_FLOW_TABLE)
            add_edge(b, hub);
        if (b->end && !b->root && !b->previous && !all[b->first].is_padding)
            add_edge(hub, b);
        b->root = NULL;
    }
    g_ptr_array_set_size(g->postorder, 0);
}

static block *common_dominator(block *a, block *b)
{
    while (a != b) {
        if (a->finished < b->finished)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

/* Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm". */
static void find_dominators(const graph *g)
{
    for (gboolean changed = TRUE; changed;) {
        changed = FALSE;
        for (unsigned i = g->postorder->len; i-- > 0;) {
            block *b = g->postorder->pdata[i], *found = b == b->root ? b : NULL;
            for (GSList *edge = b->previous; edge; edge = edge->next) {
                block *from = edge->data;
                if (from->root == b->root && from->dominator)
                    found = found ? common_dominator(found, from) : from;
            }
            changed |= found != b->dominator;
            b->dominator = found;
        }
    }
}

static lp_loop *begin_loop(const graph *g, block *header)
{
    lp_loop *loop = g_new(lp_loop, 1);
    *loop = (lp_loop){.parent = header->loop,
                      .depth = header->loop ? header->loop->depth + 1 : 1,
                      .start = UINT64_MAX};
    g_ptr_array_add(g->routine->loops, loop);
    header->loop = loop;
    header->is_entry = TRUE;
    return loop;
}

/* The blocks that follow `start` within one turn of its loop; or those of `among` that precede it.
 */
static GHashTable *reach(block *start, GHashTable *among)
{
    GHashTable *found = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (g_ptr_array_add(pending, start); pending->len;) {
        const block *b = g_ptr_array_remove_index(pending, pending->len - 1);
        for (GSList *edge = among ? b->previous : b->next; edge; edge = edge->next) {
            block *other = edge->data;
            if (other->root == start->root && other->loop == start->loop && !other->is_entry &&
                (!among || g_hash_table_contains(among, other)) && g_hash_table_add(found, other))
                g_ptr_array_add(pending, other);
        }
    }
    return found;
}

static gboolean is_entered_aside(block *b)
{
    for (GSList *edge = b->previous; edge; edge = edge->next) {
        block *from = edge->data;
        if (from->root == b->root && from->finished < b->finished && common_dominator(from, b) != b)
            return TRUE;
    }
    return FALSE;
}

/* Jump threading gives source loops a second entry. As in Steensgaard's loop forest, the strongly
 * connected blocks are one loop, unless the guessed edges of a jump table are what connects them.
 */
static gboolean add_loop_of_several_entries(const graph *g, block *first)
{
    if (first->is_entry || !is_entered_aside(first))
        return FALSE;
    g_autoptr(GHashTable) after = reach(first, NULL), cycle = reach(first, after);
    if (!g_hash_table_contains(cycle, first) ||
        g_hash_table_contains(cycle, &g->blocks[g->routine->count]))
        return FALSE;
    lp_loop *loop = begin_loop(g, first);
    g_autoptr(GList) members = g_hash_table_get_keys(cycle);
    for (GList *member = members; member; member = member->next) {
        block *b = member->data;
        b->loop = loop;
        for (GSList *edge = b->previous; edge; edge = edge->next)
            b->is_entry |=
                ((block *)edge->data)->root == b->root && !g_hash_table_contains(cycle, edge->data);
    }
    return TRUE;
}

/* Takes the blocks that reach a back edge without passing the header from the loop around it. */
static void add_loop(const graph *g, block *header)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (GSList *edge = header->previous; edge; edge = edge->next) {
        block *from = edge->data;
        if (from->root == header->root && common_dominator(from, header) == header)
            g_ptr_array_add(pending, from);
    }
    if (!pending->len)
        return;
    lp_loop *loop = begin_loop(g, header);
    while (pending->len) {
        block *b = g_ptr_array_remove_index(pending, pending->len - 1);
        if (b->loop == loop || b->root != header->root)
            continue;
        b->loop = loop;
        for (GSList *edge = b->previous; edge; edge = edge->next)
            g_ptr_array_add(pending, edge->data);
    }
}

static void assign_instructions(const graph *g)
{
    for (unsigned i = 0; i < g->routine->count; i++) {
        lp_instruction *instruction = &g->routine->instructions[i];
        lp_loop *loop = g->blocks[instruction->block].loop;
        for (instruction->loop = loop; loop; loop = (lp_loop *)loop->parent) {
            loop->start = MIN(loop->start, instruction->address);
            loop->last = instruction->address;
        }
    }
}

static void free_loop(void *data)
{
    lp_loop *loop = data;

    g_clear_pointer(&loop->lines, g_array_unref);
    g_clear_pointer(&loop->holders, g_array_unref);
    g_free(loop);
}

void lp_flow_find_loops(lp_routine *routine)
{
    routine->loops = g_ptr_array_new_with_free_func(free_loop);
    if (!routine->count)
        return;
    g_autofree block *blocks = g_new0(block, routine->count + 1);
    g_autoptr(GPtrArray) postorder = g_ptr_array_new();
    const graph g = {routine, blocks, postorder};
    const lp_instruction *start = lp_routine_at(routine, routine->entry);
    block *entry = &blocks[start ? start - routine->instructions : 0];
    join_blocks(&g);
    join_tables(&g, entry);
    walk(&g, entry);
    /* Exception handlers and the like have loops of their own, and no say in those of the rest. */
    for (unsigned i = 0; i < routine->count; i++)
        if (blocks[i].end && !blocks[i].root)
            walk(&g, &blocks[i]);
    find_dominators(&g);
    for (unsigned i = postorder->len; i-- > 0;)
        if (!add_loop_of_several_entries(&g, postorder->pdata[i]))
            add_loop(&g, postorder->pdata[i]);
    assign_instructions(&g);
    for (unsigned i = 0; i <= routine->count; i++) {
        g_slist_free(blocks[i].next);
        g_slist_free(blocks[i].previous);
    }
}
