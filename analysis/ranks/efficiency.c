#include "analysis/ranks/efficiency.h"

#include "analysis/base/parallel.h"
#include "analysis/model/activity.h"
#include "analysis/query/columns.h"
#include "analysis/query/rank_usage.h"
#include "analysis/timing/job_clock.h"
#include "analysis/timing/slowest.h"

/* A shorter run has too few samples for any efficiency. */
enum { LEAST_SLOTS = 10 };

typedef struct {
    double from_ns, to_ns;
} period;

typedef struct {
    lp_team_timing timing;
    lp_teams *teams;
    GArray *times; /* of lp_team_time, which own their shares */
    GError *error;
} timed_part;

typedef struct {
    lp_efficiency *result;
    lp_team_choice choice;
    GArray *parts;     /* of lp_clocked_part */
    timed_part *timed; /* one for each of those */
    lp_time_grid grid;
    lp_slowest *slowest; /* NULL if the grid has no slots */
    const lp_part *part; /* the one at hand */

    /* Of all ranks so far. */
    double longest_ns;
    period life, work;
    double in_init_ns; /* the earliest of the ranks' last samples in MPI_Init */
    GArray *begins_ns; /* of each rank's work, as doubles */
    double system_seconds, queued_seconds, held_seconds; /* of the useful ones */
    gboolean is_of_many_processes;
    GError *error;
} assessor;

static lp_rank_time *rank_at(const lp_efficiency *efficiency, unsigned index)
{
    return &g_array_index(efficiency->ranks, lp_rank_time, index);
}

static period joined(period known, double from_ns, double to_ns)
{
    return (period){fmin(known.from_ns, from_ns), fmax(known.to_ns, to_ns)};
}

static void add_rank(assessor *a, const lp_team_time *time)
{
    double outside_seconds = time->outside_mpi_ns / 1e9;
    lp_rank_time rank = {
        .rank = time->team->rank,
        .host = lp_text(a->part->run->host ? a->part->run->host : "?").text,
        .threads = time->threads,
        .mpi_seconds = time->team->uses_mpi ? NAN : 0,
        .outside_mpi_seconds = outside_seconds,
        .useful_seconds = outside_seconds * time->thread_efficiency,
        .serial_seconds = outside_seconds * time->serial_share,
    };
    g_array_append_val(a->result->ranks, rank);
    a->result->uses_mpi |= time->team->uses_mpi;
    a->is_of_many_processes |= time->team->main && !time->team->is_one_process;
    if (time->outside_mpi)
        lp_slowest_add(a->slowest, time->outside_mpi);

    a->system_seconds += rank.useful_seconds * time->system_share;
    a->queued_seconds += rank.useful_seconds * time->queued_share;
    a->held_seconds += rank.useful_seconds * time->held_share;

    a->longest_ns = fmax(a->longest_ns, time->to_ns - time->from_ns);
    a->life = joined(a->life, time->from_ns, time->to_ns);
    if (time->has_phases) {
        a->work = joined(a->work, time->begin_ns, time->end_ns);
        a->in_init_ns = fmin(a->in_init_ns, time->in_init_ns);
        g_array_append_val(a->begins_ns, time->begin_ns);
    }
}

static void keep_time(const lp_team_time *time, void *data)
{
    timed_part *timed = data;
    lp_team_time kept = *time;

    if (time->outside_mpi) {
        unsigned slots = timed->timing.grid.slots;
        kept.outside_mpi =
            memcpy(g_new(float, slots), time->outside_mpi, slots * sizeof *time->outside_mpi);
    }
    g_array_append_val(timed->times, kept);
}

static void clear_time(void *time)
{
    g_free((void *)((lp_team_time *)time)->outside_mpi);
}

/* This looks up the roles of the part's code, so that timing it need not. */
static void find_teams(unsigned index, void *data)
{
    const assessor *a = data;
    const lp_profile *profile = a->choice.question->profile;
    const lp_clocked_part *clocked = &g_array_index(a->parts, lp_clocked_part, index);
    const lp_part *part = clocked->part;
    timed_part *timed = &a->timed[index];

    lp_needs needs = profile->has_stacks ? LP_ROLE_NEEDS : LP_ROLE_NEEDS & ~LP_NEEDS_STACK;
    g_autoptr(lp_sums) sums = lp_sums_of(LP_WHOLE_RUN_OF(profile), part, needs, 0);
    timed->error = g_steal_pointer(&sums->error);

    gboolean is_all_there_is = !a->choice.wants_ranks && !lp_filter_needs(a->choice.filter);
    timed->timing = (lp_team_timing){.choice = &a->choice,
                                     .part = part,
                                     .roles = lp_code_roles_new(a->choice.question, part, sums),
                                     .grid = a->grid,
                                     .origin_ns = clocked->origin_ns,
                                     .from_ns = clocked->from_ns,
                                     .to_ns = clocked->to_ns,
                                     .is_whole_file = part->run->rank_from_1 || is_all_there_is,
                                     .take = keep_time,
                                     .data = timed};
    timed->teams = lp_teams_new(&a->choice, part, sums, timed->timing.roles);
    lp_code_roles_seal(timed->timing.roles);

    timed->times = g_array_new(FALSE, FALSE, sizeof(lp_team_time));
    g_array_set_clear_func(timed->times, clear_time);
}

static void *time_part(unsigned index, void *data)
{
    timed_part *timed = &((const assessor *)data)->timed[index];

    g_array_set_size(timed->times, 0);
    if (!timed->error)
        lp_time_teams(&timed->timing, timed->teams, &timed->error);
    return timed;
}

static void add_part(unsigned index, void *result, void *data)
{
    assessor *a = data;
    timed_part *timed = result;

    /* The file may have grown, or have samples without weight. */
    if (!lp_code_roles_unseal(timed->timing.roles))
        time_part(index, a);

    if (!a->error)
        a->error = g_steal_pointer(&timed->error);
    a->part = timed->timing.part;
    for (unsigned i = 0; !a->error && i < timed->times->len; i++)
        add_rank(a, &g_array_index(timed->times, lp_team_time, i));

    g_clear_error(&timed->error);
    g_array_unref(timed->times);
    lp_teams_free(timed->teams);
    lp_code_roles_free(timed->timing.roles);
}

static double paused_seconds(const assessor *a)
{
    double most_ns = 0;
    for (unsigned i = 0; i < a->parts->len; i++) {
        const lp_part *part = g_array_index(a->parts, lp_clocked_part, i).part;
        const lp_progress_record *progress = lp_records_find(part->records, LP_PROGRESS, NULL);
        most_ns = fmax(most_ns, progress ? (double)progress->paused_ns : 0);
    }
    return most_ns / 1e9;
}

/* No sample of a rank may fall in MPI_Init. Then its work may have begun before that call, unless
 * another rank was seen there by then. */
static double first_work_after_init(const assessor *a)
{
    double first_ns = NAN;
    for (unsigned i = 0; i < a->begins_ns->len; i++) {
        double begin_ns = g_array_index(a->begins_ns, double, i);
        gboolean is_after_init = begin_ns >= a->in_init_ns - a->grid.slot_ns;
        if (is_after_init)
            first_ns = fmin(first_ns, begin_ns);
    }
    return isnan(first_ns) ? a->work.from_ns : first_ns;
}

static void find_phases(lp_efficiency *e, const assessor *a)
{
    e->seconds = a->longest_ns / 1e9;
    if (!a->slowest || isnan(a->work.from_ns)) {
        e->assessed_seconds = e->seconds - paused_seconds(a);
        return;
    }

    e->assessed_seconds = fmax(a->work.to_ns - first_work_after_init(a), 0) / 1e9;

    double apart_seconds = fmax(e->seconds - e->assessed_seconds, 0);
    e->finalisation_seconds = CLAMP((a->life.to_ns - a->work.to_ns) / 1e9, 0, apart_seconds);
    e->startup_seconds = apart_seconds - e->finalisation_seconds;
}

/* A rank that waits unseen before its first work, or after its last, cannot tell that from start-up
 * or finalisation. Only the other ranks can. */
static void take_phases_of_job(lp_efficiency *e, const lp_question *question)
{
    g_autoptr(lp_efficiency) job = lp_efficiency_new(question, NULL, NULL);
    if (!job || isnan(job->startup_seconds))
        return;

    e->seconds = job->seconds;
    e->startup_seconds = job->startup_seconds;
    e->assessed_seconds = job->assessed_seconds;
    e->finalisation_seconds = job->finalisation_seconds;
}

static void fit_rank(lp_rank_time *rank, double seconds)
{
    if (rank->outside_mpi_seconds > seconds) {
        double share = seconds / rank->outside_mpi_seconds;
        rank->outside_mpi_seconds = seconds;
        rank->useful_seconds *= share;
        rank->serial_seconds *= share;
    }

    gboolean has_mpi = isnan(rank->mpi_seconds);
    rank->elapsed_seconds = has_mpi ? seconds : rank->outside_mpi_seconds;
    rank->mpi_seconds = rank->elapsed_seconds - rank->outside_mpi_seconds;
}

static void find_rank_factors(lp_efficiency *e, const assessor *a, double mean_seconds)
{
    double most_seconds = e->slowest->outside_mpi_seconds, by_turns_seconds = NAN;
    if (a->slowest) {
        double slot_seconds = a->grid.slot_ns / 1e9;
        most_seconds =
            CLAMP(lp_slowest_overall(a->slowest) * slot_seconds, mean_seconds, most_seconds);
        by_turns_seconds = CLAMP(lp_slowest_by_turns(a->slowest) * slot_seconds, most_seconds,
                                 e->assessed_seconds);
    }

    e->load_balance = mean_seconds / most_seconds;
    e->communication = most_seconds / e->assessed_seconds;
    e->serialisation = most_seconds / by_turns_seconds;
    e->transfer = by_turns_seconds / e->assessed_seconds;
}

static void find_factors(lp_efficiency *e, const assessor *a)
{
    double outside = 0, useful = 0, idle_in_serial = 0, mpi = 0;
    for (unsigned i = 0; i < e->ranks->len; i++) {
        const lp_rank_time *rank = rank_at(e, i);
        outside += rank->outside_mpi_seconds;
        useful += rank->useful_seconds;
        idle_in_serial += rank->serial_seconds * (rank->threads - 1) / rank->threads;
        mpi += rank->mpi_seconds;
    }

    gboolean is_brief = a->slowest && 1e9 * e->assessed_seconds < LEAST_SLOTS * a->grid.slot_ns;
    gboolean is_no_team = !e->has_ranks && a->is_of_many_processes;
    if (isnan(outside) || isnan(a->choice.ns_each) || is_brief || is_no_team)
        return;

    e->slowest = rank_at(e, 0);
    for (unsigned i = 1; i < e->ranks->len; i++)
        if (rank_at(e, i)->outside_mpi_seconds > e->slowest->outside_mpi_seconds)
            e->slowest = rank_at(e, i);

    double all_seconds = e->ranks->len * e->assessed_seconds;
    e->parallel = useful / all_seconds;
    e->mpi_share = mpi / all_seconds;
    e->system_share = a->system_seconds / all_seconds;
    e->queued_share = a->queued_seconds / all_seconds;
    e->held_share = a->held_seconds / all_seconds;
    find_rank_factors(e, a, outside / e->ranks->len);

    e->thread = useful / outside;
    e->serial_code = 1 - idle_in_serial / outside;
    if (e->serial_code < e->thread)
        e->serial_code = e->thread;
    e->thread_balance = e->thread / e->serial_code;
}

static int compare_ranks(const void *left, const void *right)
{
    const lp_rank_time *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

typedef struct {
    const lp_efficiency *efficiency;
    lp_rank_usage *ranks; /* as in its array */
} usage_list;

static void join_usage(const lp_site *site, lp_rank_usage usage, void *data)
{
    const usage_list *list = data;
    const GArray *ranks = list->efficiency->ranks;
    uint64_t from_1 = site->part->run->rank_from_1;
    if (site->thread && site->thread->rank_from_1)
        from_1 = site->thread->rank_from_1;
    if (list->efficiency->has_ranks && !from_1)
        return;

    lp_rank_time wanted = {.rank = (unsigned)(MAX(from_1, 1) - 1)};
    const lp_rank_time *rank =
        bsearch(&wanted, ranks->data, ranks->len, sizeof *rank, compare_ranks);
    if (rank)
        lp_rank_usage_join(&list->ranks[rank - rank_at(list->efficiency, 0)], usage);
}

static void find_usage(lp_efficiency *e, const lp_team_choice *choice)
{
    g_autofree lp_rank_usage *usages = g_new(lp_rank_usage, e->ranks->len);
    for (unsigned i = 0; i < e->ranks->len; i++)
        usages[i] = LP_UNKNOWN_USAGE;
    lp_visit_usage(choice->question, choice->filter, join_usage, &(usage_list){e, usages});

    lp_rank_usage all = LP_UNKNOWN_USAGE;
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned i = 0; i < e->ranks->len; i++) {
        lp_rank_time *rank = rank_at(e, i);
        rank->cpu_share = lp_cpu_share_of(usages[i]);
        rank->max_rss_bytes = usages[i].max_rss_bytes;
        lp_rank_usage_add(&all, usages[i]);
        e->max_rss_bytes = fmax(e->max_rss_bytes, rank->max_rss_bytes);

        if (!g_hash_table_contains(hosts, rank->host))
            g_hash_table_insert(hosts, (void *)rank->host, g_new0(double, 1));
        double *host_bytes = g_hash_table_lookup(hosts, rank->host);
        *host_bytes += rank->max_rss_bytes;
        e->max_host_rss_bytes = fmax(e->max_host_rss_bytes, *host_bytes);
    }
    e->cpu_share = lp_cpu_share_of(all);
}

static gboolean has_mpi_samples(const lp_profile *profile)
{
    for (unsigned i = 0; i < profile->parts->len; i++)
        if (lp_part_runtimes(profile->parts->pdata[i]) & 1U << LP_MPI)
            return TRUE;
    return FALSE;
}

static lp_efficiency *unknown_efficiency(void)
{
    lp_efficiency *e = g_new0(lp_efficiency, 1);
    e->ranks = g_array_new(FALSE, FALSE, sizeof(lp_rank_time));
    e->seconds = e->startup_seconds = e->assessed_seconds = e->finalisation_seconds = NAN;
    e->parallel = e->load_balance = e->communication = e->serialisation = e->transfer = NAN;
    e->thread = e->serial_code = e->thread_balance = e->mpi_share = NAN;
    e->cpu_share = e->max_rss_bytes = e->max_host_rss_bytes = NAN;
    return e;
}

/* NAN unless the first event's samples measure the time in user mode. */
static double ns_each_of(const lp_profile *profile)
{
    const lp_profile_event *first = lp_profile_first(profile);
    if (!first || !profile->tells_code || first->source != LP_SAMPLED || first->formula ||
        lp_stands_in(first->provenance) || first->modes == LP_MODE_KERNEL)
        return NAN;
    if (first->unit == LP_UNIT_NS)
        return 1;

    double ns_each = 1e9 * lp_sampled_seconds(profile, first, first->total) / first->total;
    return ns_each > 0 && isfinite(ns_each) ? ns_each : NAN;
}

static lp_filter *filter_of(char *const *where, GError **error)
{
    g_autoptr(lp_filter) filter = lp_filter_parse(where, error);
    if (filter && lp_filter_needs(filter) & ~(LP_NEEDS_THREAD | LP_NEEDS_RANK)) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE,
                    "efficiencies are those of whole processes, so --where can choose only steps, "
                    "hosts, ranks and processes");
        return NULL;
    }
    return g_steal_pointer(&filter);
}

gboolean lp_efficiency_check(char *const *where, GError **error)
{
    g_autoptr(lp_filter) filter = filter_of(where, error);
    return filter != NULL;
}

/* Those of the ranks, if there are any. */
static GArray *choose_parts(lp_team_choice *choice)
{
    choice->wants_ranks = TRUE;
    g_autoptr(GArray) of_ranks = lp_clock_parts(choice);
    if (of_ranks->len > 0)
        return g_steal_pointer(&of_ranks);

    choice->wants_ranks = FALSE;
    return lp_clock_parts(choice);
}

lp_efficiency *lp_efficiency_new(const lp_question *question, char *const *where, GError **error)
{
    if (question->profile->is_script) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    "each step of this recording has its own efficiencies");
        return NULL;
    }

    g_autoptr(lp_filter) filter = filter_of(where, error);
    if (!filter)
        return NULL;

    lp_team_choice choice = {.question = question,
                             .filter = filter,
                             .job_uses_mpi = has_mpi_samples(question->profile),
                             .ns_each = ns_each_of(question->profile)};
    g_autoptr(GArray) parts = choose_parts(&choice);
    if (parts->len == 0) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_FAILED,
                    where && *where ? "no process matches --where" : "no rank was recorded");
        return NULL;
    }

    g_autoptr(lp_efficiency) e = unknown_efficiency();
    lp_time_grid grid = lp_grid_of(&choice, parts);
    g_autoptr(lp_slowest) slowest = grid.slots ? lp_slowest_new(grid.slots) : NULL;
    g_autoptr(GArray) begins_ns = g_array_new(FALSE, FALSE, sizeof(double));
    g_autofree timed_part *timed = g_new0(timed_part, parts->len);
    assessor a = {.result = e,
                  .choice = choice,
                  .parts = parts,
                  .timed = timed,
                  .grid = grid,
                  .slowest = slowest,
                  .longest_ns = NAN,
                  .life = {NAN, NAN},
                  .work = {NAN, NAN},
                  .in_init_ns = NAN,
                  .begins_ns = begins_ns};
    lp_work_prepared(find_teams, &(lp_work){time_part, add_part, &a}, parts->len);
    if (a.error) {
        g_propagate_error(error, a.error);
        return NULL;
    }

    e->has_ranks = choice.wants_ranks;
    e->has_times = slowest != NULL;
    g_array_sort(e->ranks, compare_ranks);
    find_phases(e, &a);

    gboolean is_part_of_job = where && *where && e->ranks->len < question->profile->ranks->len;
    if (is_part_of_job && e->uses_mpi && e->has_times)
        take_phases_of_job(e, question);

    for (unsigned i = 0; i < e->ranks->len; i++) {
        fit_rank(rank_at(e, i), e->assessed_seconds);
        e->threads = MAX(e->threads, rank_at(e, i)->threads);
    }
    find_factors(e, &a);
    find_usage(e, &choice);
    return g_steal_pointer(&e);
}

void lp_efficiency_free(lp_efficiency *efficiency)
{
    g_array_unref(efficiency->ranks);
    g_free(efficiency);
}
