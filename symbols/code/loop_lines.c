#include "symbols/code/loop_lines.h"

#include "symbols/code/flow.h"

static gboolean leaves(const lp_loop *loop, const lp_instruction *to)
{
    return !to || !lp_loop_holds(loop, to->loop);
}

/* Whether the instruction is one of the loop's own that may end it. */
static gboolean is_exit(const lp_routine *routine, const lp_loop *loop, const lp_instruction *i)
{
    const lp_instruction *next = i + 1 < routine->instructions + routine->count ? i + 1 : NULL;
    return i->loop == loop && i->flow == LP_FLOW_BRANCH &&
           (leaves(loop, next) || leaves(loop, lp_routine_at(routine, i->target)));
}

static const lp_source_frame *frame_at(const GArray *frames, unsigned depth)
{
    return &g_array_index(frames, lp_source_frame, depth);
}

/* The frames that the exits share, or all instructions do. The last one holds the loop statement:
 * other instructions may come from inlined callees, or have been moved in from the caller. */
static GArray *shared_frames(const lp_loop *loop, const lp_routine *routine, lp_units *units,
                             gboolean of_exits)
{
    GArray *shared = g_array_new(FALSE, FALSE, sizeof(lp_source_frame));
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(lp_source_frame));
    const lp_instruction *last = lp_routine_at(routine, loop->last);
    for (const lp_instruction *i = lp_routine_at(routine, loop->start); i <= last; i++) {
        if (of_exits ? !is_exit(routine, loop, i) : leaves(loop, i))
            continue;
        lp_units_frames(units, i->address, frames);
        if (!frames->len || !frame_at(frames, frames->len - 1)->line)
            continue;
        if (!shared->len)
            g_array_append_vals(shared, frames->data, frames->len);
        unsigned same = 1;
        while (same < MIN(shared->len, frames->len) &&
               frame_at(shared, same)->scope == frame_at(frames, same)->scope)
            same++;
        g_array_set_size(shared, same);
    }
    return shared;
}

typedef struct {
    unsigned first, last;
} range;

static void widen(range *r, unsigned line)
{
    r->first = r->first ? MIN(r->first, line) : line;
    r->last = MAX(r->last, line);
}

/* A spill has no line of its own. Placed after the function's return, it gets the last line. */
static gboolean follows_return(const lp_routine *routine, const lp_instruction *i, lp_units *units)
{
    if (!i->block || routine->instructions[i->block - 1].flow != LP_FLOW_END)
        return FALSE;
    return lp_units_place(units, i->address, 0).line ==
           lp_units_place(units, routine->instructions[i->block - 1].address, 0).line;
}

void lp_loop_find_lines(lp_loop *loop, const lp_routine *routine, lp_units *units)
{
    g_autoptr(GArray) shared = shared_frames(loop, routine, units, TRUE);
    if (!shared->len) {
        g_array_unref(shared);
        shared = shared_frames(loop, routine, units, FALSE);
    }
    if (!shared->len)
        return;
    unsigned depth = shared->len - 1;
    const lp_source_frame *holder = frame_at(shared, depth);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(lp_source_frame));
    range all = {0}, branches = {0}, exits = {0};
    const lp_instruction *last = lp_routine_at(routine, loop->last);
    for (const lp_instruction *i = lp_routine_at(routine, loop->start); i <= last; i++) {
        if (leaves(loop, i) || i->is_padding || i->flow == LP_FLOW_JUMP ||
            follows_return(routine, i, units))
            continue;
        lp_units_frames(units, i->address, frames);
        const lp_source_frame *frame = depth < frames->len ? frame_at(frames, depth) : NULL;
        if (!frame || frame->scope != holder->scope || !frame->line ||
            g_strcmp0(frame->file, holder->file) != 0)
            continue;
        widen(&all, frame->line);
        if (i->flow == LP_FLOW_BRANCH)
            widen(&branches, frame->line);
        if (is_exit(routine, loop, i))
            widen(&exits, frame->line);
    }
    /* Compilers give some moves the line of a declaration further up. So a loop begins at its first
     * test, unless it is tested at its foot. */
    gboolean is_tested_first = exits.first && exits.first < all.last;
    loop->function = holder->function;
    loop->file = all.first ? holder->file : NULL;
    loop->first_line = is_tested_first ? branches.first : all.first;
    loop->last_line = all.last;
}
