#include "plots/figures/variables/cores.h"

#include "plots/figures/drawing/script.h"

enum { MOST_CPUS = 1024 };

/* The row after the last one of a row's host. */
static unsigned host_end(const lp_table *table, unsigned row)
{
    const char *host = lp_table_get(table, row, "host").text;
    while (row < table->rows->len && lp_table_get(table, row, "host").text == host)
        row++;
    return row;
}

gboolean lp_preamble_cores(GString *script, const lp_report *report, const lp_table *table)
{
    unsigned first = 0, end = table->rows->len, hosts = 0;
    double most = 0;
    for (unsigned start = 0, next; start < table->rows->len; start = next, hosts++) {
        double share = 0;
        next = host_end(table, start);
        for (unsigned row = start; row < next; row++)
            share += fmax(lp_table_get(table, row, "percent").number, 0);
        if (share > most && table->rows->len > MOST_CPUS) {
            first = start;
            end = next;
        }
        most = fmax(most, share);
    }
    lp_script_set_number(script, "spins", report->spins);
    lp_script_set_number(script, "first_row", first);
    lp_script_set_number(script, "count", end - first);
    lp_script_set_number(script, "hosts_left_out", end - first < table->rows->len ? hosts - 1 : 0);
    for (unsigned row = first; row < end; row++)
        lp_script_restate_row(script, table, row);
    return most > 0;
}
