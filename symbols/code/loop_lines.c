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

typedef enum {
    /* Copies, spills and jumps stand for no statement. Compilers give them the line of a
     * declaration, or leave them that of whatever lies before them, far from the loop. */
    NO_EVIDENCE,
    /* Sums of integers may prepare addresses, with the line of any loop further out. */
    WEAK_EVIDENCE,
    GOOD_EVIDENCE,
} evidence;

/* How far an instruction's line can be trusted to lie in the loop that holds it. */
static evidence evidence_of(const lp_routine *routine, const lp_instruction *instruction)
{
    if (instruction->is_padding || instruction->flow == LP_FLOW_JUMP)
        return NO_EVIDENCE;
    if (instruction->flow != LP_FLOW_ON || instruction->is_call)
        return GOOD_EVIDENCE;

    lp_operation operation = lp_routine_operation(routine, instruction);
    if (operation.loads || operation.stores) {
        const lp_operand *memory = lp_operation_memory(&operation);
        gboolean is_on_stack = memory->reg == routine->decoder->stack_pointer && !memory->index;
        gboolean may_be_constant = !memory->reg && !memory->index && !operation.stores;

        if (!is_on_stack && !may_be_constant)
            return GOOD_EVIDENCE;
    }

    if (operation.kind == LP_OP_MOVE || operation.kind == LP_OP_SHUFFLE)
        return NO_EVIDENCE;
    return operation.is_float ? GOOD_EVIDENCE : WEAK_EVIDENCE;
}

/* The instructions whose lines tell where the loop is: the good ones, unless those are only its
 * branches. */
static GPtrArray *find_witnesses(const lp_loop *loop, const lp_routine *routine)
{
    g_autoptr(GPtrArray) good = g_ptr_array_new(), all = g_ptr_array_new();
    const lp_instruction *last = lp_routine_at(routine, loop->last);
    gboolean has_good_body = FALSE;

    for (const lp_instruction *i = lp_routine_at(routine, loop->start); i <= last; i++) {
        evidence found = leaves(loop, i) ? NO_EVIDENCE : evidence_of(routine, i);

        if (found != NO_EVIDENCE)
            g_ptr_array_add(all, (void *)i);
        if (found == GOOD_EVIDENCE) {
            g_ptr_array_add(good, (void *)i);
            has_good_body |= i->flow == LP_FLOW_ON;
        }
    }
    return g_ptr_array_ref(has_good_body ? good : all);
}

static const lp_source_frame *frame_at(const GArray *frames, unsigned depth)
{
    return &g_array_index(frames, lp_source_frame, depth);
}

/* The frames that all of them share. Sets `example` to an address that has those. */
static GArray *shared_frames(const GPtrArray *witnesses, lp_units *units, uint64_t *example)
{
    GArray *shared = g_array_new(FALSE, FALSE, sizeof(lp_source_frame));
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(lp_source_frame));

    for (unsigned i = 0; i < witnesses->len; i++) {
        const lp_instruction *witness = witnesses->pdata[i];
        lp_units_frames(units, witness->address, frames);
        if (!frames->len || !frame_at(frames, frames->len - 1)->line)
            continue;

        if (!shared->len) {
            g_array_append_vals(shared, frames->data, frames->len);
            *example = witness->address;
        }

        unsigned same = 1;
        while (same < MIN(shared->len, frames->len) &&
               frame_at(shared, same)->scope == frame_at(frames, same)->scope)
            same++;
        g_array_set_size(shared, same);
    }
    return shared;
}

static void set_holders(lp_loop *loop, const GArray *shared, lp_units *units, uint64_t example)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(lp_source_frame));
    lp_units_frames(units, example, frames);

    loop->holders = g_array_new(FALSE, FALSE, sizeof(lp_place));
    for (unsigned depth = shared->len; depth-- > 0;) {
        lp_place holder = lp_units_place(units, example, frames->len - 1 - depth);
        g_array_append_val(loop->holders, holder);
    }
}

static int compare_lines(const void *left, const void *right)
{
    unsigned a = ((const lp_loop_line *)left)->line, b = ((const lp_loop_line *)right)->line;
    return (a > b) - (a < b);
}

static void set_lines(lp_loop *loop, const lp_routine *routine, const GPtrArray *witnesses,
                      const GArray *shared, lp_units *units)
{
    unsigned depth = shared->len - 1;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(lp_source_frame));

    loop->lines = g_array_new(FALSE, FALSE, sizeof(lp_loop_line));
    for (unsigned i = 0; i < witnesses->len; i++) {
        const lp_instruction *witness = witnesses->pdata[i];
        lp_units_frames(units, witness->address, frames);
        if (depth >= frames->len)
            continue;

        const lp_source_frame *frame = frame_at(frames, depth);
        lp_loop_line found = {frame->line, is_exit(routine, loop, witness)};
        if (frame->line && g_strcmp0(frame->file, frame_at(shared, depth)->file) == 0)
            g_array_append_val(loop->lines, found);
    }
    g_array_sort(loop->lines, compare_lines);
}

/* The prologue's line lasts until another is given, which may be well inside a loop. A loop that
 * really begins on that line has its exit there. */
static void drop_opening_line(lp_loop *loop)
{
    const lp_loop_line *lines = (const lp_loop_line *)loop->lines->data;
    unsigned opening = g_array_index(loop->holders, lp_place, 0).function_line, count = 0;

    for (; count < loop->lines->len && lines[count].line == opening; count++)
        if (lines[count].is_exit)
            return;
    if (count < loop->lines->len)
        g_array_remove_range(loop->lines, 0, count);
}

void lp_loop_find_lines(lp_loop *loop, const lp_routine *routine, lp_units *units)
{
    uint64_t example = 0;
    g_autoptr(GPtrArray) witnesses = find_witnesses(loop, routine);
    g_autoptr(GArray) shared = shared_frames(witnesses, units, &example);
    if (!shared->len)
        return;

    const lp_source_frame *innermost = frame_at(shared, shared->len - 1);
    loop->function = innermost->function;
    set_holders(loop, shared, units, example);
    set_lines(loop, routine, witnesses, shared, units);
    if (!loop->lines->len)
        return;
    drop_opening_line(loop);

    loop->file = innermost->file;
    loop->first_line = g_array_index(loop->lines, lp_loop_line, 0).line;
    loop->last_line = g_array_index(loop->lines, lp_loop_line, loop->lines->len - 1).line;
}
