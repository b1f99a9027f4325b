#include "analysis/model/mismatch.h"

#include "analysis/base/ratio.h"
#include "analysis/model/code.h"
#include "counters/catalog/formula.h"

#include <math.h>

/* Zen 5 and Lion Cove dispatch 8 instructions a cycle, Apple's M4 and the Cortex-X925 10. */
enum { WIDEST_X86_IPC = 8, WIDEST_IPC = 10 };

/* Ten times what a load from another socket's memory takes. */
enum { MOST_CYCLES_PER_INSTRUCTION = 10000 };

/* A row keeps its IPC if no more than this of its time is in mismatched code. */
static const double tolerated_share = 0.2;

/* Fewer samples may be chance. */
enum { LEAST_SAMPLES = 5 };

/* A few readings of a clock mostly just time the program's phases. They are evidence only beside
 * code that is slower than divisions are, in a thread that contends with none. */
enum { MANY_CLOCK_READINGS = 8, SLOWEST_LONE_INSTRUCTION = 100 };

/* What Valgrind may take before the program starts. */
static const double start_up_ns = 4e8;

/* The most cycles that ordinary code takes for each. Callgrind takes over 10 for an instruction,
 * and so does, as it seems, any code that runs until a time is up. */
static const struct {
    const char *role;
    double cycles;
} costs[] = {
    {"instructions", 5}, {"l1d-misses", 100}, {"cache-misses", 600}, {"branch-misses", 30}};

enum { INSTRUCTIONS, L1_MISSES, COSTS = G_N_ELEMENTS(costs) };

/* Code that misses this often can be any slower: the model has no TLB, and shares no cache. */
enum { INSTRUCTIONS_PER_MISS = 16 };

/* Without the C library's prefixes. Under Valgrind, which has no vDSO, some end in _syscall. */
static const char *const clock_readers[] = {
    "clock", "clock_gettime", "gettimeofday", "gettimeofday_syscall",
    "time",  "time_syscall",  "times",        "getrusage",
    NULL};
static const char *const alarm_setters[] = {"alarm", "setitimer", "timer_settime", NULL};

typedef struct {
    double samples, cycles; /* of the native run */
    double counts[COSTS];   /* of the simulation */
} figures;

/* One instruction, or one function, whose `offset` is then the address of its name. */
typedef struct place {
    const lp_code *code;
    uint64_t offset;
    figures figures;
    struct place *function;
    const char *symbol; /* or NULL */
} place;

/* A native sample's address, as its file gives it. */
typedef struct {
    const lp_part *part;
    uint64_t module, offset;
} site;

typedef struct {
    const lp_part *part;
    lp_codes *codes;
    GHashTable *code_of; /* by module ID */
    uint64_t time_event, events[COSTS];
    double cycles_per_unit;
    GHashTable *instructions, *functions; /* sets of place */
    GHashTable *sampled;                  /* site -> its place among the instructions */
    figures total;
    double clock_readings; /* in the simulation; an alarm counts as many */
} comparison;

static guint hash_place(const void *data)
{
    const place *p = data;
    return g_direct_hash(p->code) * 31 + (guint)p->offset;
}

static gboolean same_place(const void *left, const void *right)
{
    const place *a = left, *b = right;
    return a->code == b->code && a->offset == b->offset;
}

static guint hash_site(const void *data)
{
    const site *s = data;
    return g_direct_hash(s->part) * 31 + (guint)(s->module * 1000003 + s->offset);
}

static gboolean same_site(const void *left, const void *right)
{
    const site *a = left, *b = right;
    return a->part == b->part && a->module == b->module && a->offset == b->offset;
}

static place *place_at(GHashTable *places, const lp_code *code, uint64_t offset)
{
    place wanted = {.code = code, .offset = offset};
    place *found = g_hash_table_lookup(places, &wanted);
    if (!found) {
        *(found = g_new(place, 1)) = wanted;
        g_hash_table_add(places, found);
    }
    return found;
}

static void add_figures(figures *sum, const figures *more)
{
    sum->samples += more->samples;
    sum->cycles += more->cycles;
    for (unsigned i = 0; i < COSTS; i++)
        sum->counts[i] += more->counts[i];
}

static lp_formula *cycles_formula(const lp_part *part)
{
    const GPtrArray *metrics = lp_records_all(part->records, LP_METRIC);
    for (unsigned i = 0; i < metrics->len; i++) {
        const lp_metric_record *metric = metrics->pdata[i];
        if (g_strcmp0(metric->role, "cycles") == 0 && metric->formula && !metric->missing)
            return lp_formula_parse(metric->formula, NULL);
    }
    return NULL;
}

/* FALSE unless the part has both runs. */
static gboolean find_events(comparison *c)
{
    g_autoptr(lp_formula) cycles = cycles_formula(c->part);
    if (!cycles || lp_formula_names(cycles)->len != 1)
        return FALSE;
    c->cycles_per_unit = lp_formula_evaluate(cycles, &(double){1});

    c->time_event = G_MAXUINT64;
    for (unsigned cost = 0; cost < COSTS; cost++)
        c->events[cost] = G_MAXUINT64;

    const GPtrArray *events = lp_records_all(c->part->records, LP_EVENT);
    for (unsigned i = 0; i < events->len; i++) {
        const lp_event_record *event = events->pdata[i];
        if (g_strcmp0(event->column, lp_formula_names(cycles)->pdata[0]) == 0)
            c->time_event = event->id;
        for (unsigned cost = 0; cost < COSTS; cost++)
            if (g_strcmp0(event->role, costs[cost].role) == 0)
                c->events[cost] = event->id;
    }
    return c->time_event != G_MAXUINT64 && c->events[INSTRUCTIONS] != G_MAXUINT64;
}

static void add_sample(comparison *c, const lp_sample *sample)
{
    double copies = 1 + (double)sample->copies, weight = copies * (double)sample->weight;
    gboolean is_native = sample->event == c->time_event;
    figures more = {0};
    if (is_native)
        more = (figures){.samples = copies, .cycles = weight * c->cycles_per_unit};
    for (unsigned cost = 0; cost < COSTS; cost++)
        if (sample->event == c->events[cost])
            more.counts[cost] = weight;

    const lp_code *code = lp_codes_of_id(c->codes, c->part->records, sample->module, c->code_of);
    place *instruction = place_at(c->instructions, code, sample->offset);
    add_figures(&instruction->figures, &more);
    add_figures(&c->total, &more);

    site at = {c->part, sample->module, sample->offset};
    if (is_native && !g_hash_table_contains(c->sampled, &at)) {
        site *key = g_new(site, 1);
        *key = at;
        g_hash_table_insert(c->sampled, key, instruction);
    }
}

static void add_samples(const lp_sample *samples, size_t count, void *data)
{
    for (size_t i = 0; i < count; i++)
        add_sample(data, &samples[i]);
}

static const char *symbol_of(const place *instruction)
{
    lp_binary *binary = instruction->code->binary;
    uint64_t address;
    if (!binary || !lp_binary_address(binary, instruction->offset, &address))
        return NULL;
    return lp_binary_symbol(binary, address);
}

static gboolean is_one_of(const char *symbol, const char *const *names)
{
    symbol += strspn(symbol, "_");
    if (g_str_has_prefix(symbol, "GI_"))
        symbol += strlen("GI") + strspn(symbol + strlen("GI"), "_");

    size_t length = strcspn(symbol, "@");
    for (const char *const *name = names; *name; name++)
        if (strlen(*name) == length && strncmp(symbol, *name, length) == 0)
            return TRUE;
    return FALSE;
}

static void sum_functions(comparison *c)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, c->instructions);

    for (void *key; g_hash_table_iter_next(&all, &key, NULL);) {
        place *instruction = key;
        const char *symbol = instruction->symbol = symbol_of(instruction);
        instruction->function = place_at(c->functions, instruction->code, (uintptr_t)symbol);
        add_figures(&instruction->function->figures, &instruction->figures);

        double runs = instruction->figures.counts[INSTRUCTIONS];
        if (symbol && is_one_of(symbol, clock_readers))
            c->clock_readings = fmax(c->clock_readings, runs);
        else if (symbol && runs > 0 && is_one_of(symbol, alarm_setters))
            c->clock_readings = INFINITY;
    }
}

static gboolean may_go_by_the_clock(const comparison *c, const figures *function)
{
    if (c->clock_readings >= MANY_CLOCK_READINGS)
        return TRUE;

    gboolean is_alone = lp_records_all(c->part->records, LP_THREAD)->len <= 1;
    return c->clock_readings > 0 && is_alone &&
           function->cycles > SLOWEST_LONE_INSTRUCTION * function->counts[INSTRUCTIONS];
}

/* Divisions and atomics are slow without any miss too, but are still slower under Callgrind. Code
 * that goes by the clock takes as long in both runs. */
static gboolean may_take_as_long(const comparison *c, const figures *function)
{
    const lp_count_record *count = lp_records_find(
        c->part->records, LP_COUNT, &(lp_count_record){.event = c->events[INSTRUCTIONS]});
    if (!count || !count->running_ns || !c->part->end)
        return TRUE;

    double simulated_ns = ((double)count->running_ns - start_up_ns) *
                          function->counts[INSTRUCTIONS] / c->total.counts[INSTRUCTIONS];
    double native_ns = (double)c->part->end->user_ns * function->cycles / c->total.cycles;
    return simulated_ns < 2 * native_ns;
}

static gboolean is_too_slow(const comparison *c, const figures *function)
{
    double explained_cycles = 0;
    for (unsigned cost = 0; cost < COSTS; cost++)
        explained_cycles += costs[cost].cycles * function->counts[cost];

    gboolean may_wait_for_memory =
        function->counts[L1_MISSES] * INSTRUCTIONS_PER_MISS >= function->counts[INSTRUCTIONS];
    return function->samples >= LEAST_SAMPLES && !may_wait_for_memory &&
           function->cycles > explained_cycles && may_take_as_long(c, function);
}

/* Callgrind counts a stub's instructions at its caller, and has no addresses outside files. */
static gboolean was_never_run(const place *instruction)
{
    gboolean is_stub = instruction->symbol && g_str_has_suffix(instruction->symbol, "@plt");
    return instruction->code->is_file && !is_stub && instruction->figures.counts[INSTRUCTIONS] == 0;
}

static lp_mismatch_kind kind_at(const comparison *c, const place *instruction, double widest_ipc)
{
    const figures *function = &instruction->function->figures;
    double instructions = function->counts[INSTRUCTIONS];
    if (instructions > 0 && may_go_by_the_clock(c, function) && is_too_slow(c, function))
        return LP_LESS_WORK;
    if (was_never_run(instruction))
        return LP_OTHER_CODE;
    if (function->samples >= LP_LEAST_SAMPLES && instructions > widest_ipc * function->cycles)
        return LP_TOO_FAST;
    return LP_MISMATCHES;
}

/* Adds cycles, not yet shares. */
static void add_sites(lp_mismatch *mismatch, comparison *c)
{
    sum_functions(c);
    GHashTableIter all;
    g_hash_table_iter_init(&all, c->sampled);

    for (void *at, *value; g_hash_table_iter_next(&all, &at, &value);) {
        const place *instruction = value;
        lp_mismatch_kind kind = kind_at(c, instruction, mismatch->widest_ipc);
        if (kind == LP_MISMATCHES)
            continue;

        mismatch->shares[kind] += instruction->figures.cycles;
        g_hash_table_iter_steal(&all);
        g_hash_table_add(mismatch->sites, at);
    }
}

static void compare_runs(lp_mismatch *mismatch, comparison *c)
{
    c->code_of = g_hash_table_new(NULL, NULL);
    c->instructions = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
    c->functions = g_hash_table_new_full(hash_place, same_place, g_free, NULL);
    c->sampled = g_hash_table_new_full(hash_site, same_site, g_free, NULL);

    /* A query will say so if the file cannot be read. */
    lp_part_visit(c->part, add_samples, c, NULL);
    if (c->total.samples >= LEAST_SAMPLES)
        add_sites(mismatch, c);

    g_hash_table_unref(c->code_of);
    g_hash_table_unref(c->instructions);
    g_hash_table_unref(c->functions);
    g_hash_table_unref(c->sampled);
}

static lp_mismatch *new_mismatch(const lp_run_record *run)
{
    gboolean is_x86 = run->system && g_str_has_suffix(run->system, " x86_64");
    lp_mismatch *mismatch = g_new(lp_mismatch, 1);
    *mismatch = (lp_mismatch){.sites = g_hash_table_new_full(hash_site, same_site, g_free, NULL),
                              .widest_ipc = is_x86 ? WIDEST_X86_IPC : WIDEST_IPC};
    return mismatch;
}

lp_mismatch *lp_mismatch_find(const GPtrArray *parts, const char *files_dir)
{
    lp_mismatch *mismatch = NULL;
    lp_codes *codes = lp_codes_new(files_dir);
    figures total = {0};

    for (unsigned i = 0; i < parts->len; i++) {
        comparison c = {.part = parts->pdata[i], .codes = codes};
        if (!find_events(&c))
            continue;
        if (!mismatch)
            mismatch = new_mismatch(c.part->run);
        compare_runs(mismatch, &c);
        add_figures(&total, &c.total);
    }
    lp_codes_free(codes);
    if (!mismatch)
        return NULL;

    for (unsigned kind = 0; total.cycles > 0 && kind < LP_MISMATCHES; kind++)
        mismatch->shares[kind] /= total.cycles;
    gboolean has_enough = total.samples >= LP_LEAST_SAMPLES;
    mismatch->sampled_ipc = has_enough ? total.counts[INSTRUCTIONS] / total.cycles : NAN;
    return mismatch;
}

void lp_mismatch_free(lp_mismatch *mismatch)
{
    g_hash_table_unref(mismatch->sites);
    g_free(mismatch);
}

gboolean lp_mismatch_has(const lp_mismatch *mismatch, const lp_part *part, const lp_sample *sample)
{
    return g_hash_table_contains(mismatch->sites, &(site){part, sample->module, sample->offset});
}

lp_mismatch_kind lp_mismatch_in(const lp_mismatch *mismatch, double ipc, double mismatched_share)
{
    if (isnan(ipc))
        return LP_MISMATCHES;

    if (ipc * MOST_CYCLES_PER_INSTRUCTION < 1)
        return LP_OTHER_CODE;
    if (ipc > mismatch->widest_ipc)
        return LP_TOO_FAST;
    if (mismatched_share <= tolerated_share)
        return LP_MISMATCHES;

    lp_mismatch_kind largest = 0;
    for (lp_mismatch_kind kind = 0; kind < LP_MISMATCHES; kind++)
        if (mismatch->shares[kind] > mismatch->shares[largest])
            largest = kind;
    return largest;
}

double lp_mismatched_share(const lp_mismatch *mismatch)
{
    double share = 0;
    for (lp_mismatch_kind kind = 0; kind < LP_MISMATCHES; kind++)
        share += mismatch->shares[kind];
    return share;
}
