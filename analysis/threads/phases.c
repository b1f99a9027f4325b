#include "analysis/threads/phases.h"

/* Another thread works beside a sample if it has one within so many intervals of the sampling. */
#define NEAR_INTERVALS 3

/* On a busy machine, a thread may have work and still go without a sample for this long. */
#define LONGEST_QUEUE_US 25000

/* A function is parallel code if the mean worker has this share of the main thread's samples. */
#define LEAST_WORKER_SHARE 0.05

/* What a stack says of the samples that it leads to. */
typedef struct {
    unsigned region; /* of its outermost body */
    gboolean in_openmp, in_mpi, is_whole;
} ancestry;

/* A sample of a team's thread. */
typedef struct {
    size_t index; /* in the chunk */
    unsigned team;
    uint64_t thread;
    double time_us;
    const lp_function_role *role;
    ancestry stack;
    gboolean is_main;
    gboolean is_timed; /* of the first event, with its own time: only those tell of others */
    gboolean works, is_parallel;
    gboolean is_simultaneous; /* with the work of another thread */
    gboolean has_company;     /* or may have had, where merging or thinning has left it open */
    unsigned region;          /* LP_NO_REGION while it is open */
    gboolean is_anchor;       /* its region is certain */
    double distance_us;       /* to the anchor that it has its region from */
} moment;

typedef struct {
    uint64_t thread;
    double time_us;
} sighting;

/* What a sweep through a team's samples has passed. */
typedef struct {
    sighting working[2]; /* the last two threads to work, the later first */
    gboolean main_is_parallel;
    unsigned anchor_region;
    double anchor_us;
} trail;

static const trail no_trail = {.working = {{.time_us = INFINITY}, {.time_us = INFINITY}}};

struct lp_phase_finder {
    const lp_part *part;
    const lp_part_teams *teams;
    const lp_roles *roles;
    double near_us;
    GHashTable *ancestries; /* by frame */
    trail *trails;          /* by team, from the chunks before */
};

static const lp_function_role *role_at(const lp_phase_finder *finder, uint64_t module,
                                       uint64_t offset)
{
    const lp_code *code = g_hash_table_lookup(finder->teams->codes, GSIZE_TO_POINTER(module));
    return lp_roles_get(finder->roles, code, offset);
}

static ancestry ancestry_of(const lp_phase_finder *finder, uint64_t stack)
{
    if (stack < LP_FIRST_FRAME)
        return (ancestry){.is_whole = stack == LP_STACK_WHOLE};

    const ancestry *found = g_hash_table_lookup(finder->ancestries, GSIZE_TO_POINTER(stack));
    return found ? *found : (ancestry){0};
}

static void trace_frames(lp_phase_finder *finder)
{
    g_autoptr(GArray) frames = lp_part_frames(finder->part);

    for (unsigned i = 0; i < frames->len; i++) {
        const lp_frame_record *frame = &g_array_index(frames, lp_frame_record, i);
        ancestry *own = g_new(ancestry, 1);
        *own = ancestry_of(finder, frame->caller);

        const lp_function_role *role = role_at(finder, frame->module, frame->offset);
        if (role) {
            own->region = own->region ? own->region : role->region;
            own->in_openmp |= role->kind == LP_IS_OPENMP;
            own->in_mpi |= role->kind == LP_IS_MPI;
        }
        g_hash_table_insert(finder->ancestries, GSIZE_TO_POINTER(frame->id), own);
    }
}

lp_phase_finder *lp_phase_finder_new(const lp_omp_teams *teams, const lp_part *part)
{
    const lp_part_teams *own = lp_omp_teams_in(teams, part);
    if (!own)
        return NULL;

    lp_phase_finder *finder = g_new(lp_phase_finder, 1);
    *finder = (lp_phase_finder){.part = part,
                                .teams = own,
                                .roles = lp_omp_teams_roles(teams),
                                .near_us = NEAR_INTERVALS * own->interval_us,
                                .ancestries = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                .trails = g_new(trail, own->count)};
    if (own->is_held_up)
        finder->near_us += LONGEST_QUEUE_US;
    for (unsigned i = 0; i < own->count; i++)
        finder->trails[i] = no_trail;
    if (part->run->unwinding)
        trace_frames(finder);
    return finder;
}

void lp_phase_finder_free(lp_phase_finder *finder)
{
    g_hash_table_unref(finder->ancestries);
    g_free(finder->trails);
    g_free(finder);
}

static int by_team_and_time(const void *left, const void *right)
{
    const moment *a = left, *b = right;
    if (a->team != b->team)
        return a->team < b->team ? -1 : 1;
    return (a->time_us > b->time_us) - (a->time_us < b->time_us);
}

static GArray *moments_of(const lp_phase_finder *finder, const lp_sample *samples, size_t count)
{
    GArray *moments = g_array_new(FALSE, FALSE, sizeof(moment));

    for (size_t i = 0; i < count; i++) {
        const lp_sample *sample = &samples[i];
        const lp_omp_team *team =
            g_hash_table_lookup(finder->teams->of_thread, GSIZE_TO_POINTER(sample->thread));
        const lp_function_role *role = role_at(finder, sample->module, sample->offset);
        if (!team || !role)
            continue;

        const lp_thread_record *thread =
            lp_records_find(finder->part->records, LP_THREAD, &sample->thread);
        moment m = {.index = i,
                    .team = team->index,
                    .thread = sample->thread,
                    .time_us = (double)sample->time_us,
                    .role = role,
                    .stack = ancestry_of(finder, sample->stack),
                    .is_main = thread->index == 0,
                    .has_company = finder->part->is_timeless || sample->merged > 0,
                    .distance_us = INFINITY};
        m.is_timed = sample->event == finder->teams->first_event && !finder->part->is_timeless;
        m.works = (role->kind == LP_WORKS || role->kind == LP_IS_BODY) && !m.stack.in_mpi;
        g_array_append_val(moments, m);
    }
    g_array_sort(moments, by_team_and_time);
    return moments;
}

static void find_company(const lp_phase_finder *finder, moment *m, trail *passed)
{
    gboolean was_last = passed->working[0].thread == m->thread;
    const sighting *other = &passed->working[was_last ? 1 : 0];
    double apart_us = fabs(m->time_us - other->time_us);
    m->has_company |= apart_us <= finder->near_us;
    m->is_simultaneous |= apart_us <= finder->teams->interval_us;

    if (!m->works || !m->is_timed)
        return;
    if (!was_last)
        passed->working[1] = passed->working[0];
    passed->working[0] = (sighting){m->thread, m->time_us};
}

static gboolean is_parallel(const moment *m, const trail *passed)
{
    const lp_function_role *role = m->role;
    if (!m->is_main || role->kind == LP_IS_BODY || m->stack.region || m->stack.in_openmp)
        return TRUE;

    if (m->stack.is_whole)
        return FALSE;

    /* If it runs beside others, this is more likely a serial call through a pointer. */
    gboolean workers_run_it = role->worker_samples > LEAST_WORKER_SHARE * role->main_samples;
    if (!workers_run_it)
        return role->serial_calls == LP_NEVER_SERIALLY && !m->is_simultaneous;
    if (m->has_company)
        return TRUE;

    /* Either the main thread is the last to finish a region, or that is over. */
    return role->callers ? role->serial_calls != LP_ALSO_SERIALLY : passed->main_is_parallel;
}

static unsigned certain_region(const moment *m)
{
    if (m->stack.region)
        return m->stack.region;

    const GArray *callers = m->role->callers;
    return callers && callers->len == 1 ? g_array_index(callers, unsigned, 0) : m->role->region;
}

static void classify(moment *m, trail *passed)
{
    m->is_parallel = m->works && is_parallel(m, passed);
    if (m->is_main && m->is_timed)
        passed->main_is_parallel = m->is_parallel;

    if (m->is_parallel) {
        m->region = certain_region(m);
        m->is_anchor = m->region != LP_NO_REGION;
    }
}

static gboolean may_call(unsigned region, const lp_function_role *role)
{
    for (unsigned i = 0; role->callers && i < role->callers->len; i++)
        if (g_array_index(role->callers, unsigned, i) == region)
            return TRUE;
    return !role->callers;
}

/* A callee gets the region of the nearest anchor, unless a serial stretch lies between them. */
static void inherit_region(moment *m, trail *passed)
{
    if (m->is_anchor && m->is_timed) {
        passed->anchor_region = m->region;
        passed->anchor_us = m->time_us;
    }
    if (m->works && m->is_timed && !m->is_parallel && !m->has_company)
        passed->anchor_region = LP_NO_REGION;
    if (!m->is_parallel || m->is_anchor || !passed->anchor_region)
        return;

    double distance_us = fabs(m->time_us - passed->anchor_us);
    if (distance_us < m->distance_us && may_call(passed->anchor_region, m->role)) {
        m->region = passed->anchor_region;
        m->distance_us = distance_us;
    }
}

static void study_team(lp_phase_finder *finder, moment *moments, unsigned count)
{
    trail *forward = &finder->trails[moments->team], backward = no_trail;

    for (unsigned i = count; i-- > 0;)
        find_company(finder, &moments[i], &backward);
    for (unsigned i = 0; i < count; i++) {
        find_company(finder, &moments[i], forward);
        classify(&moments[i], forward);
        inherit_region(&moments[i], forward);
    }
    for (unsigned i = count; i-- > 0;)
        inherit_region(&moments[i], &backward);
}

static lp_phase phase_of(const moment *m)
{
    if (!m->works)
        return 0;
    if (!m->is_parallel)
        return (lp_phase)LP_SERIAL_REGION * LP_THREADINGS + LP_SERIAL;

    lp_phase region = m->region ? m->region : LP_UNKNOWN_REGION;
    return region * LP_THREADINGS + (m->has_company ? LP_TOGETHER : LP_ALONE);
}

lp_phase *lp_find_phases(lp_phase_finder *finder, const lp_sample *samples, size_t count)
{
    g_autoptr(GArray) all = moments_of(finder, samples, count);
    moment *moments = (moment *)(void *)all->data;

    for (unsigned from = 0, to = 0; from < all->len; from = to) {
        while (to < all->len && moments[to].team == moments[from].team)
            to++;
        study_team(finder, moments + from, to - from);
    }

    lp_phase *phases = g_new0(lp_phase, count);
    for (unsigned i = 0; i < all->len; i++)
        phases[moments[i].index] = phase_of(&moments[i]);
    return phases;
}
