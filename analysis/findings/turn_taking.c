#include "analysis/findings/turn_taking.h"

#include "analysis/query/query.h"
#include "analysis/ranks/balance.h"

enum { MOST_MOMENTS = 1024, MOST_RANKS = 256 };

/* A rank that has only been in MPI for so many moments has waited for the others. */
enum { LEAST_MOMENTS_OF_WAITING = 2 };

typedef struct {
    double compute[MOST_MOMENTS]; /* in seconds */
    gboolean is_in_mpi[MOST_MOMENTS];

    unsigned waited;       /* moments since it last computed */
    double in_step, total; /* its compute */
} track;

/* The time of a table counts from the start of each file. */
static void fill_tracks(track *tracks, const lp_profile *profile, const lp_table *rows,
                        uint64_t moment_ns)
{
    uint64_t first_ns = UINT64_MAX;
    for (unsigned i = 0; i < profile->ranks->len; i++)
        first_ns = MIN(first_ns, lp_rank_at(profile, i)->part->run->start_ns);

    for (unsigned row = 0; row < rows->rows->len; row++) {
        int rank = lp_rank_index(profile, lp_table_get(rows, row, "rank").number);
        double seconds = lp_table_get(rows, row, "seconds_est").number;
        if (rank < 0 || !(seconds > 0))
            continue;

        double late_ns = (double)(lp_rank_at(profile, rank)->part->run->start_ns - first_ns);
        double time_ns = late_ns + 1e9 * lp_table_get(rows, row, "time").number;
        uint64_t moment = lp_whole(round(time_ns / (double)moment_ns));
        if (moment >= MOST_MOMENTS)
            continue;

        if (lp_row_activity(rows, row) == LP_COMPUTE)
            tracks[rank].compute[moment] += seconds;
        tracks[rank].is_in_mpi[moment] |= lp_row_activity(rows, row) == LP_MPI;
    }
}

static gboolean begins_step(const track *tracks, unsigned ranks, unsigned moment)
{
    for (const track *t = tracks; t < tracks + ranks; t++)
        if (t->waited >= LEAST_MOMENTS_OF_WAITING && t->compute[moment] > 0)
            return TRUE;
    return FALSE;
}

typedef struct {
    double slowest, excess; /* over the mean rank */
} step_sums;

/* A moment's compute may have been counted for the wrong step. */
static void end_step(step_sums *sums, track *tracks, unsigned ranks)
{
    double max = 0, mean = 0, blur = 0;

    for (track *t = tracks; t < tracks + ranks; t++) {
        max = fmax(max, t->in_step);
        mean += t->in_step / ranks;
        t->in_step = 0;
        t->waited = 0;
        for (unsigned moment = 0; moment < MOST_MOMENTS; moment++)
            blur = fmax(blur, t->compute[moment]);
    }
    sums->slowest += max;
    sums->excess += fmax(max - mean - 2 * blur, 0);
}

static double overall_excess(const track *tracks, unsigned ranks)
{
    double max = 0, mean = 0;
    for (const track *t = tracks; t < tracks + ranks; t++) {
        max = fmax(max, t->total);
        mean += t->total / ranks;
    }
    return max - mean;
}

double lp_share_lost_in_turns(const lp_question *question, uint64_t moment_ns)
{
    const lp_profile *profile = question->profile;
    unsigned ranks = profile->ranks->len;
    if (ranks > MOST_RANKS || lp_rank_hosts(profile) != 1 || profile->repeats > 1)
        return 0;

    lp_query query = {.by = "time,rank,activity", .interval_ns = moment_ns};
    g_autoptr(lp_table) rows = lp_query_run(question, &query, NULL);
    if (!rows)
        return 0;

    g_autofree track *tracks = g_new0(track, ranks);
    fill_tracks(tracks, profile, rows, moment_ns);

    step_sums sums = {0};
    for (unsigned moment = 0; moment < MOST_MOMENTS; moment++) {
        if (begins_step(tracks, ranks, moment))
            end_step(&sums, tracks, ranks);

        for (track *t = tracks; t < tracks + ranks; t++) {
            t->in_step += t->compute[moment];
            t->total += t->compute[moment];
            t->waited = t->compute[moment] > 0 ? 0 : t->waited + t->is_in_mpi[moment];
        }
    }
    end_step(&sums, tracks, ranks);
    return fmax((sums.excess - overall_excess(tracks, ranks)) / sums.slowest, 0);
}
