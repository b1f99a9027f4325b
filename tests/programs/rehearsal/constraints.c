#include "constraints.h"

#include "codes.h"

#define FIXED(n) (UINT64_C(1) << (32 + (n)))
#define METRIC(n) (UINT64_C(1) << (48 + (n)))
#define GENERAL UINT64_C(0xff)

/* How a row is compared with a code, and the range that the result must lie in. */
#define WHOLE(code) UINT32_MAX, code, code
#define WITH_MASK(code) 0xffff, code, code
#define EVENTS(first, last) 0xff, first, last
#define EVENT(number) EVENTS(number, number)

typedef struct {
    unsigned designs;
    uint32_t compared, first, last;
    uint64_t counters;
} row;

/* clang-format off */

/* intel_hsw_, _bdw_, _skl_, _icl_, _glc_ and _grt_event_constraints; the first match holds.
 * intel_pmu_check_event_constraints adds the general counters to a fixed one, unless the code is
 * a pseudo-encoding. */
static const row plain_rows[] = {
    {INTEL,               WHOLE(0x00c0), FIXED(0) | GENERAL},
    {ICE_LAKE,            WHOLE(0x01c0), FIXED(0) | GENERAL},
    {WITH_SLOTS,          WHOLE(0x0100), FIXED(0)},
    {INTEL,               WHOLE(0x003c), FIXED(1) | GENERAL},
    {INTEL,               WHOLE(0x0300), FIXED(2)},
    {GOLDEN_COVE | SMALL, WHOLE(0x013c), FIXED(2) | GENERAL},
    {WITH_SLOTS,          WHOLE(0x0400), FIXED(3)},

    {HASWELLS,          WITH_MASK(0x0148), 0x4},
    {HASWELL | SKYLAKE, WITH_MASK(0x01c0), 0x2},
    {HASWELL,           EVENT(0xcd),       0x8},
    {HASWELL,           WITH_MASK(0x08a3), 0x4},
    {HASWELL,           WITH_MASK(0x0ca3), 0x4},
    {HASWELL,           WITH_MASK(0x04a3), 0xf},
    {HASWELL,           EVENT(0xd3),       0xf},
    {BROADWELL,         0x08ff, 0x08a3, 0x08a3, 0x4},
    {UP_TO_SKYLAKE,     EVENTS(0xd0, 0xd2), 0xf},
    {UP_TO_SKYLAKE,     EVENT(0xcd),       0xf},
    {SKYLAKE,           EVENT(0xc6),       0xf},

    {ICE_LAKE, EVENTS(0x03, 0x0a), 0xf},
    {ICE_LAKE, EVENTS(0x1f, 0x28), 0xf},
    {ICE_LAKE, EVENT(0x32),        0xf},
    {ICE_LAKE, EVENTS(0x48, 0x56), 0xf},
    {ICE_LAKE, EVENTS(0x60, 0x8b), 0xf},
    {ICE_LAKE, WITH_MASK(0x04a3),  GENERAL},
    {ICE_LAKE, WITH_MASK(0x10a3),  GENERAL},
    {ICE_LAKE, WITH_MASK(0x14a3),  GENERAL},
    {ICE_LAKE, EVENT(0xa3),        0xf},
    {ICE_LAKE, EVENTS(0xa8, 0xb0), 0xf},
    {ICE_LAKE, EVENTS(0xb7, 0xbd), 0xf},
    {ICE_LAKE, EVENTS(0xd0, 0xe6), 0xf},
    {ICE_LAKE, EVENTS(0xef, 0xf4), 0xf},

    {GOLDEN_COVE, EVENT(0x2e),        GENERAL},
    {GOLDEN_COVE, EVENT(0x3c),        GENERAL},
    {GOLDEN_COVE, EVENTS(0x01, 0x8f), 0xf},
    {GOLDEN_COVE, WITH_MASK(0x01a3),  0xf},
    {GOLDEN_COVE, WITH_MASK(0x02a3),  0xf},
    {GOLDEN_COVE, WITH_MASK(0x08a3),  0xf},
    {GOLDEN_COVE, WITH_MASK(0x04a4),  0x1},
    {GOLDEN_COVE, WITH_MASK(0x08a4),  0x1},
    {GOLDEN_COVE, WITH_MASK(0x02cd),  0x1},
    {GOLDEN_COVE, EVENT(0xce),        0x1},
    {GOLDEN_COVE, EVENTS(0xd0, 0xdf), 0xf},
};

/* The tables *_pebs_event_constraints, where they differ from the above. Up to Skylake their last
 * row takes any event, whether it has PEBS or not. */
static const row precise_rows[] = {
    {UP_TO_SKYLAKE, WITH_MASK(0x01c0),  0x2},
    {UP_TO_SKYLAKE, EVENTS(0x00, 0xff), 0xf},
    {ICE_LAKE,      WHOLE(0x01c0),      FIXED(0)},
    {GOLDEN_COVE,   EVENT(0xc0),        0xfe},
    {GOLDEN_COVE,   WHOLE(0x01cd),      0xfe},
    {SMALL,         WHOLE(0x05d0),      0x3},
};
/* clang-format on */

/* 0 if there is no row. */
static uint64_t look_up(const row *rows, size_t count, const core *core, uint64_t code)
{
    for (const row *r = rows; r < rows + count; r++) {
        uint32_t compared = code & r->compared;
        if (r->designs & core->design && compared >= r->first && compared <= r->last)
            return r->counters;
    }
    return 0;
}

/* At precise_ip 3: icl_, glc_, tnt_ and cmt_get_event_constraints. */
static uint64_t for_even_distribution(const core *core, uint64_t code, uint64_t counters)
{
    bool is_instructions = code == 0x00c0;

    switch (core->design) {
    case ICE_LAKE:
        return is_instructions ? FIXED(0) : counters;
    case GOLDEN_COVE:
        return is_instructions ? FIXED(0) : counters & 0x1;
    case GRACEMONT:
        return is_instructions ? FIXED(0) | 0x1 : 0x1;
    case CRESTMONT:
        return is_instructions ? FIXED(0) | 0x3 : counters & 0x3;
    default:
        return counters;
    }
}

/* intel_get_event_constraints */
static uint64_t intel_counters(const core *core, uint64_t code, unsigned precise_ip)
{
    if (is_metric(core, code))
        return METRIC(code >> 8 & 0x7);

    /* Older kernels have no row for the first, and a guest has no counter for the second. */
    bool lacks_fixed = (code == 0x0100 && core->design == ICE_LAKE && has_trait("old-kernel")) ||
                       (code == 0x0400 && has_trait("guest"));
    if (lacks_fixed)
        return GENERAL;

    uint64_t counters = 0;
    if (precise_ip)
        counters = look_up(precise_rows, LENGTH(precise_rows), core, code);
    if (!counters)
        counters = look_up(plain_rows, LENGTH(plain_rows), core, code);
    if (!counters)
        counters = GENERAL;

    return precise_ip == 3 ? for_even_distribution(core, code, counters) : counters;
}

constraint constraint_of(const core *core, uint64_t code, unsigned precise_ip)
{
    uint64_t absent = GENERAL & GENERAL << core->counters;

    /* armv8pmu_get_event_idx: only cycles have a counter of their own */
    if (core->design & ARM)
        return (constraint){.counters = (code == 0x11 ? FIXED(0) | GENERAL : GENERAL) & ~absent};

    /* amd_is_pair_event_code, and pair_constraint with its even counters */
    if (core->design & ZEN) {
        bool is_pair = (code & UINT64_C(0xf000000ff)) == 0x003;
        return (constraint){.counters = (is_pair ? 0x55 : GENERAL) & ~absent, .is_pair = is_pair};
    }

    /* INTEL_EXCLEVT_CONSTRAINT, which fixup_ht_bug turns off where there is no SMT */
    bool is_memory_event = (code & 0xff) >= 0xd0 && (code & 0xff) <= 0xd3;
    return (constraint){
        .counters = intel_counters(core, code, precise_ip) & ~absent,
        .is_corrupting = core->design == HASWELL && is_memory_event && has_trait("smt"),
    };
}

/* `gpmax` of x86_schedule_events */
static int most_on_general(const core *core, const constraint *events, size_t count, bool is_trial)
{
    int most = (int)core->counters;
    bool is_halved = false;

    for (size_t i = 0; i < count; i++) {
        most -= events[i].is_pair;
        is_halved |= events[i].is_corrupting && !is_trial;
    }
    return is_halved ? most / 2 : most;
}

/* __perf_sched_find_counter: a fixed counter if it can, or else the first free general one. */
static bool take_counter(const constraint *event, uint64_t *used, int *general_left)
{
    uint64_t fixed = event->counters & ~GENERAL & ~*used;
    if (fixed) {
        *used |= fixed & -fixed;
        return true;
    }

    for (uint64_t counter = 1; counter & GENERAL; counter <<= 1) {
        uint64_t needed = event->is_pair ? counter | counter << 1 : counter;
        if (event->counters & counter && !(*used & needed)) {
            *used |= needed;
            return --*general_left >= 0;
        }
    }
    return false;
}

/* perf_assign_events: those with the least choice go first, and nothing is tried twice. */
bool fit_together(const core *core, const constraint *events, size_t count, bool is_trial)
{
    enum { MOST_CHOICES = 9 };
    int general_left = most_on_general(core, events, count, is_trial);
    uint64_t used = 0;

    for (int choices = 0; choices <= MOST_CHOICES; choices++)
        for (size_t i = 0; i < count; i++)
            if (__builtin_popcountll(events[i].counters) == choices &&
                !take_counter(&events[i], &used, &general_left))
                return false;
    return true;
}
