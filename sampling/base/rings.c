#include "sampling/base/rings.h"

#include "counters/catalog/error.h"
#include "counters/pmu/machine.h"
#include "sampling/base/clock.h"
#include "sampling/base/ring.h"
#include "sampling/base/sample_layout.h"

#include "base/search.h"
#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    uint64_t time_ns;
    const struct perf_event_header *record;
    unsigned ring;
} oldest_record;

struct lp_rings {
    GArray *fds;      /* of struct pollfd */
    GPtrArray *rings; /* of lp_ring */
    GArray *queue;    /* of oldest_record, one for each ring that has any; the latest first */
    oldest_record given;
    uint64_t until_ns;
    size_t bytes_each;
};

/* The kernel gives a user perf_event_mlock_kb for each CPU, first come first served, and then each
 * process its RLIMIT_MEMLOCK. Every ring has a page of its own besides its data. */
size_t lp_ring_budget(unsigned rings, unsigned ranks_on_node)
{
    struct rlimit own = {0};
    getrlimit(RLIMIT_MEMLOCK, &own);
    double shared = 1024.0 * (double)lp_read_number("/proc/sys/kernel/perf_event_mlock_kb", 516) *
                    (double)sysconf(_SC_NPROCESSORS_ONLN);
    double each = (shared / ranks_on_node + (double)own.rlim_cur) / rings;
    return (size_t)CLAMP(each - (double)sysconf(_SC_PAGESIZE), 0, 1e9);
}

lp_rings *lp_rings_open(const int *fds, unsigned count, size_t bytes_each, GError **error)
{
    lp_rings *rings = g_new(lp_rings, 1);
    *rings = (lp_rings){.fds = g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
                        .rings = g_ptr_array_new_with_free_func((GDestroyNotify)lp_ring_close),
                        .queue = g_array_new(FALSE, FALSE, sizeof(oldest_record))};
    for (unsigned i = 0; i < count; i++)
        g_array_append_vals(rings->fds, &(struct pollfd){fds[i], POLLIN, 0}, 1);
    int code = 0;
    size_t pages = (size_t)1 << (g_bit_storage(bytes_each / sysconf(_SC_PAGESIZE)) - 1);
    for (; pages > 0; pages /= 2) {
        for (lp_ring *ring;
             rings->rings->len < count && (ring = lp_ring_open(fds[rings->rings->len], pages));)
            g_ptr_array_add(rings->rings, ring);
        rings->bytes_each = pages * sysconf(_SC_PAGESIZE);
        if (rings->rings->len == count)
            return rings;
        code = errno;
        g_ptr_array_set_size(rings->rings, 0);
    }
    g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_REFUSED,
                "cannot lock memory for the sample buffers (%s); raise 'ulimit -l', or ask an "
                "administrator to raise kernel.perf_event_mlock_kb",
                g_strerror(code));
    lp_rings_close(rings);
    return NULL;
}

void lp_rings_close(lp_rings *rings)
{
    g_array_unref(rings->fds);
    g_ptr_array_unref(rings->rings);
    g_array_unref(rings->queue);
    g_free(rings);
}

gboolean lp_rings_add(lp_rings *rings, int fd, size_t least_bytes, size_t most_bytes)
{
    size_t page_bytes = sysconf(_SC_PAGESIZE);
    size_t pages = (size_t)1 << (g_bit_storage(most_bytes / page_bytes) - 1);

    for (; pages > 0 && pages * page_bytes >= least_bytes; pages /= 2) {
        lp_ring *ring = lp_ring_open(fd, pages);
        if (!ring)
            continue;
        g_ptr_array_add(rings->rings, ring);
        g_array_append_vals(rings->fds, &(struct pollfd){fd, POLLIN, 0}, 1);
        return TRUE;
    }
    return FALSE;
}

size_t lp_rings_size(const lp_rings *rings)
{
    return rings->bytes_each;
}

void lp_rings_add_fds(const lp_rings *rings, GArray *fds)
{
    g_array_append_vals(fds, rings->fds->data, rings->fds->len);
}

static gboolean is_later(const void *record, uint64_t time_ns)
{
    return ((const oldest_record *)record)->time_ns > time_ns;
}

static void enqueue(lp_rings *rings, unsigned ring)
{
    oldest_record oldest = {.record = lp_ring_peek(rings->rings->pdata[ring]), .ring = ring};
    if (!oldest.record)
        return;
    oldest.time_ns = lp_record_stamp(oldest.record).time_ns;
    /* Times far ahead mean that our clock is shifted, by a time namespace. */
    if (oldest.time_ns > rings->until_ns && oldest.time_ns - rings->until_ns < LP_SECOND)
        return;

    unsigned place = LP_ARRAY_COUNT_BEFORE(rings->queue, oldest_record, is_later, oldest.time_ns);
    g_array_insert_val(rings->queue, place, oldest);
}

/* A mapping and a sample in it may lie in different rings. The mapping was written first, so if
 * only what is older than the start of the drain is taken, it is never left behind. */
void lp_rings_drain(lp_rings *rings, uint64_t until_ns)
{
    rings->until_ns = until_ns;
    for (unsigned i = 0; i < rings->rings->len; i++)
        enqueue(rings, i);
}

const struct perf_event_header *lp_rings_next(lp_rings *rings, unsigned *ring)
{
    if (rings->given.record) {
        lp_ring_pop(rings->rings->pdata[rings->given.ring], rings->given.record);
        enqueue(rings, rings->given.ring);
    }
    rings->given.record = NULL;
    if (rings->queue->len == 0)
        return NULL;
    rings->given = g_array_index(rings->queue, oldest_record, rings->queue->len - 1);
    g_array_set_size(rings->queue, rings->queue->len - 1);
    *ring = rings->given.ring;
    return rings->given.record;
}
