#include "probes/seat.h"

#include <sys/syscall.h>
#include <unistd.h>

/* Of the timer library, if that is loaded. */
__attribute__((weak, visibility("default"))) void lastprof_begin_timers(void);

void *lp_take_slot(lp_board *board)
{
    /* It tells of the exec, and the recorder takes older seats for those of the earlier program. */
    if (lastprof_begin_timers)
        lastprof_begin_timers();

    for (uint32_t i = 0; i < board->seat_count && i < LP_MAX_SEATS; i++) {
        lp_seat *seat = &board->seats[i];
        if (seat->state != LP_SEAT_FREE ||
            !atomic_compare_exchange_strong(&seat->state, &(uint32_t){LP_SEAT_FREE}, LP_SEAT_TAKEN))
            continue;
        for (uint32_t used = 0;
             used <= i && !atomic_compare_exchange_weak(&board->seats_used, &used, i + 1);)
            continue;
        void *slot = lp_map_slot(board, i);
        seat->pid = getpid();
        seat->tid = syscall(SYS_gettid);
        seat->since_ns = lp_probe_now_ns();
        seat->state = slot ? LP_SEAT_READY : LP_SEAT_FREE;
        if (!slot)
            break;
        /* So that it frees the seats of ended threads before they run out. */
        if (i % 256 == 255)
            lp_wake_recorder(board);
        return slot;
    }
    board->problems |= LP_PROBLEM_NO_SEAT;
    return NULL;
}
