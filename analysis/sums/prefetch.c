#include "analysis/sums/prefetch.h"

#include "analysis/base/parallel.h"

typedef struct {
    lp_code *code;
    GArray *offsets;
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
    for (unsigned i = 0; i < b->offsets->len; i++)
        lp_code_place(b->code, g_array_index(b->offsets, uint64_t, i));
    return b;
}

static void discard(unsigned index G_GNUC_UNUSED, void *done, void *batches G_GNUC_UNUSED)
{
    g_array_unref(((batch *)done)->offsets);
    g_free(done);
}

void lp_place_ahead(const lp_profile *profile, const lp_part *part, const lp_sums *sums)
{
    g_autoptr(GPtrArray) batches = g_ptr_array_new();
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_code = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < lp_distinct_count(sums->sites); i++) {
        const lp_sample *at = lp_distinct_at(sums->sites, i);
        lp_code *code = lp_codes_of_id(profile->codes, part->records, at->module, by_id);
        batch *b = g_hash_table_lookup(by_code, code);
        if (!b) {
            b = g_new(batch, 1);
            *b = (batch){code, g_array_new(FALSE, FALSE, sizeof(uint64_t))};
            g_hash_table_insert(by_code, code, b);
            g_ptr_array_add(batches, b);
        }
        g_array_append_val(b->offsets, at->offset);
    }
    g_ptr_array_sort(batches, largest_first);
    lp_work_in_order(&(lp_work){place, discard, batches}, batches->len);
}
