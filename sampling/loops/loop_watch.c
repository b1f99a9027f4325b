#include "sampling/loops/loop_watch.h"

#include "sampling/base/clock.h"
#include "sampling/loops/gauge_cache.h"

/* Threads whose IDs differ by TRAILS take each other's place, and then get fewer advances. */
enum { MOST_WAITING = 512, TRAILS = 1024 };

/* What reading the registers may take, which happens between two drains. */
#define FIRST_READING_NS (100 * LP_MS)
enum { READING_NS_PER_SAMPLE = 4000 };

static const lp_gauge_budget beside_a_program = {
    .hot = {.first_ns = 200 * LP_MS, .share = 0.002, .map_bytes = 4 << 20, .gauge_bytes = 10 << 20},
    .warm = {.first_ns = 5 * LP_MS,
             .share = 0.0005,
             .map_bytes = 1 << 20,
             .gauge_bytes = 512 << 10},
};

static const lp_gauge_budget afterwards = {
    .hot = {.first_ns = 10 * LP_SECOND,
            .share = 0.01,
            .map_bytes = 64 << 20,
            .gauge_bytes = 64 << 20},
    .warm = {.first_ns = LP_SECOND, .share = 0.01, .map_bytes = 32 << 20, .gauge_bytes = 32 << 20},
};

typedef struct {
    lp_sample sample;
    uint64_t time_ns;
    uint64_t gaps;           /* so far */
    const lp_module *module; /* NULL without registers */
    lp_registers registers;
} waiting_sample;

typedef struct {
    uint64_t thread, gaps;
    lp_loop_trail trail;
} thread_trail;

struct lp_loop_watch {
    lp_writer *writer;
    gboolean is_running;
    lp_gauge_cache *cache;
    waiting_sample *waiting; /* a ring */
    uint64_t added, passed;
    thread_trail *trails;
    uint64_t gaps;
    int64_t reading_ns; /* that may still be spent */
    GRand *random;
};

lp_loop_watch *lp_loop_watch_new(lp_writer *writer, gboolean is_running)
{
    lp_loop_watch *watch = g_new(lp_loop_watch, 1);
    *watch = (lp_loop_watch){
        .writer = writer,
        .is_running = is_running,
        .cache = lp_gauge_cache_new(is_running ? &beside_a_program : &afterwards),
        .waiting = g_new(waiting_sample, MOST_WAITING),
        .trails = g_new0(thread_trail, TRAILS),
        .reading_ns = FIRST_READING_NS,
        .random = g_rand_new_with_seed(1),
    };
    return watch;
}

void lp_loop_watch_free(lp_loop_watch *watch)
{
    lp_gauge_cache_free(watch->cache);
    g_free(watch->waiting);
    g_free(watch->trails);
    g_rand_free(watch->random);
    g_free(watch);
}

/* The registers of a precise sample are of a later moment. A reader takes the levels for those
 * around the sample's own address, so both must lie in one loop. */
static gboolean read_nest(const lp_gauged_place *place, const lp_registers *registers,
                          lp_nest_state *nest)
{
    const lp_instruction *sampled = lp_routine_at(place->routine, place->address);
    const lp_instruction *interrupted = sampled;
    if (registers->skid_bytes)
        interrupted = lp_routine_at(place->routine, place->address + registers->skid_bytes);
    if (!sampled || !interrupted || !sampled->loop || sampled->loop != interrupted->loop)
        return FALSE;

    uint64_t ordered[LP_MOST_GENERAL_REGISTERS] = {0};
    return lp_registers_in_order(registers, place->machine, ordered) &&
           lp_gauges_read(place->gauges, interrupted, ordered, registers->vector_bytes, nest);
}

static lp_loop_trail *trail_before(lp_loop_watch *watch, const waiting_sample *next)
{
    thread_trail *slot = &watch->trails[next->sample.thread % TRAILS];

    if (slot->thread != next->sample.thread || slot->gaps != next->gaps)
        *slot = (thread_trail){.thread = next->sample.thread, .gaps = next->gaps};
    return &slot->trail;
}

static void pass_on(lp_loop_watch *watch, waiting_sample *next)
{
    lp_loop_trail *trail = trail_before(watch, next);
    lp_gauged_place place;
    lp_nest_state nest;
    gboolean has_gauges =
        next->module && (watch->reading_ns > 0 || !watch->is_running) &&
        lp_gauge_cache_find(watch->cache, next->module, next->sample.offset, &place);

    if (has_gauges && read_nest(&place, &next->registers, &nest))
        lp_reduce_nest(&nest, next->time_ns, place.habits, trail, watch->random, &next->sample);
    else
        *trail = (lp_loop_trail){0};
    lp_writer_sample(watch->writer, &next->sample);
}

static void pass_oldest_on(lp_loop_watch *watch, unsigned count, uint64_t patience_ns)
{
    enum { BETWEEN_LOOKS = 32 };
    lp_gauge_cache_work(watch->cache, patience_ns);

    for (unsigned done = 0; done < count; done += BETWEEN_LOOKS) {
        unsigned batch = MIN(count - done, BETWEEN_LOOKS);
        uint64_t start_ns = lp_own_cpu_ns();
        for (unsigned i = 0; i < batch; i++)
            pass_on(watch, &watch->waiting[watch->passed++ % MOST_WAITING]);

        watch->reading_ns += (int64_t)batch * READING_NS_PER_SAMPLE;
        watch->reading_ns -= (int64_t)(lp_own_cpu_ns() - start_ns);
        watch->reading_ns = MIN(watch->reading_ns, (int64_t)FIRST_READING_NS);
    }
}

void lp_loop_watch_add(lp_loop_watch *watch, const lp_sample *sample, uint64_t time_ns,
                       const lp_module *module, const lp_registers *registers)
{
    if (watch->added - watch->passed == MOST_WAITING)
        pass_oldest_on(watch, MOST_WAITING / 2, watch->is_running ? 0 : afterwards.hot.first_ns);

    waiting_sample *added = &watch->waiting[watch->added++ % MOST_WAITING];
    added->sample = *sample;
    added->time_ns = time_ns;
    added->gaps = watch->gaps;
    added->module = registers ? module : NULL;

    if (registers) {
        added->registers = *registers;
        lp_gauge_cache_count(watch->cache, module, sample->offset, time_ns);
    }
}

void lp_loop_watch_note_gap(lp_loop_watch *watch)
{
    watch->gaps++;
}

gboolean lp_loop_watch_poll(lp_loop_watch *watch)
{
    return lp_gauge_cache_work(watch->cache, 0);
}

void lp_loop_watch_release(lp_loop_watch *watch, uint64_t patience_ns)
{
    pass_oldest_on(watch, watch->added - watch->passed, patience_ns);
}
