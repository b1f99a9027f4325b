#include "analysis/query/grouper.h"

#include "analysis/base/parallel.h"
#include "analysis/query/site_groups.h"
#include "analysis/sums/activity_sites.h"
#include "analysis/sums/basic_blocks.h"
#include "analysis/sums/prefetch.h"
#include "analysis/sums/sums.h"
#include "analysis/threads/teams.h"

/* Of one part's sites at a time. */
enum { MOST_SUM_BYTES = 12 << 20, MOST_STREAMED_BYTES = 3 << 20 };

/* The part whose sites are being added. */
typedef struct {
    lp_grouper *grouper;
    const lp_part *part;
    gboolean is_first;
    unsigned runtimes;        /* if sites are pooled by them */
    GHashTable *frames;       /* from lp_frames_join, once they are needed */
    lp_activity_sites *alike; /* likewise */
} reading;

static GHashTable *frames_of(reading *r, const lp_sums *sums)
{
    if (sums->frames && !r->frames)
        r->frames = lp_frames_join(r->grouper->profile->frames, r->part, sums->frames);
    return r->frames;
}

/* All that lp_activity_at wants to know of a site but its code and its stack. */
static unsigned circumstances_of(const reading *r, const lp_thread_record *thread)
{
    if (!r->grouper->has_activity)
        return 0;

    gboolean in_rank = r->part->run->rank_from_1 || (thread && thread->rank_from_1);
    gboolean is_further_thread = thread && thread->index > 0;
    return r->runtimes << 2 | (unsigned)in_rank << 1 | (unsigned)is_further_thread;
}

static void add_sites(reading *r, const lp_sums *sums)
{
    lp_grouper *g = r->grouper;
    const lp_part *part = r->part;
    GHashTable *frames = frames_of(r, sums);

    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    const lp_grouped_module *m = NULL;
    lp_site site = {.question = g->question,
                    .part = part,
                    .calls = g->options->calls,
                    .context = g->options->context};
    const lp_sample *before = NULL;
    for (unsigned i = 0; i < lp_distinct_count(sums->sites); i++) {
        const lp_site_sum *sum = lp_distinct_at(sums->sites, i);
        const lp_sample *at = &sum->at;
        if (!before || at->thread != before->thread) {
            site.thread = lp_records_find(part->records, LP_THREAD, &at->thread);
            lp_grouper_find_unseen(g, sums, site.thread);
        }
        if (!before || at->cpu != before->cpu)
            site.cpu = lp_records_find(part->records, LP_CPU, &at->cpu);
        if (g->result->needs & LP_NEEDS_MODULE && (!before || at->module != before->module)) {
            m = lp_grouper_module(g, part, by_id, at->module);
            site.code = m->code;
        }
        site.data_code =
            at->data_module ? lp_grouper_module(g, part, by_id, at->data_module)->code : NULL;
        site.fields = at;
        site.kind = at->event;
        site.offset = at->offset;
        site.stack = lp_frames_at(g->profile->frames, frames, at->stack);
        before = at;

        if (g->pool)
            lp_site_pool_add(g->pool, &site, circumstances_of(r, site.thread), sum->tallies);
        else
            lp_grouper_add(g, m, site, sum->tallies);
    }

    if (g->pool && lp_site_pool_is_full(g->pool))
        lp_grouper_drain(g);
}

static gboolean pools_blocks(const lp_grouper *g)
{
    return g->result->needs & LP_NEEDS_BLOCK && lp_profile_pools(g->profile);
}

static lp_sums *sum_within(const lp_grouper *g, const lp_part *part, lp_sum_limit limit)
{
    lp_needs needs = g->result->needs;

    /* In the C library it takes the function to tell whose work a sample is. */
    if (needs & LP_NEEDS_STACK)
        needs |= LP_NEEDS_OFFSET;

    /* A block's instructions must all be there at once. */
    if (pools_blocks(g))
        limit.most_bytes = SIZE_MAX;
    return lp_sums_within(&limit, g->question, part, needs, g->result->interval_ns);
}

static void *sum_part(unsigned index, void *data)
{
    const lp_grouper *g = data;
    return sum_within(g, g->parts->pdata[index], (lp_sum_limit){.most_bytes = MOST_SUM_BYTES});
}

/* Loops cannot do without objdump; lines can. */
static void use_machine_code(lp_grouper *g, const lp_part *part, lp_sums *sums)
{
    lp_grouping *result = g->result;
    gboolean pools = pools_blocks(g);
    if (g->error || !(pools || result->needs & LP_NEEDS_LOOP))
        return;
    lp_decode_sites(g->profile, part, sums,
                    result->needs & LP_NEEDS_LOOP ? &g->error
                    : result->unpooled            ? NULL
                                                  : &result->unpooled);
    if (pools)
        lp_pool_blocks(g->profile, part, sums);
}

static void add_sums(lp_sums *sums, void *data)
{
    reading *r = data;
    lp_grouper *g = r->grouper;

    /* Later ranks have few new addresses, and a filter may spare whole binaries. */
    gboolean works_ahead =
        r->is_first && g->result->needs & LP_NEEDS_PLACE && !lp_filter_needs(g->options->filter);
    lp_correct_skid(g->profile, r->part, g->result->needs, works_ahead, sums, &g->result->skid);
    if (works_ahead)
        lp_place_ahead(g->profile, r->part, sums);

    use_machine_code(g, r->part, sums);
    add_sites(r, sums);
}

static void replace_site(const lp_sums *sums, lp_sample *site, void *data)
{
    reading *r = data;
    if (!r->alike)
        r->alike = lp_activity_sites_new(r->grouper->profile, r->part, frames_of(r, sums));
    lp_activity_sites_replace(r->alike, site);
}

static gboolean asks_only_activity_of_code(const lp_grouper *g)
{
    const lp_group_options *options = g->options;
    const lp_key *activity = lp_key_find("activity", NULL);
    const lp_needs of_code = LP_NEEDS_MODULE | LP_NEEDS_DETAIL;

    for (unsigned i = 0; i < options->keys->len; i++) {
        const lp_key *key = options->keys->pdata[i];
        if (key != activity && key->needs & of_code)
            return FALSE;
    }
    return g->has_activity && !(lp_filter_needs(options->filter) & of_code);
}

static lp_sums *stream_part(reading *r)
{
    lp_sum_limit limit = {.most_bytes = MOST_STREAMED_BYTES, .spill = add_sums, .data = r};
    if (asks_only_activity_of_code(r->grouper))
        limit.replace = replace_site;
    return sum_within(r->grouper, r->part, limit);
}

static reading reading_of(lp_grouper *g, unsigned index)
{
    reading r = {.grouper = g, .part = g->parts->pdata[index], .is_first = index == 0};
    if (g->pool && g->has_activity)
        r.runtimes = lp_part_runtimes(r.part);
    return r;
}

/* Takes the sums. Without whole ones, this reads the part itself, and adds its sites a few at a
 * time. */
static void finish_reading(reading *r, lp_sums *taken)
{
    lp_grouper *g = r->grouper;
    g_autoptr(lp_sums) sums = taken;
    if (g->options->across)
        lp_across_begin_part(g->options->across, r->part);

    if (sums && sums->is_cut)
        g_clear_pointer(&sums, lp_sums_free);
    if (!sums)
        sums = stream_part(r);
    if (!g->error)
        g->error = g_steal_pointer(&sums->error);
    add_sums(sums, r);
    g->result->merged += sums->merged;

    if (g->options->across)
        lp_across_end_part(g->options->across, r->part);
    if (g->question->meter)
        g_atomic_int_inc(&g->question->meter->done);
    g_clear_pointer(&r->alike, lp_activity_sites_free);
    g_clear_pointer(&r->frames, g_hash_table_unref);
}

static void add_part(unsigned index, void *result, void *data)
{
    reading r = reading_of(data, index);
    finish_reading(&r, result);
}

/* From the part's digest, so that whoever reads its times need look nothing up. */
static void learn_activities(unsigned index, void *data)
{
    reading *r = (reading *)data + index;
    const lp_grouper *g = r->grouper;
    lp_sum_limit limit = {.most_bytes = MOST_SUM_BYTES, .replace = replace_site, .data = r};

    lp_sums_free(
        lp_sums_within(&limit, g->question, r->part, g->result->needs & ~LP_NEEDS_TIME, 0));
}

static void recall_site(G_GNUC_UNUSED const lp_sums *sums, lp_sample *site, void *data)
{
    const reading *r = data;
    if (r->alike)
        lp_activity_sites_recall(r->alike, site);
}

static void *sum_activities(unsigned index, void *data)
{
    reading *r = (reading *)data + index;
    lp_sum_limit limit = {.most_bytes = MOST_SUM_BYTES, .replace = recall_site, .data = r};
    return sum_within(r->grouper, r->part, limit);
}

static void add_activities(unsigned index, void *result, void *data)
{
    finish_reading((reading *)data + index, result);
}

static gboolean can_learn_activities(const lp_grouper *g)
{
    if (g->parts->len < 2 || g->question->has_window || !asks_only_activity_of_code(g))
        return FALSE;

    for (unsigned i = 0; i < g->parts->len; i++)
        if (!lp_digests_have(g->profile->digests, g->parts->pdata[i]))
            return FALSE;
    return TRUE;
}

static void add_parts_by_activity(lp_grouper *g)
{
    g_autofree reading *readings = g_new(reading, g->parts->len);
    for (unsigned i = 0; i < g->parts->len; i++)
        readings[i] = reading_of(g, i);

    lp_work_prepared(learn_activities, &(lp_work){sum_activities, add_activities, readings},
                     g->parts->len);
}

static void add_parts(lp_grouper *g)
{
    /* Hardly two samples share both their time and their address, so sums would gain nothing. */
    gboolean streams = g->result->needs & LP_NEEDS_TIME && g->result->needs & LP_NEEDS_OFFSET;

    if (!streams) {
        lp_work_in_order(&(lp_work){sum_part, add_part, g}, g->parts->len);
    } else if (can_learn_activities(g)) {
        add_parts_by_activity(g);
    } else {
        for (unsigned i = 0; i < g->parts->len; i++)
            add_part(i, NULL, g);
    }
    lp_grouper_drain(g);
}

static int compare_ranks(const void *left, const void *right)
{
    uint64_t a = (*(lp_part *const *)left)->run->rank_from_1;
    uint64_t b = (*(lp_part *const *)right)->run->rank_from_1;
    return (a > b) - (a < b);
}

static unsigned count_of_code(const GPtrArray *keys)
{
    unsigned count = 0;
    for (unsigned i = 0; i < keys->len; i++) {
        lp_needs needs = ((const lp_key *)keys->pdata[i])->needs;
        count += (needs & ~(LP_NEEDS_OFFSET | LP_NEEDS_PLACE | LP_NEEDS_LOOP | LP_NEEDS_BLOCK)) ==
                 LP_NEEDS_MODULE;
    }
    return count;
}

static gboolean is_only_about_code(const lp_group_options *options)
{
    const lp_needs of_code = LP_NEEDS_MODULE | LP_NEEDS_OFFSET | LP_NEEDS_STACK | LP_NEEDS_PLACE |
                             LP_NEEDS_LOOP | LP_NEEDS_BLOCK;
    const lp_key *activity = lp_key_find("activity", NULL);

    for (unsigned i = 0; i < options->keys->len; i++) {
        const lp_key *key = options->keys->pdata[i];
        if (key != activity && (key->needs & ~of_code || !(key->needs & LP_NEEDS_MODULE)))
            return FALSE;
    }
    return options->keys->len > 0 && lp_filter_is_empty(options->filter) && !options->across &&
           !options->context;
}

lp_grouping *lp_group_samples(const lp_question *question, const lp_group_options *options,
                              GError **error)
{
    const lp_profile *profile = question->profile;
    g_autoptr(lp_grouping) result = g_new0(lp_grouping, 1);
    result->groups = g_ptr_array_new_with_free_func(lp_group_free);
    result->totals = g_new0(lp_tally, profile->events->len);
    result->coverage = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    result->interval_ns = options->interval_ns;
    result->needs =
        lp_filter_needs(options->filter) | lp_keys_needs(options->keys) | options->across_needs;
    if ((profile->has_stacks || profile->has_callees) && result->needs & LP_NEEDS_MODULE)
        result->needs |= LP_NEEDS_STACK;
    result->needs |= profile->has_unprobed ? LP_NEEDS_RANK : 0;
    result->has_inclusive = profile->has_stacks && !options->across && !options->self_only &&
                            !(result->needs & LP_NEEDS_LOOP) && count_of_code(options->keys);
    result->stackless = g_new0(gboolean, profile->events->len);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    const GPtrArray *asked = question->only_parts ? question->only_parts : profile->parts;
    for (unsigned i = 0; i < asked->len; i++)
        g_ptr_array_add(parts, asked->pdata[i]);
    g_ptr_array_sort(parts, compare_ranks);
    g_autoptr(lp_site_pool) pool = NULL;
    if (parts->len > 1 && is_only_about_code(options))
        pool = lp_site_pool_new(profile);

    lp_grouper g = {.question = question,
                    .profile = profile,
                    .options = options,
                    .first = lp_profile_first(profile),
                    .parts = parts,
                    .result = result,
                    .by_code_alone = count_of_code(options->keys) == options->keys->len,
                    .pool = pool,
                    .has_activity = g_ptr_array_find((GPtrArray *)options->keys,
                                                     lp_key_find("activity", NULL), NULL)};
    if (result->needs & LP_NEEDS_PHASE)
        lp_omp_teams_of(profile);

    lp_grouper_start(&g);
    add_parts(&g);
    lp_grouper_finish(&g);
    if (g.error) {
        g_propagate_error(error, g.error);
        return NULL;
    }
    for (unsigned i = 0; i < profile->events->len; i++)
        if (((const lp_profile_event *)profile->events->pdata[i])->source == LP_EXACT)
            result->totals[i].samples = 0;
    return g_steal_pointer(&result);
}
