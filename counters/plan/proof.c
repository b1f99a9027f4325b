#include "counters/plan/proof.h"

#include "counters/plan/fit.h"
#include "counters/pmu/perf.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum { PLACES = 16, PLACE_BYTES = 1024, MOST_ROUNDS = 256 };

typedef struct {
    struct perf_event_attr attr;
    unsigned most_rounds; /* between two readings */
} experiment;

static void evict(const volatile uint8_t *byte)
{
#if defined(__x86_64__)
    __asm__ volatile("clflush (%0); mfence" : : "r"(byte) : "memory");
#else
    __asm__ volatile("dc civac, %0; dsb sy" : : "r"(byte) : "memory");
#endif
}

/* Returns the next seed. */
static uint32_t work_one_round(volatile uint8_t *bytes, uint32_t seed)
{
    volatile double sum = 1;

    for (unsigned i = 0; i < PLACES; i++) {
        seed = seed * 1664525 + 1013904223;
        volatile uint8_t *place = bytes + (size_t)(seed >> 16) % PLACES * PLACE_BYTES;

        evict(place);
        seed += *place;
        if (seed >> 31)
            sum = sum * 1.5 + 1;
    }
    return seed;
}

static gboolean responds(G_GNUC_UNUSED unsigned kind, const void *data)
{
    const experiment *e = data;
    struct perf_event_attr attr = e->attr;
    volatile uint8_t bytes[PLACES * PLACE_BYTES] = {0};

    int fd = lp_perf_open(&attr, 0, -1, -1);
    if (fd < 0)
        return FALSE;
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);

    gboolean has_counted = FALSE;
    uint32_t seed = 1;
    for (unsigned rounds = 1; !has_counted && rounds <= e->most_rounds; rounds *= 2) {
        for (unsigned i = 0; i < rounds; i++)
            seed = work_one_round(bytes, seed);
        has_counted = lp_perf_read(fd).value > 0;
    }
    close(fd);
    return has_counted;
}

gboolean lp_counter_responds(const lp_plan *plan, const lp_encoding *encoding,
                             lp_proof_effort effort)
{
    experiment e = {.attr = lp_trial_attr(plan, encoding),
                    .most_rounds = effort == LP_THOROUGH ? MOST_ROUNDS : 1};

    e.attr.exclude_user = 0;
    return lp_try_on_kind(plan->machine, encoding->kind, responds, &e);
}
