#include "analysis/diff/scaling_factors.h"

#include "analysis/ranks/efficiency_table.h"

/* A factor that keeps more of its value has not fallen. */
#define STEADY 0.95

enum { WORKERS, FIRST_FACTOR };

static lp_cell *row_of(lp_table *table, double workers)
{
    for (unsigned row = 0; row < table->rows->len; row++) {
        lp_cell *cells = table->rows->pdata[row];
        if (cells[WORKERS].number == workers)
            return cells;
    }

    lp_cell *cells = lp_table_add_row(table);
    cells[WORKERS] = lp_number(workers);
    for (lp_factor factor = 0; factor < LP_FACTORS; factor++)
        cells[FIRST_FACTOR + factor] = lp_number(0);
    return cells;
}

lp_table *lp_tabulate_factors(const GPtrArray *profiles, const double *workers, GError **error)
{
    g_autoptr(lp_table) table = lp_table_new();
    lp_table_add_column(table,
                        (lp_column){.name = "workers", .type = LP_INTEGER, .role = LP_ROLE_KEY});
    for (lp_factor factor = 0; factor < LP_FACTORS; factor++)
        lp_table_add_column(table, lp_factor_column(factor));

    for (unsigned i = 0; i < profiles->len; i++) {
        g_autoptr(lp_efficiency) efficiency =
            lp_efficiency_new(LP_WHOLE_RUN_OF(profiles->pdata[i]), NULL, error);
        if (!efficiency)
            return NULL;

        unsigned alike = 0;
        for (unsigned other = 0; other < profiles->len; other++)
            alike += workers[other] == workers[i];

        lp_cell *cells = row_of(table, workers[i]);
        for (lp_factor factor = 0; factor < LP_FACTORS; factor++)
            cells[FIRST_FACTOR + factor].number += lp_factor_of(efficiency, factor) / alike;
    }
    lp_table_sort(table, WORKERS, FALSE);
    return g_steal_pointer(&table);
}

static double percent_at(const lp_table *factors, unsigned row, lp_factor factor)
{
    return 100 * lp_table_get(factors, row, lp_factors[factor].column).number;
}

static double kept_of(const lp_table *factors, lp_factor factor)
{
    return percent_at(factors, factors->rows->len - 1, factor) / percent_at(factors, 0, factor);
}

/* Communication stands for its two factors where those are not known. */
static lp_factor most_fallen(const lp_table *factors)
{
    gboolean knows_transfer = !isnan(kept_of(factors, LP_TRANSFER_EFFICIENCY));
    lp_factor worst = LP_LOAD_BALANCE;
    for (lp_factor factor = LP_LOAD_BALANCE; factor < LP_FACTORS; factor++) {
        gboolean is_leaf = factor != LP_COMMUNICATION_EFFICIENCY || !knows_transfer;
        if (is_leaf && kept_of(factors, factor) < kept_of(factors, worst))
            worst = factor;
    }
    return worst;
}

char *lp_fallen_factor_text(const lp_table *factors)
{
    unsigned last = factors->rows->len - 1;
    double from = percent_at(factors, 0, LP_PARALLEL_EFFICIENCY);
    double to = percent_at(factors, last, LP_PARALLEL_EFFICIENCY);
    if (isnan(from + to))
        return NULL;

    lp_factor worst = most_fallen(factors);
    if (!(kept_of(factors, worst) < STEADY))
        return g_strdup_printf("Parallel efficiency goes from %.0f%% to %.0f%%, and none of its "
                               "factors falls by much.",
                               from, to);

    return g_strdup_printf("Parallel efficiency goes from %.0f%% to %.0f%%. What falls most is %s, "
                           "from %.0f%% to %.0f%%: %s.",
                           from, to, lp_factors[worst].label, percent_at(factors, 0, worst),
                           percent_at(factors, last, worst), lp_factors[worst].cause);
}
