/* POP's efficiencies of a job, or of one process with OpenMP threads, against elapsed time.
 * docs/efficiency.md has the formulas. What the recording cannot tell is NAN. */
#pragma once

#include "analysis/model/question.h"

/* One rank between the end of start-up and the beginning of finalisation. Times are elapsed ones,
 * and `elapsed_seconds` = `outside_mpi_seconds` + `mpi_seconds`. */
typedef struct {
    unsigned rank; /* 0 for a program without ranks */
    const char *host;
    unsigned threads; /* the program's own, without the helpers of MPI */

    double elapsed_seconds;
    double mpi_seconds;         /* spinning, yielding, asleep or queued for a CPU */
    double outside_mpi_seconds; /* what the load balance compares */
    double useful_seconds;      /* of its mean thread */
    double serial_seconds;      /* outside MPI, while only one of several threads worked */

    /* Of its whole run: */
    double cpu_share; /* the CPU time that it got, of the time that it wanted a CPU */
    double max_rss_bytes;
} lp_rank_time;

typedef struct {
    GArray *ranks;               /* of lp_rank_time, rising; never empty */
    const lp_rank_time *slowest; /* with the most time outside MPI; NULL if that is unknown */
    gboolean has_ranks;          /* or else it is one process without a launcher */
    gboolean uses_mpi;
    gboolean has_times; /* or else it is worked out from the totals of the samples */
    unsigned threads;   /* the most that a rank has */

    double seconds; /* of the longest rank; the sum of the next three */
    double startup_seconds, assessed_seconds, finalisation_seconds;

    /* From 0 to 1, over `assessed_seconds`. */
    double parallel;      /* load_balance x communication x thread */
    double load_balance;  /* mean over most time outside MPI */
    double communication; /* serialisation x transfer */
    double serialisation; /* what is left when ranks take turns at being the slowest */
    double transfer;      /* the share of the time in which some rank was outside MPI */
    double thread;        /* serial_code x thread_balance; 1 with one thread a rank */
    double serial_code;   /* what is left when threads idle while only one works */
    double thread_balance;
    double mpi_share; /* of the mean rank */

    /* The parts of `parallel` that were not in user mode; 0 if they are not told apart. */
    double system_share, queued_share, held_share;

    /* Of the whole run: */
    double cpu_share;          /* of all ranks together */
    double max_rss_bytes;      /* of the largest rank */
    double max_host_rss_bytes; /* the sum of its ranks' peaks, on the host where that is largest */
} lp_efficiency;

/* `where` is NULL, or KEY=VALUE conditions that choose whole processes, such as step=2. */
lp_efficiency *lp_efficiency_new(const lp_question *question, char *const *where, GError **error);
void lp_efficiency_free(lp_efficiency *efficiency);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_efficiency, lp_efficiency_free)

/* Whether those conditions are such. */
gboolean lp_efficiency_check(char *const *where, GError **error);
