#include "analysis/timing/gaps.h"

#include <math.h>

/* On a shared CPU a thread waits for a few time slices, and does so time and again. */
#define FEW_SLICES_NS 8e6
#define MANY_SLICES_NS 64e6

/* A thread whose long gaps take more of its time is taken to wait in them, unless it spins. */
#define TELLING_GAPS 0.1

/* What the recorder's looks leave uncertain of a share. */
#define SLACK 0.15

enum {
    NEIGHBOURS = 8,           /* samples on either side, which span a few time slices */
    LONGEST_LIBRARY_COPY = 8, /* in samples: MPI copies in pieces, and polls in between */
    SHORT_WORK = 8,           /* so many samples in a row may have yields between any two, */
    LONG_WORK = 40,           /* and so many have none */
};

/* By the samples at its ends. */
typedef enum { WITHIN_WORK, AT_EDGE, WITHIN_WAIT, GAP_KINDS } gap_kind;

typedef struct {
    double brief[GAP_KINDS], long_within_work, long_elsewhere;
} gap_figures;

static gboolean is_in_libc(const lp_sighting *sighting)
{
    return sighting->doing >= LP_DOINGS;
}

/* Each half of a run of such samples goes to its nearer neighbour. */
static void name_run(lp_sighting *all, unsigned count, unsigned from, unsigned to)
{
    unsigned copies = 0;
    for (unsigned i = from; i < to; i++)
        copies += all[i].doing == LP_IN_LIBC;

    lp_doing before = from > 0 ? all[from - 1].doing : LP_WAITS_UNSEEN;
    lp_doing after = to < count ? all[to].doing : LP_WAITS_UNSEEN;
    if (before == LP_WAITS_UNSEEN)
        before = after;
    if (after == LP_WAITS_UNSEEN)
        after = before;
    if (copies > LONGEST_LIBRARY_COPY || before == LP_WAITS_UNSEEN)
        before = after = LP_AT_WORK;

    unsigned middle = from + (to - from + from % 2) / 2;
    for (unsigned i = from; i < to; i++)
        all[i].doing = i < middle ? before : after;
}

static void name_callers(lp_sighting *all, unsigned count)
{
    for (unsigned from = 0; from < count; from++) {
        unsigned to = from;
        while (to < count && is_in_libc(&all[to]))
            to++;
        if (to > from)
            name_run(all, count, from, to);
        from = to;
    }
}

/* A gap has the index of the sighting after it. */
static double gap_ns(const lp_sighting *all, unsigned gap)
{
    return fmax(all[gap].time_ns - all[gap - 1].time_ns - all[gap].weight_ns, 0);
}

static gap_kind kind_of(const lp_sighting *all, unsigned gap)
{
    return (all[gap - 1].doing != LP_AT_WORK) + (all[gap].doing != LP_AT_WORK);
}

/* Too long for the scheduler to have taken the CPU away. */
static gboolean is_long(const lp_sighting *all, unsigned count, unsigned gap)
{
    double length_ns = gap_ns(all, gap);
    if (length_ns <= FEW_SLICES_NS || length_ns > MANY_SLICES_NS)
        return length_ns > MANY_SLICES_NS;

    double usual_ns = 0;
    unsigned first = MAX(gap, NEIGHBOURS + 1) - NEIGHBOURS, last = MIN(gap + NEIGHBOURS, count - 1);
    for (unsigned other = first; other <= last; other++)
        if (other != gap && kind_of(all, other) == kind_of(all, gap))
            usual_ns = fmax(usual_ns, gap_ns(all, other));
    return length_ns > FEW_SLICES_NS + 2 * usual_ns;
}

static gap_figures add_up(const lp_sighting *all, unsigned count)
{
    gap_figures sums = {0};
    for (unsigned gap = 1; gap < count; gap++) {
        if (!is_long(all, count, gap))
            sums.brief[kind_of(all, gap)] += gap_ns(all, gap);
        else if (kind_of(all, gap) == WITHIN_WORK)
            sums.long_within_work += gap_ns(all, gap);
        else
            sums.long_elsewhere += gap_ns(all, gap);
    }
    return sums;
}

/* Returns the share of `wanted_ns` that it has paid for. */
static double pay(double *left_ns, double wanted_ns)
{
    double paid_ns = fmin(*left_ns, wanted_ns);
    *left_ns -= paid_ns;
    return wanted_ns > 0 ? paid_ns / wanted_ns : 0;
}

static double without_slack(double share)
{
    if (share < SLACK)
        return 0;
    return share > 1 - SLACK ? 1 : share;
}

/* A long gap within work is a wait that no sample saw, if the thread slept or yielded enough. */
static void judge_long_gaps(gap_figures *waits, const gap_figures *sums, lp_unseen_time *unseen,
                            double span_ns)
{
    double held_within_work = without_slack(pay(&unseen->held_ns, sums->long_within_work));
    waits->long_elsewhere = 1 - without_slack(pay(&unseen->held_ns, sums->long_elsewhere));
    pay(&unseen->asleep_ns, waits->long_elsewhere * sums->long_elsewhere);

    double open_ns = (1 - held_within_work) * sums->long_within_work;
    double explained = pay(&unseen->asleep_ns, open_ns);
    gboolean may_yield = unseen->yields || (!unseen->spins && open_ns > TELLING_GAPS * span_ns);
    if (may_yield && !unseen->is_known)
        explained = 1;
    else if (may_yield)
        explained += (1 - explained) * pay(&unseen->queued_ns, (1 - explained) * open_ns);
    waits->long_within_work = (1 - held_within_work) * without_slack(explained);
}

/* The sleep that is left, and the yields, must lie in the brief gaps. */
static void judge_brief_gaps(gap_figures *waits, const gap_figures *sums, lp_unseen_time *unseen,
                             double share)
{
    double left_ns = share * (unseen->asleep_ns + unseen->yielding_ns);
    unseen->asleep_ns *= 1 - share;
    unseen->yielding_ns *= 1 - share;

    waits->brief[WITHIN_WAIT] = 1;
    pay(&left_ns, sums->brief[WITHIN_WAIT]);
    if (unseen->yields) {
        waits->brief[AT_EDGE] = 1;
        pay(&left_ns, sums->brief[AT_EDGE]);
        waits->brief[WITHIN_WORK] = pay(&left_ns, sums->brief[WITHIN_WORK]);
    } else {
        waits->brief[WITHIN_WORK] = pay(&left_ns, sums->brief[WITHIN_WORK] + sums->brief[AT_EDGE]);
        waits->brief[AT_EDGE] = (1 + waits->brief[WITHIN_WORK]) / 2;
    }
}

/* A thread that yields a shared CPU is rarely sampled in its waits. If it is so every few samples,
 * the gaps between the others are such waits too. */
static double share_of_yields(const lp_sighting *all, unsigned count, unsigned first_at_work)
{
    unsigned length = 0;
    while (first_at_work + length < count && all[first_at_work + length].doing == LP_AT_WORK)
        length++;
    return CLAMP((LONG_WORK - (double)length) / (LONG_WORK - SHORT_WORK), 0, 1);
}

static double waiting_share(const lp_sighting *all, unsigned count, unsigned gap,
                            const gap_figures *waits, double yields)
{
    gap_kind kind = kind_of(all, gap);
    if (is_long(all, count, gap))
        return kind == WITHIN_WORK ? waits->long_within_work : waits->long_elsewhere;
    return fmax(waits->brief[kind], kind == WITHIN_WORK ? yields : 0);
}

static lp_doing wait_in(const lp_sighting *all, unsigned count, unsigned gap)
{
    lp_doing before = all[gap - 1].doing, after = all[gap].doing;
    if (before == after && before != LP_AT_WORK && !is_long(all, count, gap))
        return before;
    if (before == LP_IN_MPI || after == LP_IN_MPI)
        return LP_IN_MPI;

    gboolean touches_runtime = before == LP_IN_THREAD_RUNTIME || after == LP_IN_THREAD_RUNTIME;
    return touches_runtime && !is_long(all, count, gap) ? LP_IN_THREAD_RUNTIME : LP_WAITS_UNSEEN;
}

void lp_fill_gaps(lp_sighting *sightings, unsigned count, lp_unseen_time *unseen, double share,
                  lp_stint_taker *take, void *data)
{
    if (count < 2)
        return;
    name_callers(sightings, count);

    gap_figures sums = add_up(sightings, count), waits = {0};
    judge_long_gaps(&waits, &sums, unseen, sightings[count - 1].time_ns - sightings[0].time_ns);
    judge_brief_gaps(&waits, &sums, unseen, share);

    double yields = 0;
    for (unsigned gap = 1; gap < count; gap++) {
        const lp_sighting *before = &sightings[gap - 1], *after = &sightings[gap];
        if (unseen->yields && kind_of(sightings, gap) == AT_EDGE)
            yields = share_of_yields(sightings, count, gap);

        double length_ns = gap_ns(sightings, gap), end_ns = before->time_ns + length_ns;
        double waiting_ns = length_ns * waiting_share(sightings, count, gap, &waits, yields);
        double wait_from_ns = before->doing == LP_AT_WORK ? end_ns - waiting_ns : before->time_ns;
        double wait_to_ns = wait_from_ns + waiting_ns;

        const lp_stint stints[] = {
            {LP_AT_WORK, before->time_ns, wait_from_ns, FALSE},
            {wait_in(sightings, count, gap), wait_from_ns, wait_to_ns, FALSE},
            {LP_AT_WORK, wait_to_ns, end_ns, FALSE},
            {after->doing, end_ns, after->time_ns, TRUE},
        };
        for (size_t i = 0; i < G_N_ELEMENTS(stints); i++)
            if (stints[i].to_ns > stints[i].from_ns)
                take(&stints[i], data);
    }
}
