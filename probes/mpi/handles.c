#include "probes/mpi/handles.h"

#include "probes/preload/process.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

enum { LEAST_BLOCK_BITS = 5, CHUNK_BYTES = 256 << 10 };

atomic_bool lp_mpi_is_threaded = true;
atomic_bool lp_mpi_is_locked;

/* Blocks are powers of two, and a freed one waits for another use of its size. */
static struct {
    void *freed[64];
    char *fresh;
    size_t fresh_bytes;
} pool;

__attribute__((noinline)) void lp_mpi_wait_for_lock(void)
{
    enum { SPINS = 200 };

    for (unsigned turn = 0; lp_mpi_is_locked || atomic_exchange(&lp_mpi_is_locked, true); turn++)
        if (turn > SPINS)
            sched_yield();
}

static unsigned bits_for(size_t bytes)
{
    return bytes <= 1 << LEAST_BLOCK_BITS ? LEAST_BLOCK_BITS : 64 - __builtin_clzll(bytes - 1);
}

static __attribute__((noinline)) void *map(size_t bytes)
{
    int saved = errno;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}

static void *take_block(size_t wanted_bytes)
{
    unsigned bits = bits_for(wanted_bytes);
    size_t bytes = (size_t)1 << bits;

    void **block = pool.freed[bits];
    if (block) {
        pool.freed[bits] = *block;
        return block;
    }
    if (bytes > CHUNK_BYTES / 4)
        return map(bytes);

    if (pool.fresh_bytes < bytes) {
        char *chunk = map(CHUNK_BYTES);
        if (!chunk)
            return NULL;
        pool.fresh = chunk;
        pool.fresh_bytes = CHUNK_BYTES;
    }
    pool.fresh_bytes -= bytes;
    return pool.fresh + pool.fresh_bytes;
}

static void return_block(void *block, size_t bytes)
{
    void **freed = &pool.freed[bits_for(bytes)];

    *(void **)block = *freed;
    *freed = block;
}

void *lp_mpi_allocate(size_t bytes)
{
    lp_mpi_lock();
    void *memory = take_block(bytes);
    lp_mpi_unlock();

    if (!memory && lp_the_board)
        lp_count_dropped();
    return memory;
}

void lp_mpi_release(void *memory, size_t bytes)
{
    if (!memory)
        return;

    lp_mpi_lock();
    return_block(memory, bytes);
    lp_mpi_unlock();
}

static size_t list_count(const lp_handle_table *table)
{
    return (size_t)1 << (LP_FIRST_HANDLE_BITS + table->more_bits);
}

/* Without memory, the lists only get longer. */
static __attribute__((noinline)) void grow(lp_handle_table *table)
{
    size_t count = list_count(table), bytes = count * sizeof(lp_handle_node *);
    lp_handle_node **old = table->lists ? table->lists : table->first_lists;
    lp_handle_node **lists = take_block(2 * bytes);
    if (!lists)
        return;

    memset(lists, 0, 2 * bytes);
    table->lists = lists;
    table->more_bits++;

    for (size_t i = 0; i < count; i++) {
        for (lp_handle_node *node = old[i], *next; node; node = next) {
            next = node->next;
            node->next = NULL;
            *lp_handle_link(table, node->handle) = node;
        }
    }
    if (old != table->first_lists)
        return_block(old, bytes);
}

void *lp_handle_put(lp_handle_table *table, lp_handle_node *node)
{
    lp_handle_node **link = lp_handle_link(table, node->handle), *old = *link;

    node->next = old ? old->next : NULL;
    *link = node;
    if (!old && ++table->count > list_count(table))
        grow(table);
    return old;
}

void *lp_handle_take(lp_handle_table *table, uint64_t handle)
{
    lp_handle_node **link = lp_handle_link(table, handle), *node = *link;

    if (node) {
        *link = node->next;
        table->count--;
    }
    return node;
}
