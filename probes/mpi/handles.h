/* What the wrappers remember about MPI's handles: the memory for it, tables, and their one lock. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t lp_mpi_mix(uint64_t hash, uint64_t word)
{
    return ((hash << 26 | hash >> 38) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

/* Cleared once it is known that only one thread at a time is in MPI. Then the lock costs nothing.
 */
extern atomic_bool lp_mpi_is_threaded;
extern atomic_bool lp_mpi_is_locked;

void lp_mpi_wait_for_lock(void);

/* MPI is never called with it held. */
static inline void lp_mpi_lock(void)
{
    if (lp_mpi_is_threaded && atomic_exchange(&lp_mpi_is_locked, true))
        lp_mpi_wait_for_lock();
}

static inline void lp_mpi_unlock(void)
{
    atomic_store_explicit(&lp_mpi_is_locked, false, memory_order_release);
}

/* Not from malloc, so that the program's heap stays as it would be. The memory is not cleared. If
 * there is none, the result is NULL and an event counts as dropped. Both take the lock. */
void *lp_mpi_allocate(size_t bytes);
void lp_mpi_release(void *memory, size_t bytes);

/* The start of whatever a table holds. */
typedef struct lp_handle_node {
    uint64_t handle;
    struct lp_handle_node *next;
} lp_handle_node;

enum { LP_FIRST_HANDLE_BITS = 6 };

/* Zeros at first. All its functions need the lock to be held. */
typedef struct {
    size_t count;
    unsigned more_bits;
    lp_handle_node **lists; /* NULL while the first ones do */
    lp_handle_node *first_lists[1 << LP_FIRST_HANDLE_BITS];
} lp_handle_table;

/* Where the node of that handle is linked, or would be. */
static inline lp_handle_node **lp_handle_link(lp_handle_table *table, uint64_t handle)
{
    lp_handle_node **lists = table->lists ? table->lists : table->first_lists;
    unsigned bits = LP_FIRST_HANDLE_BITS + table->more_bits;
    lp_handle_node **link = &lists[lp_mpi_mix(0, handle) >> (64 - bits)];

    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

static inline void *lp_handle_find(lp_handle_table *table, uint64_t handle)
{
    return *lp_handle_link(table, handle);
}

/* Both return the node that had the handle, or NULL. */
void *lp_handle_put(lp_handle_table *table, lp_handle_node *node);
void *lp_handle_take(lp_handle_table *table, uint64_t handle);
