#include "analysis/findings/job_case.h"

#include "analysis/ranks/region_loads.h"
#include "analysis/views/time_account.h"
#include "analysis/views/timeline.h"

#define HELD_UP_SLOWDOWN 1.1

/* Equal work takes unequal CPU time where cores share caches and memory with other programs. */
#define LEAST_IMBALANCE 0.1
#define LEAST_IMBALANCE_IF_HELD_UP 0.25

static void find_times(lp_job_case *job)
{
    g_autoptr(GArray) runs = lp_time_accounts(job->question->profile);
    lp_time_account account = lp_time_accounts_sum(runs);
    job->slowdown = 1 + fmax(account.queued_ns / account.cpu_ns, 0);
    job->is_held_up = job->slowdown > HELD_UP_SLOWDOWN;

    job->seconds = account.elapsed_ns / 1e9 / runs->len;
    if (job->question->has_window) {
        lp_stretch window = lp_asked_stretch(job->question);
        job->seconds = window.to - window.from;
    }
    if (!(job->seconds > 0))
        job->seconds = NAN;
}

/* The queries of the caller report a file that can no longer be read. */
static void find_figures(lp_job_case *job)
{
    lp_job_figures *figures = &job->figures;
    if (!figures->balance)
        figures->balance = job->own_balance = lp_balance_new(job->question, NULL);
    if (!figures->balance || isnan(figures->balance->seconds_each)) {
        *figures = (lp_job_figures){0};
        return;
    }

    if (!figures->region_loads)
        figures->region_loads = job->own_loads =
            lp_region_loads(job->question, NULL, figures->balance, NULL);
    if (!figures->efficiency && job->question->profile->ranks->len > 0)
        figures->efficiency = job->own_efficiency = lp_efficiency_new(job->question, NULL, NULL);
}

lp_job_case *lp_job_case_new(const lp_question *question, lp_job_figures known)
{
    lp_job_case *job = g_new0(lp_job_case, 1);
    job->question = question;
    job->ranks = MAX(question->profile->ranks->len, 1);
    job->runs = MAX(question->profile->repeats, 1);
    find_times(job);

    if (lp_profile_is_parallel(question->profile)) {
        job->figures = known;
        find_figures(job);
    }
    return job;
}

void lp_job_case_free(lp_job_case *job)
{
    g_clear_pointer(&job->own_balance, lp_balance_free);
    g_clear_pointer(&job->own_efficiency, lp_efficiency_free);
    g_clear_pointer(&job->own_loads, g_ptr_array_unref);
    g_free(job);
}

/* The elapsed seconds that each rank spends outside MPI. Where that is not known, its compute. */
static double *work_of_ranks(const lp_job_case *job)
{
    const lp_profile *profile = job->question->profile;
    const lp_efficiency *efficiency = job->figures.efficiency;
    const lp_balance *balance = job->figures.balance;
    double *work = g_new0(double, job->ranks);

    for (unsigned i = 0; efficiency && efficiency->slowest && i < efficiency->ranks->len; i++) {
        const lp_rank_time *rank = &g_array_index(efficiency->ranks, lp_rank_time, i);
        int index = lp_rank_index(profile, rank->rank);
        if (index >= 0)
            work[index] = fmax(rank->outside_mpi_seconds, 0);
    }
    if (!balance || (efficiency && efficiency->slowest))
        return work;

    for (unsigned row = 0; row < balance->rows->rows->len; row++) {
        int index = lp_rank_index(profile, lp_table_get(balance->rows, row, "rank").number);
        double seconds = fmax(lp_table_get(balance->rows, row, "seconds_est").number, 0);
        if (index >= 0 && lp_row_activity(balance->rows, row) == LP_COMPUTE)
            work[index] = fmin(seconds / job->runs * job->slowdown, job->seconds);
    }
    return work;
}

/* The job is as long as its slowest rank, and longer if the ranks take turns at being that. */
static double seconds_saved(const lp_job_case *job, const double *gains)
{
    g_autofree double *work = work_of_ranks(job);
    double before = 0, after = 0;
    for (unsigned i = 0; i < job->ranks; i++) {
        before = fmax(before, work[i]);
        after = fmax(after, work[i] - gains[i] * job->slowdown);
    }

    const lp_efficiency *efficiency = job->figures.efficiency;
    gboolean knows_turns = efficiency && efficiency->serialisation > 0;
    return (before - after) / (knows_turns ? efficiency->serialisation : 1);
}

double lp_job_saving(const lp_job_case *job, const double *gains)
{
    gboolean is_of_ranks = job->ranks > 1 && job->figures.balance;
    double seconds = is_of_ranks ? seconds_saved(job, gains) : gains[0] * job->slowdown;
    return isnan(job->seconds) ? NAN : fmin(100 * seconds / job->seconds, 100);
}

gboolean lp_job_is_uneven(const lp_job_case *job, double max, double mean)
{
    double least = job->is_held_up ? LEAST_IMBALANCE_IF_HELD_UP : LEAST_IMBALANCE;
    return max >= (1 + least) * mean;
}
