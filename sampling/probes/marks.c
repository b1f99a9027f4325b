#include "sampling/probes/marks.h"

unsigned lp_marks_advance(lp_slot *slot, uint64_t *current, uint64_t time_ns)
{
    /* Read first: a mark that was dropped is put in the ring before any later one. */
    uint64_t latest = slot->latest_mark;
    uint64_t tail = slot->tail, low = tail, high = slot->head;
    if (high - low > LP_MARKS)
        return LP_MARK_UNKNOWN;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (slot->marks[middle % LP_MARKS] >> LP_MARK_BITS <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    if (low > tail) {
        *current = slot->marks[(low - 1) % LP_MARKS];
        slot->tail = low;
    }
    int use_latest = (*current & LP_MARK_UNKNOWN) == LP_MARK_UNKNOWN &&
                     latest >> LP_MARK_BITS >= *current >> LP_MARK_BITS &&
                     latest >> LP_MARK_BITS <= time_ns;
    return (use_latest ? latest : *current) & LP_MARK_UNKNOWN;
}
