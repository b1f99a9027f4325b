#include "sampling/import/deferred.h"

#include "base/cursor.h"

/* Headers before Linux 6.19 lack these names. */
enum { RECORD_CALLCHAIN_DEFERRED = 22 };
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

typedef struct {
    lp_origin origin;
    struct perf_event_header *record;
} held_sample;

/* The samples of one thread's stay in the kernel. */
typedef struct {
    uint64_t cookie;
    GArray *samples; /* of held_sample */
} kernel_visit;

struct lp_deferred {
    lp_decoder *decoder;
    GHashTable *visits; /* by tid */
};

lp_deferred *lp_deferred_new(lp_decoder *decoder)
{
    lp_deferred *deferred = g_new(lp_deferred, 1);
    *deferred = (lp_deferred){decoder, g_hash_table_new(NULL, NULL)};
    return deferred;
}

/* Frees the visit. `chain` begins with PERF_CONTEXT_USER, or is NULL. */
static void pass_on(lp_decoder *decoder, kernel_visit *visit, const uint64_t *chain,
                    uint64_t chain_length)
{
    for (unsigned i = 0; i < visit->samples->len; i++) {
        const held_sample *held = &g_array_index(visit->samples, held_sample, i);
        lp_raw_sample sample;
        lp_parse_sample(held->origin.attr, held->record, &sample);
        sample.chain = chain;
        sample.chain_length = chain_length;

        unsigned mode = held->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
        lp_decoder_take_sample(decoder, &sample, mode == PERF_RECORD_MISC_USER, &held->origin);
        g_free(held->record);
    }

    g_array_unref(visit->samples);
    g_free(visit);
}

static kernel_visit *visit_of(const lp_deferred *deferred, uint32_t tid)
{
    return g_hash_table_lookup(deferred->visits, GUINT_TO_POINTER(tid));
}

static void end_visit(lp_deferred *deferred, uint32_t tid, const uint64_t *chain,
                      uint64_t chain_length)
{
    kernel_visit *visit = visit_of(deferred, tid);
    if (!visit)
        return;

    g_hash_table_remove(deferred->visits, GUINT_TO_POINTER(tid));
    pass_on(deferred->decoder, visit, chain, chain_length);
}

void lp_deferred_finish(lp_deferred *deferred)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, deferred->visits);
    for (void *visit; g_hash_table_iter_next(&all, NULL, &visit);)
        pass_on(deferred->decoder, visit, NULL, 0);

    g_hash_table_unref(deferred->visits);
    g_free(deferred);
}

/* FALSE if the sample waits for nothing. */
static gboolean hold(lp_deferred *deferred, const struct perf_event_header *record,
                     const lp_origin *origin)
{
    lp_raw_sample sample;
    gboolean has_chain = origin->attr->sample_type & PERF_SAMPLE_CALLCHAIN &&
                         lp_parse_sample(origin->attr, record, &sample) && sample.chain_length >= 2;
    if (!has_chain || sample.chain[sample.chain_length - 2] != CONTEXT_USER_DEFERRED)
        return FALSE;

    /* A new cookie means that the chain of the last one was lost. */
    uint64_t cookie = sample.chain[sample.chain_length - 1];
    kernel_visit *visit = visit_of(deferred, sample.tid);
    if (!visit || visit->cookie != cookie) {
        end_visit(deferred, sample.tid, NULL, 0);
        visit = g_new(kernel_visit, 1);
        *visit = (kernel_visit){cookie, g_array_new(FALSE, FALSE, sizeof(held_sample))};
        g_hash_table_insert(deferred->visits, GUINT_TO_POINTER(sample.tid), visit);
    }

    held_sample held = {*origin, memcpy(g_malloc(record->size), record, record->size)};
    g_array_append_val(visit->samples, held);
    return TRUE;
}

/* The record has a cookie, a count and the addresses, and then the usual pid and tid. */
static void take_chain(lp_deferred *deferred, const struct perf_event_header *record)
{
    lp_cursor body = {.at = (const uint8_t *)(record + 1), .left = record->size - sizeof *record};
    uint64_t cookie = lp_cursor_uint(&body, 8);
    uint64_t count = lp_cursor_uint(&body, 8);
    if (count > body.left / sizeof(uint64_t))
        return;

    g_autofree uint64_t *chain = g_new(uint64_t, count + 1);
    chain[0] = PERF_CONTEXT_USER;
    lp_cursor_copy(&body, chain + 1, count * sizeof(uint64_t));
    lp_cursor_take(&body, sizeof(uint32_t));
    uint32_t tid = lp_cursor_uint(&body, sizeof(uint32_t));

    const kernel_visit *visit = visit_of(deferred, tid);
    if (visit && visit->cookie == cookie)
        end_visit(deferred, tid, chain, count + 1);
}

void lp_deferred_take(lp_deferred *deferred, const struct perf_event_header *record,
                      const lp_origin *origin)
{
    if (record->type == PERF_RECORD_SAMPLE && hold(deferred, record, origin))
        return;
    if (record->type == RECORD_CALLCHAIN_DEFERRED) {
        take_chain(deferred, record);
        return;
    }

    /* The chain that follows an exec is the new program's, and not that of the samples before. */
    if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        const uint32_t *pid_and_tid = (const uint32_t *)(record + 1);
        end_visit(deferred, pid_and_tid[1], NULL, 0);
    }
    lp_decoder_take(deferred->decoder, record, origin);
}
