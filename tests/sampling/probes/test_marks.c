#include "sampling/probes/marks.h"
#include "tests/unit.h"

enum { COUNT = 9, APART_NS = 10 };

/* Mark number N, from 1, is made at N * APART_NS and names region N. */
static void fill(lp_slot *slot, uint64_t tail)
{
    slot->tail = tail;
    slot->head = tail + COUNT;
    for (uint64_t number = 1; number <= COUNT; number++)
        slot->marks[(tail + number - 1) % LP_MARKS] = number * APART_NS << LP_MARK_BITS | number;
}

static void the_last_mark_is_found_wherever_the_ring_wraps(void)
{
    g_autofree lp_slot *slot = g_new0(lp_slot, 1);
    for (uint64_t tail = LP_MARKS - COUNT - 1; tail <= LP_MARKS; tail++) {
        for (uint64_t time_ns = 0; time_ns < (COUNT + 2) * APART_NS; time_ns++) {
            fill(slot, tail);
            uint64_t current = 0, passed = MIN(time_ns / APART_NS, COUNT);
            CHECK_EQUAL(lp_marks_advance(slot, &current, time_ns), passed);
            CHECK_EQUAL(slot->tail, tail + passed);
        }
    }
}

TEST_MAIN(TEST(the_last_mark_is_found_wherever_the_ring_wraps))
