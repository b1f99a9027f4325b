#include "sampling/simulate/simulation.h"

#include "recording/intern.h"
#include "sampling/base/clock.h"
#include "sampling/divert/overlay.h"
#include "sampling/process/modules.h"
#include "sampling/simulate/callgrind.h"
#include "sampling/target/describe.h"
#include "symbols/binary.h"

#include <sys/stat.h>
#include <unistd.h>

enum { CLOCK_SKEW_S = 1 }; /* allowed between this machine and a file server */

typedef struct {
    const char *object; /* interned */
    uint64_t address, rank_from_1;
    uint64_t costs[LP_SIMULATED_EVENTS];
} instruction;

static guint hash_instruction(const void *data)
{
    const instruction *i = data;
    return (guint)(i->address * 31 + i->rank_from_1 * 1000003) + g_direct_hash(i->object);
}

static gboolean same_instruction(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(instruction, costs)) == 0;
}

typedef struct {
    GHashTable *instructions;
    GPtrArray *in_order; /* as they came, which compresses best */
    instruction key;
} adder;

static void add_costs(const char *object, uint64_t address,
                      const uint64_t costs[LP_SIMULATED_EVENTS], void *data)
{
    adder *a = data;
    if (g_strcmp0(object, a->key.object) != 0)
        a->key.object = lp_intern_text(object);
    a->key.address = *object == '/' ? address : 0;
    instruction *sum = g_hash_table_lookup(a->instructions, &a->key);
    if (!sum) {
        *(sum = g_new(instruction, 1)) = a->key;
        g_hash_table_add(a->instructions, sum);
        g_ptr_array_add(a->in_order, sum);
    }
    for (unsigned i = 0; i < LP_SIMULATED_EVENTS; i++)
        sum->costs[i] += costs[i];
}

static gboolean read_all(adder *a, const lp_valgrind *valgrind)
{
    g_autoptr(GPtrArray) paths = lp_valgrind_files(valgrind, "counts");
    for (unsigned i = 0; i < paths->len; i++) {
        const lp_rank *rank = lp_valgrind_rank_of(valgrind, paths->pdata[i]);
        a->key.rank_from_1 = rank ? rank->rank + 1 : 0;
        FILE *file = fopen(paths->pdata[i], "re");
        if (!file)
            return FALSE;
        gboolean whole = lp_callgrind_read(file, add_costs, a), empty = ftell(file) == 0;
        fclose(file);
        if (!whole && !empty)
            return FALSE;
    }
    return a->in_order->len > 0;
}

/* The first ID that the native run has left free. */
static uint64_t next_id(const lp_part *native, lp_record_kind kind, uint64_t least)
{
    const GPtrArray *all = native ? lp_records_all(native->records, kind) : NULL;
    for (unsigned i = 0; all && i < all->len; i++)
        least = MAX(least, *(const uint64_t *)all->pdata[i] + 1);
    return least;
}

/* The native run's cycles as a formula, or NULL. */
static char *cycles_formula(const lp_simulation_options *options, const char **how)
{
    const GPtrArray *events =
        options->native ? lp_records_all(options->native->records, LP_EVENT) : NULL;
    char *formula = NULL;
    for (unsigned i = 0; events && i < events->len; i++) {
        const lp_event_record *event = events->pdata[i];
        if (!event->missing && g_strcmp0(event->unit, "cycles") == 0) {
            g_free(formula);
            *how = "the native run's counted cycles";
            return g_strdup(event->column);
        }
        if (!event->missing && !formula && event->source != LP_EXACT &&
            g_strcmp0(event->unit, "ns") == 0)
            formula = g_strdup_printf("%s * %.4f", event->column, options->clock_hz / 1e9);
    }
    return formula;
}

static void describe_metrics(const lp_simulation_options *options, gboolean is_whole)
{
    g_autofree char *timed =
        g_strdup_printf("the native run's time at %.2f GHz", options->clock_hz / 1e9);
    const char *how = timed;
    g_autofree char *cycles = cycles_formula(options, &how);
    g_autofree char *ipc = g_strdup_printf("instructions_sim / (%s)", cycles ? cycles : "0");
    const char *missing = cycles            ? NULL
                          : options->native ? "the native run sampled neither cycles nor time"
                                            : "a rank cannot also run natively; use --launcher";
    const lp_progress_record *progress =
        options->native ? lp_records_find(options->native->records, LP_PROGRESS, NULL) : NULL;
    gboolean pauses = progress && progress->paused_ns;
    const char *no_ipc = pauses     ? "the program paused, which Callgrind does not"
                         : is_whole ? missing
                                    : "some instructions were not simulated";
    lp_metric_record metrics[] = {
        {0, "cycles_est", cycles, missing, 0, LP_BY_MODEL, "cycles", FALSE},
        {0, "ipc_est", ipc, no_ipc, 2, LP_BY_MODEL, "ipc", FALSE},
        {0, "l1d_mpki_sim", "1000 * l1d_misses_sim / instructions_sim", NULL, 2, LP_BY_SIMULATION,
         "l1d-mpki", FALSE},
        {0, "llc_mpki_sim", "1000 * llc_misses_sim / instructions_sim", NULL, 2, LP_BY_SIMULATION,
         "cache-mpki", FALSE},
        {0, "branch_mpki_sim", "1000 * branch_misses_sim / instructions_sim", NULL, 2,
         LP_BY_SIMULATION, "branch-mpki", FALSE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++) {
        metrics[i].id = next_id(options->native, LP_METRIC, 0) + i;
        lp_writer_put(options->writer, LP_METRIC, &metrics[i]);
    }
    if (cycles)
        lp_writer_note(options->writer, LP_ON_SIMULATION, LP_REMARK,
                       "_est columns take their cycles from %s.", how);
    if (pauses)
        lp_writer_note(options->writer, LP_ON_SIMULATION, LP_WARNING,
                       "unlike the others, the _sim columns include what ran in pauses.");
}

/* 0 where Valgrind chooses. */
static uint64_t simulated_bytes(lp_cache cache)
{
    return cache.size_bytes ? lp_cache_simulable(cache).size_bytes : 0;
}

static char *size_text(lp_cache cache)
{
    return cache.size_bytes ? g_format_size_full(simulated_bytes(cache), G_FORMAT_SIZE_IEC_UNITS)
                            : g_strdup("Valgrind's default");
}

static void describe(const lp_simulation_options *options, const lp_valgrind *valgrind,
                     const uint64_t totals[LP_SIMULATED_EVENTS])
{
    for (unsigned i = 0; i < LP_SIMULATED_EVENTS; i++) {
        const lp_simulated_event *kind = &lp_simulated_events[i];
        uint64_t id = next_id(options->native, LP_EVENT, 0) + i;
        lp_event_record event = {
            .id = id,
            .name = kind->column,
            .column = kind->column,
            .aggregation = "sum",
            .source = LP_EXACT,
            .lacks = LP_LACKS_THREAD | LP_LACKS_CPU | LP_LACKS_TIME | LP_LACKS_REGION,
            .provenance = LP_BY_SIMULATION,
            .role = kind->role,
        };
        if (kind->depends_on_caches) {
            event.first_cache_bytes = simulated_bytes(valgrind->options.caches.data);
            event.last_cache_bytes = simulated_bytes(valgrind->options.caches.last);
        }

        lp_writer_put(options->writer, LP_EVENT, &event);
        lp_writer_put(options->writer, LP_COUNT,
                      &(lp_count_record){.event = id,
                                         .value = totals[i],
                                         .running_ns = valgrind->user_ns,
                                         .task_ns = valgrind->user_ns});
    }
    g_autofree char *first = size_text(valgrind->options.caches.data);
    g_autofree char *last = size_text(valgrind->options.caches.last);
    lp_writer_note(
        options->writer, LP_ON_SIMULATION, LP_REMARK,
        "_sim columns are simulated by Callgrind (L1D %s, last level %s; no prefetching, a "
        "simple branch predictor).",
        first, last);
    describe_metrics(options, lp_valgrind_killed(valgrind) == 0);
}

typedef struct {
    lp_binary *binary; /* or NULL */
    uint64_t id;
} object;

static void free_object(void *data)
{
    lp_binary_close(((object *)data)->binary);
    g_free(data);
}

static const object *object_at(GHashTable *objects, lp_modules *modules, const char *path)
{
    object *known = g_hash_table_lookup(objects, path);
    if (known)
        return known;
    struct stat status;
    known = g_new(object, 1);
    known->binary = *path == '/' && stat(path, &status) == 0
                        ? lp_binary_open(&(lp_binary_options){path, path, NULL}, NULL)
                        : NULL;
    known->id = lp_modules_use(
        modules,
        known->binary
            ? lp_modules_mapped(
                  modules, &(lp_mapped_file){.path = path, .inode = status.st_ino, .pid = getpid()})
            : lp_modules_named(modules, *path == '/' ? path : "[unknown]"));
    g_hash_table_insert(objects, (void *)path, known);
    return known;
}

/* A rank among the program's processes needs a thread, though only to carry its number. */
static uint64_t thread_for(const lp_simulation_options *options, uint64_t first,
                           uint64_t rank_from_1)
{
    if (rank_from_1)
        lp_writer_put(options->writer, LP_THREAD,
                      &(lp_thread_record){.id = first + rank_from_1, .rank_from_1 = rank_from_1});
    return rank_from_1 ? first + rank_from_1 : 0;
}

static void put_samples(const lp_simulation_options *options, const GPtrArray *instructions)
{
    g_autoptr(lp_modules) modules = lp_modules_new(options->writer, options->files_dir);
    lp_modules_set_keeping(modules, &(lp_keeping){.max_bytes = options->max_kept_bytes});
    lp_modules_skip_ids(modules, next_id(options->native, LP_MODULE, 1));
    g_autoptr(GHashTable) objects = g_hash_table_new_full(NULL, NULL, NULL, free_object);
    uint64_t first_event = next_id(options->native, LP_EVENT, 0),
             first_thread = next_id(options->native, LP_THREAD, 1);
    for (unsigned i = 0; i < instructions->len; i++) {
        const instruction *at = instructions->pdata[i];
        /* A binary that the program has built is gone with the overlay, but the native run has
         * built it too. */
        const char *path = lp_overlay_outer_path(options->scratch_dir, at->object);
        const object *in = object_at(objects, modules, path);
        lp_sample sample = {.thread = thread_for(options, first_thread, at->rank_from_1),
                            .cpu = LP_ANY_CPU,
                            .module = in->id};
        if (in->binary)
            lp_binary_offset(in->binary, at->address, &sample.offset);
        for (unsigned event = 0; event < LP_SIMULATED_EVENTS; event++) {
            sample.event = first_event + event;
            if ((sample.weight = at->costs[event]))
                lp_writer_sample(options->writer, &sample);
        }
        /* What cannot be written now waits for the last flush, which will say so. */
        if (lp_writer_is_crowded(options->writer))
            lp_writer_flush(options->writer, lp_now_ns(), NULL);
    }
}

/* Counts are by address, and would land on other code. Where the program's own writes are real, it
 * may have built the binary itself. */
static const char *find_rebuilt(const GPtrArray *instructions, const lp_valgrind *valgrind)
{
    if (!valgrind->options.is_disposable)
        return NULL;

    const char *previous = NULL;
    for (unsigned i = 0; i < instructions->len; i++) {
        const char *path = ((const instruction *)instructions->pdata[i])->object;
        struct stat status;
        gboolean is_newer = path != previous && *path == '/' && stat(path, &status) == 0 &&
                            status.st_mtime > valgrind->start_s + CLOCK_SKEW_S &&
                            status.st_mtime <= time(NULL) + CLOCK_SKEW_S;
        if (is_newer)
            return path;
        previous = path;
    }
    return NULL;
}

gboolean lp_simulation_write(const lp_simulation_options *options, const lp_valgrind *valgrind,
                             GError **error)
{
    g_autoptr(GHashTable) instructions = g_hash_table_new(hash_instruction, same_instruction);
    g_autoptr(GPtrArray) in_order = g_ptr_array_new_with_free_func(g_free);
    unsigned killed = lp_valgrind_killed(valgrind);
    if (!read_all(&(adder){.instructions = instructions, .in_order = in_order}, valgrind)) {
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED,
                    "Callgrind's files are missing or cut; is the disk full?");
        return FALSE;
    }

    const char *rebuilt = find_rebuilt(in_order, valgrind);
    if (rebuilt) {
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED,
                    "%s has changed since the simulation began", rebuilt);
        return FALSE;
    }

    uint64_t totals[LP_SIMULATED_EVENTS] = {0};
    for (unsigned i = 0; i < in_order->len; i++)
        for (unsigned event = 0; event < LP_SIMULATED_EVENTS; event++)
            totals[event] += ((const instruction *)in_order->pdata[i])->costs[event];
    describe(options, valgrind, totals);
    put_samples(options, in_order);
    if (killed) {
        g_autofree char *programs = lp_valgrind_killed_programs(valgrind);
        lp_writer_note(options->writer, LP_ON_SIMULATION, LP_WARNING,
                       "the simulation lacks %u %s%s%s.", killed,
                       killed == 1 ? "process that did not end by itself"
                                   : "processes that did not end by themselves",
                       *programs ? ": " : "", programs);
    }
    return TRUE;
}
