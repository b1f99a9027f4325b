#include "sampling/base/ring.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

struct lp_ring {
    struct perf_event_mmap_page *control;
    const char *data;
    size_t data_bytes, mapped_bytes;
    uint64_t head, tail;
    char *joined; /* a record that wraps around the end */
};

lp_ring *lp_ring_open(int perf_fd, size_t pages)
{
    size_t page_bytes = sysconf(_SC_PAGESIZE), mapped_bytes = (pages + 1) * page_bytes;
    void *base = mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, perf_fd, 0);
    if (base == MAP_FAILED)
        return NULL;
    lp_ring *ring = g_new(lp_ring, 1);
    *ring =
        (lp_ring){base, (char *)base + page_bytes, pages * page_bytes, mapped_bytes, 0, 0, NULL};
    return ring;
}

void lp_ring_close(lp_ring *ring)
{
    munmap(ring->control, ring->mapped_bytes);
    g_free(ring->joined);
    g_free(ring);
}

const struct perf_event_header *lp_ring_peek(lp_ring *ring)
{
    if (ring->tail == ring->head)
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    if (ring->tail == ring->head)
        return NULL;
    /* Records are multiples of 8 bytes long, so the header itself never wraps. */
    size_t start = ring->tail & (ring->data_bytes - 1), room = ring->data_bytes - start;
    const struct perf_event_header *record = (const void *)(ring->data + start);
    if (record->size <= room)
        return record;
    ring->joined = g_realloc(ring->joined, record->size);
    memcpy(ring->joined, record, room);
    memcpy(ring->joined + room, ring->data, record->size - room);
    return (const void *)ring->joined;
}

void lp_ring_pop(lp_ring *ring, const struct perf_event_header *record)
{
    ring->tail += record->size;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
