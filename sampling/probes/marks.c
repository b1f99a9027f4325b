#include "sampling/probes/marks.h"

#include "base/search.h"

static gboolean is_made_by(const void *mark, uint64_t time_ns)
{
    return *(const uint64_t *)mark >> LP_MARK_BITS <= time_ns;
}

/* Of the `count` marks from `tail` on, which may go round the end of the ring. */
static size_t count_made_by(const lp_slot *slot, uint64_t tail, size_t count, uint64_t time_ns)
{
    size_t first = tail % LP_MARKS, to_end = MIN(count, LP_MARKS - first);
    size_t made =
        lp_count_before(slot->marks + first, to_end, sizeof *slot->marks, is_made_by, time_ns);
    if (made < to_end)
        return made;

    return made +
           lp_count_before(slot->marks, count - to_end, sizeof *slot->marks, is_made_by, time_ns);
}

unsigned lp_marks_advance(lp_slot *slot, uint64_t *current, uint64_t time_ns)
{
    /* Read first: a mark that was dropped is put in the ring before any later one. */
    uint64_t latest = slot->latest_mark;
    uint64_t tail = slot->tail, head = slot->head;
    if (head - tail > LP_MARKS)
        return LP_MARK_UNKNOWN;

    size_t passed = count_made_by(slot, tail, head - tail, time_ns);
    if (passed > 0) {
        *current = slot->marks[(tail + passed - 1) % LP_MARKS];
        slot->tail = tail + passed;
    }

    int use_latest = (*current & LP_MARK_UNKNOWN) == LP_MARK_UNKNOWN &&
                     latest >> LP_MARK_BITS >= *current >> LP_MARK_BITS &&
                     latest >> LP_MARK_BITS <= time_ns;
    return (use_latest ? latest : *current) & LP_MARK_UNKNOWN;
}
