#include "probes/timer/queue.h"

#include "probes/board.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Cells are taken in turn, so the next is free unless the recorder has fallen a round behind. */
enum { MOST_TRIES = 64 };

lp_timer_queue *lp_queue;

/* In a PID namespace of its own, our numbers would mean other processes to the recorder. */
static bool has_the_pid_in_proc(void)
{
    char link[16] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

bool lp_queue_open(void)
{
    const char *value = getenv(LP_TIMER_VARIABLE);
    const char *colon = value ? strchr(value, ':') : NULL;
    if (!colon || !has_the_pid_in_proc())
        return false;

    lp_board *board = lp_map_board(colon + 1, strtoull(value, NULL, 10));
    lp_queue = board ? lp_map_slot(board, 0) : NULL;
    return lp_queue != NULL;
}

uint64_t lp_read_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    syscall(SYS_clock_gettime, clock, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static lp_draft take_cell(lp_timer_pool *pool)
{
    for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
        uint32_t cell = pool->next++ % pool->cells;
        _Atomic uint32_t *state = lp_timer_state(lp_queue, pool, cell);
        if (atomic_compare_exchange_strong(state, &(uint32_t){LP_CELL_FREE}, LP_CELL_TAKEN))
            return (lp_draft){lp_timer_cell(lp_queue, pool, cell), state};
    }
    return (lp_draft){0};
}

lp_draft lp_queue_draft(lp_timer_kind kind, size_t data_bytes)
{
    lp_draft draft = {0};
    if (kind == LP_TIMER_SAMPLE && data_bytes > 0) {
        draft = take_cell(&lp_queue->pools[LP_REGISTER_POOL]);
        if (!draft.message)
            data_bytes = 0;
    }

    lp_timer_pool *pool = &lp_queue->pools[LP_SMALL_POOL];
    if (sizeof(lp_timer_message) + data_bytes > pool->cell_bytes)
        pool = &lp_queue->pools[LP_LARGE_POOL];
    if (!draft.message)
        draft = take_cell(pool);
    if (!draft.message) {
        lp_queue->lost++;
        return draft;
    }

    draft.message->is_repeated = false;
    draft.message->kind = kind;
    draft.message->data_bytes = data_bytes;
    draft.message->pid = syscall(SYS_getpid);
    draft.message->tid = syscall(SYS_gettid);
    draft.message->time_ns = lp_read_clock_ns(CLOCK_MONOTONIC);
    return draft;
}

void lp_queue_send(lp_draft draft)
{
    *draft.state = LP_CELL_READY;
}
