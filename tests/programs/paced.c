/* paced PACE_NS MS: for so much CPU time, repeats a turn of PACE_NS. `quarter` takes the first
 * quarter of each turn and `rest` the others. Turns go by the thread's own time, as samples do. */
#include "work.h"

/* The thread's clock takes a system call, so the wall's is read while it spins. If the thread has
 * lost its CPU meanwhile, it has time left. */
#define SPIN_UNTIL(end_ns)                                                                         \
    for (int64_t left_ns; (left_ns = (end_ns)-thread_ns()) > 0;)                                   \
        for (int64_t wall_end_ns = wall_ns() + left_ns; wall_ns() < wall_end_ns;)                  \
    RETIRE(4000)

APART void quarter(int64_t end_ns)
{
    SPIN_UNTIL(end_ns);
}

APART void rest(int64_t end_ns)
{
    SPIN_UNTIL(end_ns);
    __asm__ volatile("nop");
}

int main(int argc, char **argv)
{
    int64_t pace_ns = argument(argc, argv, 1);
    int64_t end_ns = thread_ns() + argument(argc, argv, 2) * 1000000;

    for (int64_t turn_ns = thread_ns(); turn_ns < end_ns; turn_ns += pace_ns) {
        quarter(turn_ns + pace_ns / 4);
        rest(turn_ns + pace_ns);
    }
    return 0;
}
