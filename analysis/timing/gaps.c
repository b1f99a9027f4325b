#include "analysis/timing/gaps.h"

#include <math.h>

/* On a shared CPU a thread waits for a few time slices, and does so time and again. */
#define FEW_SLICES_NS 8e6
#define MANY_SLICES_NS 64e6
#define LONGEST_PREEMPTION_NS 150e6 /* even by the quota of a control group */
#define BRIEF_WAIT_NS 24e6

/* A thread whose long gaps take more of its time is taken to wait in them, unless it spins. */
#define TELLING_GAPS 0.1

/* What the recorder's looks leave uncertain of a share. */
#define SLACK 0.15

enum {
    NEIGHBOURS = 8,            /* samples on either side, which span a few time slices */
    LONGEST_LIBRARY_COPY = 48, /* in samples: MPI copies in pieces, and polls in between */
    SLICE_SAMPLES = 3,         /* a thread is not preempted before it has run for so many */
    LEAST_BRIEF_WAITS = 5,
    SAMPLES_PER_BRIEF_WAIT = 100,
};

/* By the samples at its ends. */
typedef enum { WITHIN_WORK, AT_EDGE, WITHIN_WAIT, GAP_KINDS } gap_kind;

typedef struct {
    double brief[GAP_KINDS], lasting[GAP_KINDS];
    double longest_ns; /* that borders on work */
} gap_figures;

/* Shares of the gaps of each kind. */
typedef struct {
    double open[GAP_KINDS]; /* of the long ones: what the program's own I/O and sleep leave */
    gap_figures explained;  /* of the rest: by sleep in a wait, or by yields */
    gboolean yields_often;
} verdict;

static gboolean is_in_libc(const lp_sighting *sighting)
{
    return sighting->doing >= LP_DOINGS;
}

/* Samples in the C library in a row, and what the thread did around them. */
typedef struct {
    unsigned from, to, copies;
    lp_doing before, after;
} libc_run;

/* The first at or after `from`; it is empty if there is none. */
static libc_run next_run(const lp_sighting *all, unsigned count, unsigned from)
{
    while (from < count && !is_in_libc(&all[from]))
        from++;

    libc_run run = {.from = from, .to = from};
    for (; run.to < count && is_in_libc(&all[run.to]); run.to++)
        run.copies += all[run.to].doing == LP_IN_LIBC;

    run.before = from > 0 ? all[from - 1].doing : LP_WAITS_UNSEEN;
    run.after = run.to < count ? all[run.to].doing : LP_WAITS_UNSEEN;
    if (run.before == LP_WAITS_UNSEEN)
        run.before = run.after;
    if (run.after == LP_WAITS_UNSEEN)
        run.after = run.before;
    if (run.copies > LONGEST_LIBRARY_COPY || run.before == LP_WAITS_UNSEEN)
        run.before = run.after = LP_AT_WORK;
    return run;
}

/* Of the samples whose neighbours leave no doubt, the share that the program has called for. */
static double programs_share_of_libc(const lp_sighting *all, unsigned count)
{
    double within_work = 1, within_waits = 1;
    for (libc_run run = next_run(all, count, 0); run.from < count;
         run = next_run(all, count, run.to)) {
        if (run.before == LP_AT_WORK && run.after == LP_AT_WORK)
            within_work += run.to - run.from;
        else if (run.before != LP_AT_WORK && run.after != LP_AT_WORK)
            within_waits += run.to - run.from;
    }
    return within_work / (within_work + within_waits);
}

/* A run between work and a wait is divided as those without doubt are. */
static void name_callers(lp_sighting *all, unsigned count)
{
    double programs_share = programs_share_of_libc(all, count), owed = 0;
    for (libc_run run = next_run(all, count, 0); run.from < count;
         run = next_run(all, count, run.to)) {
        unsigned length = run.to - run.from, middle = run.from + length / 2;
        if ((run.before == LP_AT_WORK) != (run.after == LP_AT_WORK)) {
            owed += programs_share * length;
            unsigned at_work = MIN((unsigned)lrint(fmax(owed, 0)), length);
            owed -= at_work;
            middle = run.before == LP_AT_WORK ? run.from + at_work : run.to - at_work;
        }

        for (unsigned i = run.from; i < run.to; i++)
            all[i].doing = i < middle ? run.before : run.after;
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
        double *by_kind = is_long(all, count, gap) ? sums.lasting : sums.brief;
        by_kind[kind_of(all, gap)] += gap_ns(all, gap);
        if (kind_of(all, gap) != WITHIN_WAIT)
            sums.longest_ns = fmax(sums.longest_ns, gap_ns(all, gap));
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

/* The share of so many long gaps that are waits which no sample saw. */
static double unseen_waits_in(double gaps_ns, lp_unseen_time *unseen, gboolean may_yield)
{
    if (may_yield && !unseen->is_known)
        return 1;

    double slept = pay(&unseen->asleep_ns, gaps_ns);

    /* A thread that has slept may have queued for as long again, each time that it woke. */
    double may_queue = may_yield ? 1 - slept : fmin(slept, 1 - slept);
    double explained = slept + may_queue * pay(&unseen->queued_ns, may_queue * gaps_ns);
    return without_slack(explained);
}

static void judge_long_gaps(verdict *waits, const gap_figures *sums, lp_unseen_time *unseen,
                            double span_ns)
{
    double open_ns[GAP_KINDS];
    for (gap_kind kind = WITHIN_WORK; kind < GAP_KINDS; kind++) {
        waits->open[kind] = 1 - without_slack(pay(&unseen->held_ns, sums->lasting[kind]));
        open_ns[kind] = waits->open[kind] * sums->lasting[kind];
    }

    double *explained = waits->explained.lasting;
    explained[WITHIN_WAIT] = 1;
    pay(&unseen->asleep_ns, open_ns[WITHIN_WAIT]);

    gboolean has_telling_gaps = open_ns[WITHIN_WORK] + open_ns[AT_EDGE] > TELLING_GAPS * span_ns;
    gboolean may_yield =
        unseen->yields ||
        (has_telling_gaps && (!unseen->spins || sums->longest_ns > LONGEST_PREEMPTION_NS));
    explained[AT_EDGE] = unseen_waits_in(open_ns[AT_EDGE], unseen, may_yield);
    explained[WITHIN_WORK] = unseen_waits_in(open_ns[WITHIN_WORK], unseen, may_yield);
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
        waits->brief[AT_EDGE] = waits->brief[WITHIN_WORK];
    }
}

/* A thread that yields a shared CPU is rarely sampled in its waits. So if it is seen in brief ones
 * at all often, it has many more of them. */
static gboolean waits_often(const lp_sighting *all, unsigned count)
{
    unsigned brief_waits = 0, at_work = 0, last_at_work = 0;
    for (unsigned i = 1; i < count; i++) {
        if (all[i].doing != LP_AT_WORK)
            continue;

        gboolean has_waited = last_at_work > 0 && last_at_work < i - 1;
        brief_waits += has_waited && all[i].time_ns - all[last_at_work].time_ns < BRIEF_WAIT_NS;
        at_work++;
        last_at_work = i;
    }
    return brief_waits >= LEAST_BRIEF_WAITS && brief_waits * SAMPLES_PER_BRIEF_WAIT >= at_work;
}

/* Of such a thread's gap within work: the chance that it gave up the CPU, and was not preempted. */
static double chance_of_yield(const lp_sighting *all, unsigned gap)
{
    for (unsigned back = 1; back < SLICE_SAMPLES && back < gap; back++)
        if (gap_ns(all, gap - back) > all[gap - back].weight_ns / 2)
            return 1;
    return 0.5;
}

/* A thread that loses its CPU goes on with what it was doing. Time in the kernel may as well belong
 * to the sample after. */
static double share_at_edge(const lp_sighting *all, unsigned gap, double explained,
                            const lp_unseen_time *unseen)
{
    double was_waiting = all[gap - 1].doing != LP_AT_WORK;
    double rest = unseen->queued_share * was_waiting + (1 - unseen->queued_share) / 2;
    return explained + (1 - explained) * rest;
}

static double waiting_share(const lp_sighting *all, unsigned count, unsigned gap,
                            const verdict *waits, const lp_unseen_time *unseen)
{
    gap_kind kind = kind_of(all, gap);
    gboolean lasts = is_long(all, count, gap);
    double share = lasts ? waits->explained.lasting[kind] : waits->explained.brief[kind];

    if (kind == AT_EDGE)
        share = share_at_edge(all, gap, share, unseen);
    if (kind == WITHIN_WORK && waits->yields_often)
        share = fmax(share, unseen->queued_share * chance_of_yield(all, gap));
    return lasts ? share * waits->open[kind] : share;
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

    gap_figures sums = add_up(sightings, count);
    verdict waits = {.yields_often = unseen->yields && waits_often(sightings, count)};
    judge_long_gaps(&waits, &sums, unseen, sightings[count - 1].time_ns - sightings[0].time_ns);
    judge_brief_gaps(&waits.explained, &sums, unseen, share);

    for (unsigned gap = 1; gap < count; gap++) {
        const lp_sighting *before = &sightings[gap - 1], *after = &sightings[gap];
        double length_ns = gap_ns(sightings, gap), end_ns = before->time_ns + length_ns;
        double waiting_ns = length_ns * waiting_share(sightings, count, gap, &waits, unseen);
        double wait_from_ns = before->doing == LP_AT_WORK ? end_ns - waiting_ns : before->time_ns;
        double wait_to_ns = wait_from_ns + waiting_ns;

        const lp_stint stints[] = {
            {LP_AT_WORK, FALSE, before->time_ns, wait_from_ns},
            {wait_in(sightings, count, gap), FALSE, wait_from_ns, wait_to_ns},
            {LP_AT_WORK, FALSE, wait_to_ns, end_ns},
            {after->doing, TRUE, end_ns, after->time_ns},
        };
        for (size_t i = 0; i < G_N_ELEMENTS(stints); i++)
            if (stints[i].to_ns > stints[i].from_ns)
                take(&stints[i], data);
    }
}
