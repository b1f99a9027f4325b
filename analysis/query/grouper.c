#include "analysis/query/grouper.h"

#include "analysis/base/parallel.h"
#include "analysis/query/attribution.h"
#include "analysis/sums/activity_sites.h"
#include "analysis/sums/basic_blocks.h"
#include "analysis/sums/prefetch.h"
#include "analysis/sums/site_pool.h"
#include "analysis/sums/sums.h"
#include "analysis/threads/teams.h"

/* Of one part's sites at a time. */
enum { MOST_SUM_BYTES = 12 << 20, MOST_STREAMED_BYTES = 3 << 20 };

/* What is known of an address. Most come again in every rank. */
typedef struct {
    lp_group *group; /* once it is needed, if the code alone decides it */
    lp_coverage *coverage;
    gboolean nameless, lineless;
} address;

typedef struct {
    lp_code *code;
    GHashTable *addresses; /* by offset */
} module;

typedef struct {
    const lp_question *question;
    const lp_profile *profile; /* the question's */
    const lp_group_options *options;
    const lp_profile_event *first;
    GPtrArray *parts; /* by rank */
    lp_grouping *result;
    GHashTable *groups;
    GHashTable *modules; /* by lp_code */
    gboolean by_code_alone;
    lp_cell *cells;   /* room for one per key */
    gboolean *unseen; /* per event, in the part at hand */
    GHashTable
        *frame_groups;     /* lp_frame -> GPtrArray of lp_group, if the code alone decides them */
    GPtrArray *own_groups; /* room for those of one site */
    lp_code *own_code;     /* once a site has needed it */
    lp_site_pool *pool;    /* NULL unless the question is only about code and activity */
    gboolean has_activity;
    uint64_t sites;
    GError *error;
} grouper;

/* Texts are interned, so their addresses stand for them. */
static guint hash_group(const void *data)
{
    const lp_group *group = data;
    guint hash = 0;
    for (unsigned i = 0; i < group->width; i++) {
        lp_cell cell = group->cells[i];
        hash = hash * 1000003 + (guint)GPOINTER_TO_SIZE(cell.text) +
               (guint)lp_whole(1021 * cell.number);
    }
    return hash;
}

static double number_of(lp_cell cell)
{
    return cell.number > -1 ? cell.number : -1;
}

static gboolean same_group(const void *left, const void *right)
{
    const lp_group *a = left, *b = right;
    for (unsigned i = 0; i < a->width; i++)
        if (a->cells[i].text != b->cells[i].text ||
            number_of(a->cells[i]) != number_of(b->cells[i]))
            return FALSE;
    return TRUE;
}

static lp_group *group_of(grouper *g, const lp_site *site)
{
    const GPtrArray *keys = g->options->keys;
    for (unsigned i = 0; i < keys->len; i++)
        g->cells[i] = ((const lp_key *)keys->pdata[i])->of(site);
    lp_group *group =
        g_hash_table_lookup(g->groups, &(lp_group){.width = keys->len, .cells = g->cells});
    if (group)
        return group;
    group = lp_group_new(keys->len, g->cells, g->profile->events->len);
    g->cells = g_new(lp_cell, keys->len);
    g_hash_table_add(g->groups, group);
    g_ptr_array_add(g->result->groups, group);
    return group;
}

static void find_coverage(const grouper *g, const lp_site *site, address *a)
{
    a->coverage = g_hash_table_lookup(g->result->coverage, site->code);
    if (!a->coverage) {
        a->coverage = g_new0(lp_coverage, 1);
        a->coverage->code = site->code;
        g_hash_table_insert(g->result->coverage, site->code, a->coverage);
    }
    a->nameless = !lp_code_symbol(site->code, site->offset)->is_named;
    a->lineless =
        g->result->needs & LP_NEEDS_PLACE && !lp_code_place(site->code, site->offset)->file.text;
}

static address *address_of(grouper *g, const module *m, const lp_site *site)
{
    address *a = g_hash_table_lookup(m->addresses, GSIZE_TO_POINTER(site->offset));
    if (!a) {
        a = g_new0(address, 1);
        find_coverage(g, site, a);
        g_hash_table_insert(m->addresses, GSIZE_TO_POINTER(site->offset), a);
    }
    return a;
}

/* Of a site's own place and of those that it is inlined into. */
static void list_groups(grouper *g, lp_site site, GPtrArray *groups)
{
    for (;; site.inline_depth++) {
        g_ptr_array_add(groups, group_of(g, &site));
        if (!(g->result->needs & LP_NEEDS_PLACE) || site.shown_caller ||
            !lp_site_place(&site)->is_inlined)
            return;
    }
}

static void include_in(grouper *g, const GPtrArray *groups, const lp_tally *tallies)
{
    unsigned events = g->profile->events->len;
    for (unsigned i = 0; i < groups->len; i++) {
        lp_group *group = groups->pdata[i];
        if (group->visit == g->sites)
            continue;
        group->visit = g->sites;
        lp_group_add(group, NULL, g->unseen, events);
        lp_group_add(lp_group_inclusive(group, events), tallies, g->unseen, events);
    }
}

static void add_inclusive(grouper *g, const lp_site *site, const lp_tally *tallies)
{
    g->sites++;
    GPtrArray *own = g->own_groups;
    g_ptr_array_set_size(own, 0);
    list_groups(g, *site, own);
    include_in(g, own, tallies);
    lp_site outer = *site;
    outer.shown_caller = NULL;
    outer.hides_source = FALSE;
    for (const lp_frame *frame = site->stack; frame && frame->code; frame = frame->caller) {
        GPtrArray *groups = g->by_code_alone ? g_hash_table_lookup(g->frame_groups, frame) : NULL;
        if (!groups) {
            outer.code = frame->code;
            outer.offset = frame->offset;
            outer.inline_depth = 0;
            groups = g->by_code_alone ? g_ptr_array_new() : own;
            g_ptr_array_set_size(groups, 0);
            list_groups(g, g->options->in_own_code ? lp_own_caller(outer) : outer, groups);
            if (groups != own)
                g_hash_table_insert(g->frame_groups, (void *)frame, groups);
        }
        include_in(g, groups, tallies);
    }
}

static void add_totals(lp_grouping *result, const lp_site *site, const lp_tally *tallies,
                       const GPtrArray *events)
{
    for (unsigned i = 0; i < events->len; i++) {
        lp_tally_join(&result->totals[i], &tallies[i]);
        const lp_profile_event *event = events->pdata[i];
        result->stackless[i] |=
            (!site->stack && tallies[i].samples) || event->traits & LP_OVERLAPPING;
        if (event->source != LP_EXACT)
            result->endings[site->stack ? site->stack->ending : 0] += tallies[i].samples;
        else if (site->stack && site->stack->ending == LP_STACK_TOO_MANY)
            result->has_too_many_stacks = TRUE;
    }
}

static lp_site shown_site(const grouper *g, const lp_site *sampled)
{
    lp_needs needs = g->result->needs;
    if (!(needs & LP_NEEDS_PLACE) || g->options->calls)
        return *sampled;
    return g->options->in_own_code ? lp_own_site(*sampled, needs)
                                   : lp_charged_site(*sampled, needs);
}

/* `a` is what is known of the site's address, or NULL. */
static lp_group *group_at(grouper *g, address *a, const lp_site *site)
{
    if (!a || !g->by_code_alone || site->inline_depth || site->hides_source)
        return group_of(g, site);

    if (!a->group)
        a->group = group_of(g, site);
    return a->group;
}

static void add_site(grouper *g, const module *m, const lp_site *sampled, const lp_tally *tallies)
{
    unsigned events = g->profile->events->len;
    add_totals(g->result, sampled, tallies, g->profile->events);
    const lp_site shown = shown_site(g, sampled), *site = &shown;

    gboolean has_moved = site->shown_caller || site->stack != sampled->stack;
    if (has_moved)
        m = NULL;

    lp_across *across = g->options->across;
    lp_member *member = across ? lp_across_member(across, site) : NULL;
    if ((across && !member) || !lp_filter_passes(g->options->filter, sampled, site))
        return;
    address *a = m && g->result->needs & LP_NEEDS_OFFSET ? address_of(g, m, site) : NULL;
    lp_group *group = group_at(g, a, site);
    lp_group_add(group, tallies, g->unseen, events);
    if (g->result->has_inclusive)
        add_inclusive(g, site, tallies);
    if (member)
        lp_across_add(across, member, group, tallies);
    if (a && g->first) {
        double weight = tallies[g->first->index].weight;
        a->coverage->weight += weight;
        a->coverage->nameless += a->nameless ? weight : 0;
        a->coverage->lineless += a->lineless ? weight : 0;
    }
}

static void free_module(void *data)
{
    g_hash_table_unref(((module *)data)->addresses);
    g_free(data);
}

static const module *module_of_code(const grouper *g, lp_code *code)
{
    module *m = g_hash_table_lookup(g->modules, code);
    if (!m) {
        m = g_new(module, 1);
        *m = (module){code, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
        g_hash_table_insert(g->modules, code, m);
    }
    return m;
}

/* `by_id` remembers the answers for the part. */
static const module *module_of(const grouper *g, const lp_part *part, GHashTable *by_id,
                               uint64_t id)
{
    const module *m = g_hash_table_lookup(by_id, GSIZE_TO_POINTER(id));
    if (m)
        return m;
    lp_code *code = lp_codes_get(g->profile->codes, lp_records_find(part->records, LP_MODULE, &id));
    m = module_of_code(g, code);
    g_hash_table_insert(by_id, GSIZE_TO_POINTER(id), (void *)m);
    return m;
}

/* lastprof's own work is no part of the program's calls, and its frames are in no stack. */
static void add_apart(grouper *g, const module *m, lp_site site, const lp_tally *tallies)
{
    lp_owner caller = site.stack ? site.stack->owner : LP_OWNER_PROGRAM;
    if (!site.code || lp_owner_at(site.code, site.offset, caller) == LP_OWNER_PROGRAM) {
        site.stack = site.stack ? site.stack->shown : NULL;
        add_site(g, m, &site, tallies);
        return;
    }

    if (!g->own_code)
        g->own_code = lp_own_code(g->profile->codes);
    site.code = g->own_code;
    site.offset = 0;
    if (site.stack)
        site.stack = lp_frames_at(g->profile->frames, NULL, LP_STACK_WHOLE);
    if (g->first)
        g->result->own_weight += tallies[g->first->index].weight;
    add_site(g, NULL, &site, tallies);
}

static void add_pooled(lp_site site, const lp_tally *tallies, void *data)
{
    grouper *g = data;
    site.question = g->question;
    site.calls = g->options->calls;
    add_apart(g, module_of_code(g, site.code), site, tallies);
}

static void drain_pool(grouper *g)
{
    if (g->pool)
        lp_site_pool_drain(g->pool, add_pooled, g);
}

static void find_unseen(grouper *g, const lp_sums *sums, const lp_thread_record *thread)
{
    for (unsigned i = 0; i < g->profile->events->len; i++) {
        const lp_profile_event *event = g->profile->events->pdata[i];
        gboolean is_unseen = !sums->measured[i] || (thread && thread->unprobed & event->probe);

        /* What is in the pool came under the old ones. */
        if (is_unseen != g->unseen[i])
            drain_pool(g);
        g->unseen[i] = is_unseen;
    }
}

/* The part whose sites are being added. */
typedef struct {
    grouper *grouper;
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
    grouper *g = r->grouper;
    const lp_part *part = r->part;
    GHashTable *frames = frames_of(r, sums);

    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    const module *m = NULL;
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
            find_unseen(g, sums, site.thread);
        }
        if (!before || at->cpu != before->cpu)
            site.cpu = lp_records_find(part->records, LP_CPU, &at->cpu);
        if (g->result->needs & LP_NEEDS_MODULE && (!before || at->module != before->module)) {
            m = module_of(g, part, by_id, at->module);
            site.code = m->code;
        }
        site.data_code = at->data_module ? module_of(g, part, by_id, at->data_module)->code : NULL;
        site.fields = at;
        site.kind = at->event;
        site.offset = at->offset;
        site.stack = lp_frames_at(g->profile->frames, frames, at->stack);
        before = at;

        if (g->pool)
            lp_site_pool_add(g->pool, &site, circumstances_of(r, site.thread), sum->tallies);
        else
            add_apart(g, m, site, sum->tallies);
    }

    if (g->pool && lp_site_pool_is_full(g->pool))
        drain_pool(g);
}

static gboolean pools_blocks(const grouper *g)
{
    return g->result->needs & LP_NEEDS_BLOCK && lp_profile_pools(g->profile);
}

static lp_sums *sum_within(const grouper *g, const lp_part *part, lp_sum_limit limit)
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
    const grouper *g = data;
    return sum_within(g, g->parts->pdata[index], (lp_sum_limit){.most_bytes = MOST_SUM_BYTES});
}

/* Loops cannot do without objdump; lines can. */
static void use_machine_code(grouper *g, const lp_part *part, lp_sums *sums)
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
    grouper *g = r->grouper;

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

static gboolean asks_only_activity_of_code(const grouper *g)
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

static reading reading_of(grouper *g, unsigned index)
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
    grouper *g = r->grouper;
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
    const grouper *g = r->grouper;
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

static gboolean can_learn_activities(const grouper *g)
{
    if (g->parts->len < 2 || g->question->has_window || !asks_only_activity_of_code(g))
        return FALSE;

    for (unsigned i = 0; i < g->parts->len; i++)
        if (!lp_digests_have(g->profile->digests, g->parts->pdata[i]))
            return FALSE;
    return TRUE;
}

static void add_parts_by_activity(grouper *g)
{
    g_autofree reading *readings = g_new(reading, g->parts->len);
    for (unsigned i = 0; i < g->parts->len; i++)
        readings[i] = reading_of(g, i);

    lp_work_prepared(learn_activities, &(lp_work){sum_activities, add_activities, readings},
                     g->parts->len);
}

static void add_parts(grouper *g)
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
    drain_pool(g);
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
    g_autofree gboolean *unseen = g_new0(gboolean, profile->events->len);
    g_autoptr(GHashTable) frame_groups =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) groups = g_hash_table_new(hash_group, same_group);
    g_autoptr(GHashTable) modules = g_hash_table_new_full(NULL, NULL, NULL, free_module);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    const GPtrArray *asked = question->only_parts ? question->only_parts : profile->parts;
    for (unsigned i = 0; i < asked->len; i++)
        g_ptr_array_add(parts, asked->pdata[i]);
    g_ptr_array_sort(parts, compare_ranks);
    g_autoptr(GPtrArray) own_groups = g_ptr_array_new();
    g_autoptr(lp_site_pool) pool = NULL;
    if (parts->len > 1 && is_only_about_code(options))
        pool = lp_site_pool_new(profile);

    grouper g = {.question = question,
                 .profile = profile,
                 .options = options,
                 .first = lp_profile_first(profile),
                 .parts = parts,
                 .result = result,
                 .groups = groups,
                 .modules = modules,
                 .by_code_alone = count_of_code(options->keys) == options->keys->len,
                 .unseen = unseen,
                 .frame_groups = frame_groups,
                 .own_groups = own_groups,
                 .pool = pool,
                 .has_activity = g_ptr_array_find((GPtrArray *)options->keys,
                                                  lp_key_find("activity", NULL), NULL),
                 .cells = g_new(lp_cell, options->keys->len)};
    if (result->needs & LP_NEEDS_PHASE)
        lp_omp_teams_of(profile);
    add_parts(&g);
    g_free(g.cells);
    if (g.error) {
        g_propagate_error(error, g.error);
        return NULL;
    }
    for (unsigned i = 0; i < profile->events->len; i++)
        if (((const lp_profile_event *)profile->events->pdata[i])->source == LP_EXACT)
            result->totals[i].samples = 0;
    return g_steal_pointer(&result);
}
