#include "plots/figures/variables/mpi.h"

#include "plots/figures/drawing/script.h"

/* FALSE if there are none. */
static gboolean set_rows(GString *script, const lp_table *table)
{
    lp_script_set_number(script, "row_count", table->rows->len);
    return table->rows->len > 0;
}

gboolean lp_preamble_mpi_matrix(GString *script, const lp_report *report, const lp_table *table)
{
    if (!set_rows(script, table))
        return FALSE;

    double ranks = (double)report->profile->job_size;
    for (unsigned row = 0; row < table->rows->len; row++) {
        const lp_cell *rank_and_peer = table->rows->pdata[row];
        ranks = fmax(ranks, 1 + fmax(rank_and_peer[0].number, rank_and_peer[1].number));
    }
    lp_script_set_number(script, "ranks", ranks);
    lp_script_set_number(script, "ranks_a_row", lp_table_get(table, 0, "ranks_each").number);
    return ranks <= INT32_MAX;
}

gboolean lp_preamble_mpi_sizes(GString *script, G_GNUC_UNUSED const lp_report *report,
                               const lp_table *table)
{
    return set_rows(script, table);
}

gboolean lp_preamble_mpi_time(GString *script, const lp_report *report, const lp_table *table)
{
    for (unsigned row = 0; row < table->rows->len; row++)
        lp_script_restate_row(script, table, row);
    lp_script_set_number(script, "ranks", MAX(report->profile->ranks->len, 1));
    return set_rows(script, table);
}
