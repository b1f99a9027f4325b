#include "analysis/ranks/placement.h"

#include "analysis/base/parallel.h"
#include "analysis/base/ratio.h"

/* A thread works if it has this share of the weight of the busiest in its rank. */
#define WORKING_SHARE 0.25
/* It stays on a core, or on a NUMA node, that has this share of its weight. */
#define HOME_SHARE 0.9

/* A thread's samples of the first event. */
typedef struct {
    const lp_thread_record *thread;
    double weight, samples;
    uint64_t first_us, last_us;
    GArray *stays; /* of stay */
} track;

typedef struct {
    uint64_t cpu;
    double weight;
} stay;

typedef struct {
    const lp_part *part;
    uint64_t event;
    GHashTable *tracks; /* thread ID -> track */
} tracker;

/* A rank, or the one process. */
typedef struct {
    unsigned rank;
    const char *host;
    lp_cpuset *cores;    /* of its binding */
    const char *binding; /* a cell's text, or NULL */
    unsigned cpus;       /* in it */
    GArray *homes;       /* the core of each working thread that stays on one */
    unsigned workers;
    gboolean floats, straddles, shares;
} tenant;

typedef struct {
    const lp_profile *profile;
    GPtrArray *tenants;
} survey;

static void free_track(void *data)
{
    g_array_unref(((track *)data)->stays);
    g_free(data);
}

static void free_tenant(void *data)
{
    hwloc_bitmap_free(((tenant *)data)->cores);
    g_array_unref(((tenant *)data)->homes);
    g_free(data);
}

static track *track_of(tracker *t, uint64_t thread)
{
    track *found = g_hash_table_lookup(t->tracks, GSIZE_TO_POINTER(thread));
    if (!found) {
        found = g_new(track, 1);
        *found = (track){.thread = lp_records_find(t->part->records, LP_THREAD, &thread),
                         .first_us = UINT64_MAX,
                         .stays = g_array_new(FALSE, TRUE, sizeof(stay))};
        g_hash_table_insert(t->tracks, GSIZE_TO_POINTER(thread), found);
    }
    return found;
}

static stay *stay_of(GArray *stays, uint64_t cpu)
{
    for (unsigned i = 0; i < stays->len; i++)
        if (g_array_index(stays, stay, i).cpu == cpu)
            return &g_array_index(stays, stay, i);
    g_array_append_vals(stays, &(stay){cpu, 0}, 1);
    return &g_array_index(stays, stay, stays->len - 1);
}

static void follow(const lp_sample *samples, size_t count, void *data)
{
    tracker *t = data;
    const lp_sample *last = NULL;
    track *own = NULL;
    stay *here = NULL;
    for (const lp_sample *sample = samples; sample < samples + count; sample++) {
        if (sample->event != t->event || sample->cpu == LP_ANY_CPU)
            continue;
        if (!last || sample->thread != last->thread || sample->cpu != last->cpu) {
            own = track_of(t, sample->thread);
            here = stay_of(own->stays, sample->cpu);
        }
        last = sample;
        double n = 1 + (double)sample->copies;
        here->weight += n * (double)sample->weight;
        own->weight += n * (double)sample->weight;
        own->samples += n;
        own->first_us = MIN(own->first_us, sample->time_us);
        own->last_us = MAX(own->last_us, sample->time_us);
    }
}

#define CORE offsetof(lp_cpu_record, core)
#define NUMA offsetof(lp_cpu_record, numa)

/* -1 if unknown. */
static int64_t group_of(const lp_part *part, uint64_t cpu, size_t level)
{
    const lp_cpu_record *record = lp_records_find(part->records, LP_CPU, &cpu);
    int64_t group = record ? G_STRUCT_MEMBER(int64_t, record, level) : -1;
    return group <= G_MAXUINT16 ? group : -1;
}

/* Adds a track's weights to `sums`, whose `cpu` is a core or a NUMA node. */
static void add_stays(GArray *sums, const lp_part *part, const track *t, size_t level)
{
    for (unsigned i = 0; i < t->stays->len; i++) {
        const stay *s = &g_array_index(t->stays, stay, i);
        stay_of(sums, group_of(part, s->cpu, level))->weight += s->weight;
    }
}

/* NULL if the weight is spread. */
static const stay *home_among(const GArray *sums)
{
    double total = 0;
    for (unsigned i = 0; i < sums->len; i++)
        total += g_array_index(sums, stay, i).weight;
    for (unsigned i = 0; i < sums->len; i++)
        if (g_array_index(sums, stay, i).weight >= HOME_SHARE * total)
            return &g_array_index(sums, stay, i);
    return NULL;
}

/* The cores or NUMA nodes of a binding; of the whole machine if that is NULL. */
static lp_cpuset *groups_of(const lp_part *part, const lp_cpuset *binding, size_t level)
{
    lp_cpuset *groups = hwloc_bitmap_alloc();
    const GPtrArray *cpus = lp_records_all(part->records, LP_CPU);
    for (unsigned i = 0; i < cpus->len; i++) {
        int64_t cpu = ((const lp_cpu_record *)cpus->pdata[i])->cpu;
        int64_t group =
            !binding || hwloc_bitmap_isset(binding, cpu) ? group_of(part, cpu, level) : -1;
        if (group >= 0)
            hwloc_bitmap_set(groups, group);
    }
    return groups;
}

static int compare_weights(const void *left, const void *right)
{
    double a = ((const track *)left)->weight, b = ((const track *)right)->weight;
    return (a < b) - (a > b);
}

/* `tracks` has the busiest first. Threads that ran one after the other do not crowd each other, so
 * only those count that were alive halfway through the busiest one. */
static tenant *tenant_of(const lp_part *part, const char *binding_text, const GPtrArray *tracks)
{
    const track *busiest = tracks->pdata[0];
    uint64_t halfway_us = busiest->first_us + (busiest->last_us - busiest->first_us) / 2;
    g_autoptr(lp_cpuset) binding = hwloc_bitmap_alloc();
    if (binding_text)
        hwloc_bitmap_list_sscanf(binding, binding_text);
    tenant *who = g_new(tenant, 1);
    *who = (tenant){.cores = groups_of(part, binding, CORE),
                    .binding = lp_text(binding_text).text,
                    .cpus = MAX(hwloc_bitmap_weight(binding), 0),
                    .homes = g_array_new(FALSE, FALSE, sizeof(unsigned))};
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(stay));
    for (unsigned i = 0; i < tracks->len; i++) {
        const track *t = tracks->pdata[i];
        if (t->weight < WORKING_SHARE * busiest->weight || t->first_us > halfway_us ||
            t->last_us < halfway_us)
            continue;
        g_autoptr(GArray) cores = g_array_new(FALSE, FALSE, sizeof(stay));
        add_stays(cores, part, t, CORE);
        add_stays(nodes, part, t, NUMA);
        const stay *home = home_among(cores);
        who->workers++;
        who->floats |= !home;
        if (home && (int64_t)home->cpu >= 0)
            g_array_append_vals(who->homes, &(unsigned){home->cpu}, 1);
    }
    g_autoptr(lp_cpuset) machine = groups_of(part, NULL, CORE);
    g_autoptr(lp_cpuset) allowed_nodes = groups_of(part, binding, NUMA);
    gboolean unbound =
        hwloc_bitmap_weight(machine) > 1 && hwloc_bitmap_isequal(machine, who->cores);
    who->floats |= unbound && who->workers == 1;
    who->straddles = !home_among(nodes) || (!unbound && hwloc_bitmap_weight(allowed_nodes) > 1);
    return who;
}

static uint64_t rank_from_1(const lp_part *part, const track *t)
{
    return t->thread->rank_from_1 ? t->thread->rank_from_1 : part->run->rank_from_1;
}

static void *follow_part(unsigned index, void *data)
{
    const lp_profile *profile = ((const survey *)data)->profile;
    tracker *t = g_new(tracker, 1);
    *t = (tracker){.part = profile->parts->pdata[index],
                   .tracks = g_hash_table_new_full(NULL, NULL, NULL, free_track)};
    const lp_event_record *event;
    while ((event = lp_records_find(t->part->records, LP_EVENT, &t->event)) &&
           g_strcmp0(event->column, lp_profile_first(profile)->column) != 0)
        t->event++;
    /* A file that has gone since the other questions were answered only goes unchecked. */
    lp_part_visit(t->part, follow, t, NULL);
    return t;
}

static void add_tenants(G_GNUC_UNUSED unsigned part_index, void *result, void *data)
{
    g_autofree tracker *t = result;
    g_autoptr(GHashTable) tracks = t->tracks;
    const lp_part *part = t->part;
    const lp_profile *profile = ((const survey *)data)->profile;
    gboolean of_ranks = profile->ranks->len > 0;

    /* The files of a repeated command follow each other, so their threads share nothing. */
    if (!of_ranks && profile->repeats > 1 && ((const survey *)data)->tenants->len > 0)
        return;

    g_autoptr(GList) all = g_list_sort(g_hash_table_get_values(tracks), compare_weights);
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    for (const GList *at = all; at; at = at->next) {
        const track *busiest = at->data;
        uint64_t from_1 = busiest->thread ? rank_from_1(part, busiest) : 0;
        int index = from_1 ? lp_rank_index(profile, (double)(from_1 - 1)) : -1;
        const lp_profile_rank *member = index >= 0 ? lp_rank_at(profile, index) : NULL;
        if (!busiest->thread || busiest->samples < LP_LEAST_SAMPLES ||
            (of_ranks && (!member || member->part != part)) ||
            !g_hash_table_add(done, GSIZE_TO_POINTER(from_1)))
            continue;
        g_autoptr(GPtrArray) own = g_ptr_array_new();
        for (const GList *other = at; other; other = other->next) {
            const track *next = other->data;
            if (next->thread && (of_ranks ? rank_from_1(part, next) == from_1
                                          : next->thread->process == busiest->thread->process))
                g_ptr_array_add(own, other->data);
        }
        tenant *who = tenant_of(part, member ? member->record->binding : part->run->binding, own);
        who->rank = member ? (unsigned)member->record->rank : 0;
        who->host = member ? lp_rank_host(member) : NULL;
        g_ptr_array_add(((survey *)data)->tenants, who);
    }
}

static unsigned add_to(GHashTable *counts, const char *key, unsigned more)
{
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key)) + more;
    g_hash_table_insert(counts, g_strdup(key), GUINT_TO_POINTER(count));
    return count;
}

/* Counts the tenant in, or, once all are, finds whether its cores or its binding are crowded. */
static gboolean is_crowded(GHashTable *counts, const tenant *who, gboolean count_in)
{
    g_autofree char *cores = lp_cpuset_text(who->cores);
    g_autofree char *binding = g_strdup_printf("%p within %s", (const void *)who->host, cores);
    unsigned workers = add_to(counts, binding, count_in ? who->workers : 0);
    gboolean crowded = *cores && (int)workers > hwloc_bitmap_weight(who->cores);
    for (unsigned i = 0; i < who->homes->len; i++) {
        g_autofree char *home = g_strdup_printf("%p on %u", (const void *)who->host,
                                                g_array_index(who->homes, unsigned, i));
        crowded |= add_to(counts, home, count_in ? 1 : 0) > 1;
    }
    return crowded;
}

static const struct {
    size_t flag;
    const char *of_ranks, *of_threads;
} faults[] = {
    {offsetof(tenant, shares),
     "ranks or threads share a core (%s): start fewer, or bind each to its own.",
     "threads share a core: start fewer, or set OMP_PLACES=cores and OMP_PROC_BIND=true."},
    {offsetof(tenant, floats),
     "ranks or threads float unbound (%s): bind them with the launcher or --pin, and threads with "
     "OMP_PROC_BIND=true.",
     "threads float unbound between cores: set OMP_PLACES=cores and OMP_PROC_BIND=true."},
    {offsetof(tenant, straddles),
     "ranks straddle NUMA nodes (%s), so some memory is remote: bind each within one node.", NULL},
};

/* They belong to the profile. */
static const GPtrArray *tenants_of(const lp_profile *profile)
{
    if (profile->placement->len > 0)
        return profile->placement->pdata[0];

    GPtrArray *tenants = g_ptr_array_new_with_free_func(free_tenant);
    lp_work_in_order(&(lp_work){follow_part, add_tenants, &(survey){profile, tenants}},
                     profile->parts->len);

    g_ptr_array_set_free_func(profile->placement, (GDestroyNotify)g_ptr_array_unref);
    g_ptr_array_add(profile->placement, tenants);
    return tenants;
}

static unsigned workers_beside(GHashTable *counts, const tenant *who, unsigned more)
{
    g_autofree char *key =
        g_strdup_printf("%p %p", (const void *)who->host, (const void *)who->binding);
    return add_to(counts, key, more);
}

lp_crowding lp_worst_crowding(const lp_profile *profile)
{
    const GPtrArray *tenants = tenants_of(profile);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const tenant *worst = NULL;
    lp_crowding crowding = {0};

    for (unsigned i = 0; i < tenants->len; i++) {
        const tenant *who = tenants->pdata[i];
        unsigned threads = workers_beside(counts, who, who->workers);
        gboolean is_worse =
            !worst || (double)threads * crowding.cpus > (double)crowding.threads * who->cpus;
        if (who->cpus > 0 && is_worse) {
            worst = who;
            crowding = (lp_crowding){.threads = threads, .cpus = who->cpus};
        }
    }
    if (!worst || profile->ranks->len == 0)
        return crowding;

    g_autoptr(lp_rank_set) ranks = hwloc_bitmap_alloc();
    for (unsigned i = 0; i < tenants->len; i++) {
        const tenant *who = tenants->pdata[i];
        if (who->host == worst->host && who->binding == worst->binding)
            hwloc_bitmap_set(ranks, who->rank);
    }
    g_autofree char *list = lp_ranks_text(ranks);
    crowding.ranks = lp_text(list).text;
    return crowding;
}

void lp_add_placement_warnings(GPtrArray *warnings, const lp_profile *profile,
                               gboolean with_sharing)
{
    const GPtrArray *tenants = tenants_of(profile);
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < tenants->len; i++)
        is_crowded(counts, tenants->pdata[i], TRUE);
    for (unsigned i = 0; i < tenants->len; i++)
        ((tenant *)tenants->pdata[i])->shares =
            with_sharing && is_crowded(counts, tenants->pdata[i], FALSE);
    gboolean of_ranks = profile->ranks->len > 0;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_autoptr(lp_rank_set) ranks = hwloc_bitmap_alloc();
        for (unsigned j = 0; j < tenants->len; j++) {
            const tenant *who = tenants->pdata[j];
            if (G_STRUCT_MEMBER(gboolean, who, faults[i].flag) && (of_ranks || who->workers > 1))
                hwloc_bitmap_set(ranks, who->rank);
        }
        if (hwloc_bitmap_iszero(ranks))
            continue;
        g_autofree char *list = lp_ranks_text(ranks);
        if (of_ranks)
            g_ptr_array_add(warnings, g_strdup_printf(faults[i].of_ranks, list));
        else if (faults[i].of_threads)
            g_ptr_array_add(warnings, g_strdup(faults[i].of_threads));
    }
}
