#include "analysis/group.h"

#include "analysis/across.h"
#include "analysis/parallel.h"
#include "analysis/sums.h"

typedef struct {
    const lp_profile *profile;
    const lp_group_options *options;
    const lp_profile_event *first;
    GPtrArray *parts; /* by rank */
    lp_grouping *result;
    GHashTable *groups;
    lp_cell *cells; /* room for one per key */
    GError *error;
} grouper;

/* Texts are interned, so their addresses stand for them. */
static guint hash_group(const void *data)
{
    const lp_group *group = data;
    guint hash = 0;
    for (unsigned i = 0; i < group->width; i++) {
        lp_cell cell = group->cells[i];
        hash = hash * 1000003 + g_direct_hash(cell.text) +
               (guint)fmod(1024 * fmax(cell.number, 0), 4294967291.0);
    }
    return hash;
}

static gboolean same_group(const void *left, const void *right)
{
    const lp_group *a = left, *b = right;
    for (unsigned i = 0; i < a->width; i++)
        if (a->cells[i].text != b->cells[i].text ||
            fmax(a->cells[i].number, -1) != fmax(b->cells[i].number, -1))
            return FALSE;
    return TRUE;
}

static void free_group(void *data)
{
    lp_group *group = data;
    g_free(group->cells);
    g_free(group->unseen);
    g_free(group);
}

static lp_group *group_of(grouper *g, const lp_site *site)
{
    const GPtrArray *keys = g->options->keys;
    for (unsigned i = 0; i < keys->len; i++)
        g->cells[i] = ((const lp_key *)keys->pdata[i])->of(site);
    lp_group *group = g_hash_table_lookup(g->groups, &(lp_group){keys->len, g->cells, NULL});
    if (group)
        return group;
    unsigned events = g->profile->events->len;
    group = g_malloc0(sizeof *group + events * sizeof(lp_tally));
    *group = (lp_group){keys->len, g->cells, g_new0(gboolean, events)};
    g->cells = g_new(lp_cell, keys->len);
    g_hash_table_add(g->groups, group);
    g_ptr_array_add(g->result->groups, group);
    return group;
}

static void add_coverage(const grouper *g, const lp_site *site, double weight)
{
    lp_coverage *coverage = g_hash_table_lookup(g->result->coverage, site->code);
    if (!coverage) {
        coverage = g_new0(lp_coverage, 1);
        coverage->code = site->code;
        g_hash_table_insert(g->result->coverage, site->code, coverage);
    }
    gboolean by_place = (g->result->needs & LP_NEEDS_PLACE) != 0;
    const lp_spot *spot = (by_place ? lp_code_place : lp_code_symbol)(site->code, site->offset);
    coverage->weight += weight;
    coverage->nameless += spot->is_named ? 0 : weight;
    coverage->lineless += by_place && !spot->file.text ? weight : 0;
}

static void add_site(grouper *g, const lp_site *site, const lp_tally *tallies,
                     const gboolean *measured)
{
    unsigned events = g->profile->events->len;
    for (unsigned i = 0; i < events; i++)
        lp_tally_join(&g->result->totals[i], &tallies[i]);
    lp_across *across = g->options->across;
    lp_member *member = across ? lp_across_member(across, site) : NULL;
    if ((across && !member) || !lp_filter_passes(g->options->filter, site))
        return;
    lp_group *group = group_of(g, site);
    for (unsigned i = 0; i < events; i++) {
        lp_tally_join(&group->tallies[i], &tallies[i]);
        group->unseen[i] |= !measured[i];
    }
    if (member)
        lp_across_add(across, member, group, tallies);
    if (g->result->needs & LP_NEEDS_OFFSET)
        add_coverage(g, site, g->first ? tallies[g->first->index].weight : 0);
}

static lp_code *code_of(const grouper *g, const lp_part *part, GHashTable *codes, uint64_t module)
{
    lp_code *code = g_hash_table_lookup(codes, GSIZE_TO_POINTER(module));
    if (!code) {
        code = lp_codes_get(g->profile->codes, lp_records_find(part->records, LP_MODULE, &module));
        g_hash_table_insert(codes, GSIZE_TO_POINTER(module), code);
    }
    return code;
}

static void add_sites(grouper *g, const lp_part *part, const lp_sums *sums)
{
    g_autoptr(GHashTable) codes = g_hash_table_new(NULL, NULL);
    lp_site site = {.part = part};
    const lp_sample *before = NULL;
    for (unsigned i = 0; i < lp_distinct_count(sums->sites); i++) {
        const lp_site_sum *sum = lp_distinct_at(sums->sites, i);
        const lp_sample *at = &sum->at;
        if (!before || at->thread != before->thread)
            site.thread = lp_records_find(part->records, LP_THREAD, &at->thread);
        if (!before || at->cpu != before->cpu)
            site.cpu = lp_records_find(part->records, LP_CPU, &at->cpu);
        if (!before || at->region != before->region)
            site.region = lp_records_find(part->records, LP_LABEL, &at->region);
        if (g->result->needs & LP_NEEDS_MODULE)
            site.code = code_of(g, part, codes, at->module);
        site.offset = at->offset;
        site.repeat = at->repeat;
        site.slot_ns = at->time_us * 1000;
        add_site(g, &site, sum->tallies, sums->measured);
        before = at;
    }
}

static void *sum_part(unsigned index, void *data)
{
    const grouper *g = data;
    return lp_sums_of(g->profile, g->parts->pdata[index], g->result->needs, g->result->interval_ns);
}

static void add_part(unsigned index, void *result, void *data)
{
    grouper *g = data;
    g_autoptr(lp_sums) sums = result;
    const lp_part *part = g->parts->pdata[index];
    if (!g->error)
        g->error = g_steal_pointer(&sums->error);
    g->result->merged += sums->merged;
    if (g->options->across)
        lp_across_begin_part(g->options->across, part);
    add_sites(g, part, sums);
    if (g->options->across)
        lp_across_end_part(g->options->across, part);
}

static int compare_ranks(const void *left, const void *right)
{
    uint64_t a = (*(lp_part *const *)left)->run->rank_from_1;
    uint64_t b = (*(lp_part *const *)right)->run->rank_from_1;
    return (a > b) - (a < b);
}

lp_grouping *lp_group_samples(const lp_profile *profile, const lp_group_options *options,
                              GError **error)
{
    g_autoptr(lp_grouping) result = g_new0(lp_grouping, 1);
    result->groups = g_ptr_array_new_with_free_func(free_group);
    result->totals = g_new0(lp_tally, profile->events->len);
    result->coverage = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    result->interval_ns = options->interval_ns;
    result->needs =
        lp_filter_needs(options->filter) | lp_keys_needs(options->keys) | options->across_needs;
    g_autoptr(GHashTable) groups = g_hash_table_new(hash_group, same_group);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (unsigned i = 0; i < profile->parts->len; i++)
        g_ptr_array_add(parts, profile->parts->pdata[i]);
    g_ptr_array_sort(parts, compare_ranks);
    grouper g = {.profile = profile,
                 .options = options,
                 .first = lp_profile_first(profile),
                 .parts = parts,
                 .result = result,
                 .groups = groups,
                 .cells = g_new(lp_cell, options->keys->len)};
    lp_work_in_order(&(lp_work){sum_part, add_part, &g}, parts->len);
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

void lp_grouping_free(lp_grouping *grouping)
{
    g_ptr_array_unref(grouping->groups);
    g_free(grouping->totals);
    g_hash_table_unref(grouping->coverage);
    g_free(grouping);
}
