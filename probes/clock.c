#include "probes/clock.h"

#include "probes/ledger.h"

#ifdef __x86_64__
enum { CALIBRATION_NS = 5000000, LONGEST_READING_TICKS = 1000 };

_Atomic uint64_t lp_tick_scale;

typedef struct {
    uint64_t ns, tick; /* a tick of 0 if the reading was interrupted */
} moment;

static moment first;

static moment read_both(void)
{
    uint64_t before = __builtin_ia32_rdtsc(), ns = lp_probe_now_ns();
    uint64_t length = __builtin_ia32_rdtsc() - before;
    return (moment){ns, length <= LONGEST_READING_TICKS ? before + length / 2 : 0};
}

void lp_start_clock(const lp_board *board)
{
    for (int i = 0; i < 3 && !first.tick && board->probes & LP_PROBE_TSC; i++)
        first = read_both();
}

uint64_t lp_set_clock(lp_clock *clock)
{
    if (!first.tick)
        return lp_probe_now_ns();
    moment now = read_both();
    if (now.tick <= first.tick || now.ns - first.ns < CALIBRATION_NS)
        return now.ns;
    __extension__ typedef unsigned __int128 wide;
    if (!lp_tick_scale)
        atomic_compare_exchange_strong(&lp_tick_scale, &(uint64_t){0},
                                       ((wide)(now.ns - first.ns) << 32) / (now.tick - first.tick));
    clock->offset_ns = now.ns - lp_ticks_as_ns(now.tick);
    clock->due_tick = now.tick + LP_TRUSTED_TICKS;
    return now.ns;
}
#else
void lp_start_clock(const lp_board *board __attribute__((unused)))
{
}
#endif
