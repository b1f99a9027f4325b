#include "analysis/threads/teams.h"

#include "analysis/base/parallel.h"
#include "analysis/base/sample_set.h"
#include "analysis/model/activity.h"

/* Of the CPU time, from which waiting for a CPU blurs who ran beside whom. */
#define HELD_UP_SHARE 0.1

#define USUAL_INTERVAL_US 1000

struct lp_omp_teams {
    const lp_profile *profile;
    lp_roles *roles;
    GHashTable *parts;    /* lp_part -> lp_part_teams */
    GPtrArray *all;       /* of lp_omp_team */
    GPtrArray *suspected; /* the parts that may have teams */
};

/* A thread's samples at one address. */
typedef struct {
    lp_sample at;
    double samples; /* of the first event */
    uint64_t first_us, last_us;
} address_sum;

typedef struct {
    const lp_part *part;
    uint64_t first_event;
    double samples;
    lp_distinct *addresses; /* of address_sum */
    GArray *frames;         /* or NULL */
} census;

static void free_census(census *c)
{
    lp_distinct_free(c->addresses);
    g_clear_pointer(&c->frames, g_array_unref);
    g_free(c);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(census, free_census)

typedef struct {
    const lp_thread_record *record;
    gboolean uses_openmp;
    uint64_t first_us, last_us;
} member;

/* The threads of one process, other than its first, that use OpenMP. */
typedef struct {
    unsigned count;
    uint64_t last_start_us, first_end_us;
    lp_omp_team *team;
} workers;

static void count_samples(const lp_sample *samples, size_t count, void *data)
{
    census *c = data;
    for (const lp_sample *sample = samples; sample < samples + count; sample++) {
        lp_sample at = {
            .thread = sample->thread, .module = sample->module, .offset = sample->offset};
        address_sum *sum = lp_distinct_add(c->addresses, &at);
        if (sample->event != c->first_event)
            continue;

        double n = 1 + (double)sample->copies;
        sum->first_us = sum->samples > 0 ? MIN(sum->first_us, sample->time_us) : sample->time_us;
        sum->last_us = MAX(sum->last_us, sample->time_us);
        sum->samples += n;
        c->samples += n;
    }
}

static void *take_census(unsigned index, void *data)
{
    const lp_omp_teams *teams = data;
    census *c = g_new(census, 1);
    *c = (census){.part = teams->suspected->pdata[index],
                  .addresses = lp_distinct_new(sizeof(address_sum))};

    const lp_event_record *event;
    while ((event = lp_records_find(c->part->records, LP_EVENT, &c->first_event)) &&
           g_strcmp0(event->column, lp_profile_first(teams->profile)->column) != 0)
        c->first_event++;

    /* The query that needs the teams reports a file that has gone. */
    lp_part_visit(c->part, count_samples, c, NULL);
    if (teams->profile->has_stacks)
        c->frames = lp_part_frames(c->part);
    return c;
}

static lp_function_role *role_at(lp_omp_teams *teams, const census *c, GHashTable *codes,
                                 uint64_t module, uint64_t offset)
{
    lp_code *code = lp_codes_of_id(teams->profile->codes, c->part->records, module, codes);
    return lp_roles_add(teams->roles, code, offset);
}

/* By the IDs of the threads that have samples. */
static GHashTable *find_members(lp_omp_teams *teams, const census *c, GHashTable *codes)
{
    GHashTable *members = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    for (unsigned i = 0; i < lp_distinct_count(c->addresses); i++) {
        const address_sum *sum = lp_distinct_at(c->addresses, i);
        lp_function_role *role = role_at(teams, c, codes, sum->at.module, sum->at.offset);
        const lp_thread_record *record =
            lp_records_find(c->part->records, LP_THREAD, &sum->at.thread);
        if (!record || record->index == 0)
            continue;

        member *m = g_hash_table_lookup(members, GSIZE_TO_POINTER(record->id));
        if (!m) {
            m = g_new(member, 1);
            *m = (member){.record = record, .first_us = UINT64_MAX};
            g_hash_table_insert(members, GSIZE_TO_POINTER(record->id), m);
        }

        /* A worker that sleeps while it waits may have samples only in what a body calls. */
        lp_roles_find_callers(teams->roles, role);
        m->uses_openmp |= role->kind == LP_IS_BODY || role->kind == LP_IS_OPENMP || role->callers;
        if (sum->samples > 0) {
            m->first_us = MIN(m->first_us, sum->first_us);
            m->last_us = MAX(m->last_us, sum->last_us);
        }
    }
    return members;
}

/* By process. */
static GHashTable *count_workers(GHashTable *members)
{
    GHashTable *all = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GList) list = g_hash_table_get_values(members);

    for (const GList *at = list; at; at = at->next) {
        const member *m = at->data;
        if (!m->uses_openmp)
            continue;

        workers *w = g_hash_table_lookup(all, GSIZE_TO_POINTER(m->record->process));
        if (!w) {
            w = g_new(workers, 1);
            *w = (workers){.first_end_us = UINT64_MAX};
            g_hash_table_insert(all, GSIZE_TO_POINTER(m->record->process), w);
        }
        w->count++;
        if (m->last_us) {
            w->last_start_us = MAX(w->last_start_us, m->first_us);
            w->first_end_us = MIN(w->first_end_us, m->last_us);
        }
    }
    return all;
}

/* GCC's runtime starts new threads for each nested region, and whenever a team grows again. */
static gboolean are_steady(const lp_part *part, const workers *w)
{
    return w->count < lp_records_all(part->records, LP_CPU)->len ||
           w->last_start_us <= w->first_end_us;
}

static void form_teams(lp_omp_teams *teams, const lp_part *part, GHashTable *members,
                       lp_part_teams *own)
{
    g_autoptr(GHashTable) by_process = count_workers(members);
    const GPtrArray *threads = lp_records_all(part->records, LP_THREAD);

    for (unsigned i = 0; i < threads->len; i++) {
        const lp_thread_record *thread = threads->pdata[i];
        const member *m = g_hash_table_lookup(members, GSIZE_TO_POINTER(thread->id));
        workers *w = g_hash_table_lookup(by_process, GSIZE_TO_POINTER(thread->process));
        gboolean belongs = thread->index == 0 || (m && m->uses_openmp);
        if (!w || !belongs)
            continue;

        if (!w->team) {
            w->team = g_new(lp_omp_team, 1);
            *w->team = (lp_omp_team){own->count++, w->count + 1, are_steady(part, w)};
            g_ptr_array_add(teams->all, w->team);
        }
        g_hash_table_insert(own->of_thread, GSIZE_TO_POINTER(thread->id), w->team);
    }
}

static void add_to_roles(lp_omp_teams *teams, const census *c, const lp_part_teams *own)
{
    for (unsigned i = 0; i < lp_distinct_count(c->addresses); i++) {
        const address_sum *sum = lp_distinct_at(c->addresses, i);
        const lp_omp_team *team =
            g_hash_table_lookup(own->of_thread, GSIZE_TO_POINTER(sum->at.thread));
        if (!team)
            continue;

        const lp_thread_record *thread =
            lp_records_find(c->part->records, LP_THREAD, &sum->at.thread);
        lp_function_role *role = role_at(teams, c, own->codes, sum->at.module, sum->at.offset);
        lp_roles_find_callers(teams->roles, role);
        if (thread->index == 0)
            role->main_samples += sum->samples;
        else
            role->worker_samples += sum->samples / (team->is_steady ? team->threads - 1 : 1);
    }

    for (unsigned i = 0; c->frames && i < c->frames->len; i++) {
        const lp_frame_record *frame = &g_array_index(c->frames, lp_frame_record, i);
        role_at(teams, c, own->codes, frame->module, frame->offset);
    }
}

static void find_pace(lp_part_teams *own, const census *c)
{
    const lp_progress_record *progress = lp_records_find(c->part->records, LP_PROGRESS, NULL);
    own->interval_us = USUAL_INTERVAL_US;
    if (!progress || !progress->task_ns || c->samples == 0)
        return;

    own->interval_us = (double)progress->task_ns / 1000 / c->samples;
    own->is_held_up = (double)progress->queued_ns > HELD_UP_SHARE * (double)progress->seen_ns;
}

static void free_part_teams(void *data)
{
    lp_part_teams *own = data;
    g_hash_table_unref(own->of_thread);
    g_hash_table_unref(own->codes);
    g_free(own);
}

static void add_part(G_GNUC_UNUSED unsigned index, void *result, void *data)
{
    lp_omp_teams *teams = data;
    g_autoptr(census) c = result;

    lp_part_teams *own = g_new(lp_part_teams, 1);
    *own = (lp_part_teams){.of_thread = g_hash_table_new(NULL, NULL),
                           .codes = g_hash_table_new(NULL, NULL),
                           .first_event = c->first_event};
    g_autoptr(GHashTable) members = find_members(teams, c, own->codes);
    form_teams(teams, c->part, members, own);
    if (own->count == 0) {
        free_part_teams(own);
        return;
    }

    add_to_roles(teams, c, own);
    find_pace(own, c);
    g_hash_table_insert(teams->parts, (void *)c->part, own);
}

static gboolean may_have_teams(lp_omp_teams *teams, const lp_part *part)
{
    const GPtrArray *threads = lp_records_all(part->records, LP_THREAD);
    gboolean has_threads = FALSE;
    for (unsigned i = 0; i < threads->len; i++)
        has_threads |= ((const lp_thread_record *)threads->pdata[i])->index > 0;
    if (!has_threads)
        return FALSE;
    if (lp_part_runtimes(part) & 1U << LP_OPENMP)
        return TRUE;

    const GPtrArray *modules = lp_records_all(part->records, LP_MODULE);
    for (unsigned i = 0; i < modules->len; i++) {
        lp_code *code = lp_codes_get(teams->profile->codes, modules->pdata[i]);
        if (lp_roles_has_bodies(teams->roles, code))
            return TRUE;
    }
    return FALSE;
}

static void free_teams(void *data)
{
    lp_omp_teams *teams = data;
    lp_roles_free(teams->roles);
    g_hash_table_unref(teams->parts);
    g_ptr_array_unref(teams->all);
    g_ptr_array_unref(teams->suspected);
    g_free(teams);
}

const lp_omp_teams *lp_omp_teams_of(const lp_profile *profile)
{
    if (profile->teams->len > 0)
        return profile->teams->pdata[0];

    lp_omp_teams *teams = g_new(lp_omp_teams, 1);
    *teams = (lp_omp_teams){.profile = profile,
                            .roles = lp_roles_new(),
                            .parts = g_hash_table_new_full(NULL, NULL, NULL, free_part_teams),
                            .all = g_ptr_array_new_with_free_func(g_free),
                            .suspected = g_ptr_array_new()};
    g_ptr_array_set_free_func(profile->teams, free_teams);
    g_ptr_array_add(profile->teams, teams);
    if (!profile->tells_code || !lp_profile_first(profile))
        return teams;

    for (unsigned i = 0; i < profile->parts->len; i++)
        if (may_have_teams(teams, profile->parts->pdata[i]))
            g_ptr_array_add(teams->suspected, profile->parts->pdata[i]);
    if (teams->suspected->len > 0)
        lp_work_in_order(&(lp_work){take_census, add_part, teams}, teams->suspected->len);
    return teams;
}

gboolean lp_profile_has_teams(const lp_profile *profile)
{
    return lp_omp_teams_of(profile)->all->len > 0;
}

const lp_roles *lp_omp_teams_roles(const lp_omp_teams *teams)
{
    return teams->roles;
}

const lp_part_teams *lp_omp_teams_in(const lp_omp_teams *teams, const lp_part *part)
{
    return g_hash_table_lookup(teams->parts, part);
}

const lp_omp_team *lp_omp_team_of(const lp_omp_teams *teams, const lp_part *part, uint64_t thread)
{
    const lp_part_teams *own = lp_omp_teams_in(teams, part);
    return own ? g_hash_table_lookup(own->of_thread, GSIZE_TO_POINTER(thread)) : NULL;
}
