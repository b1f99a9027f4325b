#include "analysis/waits/passages.h"

#include "analysis/base/parallel.h"

#include <math.h>

enum { LEAST_OF_A_PART = 128, MOST_MEMBERS = (1 << 28) - 1 };

typedef struct {
    lp_passages *passages;
    unsigned most_of_a_part;
} reader;

typedef struct {
    lp_call_site site;
    unsigned index; /* among those of all parts */
} found_site;

/* What one part has. */
typedef struct {
    GArray *records;      /* of lp_passage_record */
    GPtrArray *sites;     /* of found_site */
    GHashTable *by_place; /* a set of those */
    uint64_t time_event;
} part_share;

lp_call_place lp_call_place_of(const lp_sample *sample)
{
    return (lp_call_place){sample->thread, sample->module,   sample->offset,
                           sample->stack,  sample->mpi_call, sample->peer_from_1};
}

static lp_call_place place_of_record(const lp_passage_record *record)
{
    return (lp_call_place){record->thread, record->module,   record->offset,
                           record->stack,  record->mpi_call, record->peer_from_1};
}

guint lp_call_place_hash(const void *place)
{
    const lp_call_place *p = place;
    return (guint)(((p->offset * 31 + p->peer_from_1) * 8191 + p->stack) * 31 + p->thread);
}

gboolean lp_call_place_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(lp_call_place)) == 0;
}

const lp_event_record *lp_part_event_named(const lp_part *part, const char *column)
{
    const GPtrArray *events = lp_records_all(part->records, LP_EVENT);
    for (unsigned i = 0; i < events->len; i++) {
        const lp_event_record *event = events->pdata[i];
        if (g_strcmp0(event->column, column) == 0 && !event->missing)
            return event;
    }
    return NULL;
}

static int compare_threads(const void *left, const void *right)
{
    const lp_passage_record *a = left, *b = right;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

/* Moves those that a period keeps to the front of `kept`, if given, and counts them. The other of
 * the two classes, messages and collectives, is kept whole and not counted. */
static unsigned select_by(const GArray *records, gboolean of_collectives, uint64_t period_ns,
                          GArray *kept)
{
    unsigned count = 0;
    gboolean is_kept = FALSE;
    for (unsigned i = 0; i < records->len; i++) {
        lp_passage_record record = g_array_index(records, lp_passage_record, i);
        gboolean is_of_class = lp_is_collective(record.role) == of_collectives;
        if (record.role != LP_RECEIVES_TOO)
            is_kept = lp_passage_is_kept(record.ticket, record.span_ns, period_ns);

        if (is_of_class) {
            count += is_kept;
            record.period_ns = MAX(record.period_ns, period_ns);
        }
        if (kept && (is_kept || !is_of_class))
            g_array_append_val(kept, record);
    }
    return count;
}

/* Periods are powers of 2, so that ranks with like work choose the same. */
static GArray *thinned(GArray *records, gboolean of_collectives, unsigned most)
{
    if (select_by(records, of_collectives, 0, NULL) <= most)
        return records;

    unsigned too_fine = 0, enough = 63;
    while (enough - too_fine > 1) {
        unsigned power = (too_fine + enough) / 2;
        if (select_by(records, of_collectives, UINT64_C(1) << power, NULL) <= most)
            enough = power;
        else
            too_fine = power;
    }

    GArray *kept = g_array_new(FALSE, FALSE, sizeof(lp_passage_record));
    select_by(records, of_collectives, UINT64_C(1) << enough, kept);
    g_array_unref(records);
    return kept;
}

static void add_times(const lp_sample *samples, size_t count, void *data)
{
    const part_share *share = data;
    for (const lp_sample *sample = samples; sample < samples + count; sample++) {
        if (sample->event != share->time_event)
            continue;

        lp_call_place place = lp_call_place_of(sample);
        found_site *found = g_hash_table_lookup(share->by_place, &place);
        if (found)
            found->site.total_ns += (double)sample->weight * (1 + (double)sample->copies);
    }
}

static void list_sites(part_share *share)
{
    for (unsigned i = 0; i < share->records->len; i++) {
        lp_call_place place = place_of_record(&g_array_index(share->records, lp_passage_record, i));
        if (g_hash_table_contains(share->by_place, &place))
            continue;

        found_site *found = g_new0(found_site, 1);
        found->site.place = place;
        g_ptr_array_add(share->sites, found);
        g_hash_table_add(share->by_place, found);
    }
}

static void *read_part(unsigned index, void *data)
{
    const reader *r = data;
    const lp_part *part = r->passages->parts->pdata[index];
    part_share *share = g_new(part_share, 1);
    *share = (part_share){.records = lp_part_passages(part),
                          .sites = g_ptr_array_new_with_free_func(g_free),
                          .by_place = g_hash_table_new(lp_call_place_hash, lp_call_place_equal)};

    g_array_sort(share->records, compare_threads);
    share->records = thinned(share->records, TRUE, r->most_of_a_part / 2);
    share->records = thinned(share->records, FALSE, r->most_of_a_part / 2);
    list_sites(share);

    const lp_event_record *time = lp_part_event_named(part, "mpi_ns");
    if (time && share->sites->len) {
        share->time_event = time->id;
        lp_part_visit(part, add_times, share, NULL);
    }
    return share;
}

/* Each launch has the same communicators again. */
static uint64_t launch_of(const lp_part *part, const lp_passage_record *record)
{
    const lp_thread_record *thread = lp_records_find(part->records, LP_THREAD, &record->thread);
    uint64_t step = part->step || !thread ? part->step : thread->step;
    return step << 32 | record->repeat;
}

static lp_passage passage_of(const lp_part *part, const lp_passage_record *record, unsigned site)
{
    double exit_ns = (double)record->exit_ns, span_ns = (double)record->span_ns;
    double chance = record->period_ns ? span_ns / (double)record->period_ns : 1;

    return (lp_passage){
        .channel = record->channel + launch_of(part, record) * UINT64_C(0xd6e8feb86659fd93),
        .ticket = record->ticket,
        .since_ns = exit_ns - span_ns,
        .started_ns = exit_ns - (double)record->started_before_ns,
        .entry_ns = exit_ns - (double)record->length_ns,
        .exit_ns = exit_ns,
        .inside_ns = (float)record->inside_ns,
        .chance = (float)fmin(fmax(chance, 1e-12), 1),
        .site = site,
        .members = MIN(record->members, MOST_MEMBERS),
        .role = record->role,
    };
}

static void take_part(unsigned index, void *result, void *data)
{
    lp_passages *passages = ((const reader *)data)->passages;
    g_autofree part_share *share = result;

    const found_site *before = NULL;
    for (unsigned i = 0; i < share->sites->len; i++) {
        found_site *found = share->sites->pdata[i];
        lp_mpi_thread caller = {index, found->site.place.thread};
        if (!before || before->site.place.thread != caller.thread)
            g_array_append_val(passages->callers, caller);

        found->site.caller = passages->callers->len - 1;
        found->index = passages->sites->len;
        g_array_append_val(passages->sites, found->site);
        before = found;
    }

    for (unsigned i = 0; i < share->records->len; i++) {
        const lp_passage_record *record = &g_array_index(share->records, lp_passage_record, i);
        if (record->role < LP_SENDS || record->role >= LP_PASSAGE_ROLES)
            continue;

        lp_call_place place = place_of_record(record);
        const found_site *found = g_hash_table_lookup(share->by_place, &place);
        lp_passage passage = passage_of(passages->parts->pdata[index], record, found->index);
        g_array_append_val(passages->all, passage);
    }

    g_array_unref(share->records);
    g_hash_table_unref(share->by_place);
    g_ptr_array_unref(share->sites);
}

lp_passages *lp_passages_read(const GPtrArray *parts, unsigned most)
{
    lp_passages *passages = g_new(lp_passages, 1);
    *passages = (lp_passages){parts, g_array_new(FALSE, FALSE, sizeof(lp_mpi_thread)),
                              g_array_new(FALSE, FALSE, sizeof(lp_call_site)),
                              g_array_new(FALSE, FALSE, sizeof(lp_passage))};

    reader r = {passages, MAX(most / MAX(parts->len, 1), LEAST_OF_A_PART)};
    lp_work_in_order(&(lp_work){read_part, take_part, &r}, parts->len);
    return passages;
}

void lp_passages_free(lp_passages *passages)
{
    g_array_unref(passages->callers);
    g_array_unref(passages->sites);
    g_array_unref(passages->all);
    g_free(passages);
}
