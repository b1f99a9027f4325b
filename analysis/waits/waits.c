#include "analysis/waits/waits.h"

#include "analysis/base/table.h"

/* Of all ranks together. Each takes about 200 bytes while the recording is opened. */
enum { MOST_PASSAGES = 1 << 20 };

enum { BATCH_SAMPLES = 256 };

const char *const lp_wait_columns[] = {"mpi_wait_ns", "caused_wait_ns", NULL};

typedef struct {
    lp_call_place place;
    double wait_share;
} traced_site;

typedef struct {
    uint64_t time_event, wait_event, caused_event;
    uint64_t unsampled_module;
    GHashTable *sites; /* a set of traced_site */
    GArray *delays;    /* of lp_delay */
    double wait_ns;
} part_waits;

struct lp_waits {
    GHashTable *by_part; /* lp_part -> part_waits */
};

static void free_part_waits(void *data)
{
    part_waits *own = data;
    g_hash_table_unref(own->sites);
    g_array_unref(own->delays);
    g_free(own);
}

/* The first ID from `id` on that no record of the kind has. */
static uint64_t free_id(const lp_part *part, lp_record_kind kind, uint64_t id)
{
    while (lp_records_find(part->records, kind, &id))
        id++;
    return id;
}

/* The ID that the column has already, or else a new one. */
static uint64_t event_id_for(const lp_part *part, const char *column, uint64_t new_id)
{
    const GPtrArray *events = lp_records_all(part->records, LP_EVENT);
    for (unsigned i = 0; i < events->len; i++) {
        const lp_event_record *event = events->pdata[i];
        if (g_strcmp0(event->column, column) == 0)
            return event->id;
    }
    return new_id;
}

static void add_part(lp_waits *waits, const lp_part *part, GArray *delays)
{
    const lp_event_record *time = lp_part_event_named(part, "mpi_ns");
    if (!time)
        return;

    part_waits *own = g_new(part_waits, 1);
    uint64_t event = free_id(part, LP_EVENT, 0);
    *own = (part_waits){
        .time_event = time->id,
        .wait_event = event_id_for(part, lp_wait_columns[0], event),
        .caused_event = event_id_for(part, lp_wait_columns[1], event + 1),
        .unsampled_module = free_id(part, LP_MODULE, UINT32_MAX),
        .sites = g_hash_table_new_full(lp_call_place_hash, lp_call_place_equal, g_free, NULL),
        .delays = g_array_ref(delays)};
    g_hash_table_insert(waits->by_part, (void *)part, own);
}

static part_waits *waits_of_caller(const lp_waits *waits, const lp_passages *passages,
                                   unsigned caller)
{
    return g_hash_table_lookup(waits->by_part,
                               passages->parts->pdata[lp_caller_at(passages, caller)->part]);
}

/* Whether any site is traced. */
static gboolean add_sites(const lp_waits *waits, const lp_passages *passages,
                          const lp_wait_blame *blame)
{
    gboolean has_any = FALSE;
    for (unsigned i = 0; i < passages->sites->len; i++) {
        const lp_call_site *site = &g_array_index(passages->sites, lp_call_site, i);
        part_waits *own = waits_of_caller(waits, passages, site->caller);
        traced_site traced = {site->place, blame->wait_share[i]};
        if (!own || isnan(traced.wait_share))
            continue;

        traced_site *copy = g_new(traced_site, 1);
        *copy = traced;
        g_hash_table_add(own->sites, copy);
        own->wait_ns += traced.wait_share * site->total_ns;
        has_any = TRUE;
    }
    return has_any;
}

static void put_event(const lp_part *part, lp_event_record event, const char *column,
                      double total_ns)
{
    event.name = event.column = column;
    event.provenance = LP_BY_SAMPLING;
    event.lacks |= LP_LACKS_TIME;
    lp_records_put(part->records, LP_EVENT, &event);
    lp_records_put(part->records, LP_COUNT,
                   &(lp_count_record){.event = event.id, .value = lp_whole(rint(total_ns))});
}

static void put_records(const lp_part *part, const part_waits *own, gboolean is_traced)
{
    const lp_event_record *time = lp_records_find(part->records, LP_EVENT, &own->time_event);
    lp_event_record event = *time;
    event.missing = is_traced ? NULL : "no message or collective was recorded in all its ranks";

    event.id = own->caused_event;
    lp_event_record caused = event;
    double caused_ns = 0;
    for (unsigned i = 0; i < own->delays->len; i++)
        caused_ns += rint(g_array_index(own->delays, lp_delay, i).caused_ns);

    event.id = own->wait_event;
    event.traits |= LP_PARTLY_KNOWN;
    put_event(part, event, lp_wait_columns[0], own->wait_ns);
    put_event(part, caused, lp_wait_columns[1], caused_ns);
    lp_records_put(part->records, LP_MODULE,
                   &(lp_module_record){.id = own->unsampled_module, .path = LP_UNSAMPLED_MODULE});
}

uint64_t lp_thread_rank_from_1(const lp_part *part, uint64_t thread)
{
    const lp_thread_record *record = lp_records_find(part->records, LP_THREAD, &thread);
    return record && record->rank_from_1 ? record->rank_from_1 : part->run->rank_from_1;
}

lp_waits *lp_waits_trace(const GPtrArray *parts, const lp_delay_options *options)
{
    g_autoptr(lp_passages) passages = lp_passages_read(parts, MOST_PASSAGES);
    g_autoptr(GArray) calls = lp_match_passages(passages);
    g_autoptr(lp_wait_blame) blame = lp_assign_blame(passages, calls);

    g_autoptr(GPtrArray) delays = lp_find_delays(passages, blame, options);

    lp_waits *waits = g_new(lp_waits, 1);
    waits->by_part = g_hash_table_new_full(NULL, NULL, NULL, free_part_waits);
    for (unsigned i = 0; i < parts->len; i++)
        add_part(waits, parts->pdata[i], delays->pdata[i]);

    gboolean is_traced = add_sites(waits, passages, blame);
    for (unsigned i = 0; i < parts->len; i++) {
        const part_waits *own = g_hash_table_lookup(waits->by_part, parts->pdata[i]);
        if (own)
            put_records(parts->pdata[i], own, is_traced);
    }
    return waits;
}

void lp_waits_free(lp_waits *waits)
{
    g_hash_table_unref(waits->by_part);
    g_free(waits);
}

typedef struct {
    const part_waits *own;
    lp_sample_visitor *visit;
    void *data;
    GArray *batch;
} visitor;

static void hand_over(const visitor *v, unsigned least)
{
    if (v->batch->len < least)
        return;
    v->visit((const lp_sample *)v->batch->data, v->batch->len, v->data);
    g_array_set_size(v->batch, 0);
}

static void visit_with_waits(const lp_sample *samples, size_t count, void *data)
{
    const visitor *v = data;
    v->visit(samples, count, v->data);

    for (const lp_sample *sample = samples; sample < samples + count; sample++) {
        if (sample->event != v->own->time_event)
            continue;
        lp_call_place place = lp_call_place_of(sample);
        const traced_site *site = g_hash_table_lookup(v->own->sites, &place);
        if (!site)
            continue;

        lp_sample waiting = *sample;
        waiting.event = v->own->wait_event;
        waiting.weight = lp_whole(rint(site->wait_share * (double)sample->weight));
        g_array_append_val(v->batch, waiting);
        hand_over(v, BATCH_SAMPLES);
    }
}

gboolean lp_waits_visit(const lp_waits *waits, const lp_part *part, lp_sample_visitor *visit,
                        void *data, GError **error)
{
    const part_waits *own = waits ? g_hash_table_lookup(waits->by_part, part) : NULL;
    if (!own)
        return lp_part_visit(part, visit, data, error);

    g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(lp_sample));
    visitor v = {own, visit, data, batch};
    if (!lp_part_visit(part, visit_with_waits, &v, error))
        return FALSE;

    for (unsigned i = 0; i < own->delays->len; i++) {
        const lp_delay *delay = &g_array_index(own->delays, lp_delay, i);
        lp_sample caused = {.event = own->caused_event,
                            .thread = delay->thread,
                            .cpu = LP_ANY_CPU,
                            .module = delay->has_place ? delay->module : own->unsampled_module,
                            .offset = delay->offset,
                            .stack = delay->stack,
                            .weight = lp_whole(rint(delay->caused_ns))};
        if (!delay->has_place && part->run->unwinding)
            caused.stack = LP_STACK_WHOLE;
        g_array_append_val(batch, caused);
        hand_over(&v, BATCH_SAMPLES);
    }
    hand_over(&v, 1);
    return TRUE;
}

const GArray *lp_delays_in(const lp_waits *waits, const lp_part *part)
{
    const part_waits *own = g_hash_table_lookup(waits->by_part, part);
    return own ? own->delays : NULL;
}
