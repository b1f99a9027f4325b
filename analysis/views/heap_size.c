#include "analysis/views/heap_size.h"

#include "analysis/query/query.h"

/* The recorder reads the heap at least twice as often. */
enum { MOST_STEPS = 200, SHORTEST_STEP_NS = 10000000 };

gboolean lp_profile_has_heap_size(const lp_profile *profile)
{
    const lp_profile_event *event = lp_profile_column(profile, "heap_bytes");
    return event && !event->missing && lp_profile_has_steps(profile);
}

static uint64_t choose_step_ns(lp_stretch stretch)
{
    double least_ns = fmax(1e9 * (stretch.to - stretch.from) / MOST_STEPS, SHORTEST_STEP_NS);
    double decade = pow(10, floor(log10(least_ns))), digit = least_ns / decade;
    return (uint64_t)(decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10));
}

lp_table *lp_tabulate_heap_size(const lp_question *question, GError **error)
{
    lp_stretch stretch = lp_asked_stretch(question);
    const char *by =
        question->profile->ranks->len > 1 && question->profile->ranks->len <= LP_MOST_LANES
            ? "rank,time"
            : "time";
    lp_query query = {.by = by,
                      .sort = by,
                      .interval_ns =
                          question->step_ns ? question->step_ns : choose_step_ns(stretch)};
    g_autoptr(lp_table) all = lp_query_run(question, &query, error);
    if (!all)
        return NULL;
    static const lp_column columns[] = {
        {.name = "time", .type = LP_REAL, .decimals = 3, .role = LP_ROLE_KEY},
        {.name = "seconds", .type = LP_REAL, .decimals = 3, .unit = LP_UNIT_SECONDS},
        {.name = "rank", .type = LP_INTEGER, .role = LP_ROLE_KEY},
        {.name = "heap_bytes", .type = LP_INTEGER, .unit = LP_UNIT_BYTES},
    };
    lp_table *table = lp_table_new();
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        lp_table_add_column(table, columns[i]);
    for (unsigned row = 0; row < all->rows->len; row++) {
        double start = lp_table_get(all, row, "time").number;
        double end = fmin(start + (double)query.interval_ns / 1e9, stretch.to);
        lp_cell rank = lp_table_get(all, row, "rank");
        /* A launcher's own process is of no rank. */
        if (isnan(start) || (lp_table_find(all, "rank") >= 0 && lp_cell_is_empty(rank)))
            continue;
        start = fmax(start, stretch.from);
        lp_cell *cells = lp_table_add_row(table);
        cells[0] = lp_number(start);
        cells[1] = lp_number(fmax(end - start, 0));
        cells[2] = rank;
        cells[3] = lp_table_get(all, row, "heap_bytes");
    }
    return table;
}
