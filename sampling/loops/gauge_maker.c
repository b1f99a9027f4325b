#include "sampling/loops/gauge_maker.h"

#include "sampling/base/child.h"
#include "sampling/base/clock.h"
#include "symbols/code/flow.h"

#include <malloc.h>
#include <unistd.h>

/* What other processes take: to start one, and for each byte of a map or instruction of a listing.
 */
enum { FORK_NS = 1 * LP_MS, MAP_BYTE_NS = 100, OBJDUMP_NS = 5 * LP_MS, LISTED_NS = 3000 };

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
    g_free(order);
}

size_t lp_gauge_memory_bytes(uint64_t code_bytes)
{
    enum { FOR_A_FUNCTION = 32 << 10, FOR_A_BYTE = 120 };
    return FOR_A_FUNCTION + code_bytes * FOR_A_BYTE;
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

    gboolean is_whole =
        pread(lp_module_fd(order->module), code, size, (off_t)offset) == (ssize_t)size;
    return is_whole ? (lp_cursor){.at = code, .left = size} : (lp_cursor){0};
}

/* The gauges of a large function take milliseconds and megabytes. That is wasted on an interpreter,
 * whose samples lie in a loop around a switch. */
static gboolean is_worth_gauges(const lp_gauged_function *function, const lp_routine *routine)
{
    enum { LARGE_INSTRUCTIONS = 2000 };
    if (routine->count < LARGE_INSTRUCTIONS)
        return routine->loops->len > 0;

    g_autoptr(GHashTable) with_switch = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < routine->count; i++)
        if (routine->instructions[i].flow == LP_FLOW_TABLE)
            g_hash_table_add(with_switch, (void *)routine->instructions[i].loop);

    unsigned in_plain_loops = 0;
    for (unsigned i = 0; i < LP_SAMPLED_ADDRESSES; i++) {
        const lp_instruction *at = lp_routine_at(routine, function->sampled[i]);
        in_plain_loops += at && at->loop && !g_hash_table_contains(with_switch, at->loop);
    }
    return in_plain_loops >= LP_SAMPLED_ADDRESSES / 4;
}

/* Returns whether objdump has decoded it. */
static gboolean gauge(lp_gauge_order *order, lp_gauged_function *function)
{
    lp_routine *routine = (lp_routine *)lp_routines_find(order->routines, function->entry, NULL);
    if (!routine || routine->entry != function->entry)
        return FALSE;

    gboolean is_listed = routine->listing != NULL;
    if (is_listed)
        order->cost_ns += (uint64_t)routine->count * LISTED_NS;

    lp_flow_find_loops(routine);
    if (is_worth_gauges(function, routine))
        function->gauges = lp_gauges_new(routine);

    if (function->gauges) {
        function->routine = routine;
        order->held_bytes +=
            lp_gauge_memory_bytes(routine->parts[0].bytes.left + routine->parts[1].bytes.left);
    } else {
        lp_routine_clear(routine);
    }
    return is_listed;
}

static void make_gauges(lp_gauge_maker *maker, lp_gauge_order *order)
{
    lp_gauged_function *functions = (lp_gauged_function *)order->functions->data;
    lp_code_source source = {lp_function_map_machine(order->map), extent_at, bytes_of, may_return,
                             order};

    order->routines = lp_routines_from(&source);
    for (unsigned i = 0; i < order->functions->len; i++)
        lp_routines_expect(order->routines, functions[i].entry);
    if (lp_module_was_overwritten(order->module))
        return;

    gboolean runs_objdump = lp_gauges_need_objdump(order->map);
    for (unsigned i = 0; i < order->functions->len && !g_atomic_int_get(&maker->is_stopping); i++)
        runs_objdump |= gauge(order, &functions[i]);
    if (runs_objdump)
        order->cost_ns += OBJDUMP_NS;
}

static void *run(void *data)
{
    lp_gauge_maker *maker = data;

    for (void *next; (next = g_async_queue_pop(maker->given)) != maker;) {
        lp_gauge_order *order = next;
        uint64_t start_ns = lp_own_cpu_ns();

        if (order->map)
            make_gauges(maker, order);
        else
            make_map(maker, order);

        /* No other thread would use what this one has freed. */
        malloc_trim(0);
        order->cost_ns += lp_own_cpu_ns() - start_ns;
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
