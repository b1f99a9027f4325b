#include "analysis/group.h"

/* A sample's fields that matter to the keys, and where such samples go. */
typedef struct {
    uint64_t thread, cpu, module, offset, region, repeat, slot_ns;
    lp_group *group;       /* NULL if the filter drops them */
    lp_coverage *coverage; /* or NULL */
    gboolean nameless, lineless;
} route;

typedef struct {
    const lp_profile *profile;
    const GPtrArray *keys;
    const lp_filter *filter;
    const lp_profile_event *first;
    lp_grouping *result;
    GHashTable *groups;
    /* For the part being read: */
    const lp_part *part;
    GHashTable *routes;
    GArray *events;     /* its event IDs -> index in the profile, or -1 */
    gboolean *measured; /* by index in the profile */
} grouper;

static guint hash_route(const void *data)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < offsetof(route, group) / sizeof hash; i++)
        hash = (hash + ((const uint64_t *)data)[i]) * 0x9e3779b97f4a7c15;
    return (guint)(hash >> 32);
}

static gboolean same_route(const void *left, const void *right)
{
    return memcmp(left, right, offsetof(route, group)) == 0;
}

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
    unsigned events = g->profile->events->len;
    g_autofree lp_cell *cells = g_new(lp_cell, g->keys->len);
    for (unsigned i = 0; i < g->keys->len; i++)
        cells[i] = ((const lp_key *)g->keys->pdata[i])->of(site);
    lp_group *group = g_hash_table_lookup(g->groups, &(lp_group){g->keys->len, cells, NULL});
    if (!group) {
        group = g_malloc0(sizeof *group + events * sizeof(lp_tally));
        *group = (lp_group){g->keys->len, g_steal_pointer(&cells), g_new0(gboolean, events)};
        g_hash_table_add(g->groups, group);
        g_ptr_array_add(g->result->groups, group);
    }
    for (unsigned i = 0; i < events; i++)
        group->unseen[i] |= !g->measured[i];
    return group;
}

static void note_coverage(const grouper *g, route *r, const lp_site *site)
{
    r->coverage = g_hash_table_lookup(g->result->coverage, site->code);
    if (!r->coverage) {
        r->coverage = g_new0(lp_coverage, 1);
        r->coverage->code = site->code;
        g_hash_table_insert(g->result->coverage, site->code, r->coverage);
    }
    r->nameless = !lp_code_symbol(site->code, site->offset)->is_named;
    r->lineless =
        g->result->needs & LP_NEEDS_PLACE && !lp_code_place(site->code, site->offset)->file.text;
}

static const route *route_of(grouper *g, const lp_sample *sample)
{
    lp_needs needs = g->result->needs;
    route wanted = {
        .thread = needs & (LP_NEEDS_THREAD | LP_NEEDS_RANK) ? sample->thread : 0,
        .cpu = needs & LP_NEEDS_CPU ? sample->cpu : 0,
        .module = needs & LP_NEEDS_MODULE ? sample->module : 0,
        .offset = needs & LP_NEEDS_OFFSET ? sample->offset : 0,
        .region = needs & LP_NEEDS_REGION ? sample->region : 0,
        .repeat = needs & LP_NEEDS_REPEAT ? sample->repeat : 0,
        .slot_ns = needs & LP_NEEDS_TIME
                       ? lp_slot_start_ns(g->part, sample->time_us, g->result->interval_ns)
                       : 0,
    };
    route *r = g_hash_table_lookup(g->routes, &wanted);
    if (r)
        return r;
    r = g_new(route, 1);
    *r = wanted;
    g_hash_table_add(g->routes, r);

    const lp_records *records = g->part->records;
    lp_site site = {.part = g->part,
                    .thread = lp_records_find(records, LP_THREAD, &r->thread),
                    .cpu = lp_records_find(records, LP_CPU, &r->cpu),
                    .offset = r->offset,
                    .region = lp_records_find(records, LP_LABEL, &r->region),
                    .repeat = r->repeat,
                    .slot_ns = r->slot_ns};
    if (needs & LP_NEEDS_MODULE)
        site.code =
            lp_codes_get(g->profile->codes, lp_records_find(records, LP_MODULE, &r->module));
    if (!lp_filter_passes(g->filter, &site))
        return r;
    r->group = group_of(g, &site);
    if (site.code && needs & LP_NEEDS_OFFSET)
        note_coverage(g, r, &site);
    return r;
}

static double scale_of(const lp_part *part, const lp_sample *sample)
{
    if (part->run->counted_by) /* counts are scaled row by row */
        return 1;
    const lp_cpu_record *cpu = lp_records_find(part->records, LP_CPU, &sample->cpu);
    const lp_count_record *count =
        lp_records_find(part->records, LP_COUNT,
                        &(lp_count_record){.event = sample->event,
                                           .core_kind = cpu ? (uint64_t)cpu->core_kind : 0});
    return count ? lp_count_scale(count) : 1;
}

static void add_samples(const lp_sample *samples, size_t count, void *data)
{
    grouper *g = data;
    double scale = 1;
    for (const lp_sample *sample = samples; sample < samples + count; sample++) {
        if (sample == samples || sample->event != sample[-1].event || sample->cpu != sample[-1].cpu)
            scale = scale_of(g->part, sample);
        int event =
            sample->event < g->events->len ? g_array_index(g->events, int, sample->event) : -1;
        if (event < 0)
            continue;
        /* Whole weights make rows add up to exactly the same total under every key. */
        double unscaled = (double)sample->weight, weight = rint(unscaled * scale);
        lp_tally_add(&g->result->totals[event], weight, unscaled);
        g->result->merged += (double)sample->merged;
        const route *r = route_of(g, sample);
        if (r->group) {
            lp_tally *tally = &r->group->tallies[event];
            lp_tally_add(tally, weight, unscaled);
            tally->running_ns += (double)sample->running_ns;
            tally->task_ns += (double)sample->task_ns;
        }
        if (r->coverage && event == (int)g->first->index) {
            r->coverage->weight += weight;
            r->coverage->nameless += r->nameless ? weight : 0;
            r->coverage->lineless += r->lineless ? weight : 0;
        }
    }
}

static gboolean fits_keys(const lp_profile_event *event, lp_needs needs)
{
    return !event->of_regions ||
           (needs & LP_NEEDS_REGION && !(needs & (LP_NEEDS_MODULE | LP_NEEDS_CPU | LP_NEEDS_TIME)));
}

static gboolean add_part(grouper *g, const lp_part *part, GError **error)
{
    g_autoptr(GHashTable) routes = g_hash_table_new_full(hash_route, same_route, g_free, NULL);
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree gboolean *measured = g_new0(gboolean, g->profile->events->len);
    const lp_event_record *record;
    for (uint64_t id = 0; (record = lp_records_find(part->records, LP_EVENT, &id)); id++) {
        const lp_profile_event *event = lp_profile_column(g->profile, lp_text(record->column).text);
        int index = event && !event->missing && lp_part_measures(part, record) &&
                            fits_keys(event, g->result->needs)
                        ? (int)event->index
                        : -1;
        g_array_append_val(events, index);
        /* Under --launcher each pass of --no-multiplex has a file of its own. */
        if (index >= 0 || (event && part->run->passes > 1 && part->run->rank_from_1))
            measured[event->index] = TRUE;
    }
    g->part = part;
    g->routes = routes;
    g->events = events;
    g->measured = measured;
    return lp_part_visit(part, add_samples, g, error);
}

lp_grouping *lp_group_samples(const lp_profile *profile, const GPtrArray *keys,
                              const lp_filter *filter, uint64_t interval_ns, GError **error)
{
    g_autoptr(lp_grouping) result = g_new0(lp_grouping, 1);
    result->groups = g_ptr_array_new_with_free_func(free_group);
    result->totals = g_new0(lp_tally, profile->events->len);
    result->coverage = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    result->interval_ns = interval_ns;
    result->needs = lp_filter_needs(filter) | lp_keys_needs(keys);
    g_autoptr(GHashTable) groups = g_hash_table_new(hash_group, same_group);
    grouper g = {.profile = profile,
                 .keys = keys,
                 .filter = filter,
                 .first = lp_profile_first(profile),
                 .result = result,
                 .groups = groups};
    for (unsigned i = 0; i < profile->parts->len; i++)
        if (!add_part(&g, profile->parts->pdata[i], error))
            return NULL;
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
