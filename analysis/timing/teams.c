#include "analysis/timing/teams.h"

/* Without OpenMP, a thread with less of the busiest one's work has some other task. */
#define LEAST_WORK_SHARE 0.02
#define MAIN_PROCESS_SHARE 0.8

/* Of a thread's samples in waits. */
#define LEAST_YIELDING_SHARE 0.02

/* So much time in MPI, or such a share of its samples, shows that its waits are seen. */
#define SPINNING_NS 50e6
#define SPINNING_SHARE 0.15

/* So much may be that of MPI_Init. */
#define STARTING_NS 20e6

/* A loop that yields spends up to this much more time in the kernel than outside. */
#define KERNEL_PER_YIELD 8

static uint64_t rank_from_1_of(const lp_part *part, const lp_thread_record *thread)
{
    return thread && thread->rank_from_1 ? thread->rank_from_1 : part->run->rank_from_1;
}

gboolean lp_team_choice_has(const lp_team_choice *choice, const lp_part *part,
                            const lp_thread_record *thread)
{
    if (choice->wants_ranks && !rank_from_1_of(part, thread))
        return FALSE;

    lp_site site = {
        .question = choice->question, .part = part, .thread = thread, .fields = &(lp_sample){0}};
    return lp_filter_passes(choice->filter, &site, &site);
}

static void free_team(void *data)
{
    g_ptr_array_unref(((lp_team *)data)->threads);
    g_free(data);
}

static lp_team *team_of(lp_teams *teams, uint64_t rank_from_1)
{
    unsigned rank = (unsigned)(MAX(rank_from_1, 1) - 1);
    for (unsigned i = teams->teams->len; i-- > 0;)
        if (((lp_team *)teams->teams->pdata[i])->rank == rank)
            return teams->teams->pdata[i];

    lp_team *team = g_new0(lp_team, 1);
    team->rank = rank;
    team->threads = g_ptr_array_new();
    g_ptr_array_add(teams->teams, team);
    return team;
}

static void list_threads(lp_teams *teams, const lp_team_choice *choice, const lp_part *part)
{
    const GPtrArray *records = lp_records_all(part->records, LP_THREAD);
    for (unsigned i = 0; i < records->len; i++) {
        const lp_thread_record *record = records->pdata[i];
        if (!lp_team_choice_has(choice, part, record))
            continue;

        lp_team_thread *thread = g_new0(lp_team_thread, 1);
        thread->record = record;
        thread->usage = lp_records_find(part->records, LP_USAGE, &record->id);
        thread->team = team_of(teams, rank_from_1_of(part, record));
        g_ptr_array_add(thread->team->threads, thread);
        g_hash_table_insert(teams->threads, GSIZE_TO_POINTER(record->id), thread);
    }

    if (records->len == 0 && lp_team_choice_has(choice, part, NULL))
        team_of(teams, part->run->rank_from_1);
}

static void add_samples(lp_teams *teams, const lp_team_choice *choice, const lp_sums *sums,
                        lp_code_roles *roles)
{
    unsigned first = lp_profile_first(choice->question->profile)->index;
    for (unsigned i = 0; i < lp_distinct_count(sums->sites); i++) {
        const lp_site_sum *sum = lp_distinct_at(sums->sites, i);
        lp_team_thread *thread =
            g_hash_table_lookup(teams->threads, GSIZE_TO_POINTER(sum->at.thread));
        double ns = sum->tallies[first].weight * choice->ns_each;
        if (!thread || !(ns > 0))
            continue;

        const lp_code_role *role = lp_code_role_of(roles, &sum->at);
        thread->sampled_ns += ns;
        thread->doing_ns[role->doing] += ns;
        thread->own_ns += role->is_own ? ns : 0;
        thread->yielding_ns += role->yields ? ns : 0;
    }
}

static uint64_t busiest_process(const lp_team *team, double *share)
{
    g_autoptr(GHashTable) sums = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    uint64_t busiest = 0;
    double most_ns = -1, all_ns = 0;
    for (unsigned i = 0; i < team->threads->len; i++) {
        const lp_team_thread *thread = team->threads->pdata[i];
        void *process = GSIZE_TO_POINTER(thread->record->process);
        if (!g_hash_table_contains(sums, process))
            g_hash_table_insert(sums, process, g_new0(double, 1));

        double *sum_ns = g_hash_table_lookup(sums, process);
        *sum_ns += thread->sampled_ns;
        all_ns += thread->sampled_ns;
        if (*sum_ns > most_ns) {
            most_ns = *sum_ns;
            busiest = thread->record->process;
        }
    }
    *share = most_ns / all_ns;
    return busiest;
}

static double work_ns_of(const lp_team_thread *thread)
{
    return thread->doing_ns[LP_AT_WORK] + thread->doing_ns[LP_IN_LIBC];
}

/* The first thread, unless it leaves nearly everything to others. */
static lp_team_thread *main_of(const GPtrArray *threads)
{
    lp_team_thread *first = NULL, *busiest = NULL;
    for (unsigned i = 0; i < threads->len; i++) {
        lp_team_thread *thread = threads->pdata[i];
        if (thread->record->index == 0)
            first = thread;
        if (!busiest || thread->sampled_ns > busiest->sampled_ns)
            busiest = thread;
    }
    if (!busiest || busiest->sampled_ns == 0)
        return NULL;

    gboolean is_idle = !first || first->sampled_ns < LEAST_WORK_SHARE * busiest->sampled_ns;
    return is_idle && (!first || busiest->own_ns > 0) ? busiest : first;
}

static void choose_workers(lp_team *team, gboolean has_openmp)
{
    double share = 0;
    uint64_t process = busiest_process(team, &share);
    team->is_one_process = share >= MAIN_PROCESS_SHARE;

    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    double most_work_ns = 0;
    for (unsigned i = 0; i < team->threads->len; i++) {
        lp_team_thread *thread = team->threads->pdata[i];
        if (thread->record->process != process)
            continue;
        g_ptr_array_add(candidates, thread);
        most_work_ns = fmax(most_work_ns, work_ns_of(thread));
        team->uses_mpi |= thread->doing_ns[LP_IN_MPI] + thread->yielding_ns > 0;
    }

    team->main = main_of(candidates);
    g_ptr_array_set_size(team->threads, 0);
    for (unsigned i = 0; team->main && i < candidates->len; i++) {
        lp_team_thread *thread = candidates->pdata[i];
        gboolean has_work = has_openmp || work_ns_of(thread) >= LEAST_WORK_SHARE * most_work_ns;
        thread->works = thread == team->main || thread->doing_ns[LP_IN_THREAD_RUNTIME] > 0 ||
                        (thread->own_ns > 0 && has_work);
        if (thread->works)
            g_ptr_array_add(team->threads, thread);
    }
}

lp_teams *lp_teams_new(const lp_team_choice *choice, const lp_part *part, const lp_sums *sums,
                       lp_code_roles *roles)
{
    lp_teams *teams = g_new(lp_teams, 1);
    teams->teams = g_ptr_array_new_with_free_func(free_team);
    teams->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    list_threads(teams, choice, part);
    if (!isnan(choice->ns_each))
        add_samples(teams, choice, sums, roles);

    gboolean has_openmp = (lp_part_runtimes(part) & 1U << LP_OPENMP) != 0;
    for (unsigned i = 0; i < teams->teams->len; i++) {
        lp_team *team = teams->teams->pdata[i];
        choose_workers(team, has_openmp);
        team->uses_mpi = choice->wants_ranks && (team->uses_mpi || choice->job_uses_mpi);
    }
    return teams;
}

void lp_teams_free(lp_teams *teams)
{
    g_ptr_array_unref(teams->teams);
    g_hash_table_unref(teams->threads);
    g_free(teams);
}

lp_unseen_time lp_team_thread_unseen(const lp_team_thread *thread)
{
    double waiting_ns = thread->doing_ns[LP_IN_MPI] + thread->doing_ns[LP_WAITS_UNSEEN] +
                        thread->doing_ns[LP_IN_THREAD_RUNTIME];
    lp_unseen_time unseen = {.yields = thread->yielding_ns > LEAST_YIELDING_SHARE * waiting_ns};
    unseen.spins =
        !unseen.yields && thread->doing_ns[LP_IN_MPI] >
                              CLAMP(SPINNING_SHARE * thread->sampled_ns, STARTING_NS, SPINNING_NS);

    const lp_usage_record *usage = thread->usage;
    if (!usage || !usage->running_ns)
        return unseen;

    double life_ns = (double)usage->to_ns - (double)usage->from_ns;
    unseen.is_known = TRUE;
    unseen.queued_ns = (double)usage->queued_ns;

    double blocked_ns = fmax(life_ns - (double)usage->running_ns - unseen.queued_ns, 0);
    unseen.held_ns = fmin((double)usage->held_ns, blocked_ns);
    unseen.asleep_ns = blocked_ns - unseen.held_ns;

    double kernel_ns = fmax((double)usage->running_ns - thread->sampled_ns, 0);
    unseen.queued_share = unseen.queued_ns / fmax(unseen.queued_ns + kernel_ns, 1);
    if (unseen.yields)
        unseen.yielding_ns = fmin(kernel_ns, KERNEL_PER_YIELD * waiting_ns);
    return unseen;
}
