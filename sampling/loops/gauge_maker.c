#include "sampling/loops/gauge_maker.h"

#include "sampling/base/child.h"
#include "sampling/base/clock.h"
#include "symbols/code/flow.h"

#include <unistd.h>

/* What other processes take: to start one, and for each byte of a map or instruction of a listing.
 */
enum { FORK_NS = 1 * LP_MS, MAP_BYTE_NS = 100, OBJDUMP_NS = 5 * LP_MS, LISTED_NS = 3000 };

/* Of an instruction's text, and of what the gauges keep for it. */
enum { TEXT_BYTES = 40, GAUGE_BYTES = 16 };

struct lp_gauge_maker {
    GThread *thread;
    GAsyncQueue *given, *done; /* it ends when it is given this very struct */
    int is_stopping;
};

lp_gauge_order *lp_gauge_order_new(const lp_module *module, const lp_function_map *map)
{
    lp_gauge_order *order = g_new(lp_gauge_order, 1);
    *order = (lp_gauge_order){.module = module,
                              .map = map,
                              .entries = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                              .functions = g_array_new(FALSE, TRUE, sizeof(lp_gauged_function)),
                              .code = g_ptr_array_new_with_free_func(g_free)};
    return order;
}

void lp_gauge_order_free(lp_gauge_order *order)
{
    for (unsigned i = 0; i < order->functions->len; i++)
        g_clear_pointer(&g_array_index(order->functions, lp_gauged_function, i).gauges,
                        lp_gauges_free);

    lp_routines_free(order->routines);
    lp_function_map_free(order->new_map);
    g_ptr_array_unref(order->code);
    g_array_unref(order->functions);
    g_array_unref(order->entries);
    g_free(order);
}

gboolean lp_gauges_need_objdump(const lp_function_map *map)
{
    const lp_decoder *decoder = lp_decoder_for(lp_function_map_machine(map), NULL);
    return decoder && !decoder->outline_of_bytes;
}

static void write_map(const char *path, FILE *answer, const void *data G_GNUC_UNUSED)
{
    Elf *elf = lp_elf_open(path, NULL);
    GBytes *map = elf ? lp_function_map_encode(elf) : NULL;
    if (map)
        fwrite(g_bytes_get_data(map, NULL), 1, g_bytes_get_size(map), answer);
}

static void make_map(lp_gauge_maker *maker, lp_gauge_order *order)
{
    GString *answer =
        lp_ask_child(lp_module_fd(order->module), write_map, NULL, &maker->is_stopping);
    order->cost_ns += FORK_NS + answer->len * MAP_BYTE_NS;

    g_autoptr(GBytes) bytes = g_string_free_to_bytes(answer);
    if (!lp_module_was_overwritten(order->module))
        order->new_map = lp_function_map_new(bytes);
}

static lp_extent extent_at(void *order, uint64_t address)
{
    return lp_function_map_extent(((const lp_gauge_order *)order)->map, address);
}

static gboolean may_return(void *order, uint64_t callee)
{
    return lp_function_map_may_return(((const lp_gauge_order *)order)->map, callee);
}

/* It is read, not mapped: a file that is rewritten in place would end us with SIGBUS. */
static lp_cursor bytes_of(void *data, lp_span span)
{
    lp_gauge_order *order = data;
    size_t size = span.end - span.start;
    uint64_t offset = 0;
    if (!lp_function_map_translate(order->map, span.start, FALSE, &offset))
        return (lp_cursor){0};

    uint8_t *code = g_malloc(size);
    g_ptr_array_add(order->code, code);
    order->held_bytes += size;

    gboolean is_whole =
        pread(lp_module_fd(order->module), code, size, (off_t)offset) == (ssize_t)size;
    return is_whole ? (lp_cursor){.at = code, .left = size} : (lp_cursor){0};
}

static lp_gauged_function gauge(lp_gauge_order *order, lp_routine *routine)
{
    if (routine->listing) {
        order->cost_ns += (uint64_t)routine->count * LISTED_NS;
        order->held_bytes += (size_t)routine->count * TEXT_BYTES;
    }

    lp_flow_find_loops(routine);
    lp_gauges *gauges = routine->loops->len ? lp_gauges_new(routine) : NULL;
    if (!gauges) {
        lp_routine_clear(routine);
        return (lp_gauged_function){0};
    }

    order->held_bytes += routine->count * (sizeof(lp_instruction) + GAUGE_BYTES);
    return (lp_gauged_function){routine, gauges};
}

static void make_gauges(lp_gauge_maker *maker, lp_gauge_order *order)
{
    const uint64_t *entries = (const uint64_t *)order->entries->data;
    lp_code_source source = {lp_function_map_machine(order->map), extent_at, bytes_of, may_return,
                             order};

    order->routines = lp_routines_from(&source);
    for (unsigned i = 0; i < order->entries->len; i++)
        lp_routines_expect(order->routines, entries[i]);

    gboolean is_intact = !lp_module_was_overwritten(order->module);
    gboolean has_listing = FALSE, has_gauges = FALSE;
    g_array_set_size(order->functions, order->entries->len);
    for (unsigned i = 0; i < order->entries->len; i++) {
        if (!is_intact || g_atomic_int_get(&maker->is_stopping))
            break;

        lp_routine *routine = (lp_routine *)lp_routines_find(order->routines, entries[i], NULL);
        if (!routine || routine->entry != entries[i])
            continue;

        has_listing |= routine->listing != NULL;
        g_array_index(order->functions, lp_gauged_function, i) = gauge(order, routine);
        has_gauges |= g_array_index(order->functions, lp_gauged_function, i).gauges != NULL;
    }

    if (has_listing || lp_gauges_need_objdump(order->map))
        order->cost_ns += OBJDUMP_NS;
    if (!has_gauges)
        order->held_bytes = 0;
}

static uint64_t own_cpu_ns(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * LP_SECOND + now.tv_nsec;
}

static void *run(void *data)
{
    lp_gauge_maker *maker = data;

    for (void *next; (next = g_async_queue_pop(maker->given)) != maker;) {
        lp_gauge_order *order = next;
        uint64_t start_ns = own_cpu_ns();

        if (order->map)
            make_gauges(maker, order);
        else
            make_map(maker, order);

        order->cost_ns += own_cpu_ns() - start_ns;
        g_async_queue_push(maker->done, order);
    }
    return NULL;
}

static void free_maker(lp_gauge_maker *maker)
{
    g_async_queue_unref(maker->given);
    g_async_queue_unref(maker->done);
    g_free(maker);
}

lp_gauge_maker *lp_gauge_maker_start(void)
{
    lp_gauge_maker *maker = g_new(lp_gauge_maker, 1);
    *maker = (lp_gauge_maker){.given = g_async_queue_new(),
                              .done = g_async_queue_new_full((GDestroyNotify)lp_gauge_order_free)};

    maker->thread = g_thread_try_new("gauges", run, maker, NULL);
    if (!maker->thread)
        g_clear_pointer(&maker, free_maker);
    return maker;
}

void lp_gauge_maker_stop(lp_gauge_maker *maker)
{
    g_atomic_int_set(&maker->is_stopping, TRUE);
    g_async_queue_push(maker->given, maker);
    g_thread_join(maker->thread);
    free_maker(maker);
}

void lp_gauge_maker_give(lp_gauge_maker *maker, lp_gauge_order *order)
{
    g_async_queue_push(maker->given, order);
}

lp_gauge_order *lp_gauge_maker_take(lp_gauge_maker *maker, uint64_t patience_ns)
{
    if (patience_ns == 0)
        return g_async_queue_try_pop(maker->done);
    return g_async_queue_timeout_pop(maker->done, patience_ns / 1000);
}
