#include "sampling/rings.h"

#include "counters/error.h"
#include "counters/machine.h"
#include "sampling/clock.h"
#include "sampling/layout.h"
#include "sampling/ring.h"

#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    uint64_t time_ns;
    unsigned at, ring;
} queued_record;

struct lp_rings {
    GArray *fds;      /* of struct pollfd */
    GPtrArray *rings; /* of lp_ring */
    GByteArray *bytes;
    GArray *queue; /* of queued_record */
    unsigned taken;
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
    *rings = (lp_rings){g_array_new(FALSE, FALSE, sizeof(struct pollfd)),
                        g_ptr_array_new_with_free_func((GDestroyNotify)lp_ring_close),
                        g_byte_array_new(),
                        g_array_new(FALSE, FALSE, sizeof(queued_record)),
                        0,
                        0};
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
    g_byte_array_unref(rings->bytes);
    g_array_unref(rings->queue);
    g_free(rings);
}

size_t lp_rings_size(const lp_rings *rings)
{
    return rings->bytes_each;
}

void lp_rings_add_fds(const lp_rings *rings, GArray *fds)
{
    g_array_append_vals(fds, rings->fds->data, rings->fds->len);
}

static int compare_times(const void *left, const void *right)
{
    const queued_record *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/* A mapping and a sample in it may lie in different rings. The mapping was written first, so if
 * only what is older than the start of the drain is taken, it is never left behind. */
void lp_rings_drain(lp_rings *rings, uint64_t until_ns)
{
    g_byte_array_set_size(rings->bytes, 0);
    g_array_set_size(rings->queue, 0);
    rings->taken = 0;
    for (unsigned i = 0; i < rings->rings->len; i++) {
        lp_ring *ring = rings->rings->pdata[i];
        for (const struct perf_event_header *record; (record = lp_ring_peek(ring));) {
            queued_record queued = {lp_record_stamp(record).time_ns, rings->bytes->len, i};
            /* Times far ahead mean that our clock is shifted, by a time namespace. */
            if (queued.time_ns > until_ns && queued.time_ns - until_ns < LP_SECOND)
                break;
            g_array_append_val(rings->queue, queued);
            g_byte_array_append(rings->bytes, (const guint8 *)record, record->size);
            lp_ring_pop(ring, record);
        }
    }
    g_array_sort(rings->queue, compare_times);
}

const struct perf_event_header *lp_rings_next(lp_rings *rings, unsigned *ring)
{
    if (rings->taken == rings->queue->len)
        return NULL;
    const queued_record *queued = &g_array_index(rings->queue, queued_record, rings->taken++);
    *ring = queued->ring;
    return (const void *)(rings->bytes->data + queued->at);
}
