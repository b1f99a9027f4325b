#include "analysis/summary/report_tables.h"

#include "analysis/findings/finding_table.h"
#include "analysis/ranks/efficiency_table.h"
#include "analysis/ranks/mpi_tables.h"
#include "analysis/ranks/rank_tables.h"
#include "analysis/views/heap_size.h"
#include "analysis/views/timeline.h"

lp_table *lp_ask_findings(const lp_summary *summary, G_GNUC_UNUSED GError **error)
{
    return lp_tabulate_findings(summary->findings);
}

gboolean lp_has_efficiency(const lp_summary *summary)
{
    return summary->efficiency || summary->profile->is_script;
}

lp_table *lp_ask_efficiency(const lp_summary *summary, GError **error)
{
    if (summary->profile->steps->len > 1)
        return lp_query_efficiency(summary->question, &(lp_query){0}, error);
    return lp_tabulate_efficiency(summary->profile, summary->efficiency);
}

gboolean lp_has_ranks(const lp_summary *summary)
{
    return summary->profile->ranks->len > 0 && summary->balance;
}

lp_table *lp_ask_ranks(const lp_summary *summary, G_GNUC_UNUSED GError **error)
{
    return lp_tabulate_ranks(summary->profile, summary->balance, summary->efficiency);
}

gboolean lp_has_timed_ranks(const lp_summary *summary)
{
    return lp_has_ranks(summary) && !isnan(summary->balance->seconds_each);
}

lp_table *lp_ask_rank_functions(const lp_summary *summary, GError **error)
{
    return lp_tabulate_rank_functions(summary->question, summary->balance, summary->functions,
                                      error);
}

gboolean lp_has_mpi_calls(const lp_summary *summary)
{
    return lp_profile_has_mpi_calls(summary->profile);
}

gboolean lp_has_mpi_ranks(const lp_summary *summary)
{
    return lp_has_mpi_calls(summary) && summary->profile->ranks->len > 0;
}

lp_table *lp_ask_mpi_matrix(const lp_summary *summary, GError **error)
{
    enum { MOST_ROWS = 1 << 17 }; /* 4,096 ranks with 32 peers each */
    return lp_tabulate_mpi_matrix(summary->question, MOST_ROWS, error);
}

lp_table *lp_ask_mpi_sizes(const lp_summary *summary, GError **error)
{
    return lp_tabulate_mpi_sizes(summary->question, error);
}

lp_table *lp_ask_mpi_time(const lp_summary *summary, GError **error)
{
    return lp_tabulate_mpi_time(summary->question, error);
}

gboolean lp_has_parallel_regions(const lp_summary *summary)
{
    return summary->region_loads->len > 0;
}

lp_table *lp_ask_parallel_regions(const lp_summary *summary, G_GNUC_UNUSED GError **error)
{
    return lp_tabulate_region_loads(summary->profile, summary->region_loads);
}

lp_table *lp_ask_serial(const lp_summary *summary, GError **error)
{
    return lp_query_serial(summary->question, &(lp_query){0}, error);
}

gboolean lp_has_timeline(const lp_summary *summary)
{
    return lp_profile_has_steps(summary->profile);
}

lp_table *lp_ask_timeline(const lp_summary *summary, GError **error)
{
    return lp_tabulate_steps(summary->question, error);
}

gboolean lp_has_heap_size(const lp_summary *summary)
{
    return lp_profile_has_heap_size(summary->profile);
}

lp_table *lp_ask_heap_size(const lp_summary *summary, GError **error)
{
    return lp_tabulate_heap_size(summary->question, error);
}
