#include "sampling/loops/gauge_cache.h"

#include "sampling/base/clock.h"

enum {
    HALF_LIFE_SAMPLES = 4096,
    MOST_EARLY_OFFSETS = 512,
};

typedef enum { COUNTED, ORDERED, DONE } stage;

typedef struct {
    const lp_module *module;
    stage stage; /* of its map */
    lp_function_map *map;
    uint64_t samples;      /* all counts are halved from time to time */
    GArray *early_offsets; /* of the latest samples before it had a map, in a ring */
    GHashTable *functions; /* by their entry */
} binary;

/* Functions that were decoded together, and share their memory. */
typedef struct {
    binary *binary;
    lp_gauge_order *order;
    uint64_t samples;
} batch;

typedef struct {
    binary *binary;
    uint64_t size_bytes, samples;
    stage stage;
    gboolean is_due;
    batch *batch; /* NULL without gauges */
    lp_gauged_function gauged;
    lp_loop_habits *habits;
} function;

/* Where the last search led. The next sample mostly lies there too. */
typedef struct {
    function *function;                   /* or NULL */
    uint64_t offset, address, size_bytes; /* of its hot part */
} recent_function;

struct lp_gauge_cache {
    lp_gauge_budget budget;
    lp_gauge_maker *maker; /* from the first order */
    gboolean is_making, lacks_thread;
    GHashTable *binaries;                    /* by module */
    GPtrArray *due_binaries, *due_functions; /* with enough samples, but not ordered yet */
    GPtrArray *batches;
    recent_function recent;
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

/* Code with less than one sample in 200 makes no finding. A large function waits until it has run
 * several times as long as its decoding takes. */
static gboolean is_worth_decoding(const lp_gauge_cache *cache, uint64_t samples,
                                  uint64_t code_bytes)
{
    enum { FEWEST = 3, ONE_IN = 200, BYTES_PER_SAMPLE = 512 };
    return samples >= MAX(cache->samples / ONE_IN, FEWEST + code_bytes / BYTES_PER_SAMPLE);
}

static const lp_gauge_allowance *allowance_for(const lp_gauge_cache *cache, uint64_t samples)
{
    enum { ONE_IN = 20 };
    return samples * ONE_IN >= cache->samples ? &cache->budget.hot : &cache->budget.warm;
}

static function *known_function(const binary *b, uint64_t entry)
{
    return g_hash_table_lookup(b->functions, GSIZE_TO_POINTER(entry));
}

/* Returns whether it can be forgotten. */
static gboolean age_function(G_GNUC_UNUSED void *entry, void *data, void *cache)
{
    function *f = data;
    f->samples /= 2;
    if (f->samples > 0 || f->batch || f->stage == ORDERED)
        return FALSE;

    if (f->is_due)
        g_ptr_array_remove_fast(((lp_gauge_cache *)cache)->due_functions, f);
    return TRUE;
}

static void age(lp_gauge_cache *cache)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, cache->binaries);
    for (binary *b; g_hash_table_iter_next(&all, NULL, (void **)&b);) {
        b->samples /= 2;
        g_hash_table_foreach_remove(b->functions, age_function, cache);
    }

    for (unsigned i = 0; i < cache->batches->len; i++)
        ((batch *)cache->batches->pdata[i])->samples /= 2;
    cache->samples /= 2;
    cache->recent.function = NULL;
}

static function *add_function(binary *b, lp_extent extent)
{
    uint64_t size_bytes = extent.hot.end - extent.hot.start + extent.cold.end - extent.cold.start;
    function *f = g_new(function, 1);
    *f = (function){.binary = b, .gauged.entry = extent.hot.start, .size_bytes = size_bytes};
    g_hash_table_insert(b->functions, GSIZE_TO_POINTER(f->gauged.entry), f);
    return f;
}

/* NULL if the offset is in none, or if that is not known and not `to_be_added`. */
static function *function_at(lp_gauge_cache *cache, binary *b, uint64_t offset,
                             gboolean to_be_added, uint64_t *address)
{
    const recent_function *recent = &cache->recent;
    uint64_t into = offset - recent->offset;
    if (recent->function && recent->function->binary == b && into < recent->size_bytes) {
        *address = recent->address + into;
        return recent->function;
    }

    if (!b->map || !lp_function_map_translate(b->map, offset, TRUE, address))
        return NULL;

    lp_extent extent = lp_function_map_extent(b->map, *address);
    function *f = known_function(b, extent.hot.start);
    if (!f && to_be_added && extent.hot.end)
        f = add_function(b, extent);

    uint64_t hot_offset = offset - (*address - extent.hot.start);
    cache->recent =
        (recent_function){f, hot_offset, extent.hot.start, extent.hot.end - extent.hot.start};
    if (*address - extent.hot.start >= cache->recent.size_bytes)
        cache->recent.function = NULL;
    return f;
}

static void count_in_function(lp_gauge_cache *cache, binary *b, uint64_t offset)
{
    uint64_t address = 0;
    function *f = function_at(cache, b, offset, TRUE, &address);
    if (!f)
        return;

    f->gauged.sampled[f->samples++ % LP_SAMPLED_ADDRESSES] = address;
    if (f->batch)
        f->batch->samples++;

    if (f->stage == COUNTED && !f->is_due && is_worth_decoding(cache, f->samples, f->size_bytes)) {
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
    enum { AS_IF_BYTES = 2 << 10 };
    if (is_worth_decoding(cache, ++b->samples, AS_IF_BYTES) && b->stage == COUNTED) {
        b->stage = ORDERED;
        g_ptr_array_add(cache->due_binaries, b);
    }
}

static binary *binary_of(lp_gauge_cache *cache, const lp_module *module)
{
    if (cache->recent.function && cache->recent.function->binary->module == module)
        return cache->recent.function->binary;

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
    if (cache->samples == 0)
        cache->first_ns = time_ns;
    if (++cache->samples == 2 * HALF_LIFE_SAMPLES)
        age(cache);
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
    if (cache->map_bytes + bytes <= allowance_for(cache, b->samples)->map_bytes) {
        b->map = g_steal_pointer(&order->new_map);
        cache->map_bytes += bytes;
    }
    lp_gauge_order_free(order);

    for (unsigned i = 0; b->map && i < offsets->len; i++)
        count_in_function(cache, b, g_array_index(offsets, uint64_t, i));
}

/* Its functions must then earn their gauges anew. */
static void drop_batch(lp_gauge_cache *cache, batch *dropped)
{
    const GArray *functions = dropped->order->functions;
    for (unsigned i = 0; i < functions->len; i++) {
        const lp_gauged_function *gauged = &g_array_index(functions, lp_gauged_function, i);
        if (gauged->gauges)
            g_hash_table_remove(dropped->binary->functions, GSIZE_TO_POINTER(gauged->entry));
    }

    cache->recent.function = NULL;
    cache->gauge_bytes -= dropped->order->held_bytes;
    g_ptr_array_remove_fast(cache->batches, dropped);
}

static batch *coldest_batch(const lp_gauge_cache *cache)
{
    batch *coldest = NULL;
    for (unsigned i = 0; i < cache->batches->len; i++) {
        batch *each = cache->batches->pdata[i];
        if (!coldest || each->samples < coldest->samples)
            coldest = each;
    }
    return coldest;
}

static gboolean has_room(const lp_gauge_cache *cache, const function *f, size_t ordered_bytes)
{
    size_t bytes = cache->gauge_bytes + ordered_bytes + lp_gauge_memory_bytes(f->size_bytes);
    return bytes <= allowance_for(cache, f->samples)->gauge_bytes;
}

/* Functions that are about as hot would keep driving each other out. */
static gboolean make_room(lp_gauge_cache *cache, const function *f)
{
    if (lp_gauge_memory_bytes(f->size_bytes) > allowance_for(cache, f->samples)->gauge_bytes)
        return FALSE;

    while (!has_room(cache, f, 0)) {
        batch *coldest = coldest_batch(cache);
        if (!coldest || 2 * coldest->samples >= f->samples)
            return FALSE;
        drop_batch(cache, coldest);
    }
    return TRUE;
}

static void take_gauges(lp_gauge_cache *cache, binary *b, lp_gauge_order *order)
{
    batch *added = g_new(batch, 1);
    *added = (batch){.binary = b, .order = order};

    for (unsigned i = 0; i < order->functions->len; i++) {
        const lp_gauged_function *made = &g_array_index(order->functions, lp_gauged_function, i);
        function *f = known_function(b, made->entry);

        f->stage = DONE;
        if (made->gauges) {
            f->gauged = *made;
            f->habits = lp_loop_habits_new(made->routine);
            f->batch = added;
            added->samples += f->samples;
        }
    }

    cache->gauge_bytes += order->held_bytes;
    if (order->held_bytes)
        g_ptr_array_add(cache->batches, added);
    else
        free_batch(added);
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

static gboolean has_time(const lp_gauge_cache *cache, uint64_t samples)
{
    const lp_gauge_allowance *allowance = allowance_for(cache, samples);
    double earned_ns = allowance->share * (double)(cache->latest_ns - cache->first_ns);
    return (double)cache->spent_ns < (double)allowance->first_ns + earned_ns;
}

static void stop_being_due(lp_gauge_cache *cache, function *f)
{
    f->is_due = FALSE;
    g_ptr_array_remove_fast(cache->due_functions, f);
}

static lp_gauge_order *order_functions(lp_gauge_cache *cache, function *f)
{
    const binary *b = f->binary;
    lp_gauge_order *order = lp_gauge_order_new(b->module, b->map);
    size_t bytes = 0;

    do {
        bytes += lp_gauge_memory_bytes(f->size_bytes);
        f->stage = ORDERED;
        stop_being_due(cache, f);
        g_array_append_val(order->functions, f->gauged);
        f = lp_gauges_need_objdump(b->map) ? hottest_due_function(cache, b) : NULL;
    } while (f && has_time(cache, f->samples) && has_room(cache, f, bytes));
    return order;
}

/* NULL if there is nothing to do for now. */
static lp_gauge_order *next_order(lp_gauge_cache *cache)
{
    for (;;) {
        function *f = hottest_due_function(cache, NULL);
        binary *b = hottest_due_binary(cache);

        if (b && (!f || b->samples > f->samples)) {
            if (!has_time(cache, b->samples))
                return NULL;
            g_ptr_array_remove_fast(cache->due_binaries, b);
            return lp_gauge_order_new(b->module, NULL);
        }

        if (!f || !has_time(cache, f->samples))
            return NULL;
        if (make_room(cache, f))
            return order_functions(cache, f);

        /* Its next sample makes it due again. */
        stop_being_due(cache, f);
    }
}

static void give_next_order(lp_gauge_cache *cache)
{
    lp_gauge_order *order = cache->lacks_thread ? NULL : next_order(cache);
    if (!order)
        return;

    if (!cache->maker)
        cache->maker = lp_gauge_maker_start();
    cache->lacks_thread = !cache->maker;
    cache->is_making = !cache->lacks_thread;

    if (cache->is_making)
        lp_gauge_maker_give(cache->maker, order);
    else
        lp_gauge_order_free(order);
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
    binary *b = binary_of(cache, module);
    uint64_t address = 0;
    const function *f = function_at(cache, b, offset, FALSE, &address);
    if (!f || !f->batch)
        return FALSE;

    *place = (lp_gauged_place){f->gauged.routine, f->gauged.gauges, f->habits,
                               lp_function_map_machine(b->map), address};
    return TRUE;
}
