#include "analysis/query/site_groups.h"

#include "analysis/query/attribution.h"

/* What is known of an address. Most come again in every rank. */
typedef struct {
    lp_group *group; /* once it is needed, if the code alone decides it */
    lp_coverage *coverage;
    gboolean nameless, lineless;
} address;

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

static lp_group *group_of(lp_grouper *g, const lp_site *site)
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

static void find_coverage(const lp_grouper *g, const lp_site *site, address *a)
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

static address *address_of(lp_grouper *g, const lp_grouped_module *m, const lp_site *site)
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
static void list_groups(lp_grouper *g, lp_site site, GPtrArray *groups)
{
    for (;; site.inline_depth++) {
        g_ptr_array_add(groups, group_of(g, &site));
        if (!(g->result->needs & LP_NEEDS_PLACE) || site.shown_caller ||
            !lp_site_place(&site)->is_inlined)
            return;
    }
}

static void include_in(lp_grouper *g, const GPtrArray *groups, const lp_tally *tallies)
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

static void add_inclusive(lp_grouper *g, const lp_site *site, const lp_tally *tallies)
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

static lp_site shown_site(const lp_grouper *g, const lp_site *sampled)
{
    lp_needs needs = g->result->needs;
    if (!(needs & LP_NEEDS_PLACE) || g->options->calls)
        return *sampled;
    return g->options->in_own_code ? lp_own_site(*sampled, needs)
                                   : lp_charged_site(*sampled, needs);
}

/* `a` is what is known of the site's address, or NULL. */
static lp_group *group_at(lp_grouper *g, address *a, const lp_site *site)
{
    if (!a || !g->by_code_alone || site->inline_depth || site->hides_source)
        return group_of(g, site);

    if (!a->group)
        a->group = group_of(g, site);
    return a->group;
}

static void add_site(lp_grouper *g, const lp_grouped_module *m, const lp_site *sampled,
                     const lp_tally *tallies)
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
    g_hash_table_unref(((lp_grouped_module *)data)->addresses);
    g_free(data);
}

static const lp_grouped_module *module_of_code(const lp_grouper *g, lp_code *code)
{
    lp_grouped_module *m = g_hash_table_lookup(g->modules, code);
    if (!m) {
        m = g_new(lp_grouped_module, 1);
        *m = (lp_grouped_module){code, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
        g_hash_table_insert(g->modules, code, m);
    }
    return m;
}

const lp_grouped_module *lp_grouper_module(const lp_grouper *g, const lp_part *part,
                                           GHashTable *by_id, uint64_t id)
{
    const lp_grouped_module *m = g_hash_table_lookup(by_id, GSIZE_TO_POINTER(id));
    if (m)
        return m;
    lp_code *code = lp_codes_get(g->profile->codes, lp_records_find(part->records, LP_MODULE, &id));
    m = module_of_code(g, code);
    g_hash_table_insert(by_id, GSIZE_TO_POINTER(id), (void *)m);
    return m;
}

/* lastprof's own work is no part of the program's calls, and its frames are in no stack. */
void lp_grouper_add(lp_grouper *g, const lp_grouped_module *m, lp_site site,
                    const lp_tally *tallies)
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
    lp_grouper *g = data;
    site.question = g->question;
    site.calls = g->options->calls;
    lp_grouper_add(g, module_of_code(g, site.code), site, tallies);
}

void lp_grouper_drain(lp_grouper *g)
{
    if (g->pool)
        lp_site_pool_drain(g->pool, add_pooled, g);
}

void lp_grouper_find_unseen(lp_grouper *g, const lp_sums *sums, const lp_thread_record *thread)
{
    for (unsigned i = 0; i < g->profile->events->len; i++) {
        const lp_profile_event *event = g->profile->events->pdata[i];
        gboolean is_unseen = !sums->measured[i] || (thread && thread->unprobed & event->probe);

        /* What is in the pool came under the old ones. */
        if (is_unseen != g->unseen[i])
            lp_grouper_drain(g);
        g->unseen[i] = is_unseen;
    }
}

void lp_grouper_start(lp_grouper *g)
{
    g->groups = g_hash_table_new(hash_group, same_group);
    g->modules = g_hash_table_new_full(NULL, NULL, NULL, free_module);
    g->frame_groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g->own_groups = g_ptr_array_new();
    g->cells = g_new(lp_cell, g->options->keys->len);
    g->unseen = g_new0(gboolean, g->profile->events->len);
}

void lp_grouper_finish(lp_grouper *g)
{
    g_hash_table_unref(g->groups);
    g_hash_table_unref(g->modules);
    g_hash_table_unref(g->frame_groups);
    g_ptr_array_unref(g->own_groups);
    g_free(g->cells);
    g_free(g->unseen);
}
