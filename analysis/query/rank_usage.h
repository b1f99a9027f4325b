/* What the kernel said of each rank: its peak resident size, and how much of a CPU it got. */
#pragma once

#include "analysis/model/question.h"
#include "analysis/query/filter.h"

/* NAN where it is not known. */
typedef struct {
    double running_ns, queued_ns;
    double max_rss_bytes; /* of its largest process */
} lp_rank_usage;

#define LP_UNKNOWN_USAGE ((lp_rank_usage){NAN, NAN, NAN})

/* The site has only its question, part and thread, and the thread may be NULL. */
typedef void lp_usage_visitor(const lp_site *site, lp_rank_usage usage, void *data);

/* For each file or, where a file has several ranks or the filter chooses among its processes, for
 * each thread. Conditions on code, CPUs or time are passed over. Reads no samples. */
void lp_visit_usage(const lp_question *question, const lp_filter *filter, lp_usage_visitor *visit,
                    void *data);

/* Adds more of the same rank. */
void lp_rank_usage_join(lp_rank_usage *usage, lp_rank_usage more);

/* Adds a rank that ran side by side with the others. */
void lp_rank_usage_add(lp_rank_usage *usage, lp_rank_usage other);

/* The CPU time that it got, of the time in which it wanted a CPU. */
static inline double lp_cpu_share_of(lp_rank_usage usage)
{
    return usage.running_ns / (usage.running_ns + usage.queued_ns);
}

lp_column lp_max_rss_column(void);
lp_column lp_cpu_share_column(void);

/* Gives a job's table those two columns if its rows are whole ranks or hosts. */
void lp_add_usage_columns(lp_table *table, const lp_question *question, const GPtrArray *keys,
                          const lp_filter *filter);
