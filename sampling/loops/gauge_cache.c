#include "sampling/loops/gauge_cache.h"

#include "sampling/base/clock.h"

enum {
    LARGEST_FUNCTION_BYTES = 192 << 10, /* and the most code in one order */
    MOST_FUNCTIONS = 8192,              /* that are counted at a time */
    MOST_EARLY_OFFSETS = 512,
};

typedef enum { COUNTED, ORDERED, DONE } stage;

typedef struct {
    const lp_module *module;
    stage stage; /* of its map */
    lp_function_map *map;
    uint64_t samples;
    GArray *early_offsets; /* of the latest samples before it had a map, in a ring */
    GHashTable *functions; /* by their entry */
} binary;

/* Functions that were decoded together, and share their memory. */
typedef struct {
    binary *binary;
    lp_gauge_order *order;
    uint64_t last_use; /* the count of all samples then */
} batch;

typedef struct {
    binary *binary;
    uint64_t entry, size_bytes, samples;
    stage stage;
    gboolean is_due;
    batch *batch; /* NULL without gauges */
    lp_gauged_function gauged;
    lp_loop_habits *habits;
} function;

struct lp_gauge_cache {
    lp_gauge_budget budget;
    lp_gauge_maker *maker; /* from the first order */
    gboolean is_making, lacks_thread;
    GHashTable *binaries;                    /* by module */
    GPtrArray *due_binaries, *due_functions; /* with enough samples, but not ordered yet */
    GPtrArray *batches;
    unsigned functions;
    uint64_t samples, first_ns, latest_ns, spent_ns;
    size_t map_bytes, gauge_bytes;
};

static void free_function(void *data)
{
    lp_loop_habits_free(((function *)data)->habits);
    g_free(data);
}

static void free_binary(void *data)
{
    binary *b = data;
    g_hash_table_unref(b->functions);
    g_clear_pointer(&b->early_offsets, g_array_unref);
    lp_function_map_free(b->map);
    g_free(b);
}

static void free_batch(void *data)
{
    lp_gauge_order_free(((batch *)data)->order);
    g_free(data);
}

lp_gauge_cache *lp_gauge_cache_new(const lp_gauge_budget *budget)
{
    lp_gauge_cache *cache = g_new(lp_gauge_cache, 1);
    *cache = (lp_gauge_cache){.budget = *budget,
                              .binaries = g_hash_table_new_full(NULL, NULL, NULL, free_binary),
                              .due_binaries = g_ptr_array_new(),
                              .due_functions = g_ptr_array_new(),
                              .batches = g_ptr_array_new_with_free_func(free_batch)};
    return cache;
}

void lp_gauge_cache_free(lp_gauge_cache *cache)
{
    g_clear_pointer(&cache->maker, lp_gauge_maker_stop);
    g_ptr_array_unref(cache->batches);
    g_ptr_array_unref(cache->due_functions);
    g_ptr_array_unref(cache->due_binaries);
    g_hash_table_unref(cache->binaries);
    g_free(cache);
}

/* Code with less than a fifth of a percent of the samples so far makes no finding. */
static uint64_t samples_needed(const lp_gauge_cache *cache, uint64_t code_bytes)
{
    enum { FEWEST = 3, MOST = 100, ONE_IN = 500, BYTES_PER_SAMPLE = 2048 };
    return CLAMP(cache->samples / ONE_IN, FEWEST, MOST) + code_bytes / BYTES_PER_SAMPLE;
}

static function *known_function(const binary *b, uint64_t entry)
{
    return g_hash_table_lookup(b->functions, GSIZE_TO_POINTER(entry));
}

static gboolean is_cheap_to_forget(G_GNUC_UNUSED void *entry, void *data, G_GNUC_UNUSED void *none)
{
    const function *f = data;
    return !f->is_due && !f->batch && f->stage != ORDERED;
}

static void forget_counts(lp_gauge_cache *cache)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, cache->binaries);
    for (void *b; g_hash_table_iter_next(&all, NULL, &b);)
        g_hash_table_foreach_remove(((binary *)b)->functions, is_cheap_to_forget, NULL);
    cache->functions = 0;
}

static function *add_function(lp_gauge_cache *cache, binary *b, lp_extent extent)
{
    if (++cache->functions > MOST_FUNCTIONS)
        forget_counts(cache);

    uint64_t size_bytes = extent.hot.end - extent.hot.start + extent.cold.end - extent.cold.start;
    function *f = g_new(function, 1);
    *f = (function){.binary = b,
                    .entry = extent.hot.start,
                    .size_bytes = size_bytes,
                    .stage = size_bytes > LARGEST_FUNCTION_BYTES ? DONE : COUNTED};
    g_hash_table_insert(b->functions, GSIZE_TO_POINTER(f->entry), f);
    return f;
}

static void count_in_function(lp_gauge_cache *cache, binary *b, uint64_t offset)
{
    enum { MOST_DUE = 1024 };
    uint64_t address = 0;
    if (!lp_function_map_translate(b->map, offset, TRUE, &address))
        return;

    lp_extent extent = lp_function_map_extent(b->map, address);
    if (!extent.hot.end)
        return;

    function *f = known_function(b, extent.hot.start);
    if (!f)
        f = add_function(cache, b, extent);
    if (f->batch)
        f->batch->last_use = cache->samples;

    gboolean is_worth_it = ++f->samples >= samples_needed(cache, f->size_bytes);
    if (f->stage == COUNTED && is_worth_it && !f->is_due && cache->due_functions->len < MOST_DUE) {
        f->is_due = TRUE;
        g_ptr_array_add(cache->due_functions, f);
    }
}

static void count_without_map(lp_gauge_cache *cache, binary *b, uint64_t offset)
{
    if (b->early_offsets->len < MOST_EARLY_OFFSETS)
        g_array_append_val(b->early_offsets, offset);
    else
        g_array_index(b->early_offsets, uint64_t, b->samples % MOST_EARLY_OFFSETS) = offset;

    /* A map costs as much as decoding so much code, and more for a large binary. */
    enum { AS_IF_BYTES = 8 << 10 };
    if (++b->samples >= samples_needed(cache, AS_IF_BYTES) && b->stage == COUNTED) {
        b->stage = ORDERED;
        g_ptr_array_add(cache->due_binaries, b);
    }
}

static binary *binary_of(lp_gauge_cache *cache, const lp_module *module)
{
    binary *b = g_hash_table_lookup(cache->binaries, module);
    if (b)
        return b;

    b = g_new(binary, 1);
    *b = (binary){.module = module,
                  .stage = lp_module_fd(module) < 0 ? DONE : COUNTED,
                  .early_offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                  .functions = g_hash_table_new_full(NULL, NULL, NULL, free_function)};
    g_hash_table_insert(cache->binaries, (void *)module, b);
    return b;
}

void lp_gauge_cache_count(lp_gauge_cache *cache, const lp_module *module, uint64_t offset,
                          uint64_t time_ns)
{
    if (cache->samples++ == 0)
        cache->first_ns = time_ns;
    cache->latest_ns = MAX(cache->latest_ns, time_ns);

    binary *b = binary_of(cache, module);
    if (b->map)
        count_in_function(cache, b, offset);
    else if (b->stage != DONE)
        count_without_map(cache, b, offset);
}

static void take_map(lp_gauge_cache *cache, binary *b, lp_gauge_order *order)
{
    g_autoptr(GArray) offsets = g_steal_pointer(&b->early_offsets);
    size_t bytes = order->new_map ? lp_function_map_bytes(order->new_map) : 0;

    b->stage = DONE;
    if (cache->map_bytes + bytes <= cache->budget.map_bytes) {
        b->map = g_steal_pointer(&order->new_map);
        cache->map_bytes += bytes;
    }
    lp_gauge_order_free(order);

    for (unsigned i = 0; b->map && i < offsets->len; i++)
        count_in_function(cache, b, g_array_index(offsets, uint64_t, i));
}

/* Its functions must then earn their gauges anew. */
static void drop_oldest_batch(lp_gauge_cache *cache)
{
    batch *oldest = cache->batches->pdata[0];
    for (unsigned i = 1; i < cache->batches->len; i++)
        if (((batch *)cache->batches->pdata[i])->last_use < oldest->last_use)
            oldest = cache->batches->pdata[i];

    const GArray *entries = oldest->order->entries;
    for (unsigned i = 0; i < entries->len; i++) {
        const function *f = known_function(oldest->binary, g_array_index(entries, uint64_t, i));
        if (f && f->batch == oldest)
            g_hash_table_remove(oldest->binary->functions, GSIZE_TO_POINTER(f->entry));
    }

    cache->gauge_bytes -= oldest->order->held_bytes;
    g_ptr_array_remove_fast(cache->batches, oldest);
}

static void take_gauges(lp_gauge_cache *cache, binary *b, lp_gauge_order *order)
{
    for (unsigned i = 0; i < order->entries->len; i++)
        known_function(b, g_array_index(order->entries, uint64_t, i))->stage = DONE;
    if (order->held_bytes == 0) {
        lp_gauge_order_free(order);
        return;
    }

    cache->gauge_bytes += order->held_bytes;
    while (cache->gauge_bytes > cache->budget.gauge_bytes && cache->batches->len)
        drop_oldest_batch(cache);

    batch *added = g_new(batch, 1);
    *added = (batch){b, order, cache->samples};
    g_ptr_array_add(cache->batches, added);

    for (unsigned i = 0; i < order->entries->len; i++) {
        function *f = known_function(b, g_array_index(order->entries, uint64_t, i));

        f->gauged = g_array_index(order->functions, lp_gauged_function, i);
        if (f->gauged.gauges) {
            f->batch = added;
            f->habits = lp_loop_habits_new(f->gauged.routine);
        }
    }
}

static void take_back(lp_gauge_cache *cache, lp_gauge_order *order)
{
    binary *b = binary_of(cache, order->module);
    cache->is_making = FALSE;
    cache->spent_ns += order->cost_ns;

    if (order->map)
        take_gauges(cache, b, order);
    else
        take_map(cache, b, order);
}

static function *hottest_due_function(const lp_gauge_cache *cache, const binary *only_of)
{
    function *hottest = NULL;
    for (unsigned i = 0; i < cache->due_functions->len; i++) {
        function *f = cache->due_functions->pdata[i];
        if ((!only_of || f->binary == only_of) && (!hottest || f->samples > hottest->samples))
            hottest = f;
    }
    return hottest;
}

static binary *hottest_due_binary(const lp_gauge_cache *cache)
{
    binary *hottest = NULL;
    for (unsigned i = 0; i < cache->due_binaries->len; i++) {
        binary *b = cache->due_binaries->pdata[i];
        if (!hottest || b->samples > hottest->samples)
            hottest = b;
    }
    return hottest;
}

static lp_gauge_order *order_functions(lp_gauge_cache *cache, function *first)
{
    enum { TOGETHER_BYTES = 32 << 10 };
    const binary *b = first->binary;
    lp_gauge_order *order = lp_gauge_order_new(b->module, b->map);
    uint64_t room_bytes = first->size_bytes;
    if (lp_gauges_need_objdump(b->map))
        room_bytes = MAX(room_bytes, TOGETHER_BYTES);

    for (function *f = first; f && f->size_bytes <= room_bytes;
         f = hottest_due_function(cache, b)) {
        room_bytes -= f->size_bytes;
        f->stage = ORDERED;
        f->is_due = FALSE;
        g_ptr_array_remove_fast(cache->due_functions, f);
        g_array_append_val(order->entries, f->entry);
    }
    return order;
}

static lp_gauge_order *next_order(lp_gauge_cache *cache)
{
    function *f = hottest_due_function(cache, NULL);
    binary *b = hottest_due_binary(cache);

    if (b && (!f || b->samples > f->samples)) {
        g_ptr_array_remove_fast(cache->due_binaries, b);
        return lp_gauge_order_new(b->module, NULL);
    }
    return f ? order_functions(cache, f) : NULL;
}

static void give_next_order(lp_gauge_cache *cache)
{
    double earned_ns = cache->budget.share * (double)(cache->latest_ns - cache->first_ns);
    gboolean has_time = (double)cache->spent_ns < (double)cache->budget.first_ns + earned_ns;
    gboolean has_work = cache->due_binaries->len || cache->due_functions->len;
    if (!has_time || !has_work || cache->lacks_thread)
        return;

    if (!cache->maker)
        cache->maker = lp_gauge_maker_start();
    cache->lacks_thread = !cache->maker;
    cache->is_making = !cache->lacks_thread;
    if (cache->is_making)
        lp_gauge_maker_give(cache->maker, next_order(cache));
}

gboolean lp_gauge_cache_work(lp_gauge_cache *cache, uint64_t patience_ns)
{
    uint64_t end_ns = lp_now_ns() + patience_ns;

    for (;;) {
        if (!cache->is_making)
            give_next_order(cache);
        if (!cache->is_making)
            return FALSE;

        uint64_t now_ns = lp_now_ns();
        lp_gauge_order *done = lp_gauge_maker_take(cache->maker, end_ns - MIN(now_ns, end_ns));
        if (!done)
            return TRUE;
        take_back(cache, done);
    }
}

gboolean lp_gauge_cache_find(lp_gauge_cache *cache, const lp_module *module, uint64_t offset,
                             lp_gauged_place *place)
{
    const binary *b = binary_of(cache, module);
    uint64_t address = 0;
    if (!b->map || !lp_function_map_translate(b->map, offset, TRUE, &address))
        return FALSE;

    const function *f = known_function(b, lp_function_map_extent(b->map, address).hot.start);
    if (!f || !f->batch)
        return FALSE;

    *place = (lp_gauged_place){f->gauged.routine, f->gauged.gauges, f->habits,
                               lp_function_map_machine(b->map), address};
    return TRUE;
}
