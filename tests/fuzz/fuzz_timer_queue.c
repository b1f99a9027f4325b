/* The input is cells of the timers' queue as a program has left them: for each, a byte that chooses
 * the pool, and then its first bytes. */
#include "sampling/record/timer_inbox.h"
#include "tests/fuzz/support.h"

enum { GIVEN_BYTES = 64 };

static void take(const lp_timer_message *message, void *taken)
{
    /* Reads all that the message claims to have. */
    g_bytes_unref(g_bytes_new(message->data, message->data_bytes));
    (*(unsigned *)taken)++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static lp_timer_inbox *inbox;
    static lp_timer_pool pools[LP_TIMER_POOLS];
    lp_fuzz_start_afresh();
    if (!inbox) {
        inbox = lp_timer_inbox_open(1, LP_TIMER_REGISTER_BYTES, NULL);
        memcpy(pools, lp_timer_inbox_queue(inbox)->pools, sizeof pools);
    }

    lp_timer_queue *queue = lp_timer_inbox_queue(inbox);
    memcpy(queue, data, MIN(size, sizeof *queue));

    unsigned sent = 0, taken = 0;
    for (size_t at = 0; at + GIVEN_BYTES < size && sent < 1000; at += GIVEN_BYTES + 1, sent++) {
        const lp_timer_pool *pool = &pools[data[at] % LP_TIMER_POOLS];
        memcpy(lp_timer_cell(queue, pool, sent), data + at + 1, GIVEN_BYTES);
        *lp_timer_state(queue, pool, sent) = LP_CELL_READY;
    }

    lp_timer_inbox_drain(inbox, UINT64_MAX, take, &taken);
    g_assert_cmpuint(taken, ==, sent);
    return 0;
}
