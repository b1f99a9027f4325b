#include "analysis/query/data_keys.h"

#include "analysis/query/attribution.h"

lp_cell lp_data_of(const lp_site *site)
{
    lp_code *image = site->data_code;
    if (!image)
        return lp_site_label(site, site->fields->data);
    if (site->fields->data) {
        g_autofree char *text = g_strdup_printf(
            "[heap %s]", lp_charged_place_name(image, site->fields->data_address).text);
        return lp_text(text);
    }
    const char *name =
        image->binary ? lp_binary_variable(image->binary, site->fields->data_address) : NULL;
    return name ? lp_text(name) : image->path;
}

void lp_sort_data_rows(lp_table *table)
{
    static const char *const rising_importance[] = {"alloc_bytes",  "lock_wait_ns", "io_ns",
                                                    "page_faults",  "load_latency", "l1d_misses",
                                                    "cache_misses", "mpi_ns"};
    for (size_t i = 0; i < G_N_ELEMENTS(rising_importance); i++) {
        int column = lp_table_find(table, rising_importance[i]);
        if (column >= 0)
            lp_table_sort(table, column, TRUE);
    }
}

void lp_add_data_notes(lp_table *table)
{
    static const char *const notes[][2] = {
        {"data", "No sample here has a data address; --data-addresses records them."},
        {"path", "No sample here has a path; --io records them."},
        {"mpi_call", "No sample here has an MPI call; --mpi records them."},
        {"peer", "No sample here has a peer; --mpi records them."},
        {"message_size", "No sample here has a message size; --mpi records them."},
        {"level", "No sample here has a level; on Intel CPUs -e load-latency with --data-addresses "
                  "records them."},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++) {
        int column = lp_table_find(table, notes[i][0]);
        gboolean is_empty = column >= 0 && table->rows->len > 0;
        for (unsigned row = 0; is_empty && row < table->rows->len; row++)
            is_empty = lp_cell_is_empty(((const lp_cell *)table->rows->pdata[row])[column]);
        if (is_empty)
            lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK, "%s", notes[i][1]);
    }
}

double lp_mean_latency(const lp_profile *profile, const lp_tally *tallies)
{
    lp_tally all = {0};
    for (unsigned i = 0; i < profile->events->len; i++)
        lp_tally_join(&all, &tallies[i]);
    return all.timed > 0 ? all.latency / all.timed : NAN;
}
