#include "analysis/sums/prefetch.h"

#include "analysis/base/parallel.h"
#include "analysis/model/culprits.h"
#include "analysis/model/loops.h"

typedef struct {
    lp_code *code;
    GArray *offsets;
    GArray *sampled;   /* those of them that skid may move */
    gsize is_expected; /* for g_once_init_enter */
} batch;

static int largest_first(const void *left, const void *right)
{
    unsigned a = (*(batch *const *)left)->offsets->len, b = (*(batch *const *)right)->offsets->len;
    return (a < b) - (a > b);
}

/* Codes share nothing that this changes, so each may have a thread. */
static void *place(unsigned index, void *batches)
{
    batch *b = ((GPtrArray *)batches)->pdata[index];

    /* An instruction without a line needs its function decoded; one objdump should do for all. */
    for (unsigned i = 0; i < b->offsets->len; i++)
        lp_code_expect(b->code, g_array_index(b->offsets, uint64_t, i));
    for (unsigned i = 0; i < b->offsets->len; i++)
        lp_code_place(b->code, g_array_index(b->offsets, uint64_t, i));
    return b;
}

/* This reads the symbols, so neither of the binary's two threads may go on before it is done. */
static void expect_once(batch *b)
{
    if (!g_once_init_enter(&b->is_expected))
        return;

    for (unsigned i = 0; i < b->sampled->len; i++)
        lp_code_expect(b->code, g_array_index(b->sampled, uint64_t, i));
    g_once_init_leave(&b->is_expected, TRUE);
}

typedef struct {
    const GPtrArray *batches;
    lp_blame rule;
} decoding;

/* The first half of the indexes reads, and the second decodes. Not all offsets are placed, since
 * skid is about to move them. */
static void *read_or_decode(unsigned index, void *data)
{
    enum { ONE_IN = 8 };
    const decoding *d = data;
    const GPtrArray *batches = d->batches;
    batch *b = batches->pdata[index % batches->len];
    lp_binary *binary = b->code->binary;
    if (!binary)
        return b;

    expect_once(b);
    if (index >= batches->len) {
        lp_binary_decode_expected(binary);
        for (unsigned i = 0; i < b->sampled->len; i++)
            lp_code_culprit(b->code, g_array_index(b->sampled, uint64_t, i), d->rule, NULL);
        return b;
    }

    if (lp_binary_has_kept_places(binary))
        return b;

    for (unsigned i = 0; i < b->offsets->len; i += ONE_IN) {
        uint64_t address = 0;
        if (lp_binary_address(binary, g_array_index(b->offsets, uint64_t, i), &address))
            lp_binary_place(binary, address);
    }
    return b;
}

static void ignore(unsigned index G_GNUC_UNUSED, void *done G_GNUC_UNUSED,
                   void *batches G_GNUC_UNUSED)
{
}

static void free_batch(void *b)
{
    g_array_unref(((batch *)b)->offsets);
    g_array_unref(((batch *)b)->sampled);
    g_free(b);
}

static GPtrArray *list_batches(const lp_profile *profile, const lp_part *part, const lp_sums *sums)
{
    GPtrArray *batches = g_ptr_array_new_with_free_func(free_batch);
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_code = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < lp_distinct_count(sums->sites); i++) {
        const lp_sample *at = lp_distinct_at(sums->sites, i);
        lp_code *code = lp_codes_of_id(profile->codes, part->records, at->module, by_id);
        batch *b = g_hash_table_lookup(by_code, code);
        if (!b) {
            b = g_new(batch, 1);
            *b = (batch){.code = code,
                         .offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                         .sampled = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
            g_hash_table_insert(by_code, code, b);
            g_ptr_array_add(batches, b);
        }
        g_array_append_val(b->offsets, at->offset);
        if (at->event == LP_SITE_SAMPLED)
            g_array_append_val(b->sampled, at->offset);
    }
    g_ptr_array_sort(batches, largest_first);
    return batches;
}

void lp_decode_ahead(const lp_profile *profile, const lp_part *part, const lp_sums *sums,
                     lp_blame rule)
{
    g_autoptr(GPtrArray) batches = list_batches(profile, part, sums);
    lp_work_in_order(&(lp_work){read_or_decode, ignore, &(decoding){batches, rule}},
                     2 * batches->len);
}

void lp_place_ahead(const lp_profile *profile, const lp_part *part, const lp_sums *sums)
{
    g_autoptr(GPtrArray) batches = list_batches(profile, part, sums);
    lp_work_in_order(&(lp_work){place, ignore, batches}, batches->len);
}
