#include "rotation.h"

#include "generic.h"

enum { MOST_GROUPS = 256, MOST_ON_COUNTERS = 64 };

typedef struct {
    const core *core;
    constraint events[MOST_ON_COUNTERS];
    size_t count;
} counters;

/* The first hardware event of an enabled group stands for it. */
static bool stands_for_group(const event *e, const event *all)
{
    const event *first = all;
    while (first != e && !(first->leader == e->leader && first->core && first->is_enabled))
        first = first->next;

    return first == e && e->core && e->is_enabled && e->leader->is_enabled;
}

static bool compete(const event *a, const event *b)
{
    bool meet = a->cpu == b->cpu || a->cpu < 0 || b->cpu < 0;
    return a->core == b->core && a->task == b->task && meet;
}

/* group_sched_in: all of it, or nothing. */
static bool add_group(counters *taken, const event *leader, const event *all)
{
    size_t count = taken->count;
    for (const event *e = all; e && count < MOST_ON_COUNTERS; e = e->next)
        if (e->leader == leader && e->core && e->is_enabled)
            taken->events[count++] = e->constraint;

    if (!fit_together(taken->core, taken->events, count, false))
        return false;
    taken->count = count;
    return true;
}

/* wd_hw_attr: pinned cycles on each CPU, which come before any task's events. */
static counters with_watchdog(const core *core)
{
    counters taken = {.core = core};
    struct perf_event_attr cycles = {.type = PERF_TYPE_HARDWARE,
                                     .config = PERF_COUNT_HW_CPU_CYCLES};
    uint64_t code;

    if (has_trait("watchdog") && generic_code(core, &cycles, &code) == 0)
        taken.events[taken.count++] = constraint_of(core, code, 0);
    return taken;
}

double share_of(const event *wanted, const event *all)
{
    counters pinned = with_watchdog(wanted->core);
    const event *flexible[MOST_GROUPS];
    size_t count = 0;

    /* ctx_sched_in: the pinned groups go first. */
    for (const event *e = all; e && count < MOST_GROUPS; e = e->next) {
        if (!compete(e, wanted) || !stands_for_group(e, all))
            continue;
        if (!e->leader->attr.pinned) {
            flexible[count++] = e->leader;
            continue;
        }

        bool fits = add_group(&pinned, e->leader, all);
        if (e->leader == wanted->leader)
            return fits;
    }

    /* perf_rotate_context lets each group be the first in turn, and merge_sched_in adds no more
     * after one has failed. */
    unsigned turns = 0;
    for (size_t first = 0; first < count; first++) {
        counters taken = pinned;
        for (size_t i = 0; i < count; i++) {
            const event *leader = flexible[(first + i) % count];
            if (!add_group(&taken, leader, all))
                break;
            turns += leader == wanted->leader;
        }
    }
    return count ? (double)turns / (double)count : 0;
}
