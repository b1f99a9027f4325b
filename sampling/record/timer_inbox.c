#include "sampling/record/timer_inbox.h"

#include "sampling/probes/channel.h"
#include "sampling/target/program.h"

#include <inttypes.h>

enum {
    SMALL_CELL_BYTES = 64,
    SMALL_CELLS_PER_CPU = 2048,
    LEAST_SMALL_CELLS = 16384,    /* for threads and processes that come in bursts */
    REGISTER_CELLS_PER_CPU = 512, /* when these run out, a sample takes a small one */
    LEAST_REGISTER_CELLS = 1024,
    LARGE_CELLS_PER_CPU = 256,
    LEAST_LARGE_CELLS = 1024,
    MOST_POOL_BYTES = 256 << 20,
    FEWEST_CELLS = 16,
};

G_STATIC_ASSERT(sizeof(lp_timer_message) + LP_TIMER_NAME_BYTES <= SMALL_CELL_BYTES);

struct lp_timer_inbox {
    lp_channel *channel;
    lp_timer_queue *queue;
    lp_timer_pool pools[LP_TIMER_POOLS]; /* our own copy */
    GArray *letters;
    lp_timer_message *copy; /* of the message at hand */
};

typedef struct {
    uint64_t time_ns;
    const lp_timer_pool *pool;
    uint32_t cell;
} letter;

/* Returns the size of the whole queue. */
static size_t place_pools(lp_timer_pool *pools)
{
    size_t offset = sizeof(lp_timer_queue);
    for (lp_timer_pool *pool = pools; pool < pools + LP_TIMER_POOLS; pool++) {
        pool->states_offset = offset;
        offset += (pool->cells * sizeof(uint32_t) / SMALL_CELL_BYTES + 1) * SMALL_CELL_BYTES;
        pool->cells_offset = offset;
        offset += (size_t)pool->cells * pool->cell_bytes;
    }
    return offset;
}

static size_t plan_pools(lp_timer_pool *pools, unsigned cpus, size_t sample_data_bytes)
{
    lp_timer_pool *small = &pools[LP_SMALL_POOL], *large = &pools[LP_LARGE_POOL];
    small->cell_bytes = SMALL_CELL_BYTES;
    small->cells = MAX(cpus * SMALL_CELLS_PER_CPU, LEAST_SMALL_CELLS);

    gboolean has_stacks = sample_data_bytes > LP_TIMER_REGISTER_BYTES;
    lp_timer_pool *for_registers = &pools[LP_REGISTER_POOL];
    for_registers->cell_bytes = sizeof(lp_timer_message) + LP_TIMER_REGISTER_BYTES;
    for_registers->cells = MAX(cpus * REGISTER_CELLS_PER_CPU, LEAST_REGISTER_CELLS);

    large->cell_bytes = sizeof(lp_timer_message) + MAX(sample_data_bytes, LP_TIMER_MAPS_BYTES);
    large->cells = LEAST_LARGE_CELLS;
    if (has_stacks)
        large->cells = CLAMP(cpus * LARGE_CELLS_PER_CPU, LEAST_LARGE_CELLS,
                             MOST_POOL_BYTES / large->cell_bytes);

    /* 'ulimit -f' holds for shared memory too. */
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    while (lp_slot_offset(1, place_pools(pools)) > limit.rlim_cur && large->cells > FEWEST_CELLS) {
        small->cells /= 2;
        for_registers->cells = MAX(for_registers->cells / 2, 1);
        large->cells /= 2;
    }
    return place_pools(pools);
}

lp_timer_inbox *lp_timer_inbox_open(unsigned cpus, size_t sample_data_bytes, GError **error)
{
    lp_timer_inbox *inbox = g_new0(lp_timer_inbox, 1);
    size_t bytes = plan_pools(inbox->pools, cpus, sample_data_bytes);
    inbox->letters = g_array_new(FALSE, FALSE, sizeof(letter));
    inbox->copy = g_malloc(inbox->pools[LP_LARGE_POOL].cell_bytes);

    inbox->channel = lp_channel_open(LP_TIMER_NAME, bytes, error);
    inbox->queue = inbox->channel ? lp_channel_share_slot(inbox->channel) : NULL;
    if (inbox->channel && !inbox->queue)
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED,
                    "cannot share memory with the program; raise 'ulimit -f' or 'ulimit -v'");
    if (!inbox->queue) {
        lp_timer_inbox_close(inbox);
        return NULL;
    }

    memcpy(inbox->queue->pools, inbox->pools, sizeof inbox->pools);
    return inbox;
}

void lp_timer_inbox_close(lp_timer_inbox *inbox)
{
    g_clear_pointer(&inbox->channel, lp_channel_close);
    g_array_unref(inbox->letters);
    g_free(inbox->copy);
    g_free(inbox);
}

lp_timer_queue *lp_timer_inbox_queue(const lp_timer_inbox *inbox)
{
    return inbox->queue;
}

char *lp_timer_inbox_address(const lp_timer_inbox *inbox)
{
    g_autofree char *path = lp_channel_path(inbox->channel);
    return g_strdup_printf("%" PRIu64 ":%s", lp_channel_board(inbox->channel)->start_ns, path);
}

static int compare_times(const void *left, const void *right)
{
    const letter *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static void collect(lp_timer_inbox *inbox, const lp_timer_pool *pool, uint64_t until_ns)
{
    for (uint32_t cell = 0; cell < pool->cells; cell++) {
        if (*lp_timer_state(inbox->queue, pool, cell) != LP_CELL_READY)
            continue;
        letter found = {lp_timer_cell(inbox->queue, pool, cell)->time_ns, pool, cell};
        if (found.time_ns <= until_ns)
            g_array_append_val(inbox->letters, found);
    }
}

void lp_timer_inbox_drain(lp_timer_inbox *inbox, uint64_t until_ns,
                          void (*take)(const lp_timer_message *message, void *data), void *data)
{
    for (unsigned i = 0; i < LP_TIMER_POOLS; i++)
        collect(inbox, &inbox->pools[i], until_ns);
    g_array_sort(inbox->letters, compare_times);

    lp_timer_message *copy = inbox->copy;
    for (unsigned i = 0; i < inbox->letters->len; i++) {
        const letter *next = &g_array_index(inbox->letters, letter, i);
        const lp_timer_message *message = lp_timer_cell(inbox->queue, next->pool, next->cell);
        *copy = *message;
        copy->data_bytes = MIN(copy->data_bytes, next->pool->cell_bytes - sizeof *copy);
        memcpy(copy->data, message->data, copy->data_bytes);
        *lp_timer_state(inbox->queue, next->pool, next->cell) = LP_CELL_FREE;

        take(copy, data);
    }
    g_array_set_size(inbox->letters, 0);
}
