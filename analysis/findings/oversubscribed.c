#include "analysis/findings/oversubscribed.h"

#include "analysis/ranks/placement.h"
#include "analysis/threads/teams.h"

/* With a CPU for each thread, the ranks would still have their work to do. */
static double least_seconds(const lp_job_case *job)
{
    const lp_balance *balance = job->figures.balance;
    const lp_efficiency *efficiency = job->figures.efficiency;
    if (job->question->profile->ranks->len == 0 || !efficiency || !(efficiency->serialisation > 0))
        return 0;

    double slowest = balance->max * balance->seconds_each / MAX(efficiency->threads, 1);
    return slowest / job->runs / efficiency->serialisation;
}

/* Start-up and finalisation are mostly spent asleep. */
static double crowded_seconds(const lp_job_case *job)
{
    const lp_efficiency *efficiency = job->figures.efficiency;
    return efficiency ? fmin(efficiency->assessed_seconds, job->seconds) : job->seconds;
}

static char *evidence_of(const lp_job_case *job, const lp_crowding *crowding)
{
    g_autofree char *whose =
        crowding->ranks ? g_strconcat(" of ", crowding->ranks, NULL) : g_strdup("");
    return g_strdup_printf("%u threads%s share %u CPU%s, and the job waits for a CPU %.0f%% of "
                           "the time that it wants one",
                           crowding->threads, whose, crowding->cpus, crowding->cpus > 1 ? "s" : "",
                           100 * (1 - 1 / job->slowdown));
}

void lp_find_oversubscribed(const lp_finding_input *input, GPtrArray *findings)
{
    const lp_job_case *job = input->job;
    const lp_profile *profile = input->question->profile;
    if (!job->is_held_up || !job->figures.balance || input->question->has_window)
        return;

    /* Other programs' threads have roles, and are left to the scheduler on purpose. */
    gboolean has_ranks = profile->ranks->len > 0;
    if (!has_ranks && !lp_profile_has_teams(profile))
        return;

    lp_crowding crowding = lp_worst_crowding(profile);
    if (crowding.threads <= crowding.cpus)
        return;

    g_autofree char *evidence = evidence_of(job, &crowding);
    lp_finding *finding = lp_finding_new(
        LP_OVERSUBSCRIBED, evidence,
        has_ranks ? "give each rank a CPU for each of its threads, or start fewer ranks or threads"
                  : "run on more CPUs, or set OMP_NUM_THREADS to the number that there are");
    lp_finding_place_at_hottest(finding, input);

    /* Whatever waiting the job's own crowd cannot explain is for other programs. */
    double speedup = fmin(job->slowdown, (double)crowding.threads / crowding.cpus);
    double seconds = crowded_seconds(job);
    speedup = fmax(fmin(speedup, seconds / least_seconds(job)), 1);
    lp_finding_set_gain(finding, 100 * seconds / job->seconds, speedup);
    g_ptr_array_add(findings, finding);
}
