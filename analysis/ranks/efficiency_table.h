/* The table of `report --efficiency`, and the same figures as words. */
#pragma once

#include "analysis/query/query.h"
#include "analysis/ranks/efficiency.h"

typedef enum {
    LP_PARALLEL_EFFICIENCY,
    LP_LOAD_BALANCE,
    LP_COMMUNICATION_EFFICIENCY,
    LP_SERIALISATION_EFFICIENCY,
    LP_TRANSFER_EFFICIENCY,
    LP_THREAD_EFFICIENCY,
    LP_FACTORS,
} lp_factor;

typedef struct {
    const char *column, *label;
    size_t offset;     /* in lp_efficiency */
    const char *cause; /* why it is low */
} lp_factor_kind;

extern const lp_factor_kind lp_factors[LP_FACTORS];

double lp_factor_of(const lp_efficiency *efficiency, lp_factor factor);
lp_column lp_factor_column(lp_factor factor);

/* A row for each step. Of the query, only `where` and `sort` count. */
lp_table *lp_query_efficiency(const lp_question *question, const lp_query *query, GError **error);

/* The same for a recording of one step, whose efficiency is known. */
lp_table *lp_tabulate_efficiency(const lp_profile *profile, const lp_efficiency *efficiency);

/* "Parallel efficiency 58%: load balance 81%, ..."; NULL if it is not known. */
char *lp_efficiency_text(const lp_efficiency *efficiency);

/* "Time: compute 58%, waiting in MPI 22%, ..."; NULL unless the job is known to have used MPI. */
char *lp_job_time_text(const lp_efficiency *efficiency);

/* Phrases on start-up and finalisation, on the ranks' peak resident sizes, and on their shares of a
 * CPU; NULL if unknown. */
char *lp_phases_text(const lp_efficiency *efficiency);
char *lp_rank_sizes_text(const lp_efficiency *efficiency);
char *lp_cpu_share_text(const lp_efficiency *efficiency);
