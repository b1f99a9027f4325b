#include "analysis/ranks/rank_tables.h"

#include "analysis/query/grouper.h"
#include "analysis/query/rank_usage.h"

/* Files that are grouped at once: all ranks' functions together would not fit in memory. */
enum { BATCH_PARTS = 64 };

static void add_key(lp_table *table, const char *name, lp_column_type type)
{
    lp_table_add_column(table, (lp_column){.name = name, .type = type, .role = LP_ROLE_KEY});
}

static void add_seconds(lp_table *table, const char *name)
{
    lp_table_add_column(table, (lp_column){.name = name,
                                           .type = LP_REAL,
                                           .decimals = 3,
                                           .unit = LP_UNIT_SECONDS,
                                           .provenance = LP_BY_SAMPLING});
}

static void add_elapsed_times(lp_table *table, const lp_profile *profile,
                              const lp_efficiency *efficiency)
{
    unsigned first = table->columns->len;
    add_seconds(table, "useful_seconds_est");
    add_seconds(table, "elapsed_mpi_seconds_est");
    lp_table_add_column(table, lp_max_rss_column());
    lp_table_add_column(table, lp_cpu_share_column());

    for (unsigned i = 0; efficiency && i < efficiency->ranks->len; i++) {
        const lp_rank_time *rank = &g_array_index(efficiency->ranks, lp_rank_time, i);
        int index = lp_rank_index(profile, rank->rank);
        if (index < 0)
            continue;

        lp_cell *cells = (lp_cell *)table->rows->pdata[index] + first;
        if (efficiency->slowest) {
            cells[0] = lp_number(rank->useful_seconds);
            cells[1] = lp_number(rank->mpi_seconds);
        }
        cells[2] = lp_number(rank->max_rss_bytes);
        cells[3] = lp_number(rank->cpu_share);
    }
}

lp_table *lp_tabulate_ranks(const lp_profile *profile, const lp_balance *balance,
                            const lp_efficiency *efficiency)
{
    enum { RANK, HOST, BINDING, SECONDS };
    lp_activity activities = LP_ACTIVITIES;
    while (activities > LP_POOL_WAIT && !(balance->spent[activities - 1] > 0))
        activities--;

    const lp_table *rows = balance->rows;
    lp_table *table = lp_table_new();
    add_key(table, "rank", LP_INTEGER);
    add_key(table, "host", LP_TEXT);
    add_key(table, "binding", LP_TEXT);
    for (lp_activity activity = 0; activity < activities; activity++) {
        g_autofree char *name = g_strconcat(lp_activities[activity].name, "_seconds_est", NULL);
        add_seconds(table, name);
    }
    unsigned from = lp_table_find(rows, "seconds_est") + 1;
    for (unsigned i = from; i < rows->columns->len; i++)
        lp_table_add_column(table, *lp_table_column(rows, i));
    gboolean sees_kernel = (lp_profile_first(profile)->modes & LP_MODE_KERNEL) != 0;
    for (unsigned i = 0; i < profile->ranks->len; i++) {
        const lp_profile_rank *member = lp_rank_at(profile, i);
        lp_cell *cells = lp_table_add_row(table);
        cells[RANK] = lp_number((unsigned)member->record->rank);
        cells[HOST] = lp_text(lp_rank_host(member));
        cells[BINDING] = lp_text(member->record->binding);
        for (lp_activity activity = 0; activity < activities; activity++)
            if (!isnan(balance->seconds_each) && (activity != LP_KERNEL || sees_kernel))
                cells[SECONDS + activity] = lp_number(0);
    }
    for (unsigned row = 0; row < rows->rows->len; row++) {
        int index = lp_rank_index(profile, lp_table_get(rows, row, "rank").number);
        if (index < 0)
            continue;
        lp_cell *cells = table->rows->pdata[index];
        lp_activity activity = lp_row_activity(rows, row);
        if (activity < activities)
            cells[SECONDS + activity] = lp_table_get(rows, row, "seconds_est");
        if (activity == LP_COMPUTE)
            memcpy(cells + SECONDS + activities, (const lp_cell *)rows->rows->pdata[row] + from,
                   (rows->columns->len - from) * sizeof *cells);
    }
    add_elapsed_times(table, profile, efficiency);
    return table;
}

/* The table's columns. A group's cells lack the seconds. */
enum { OF_RANK, OF_SECONDS, OF_ACTIVITY, OF_FUNCTION, OF_FILE, OF_MODULE, HEAT_COLUMNS };
#define HEAT_KEYS "rank,activity,function"

/* One rank's rows. Those without a function take the rest of their activity. */
static GArray *heat_rows(const lp_balance *balance, const lp_table *functions)
{
    GArray *rows = g_array_new(FALSE, FALSE, HEAT_COLUMNS * sizeof(lp_cell));
    lp_cell none = lp_text(NULL), zero = lp_number(0);
    for (unsigned row = 0; row < functions->rows->len && rows->len < LP_HEAT_FUNCTIONS; row++) {
        lp_cell cells[] = {none,
                           zero,
                           lp_text(lp_activities[LP_COMPUTE].name),
                           lp_table_get(functions, row, "function"),
                           lp_table_get(functions, row, "file"),
                           lp_table_get(functions, row, "module")};
        /* A row of less would be blank. */
        if (lp_row_activity(functions, row) == LP_COMPUTE &&
            lp_table_get(functions, row, "percent").number >= 0.1)
            g_array_append_vals(rows, cells, 1);
    }
    for (lp_activity activity = 0; activity < LP_ACTIVITIES; activity++) {
        lp_cell cells[] = {none, zero, lp_text(lp_activities[activity].name), none, none, none};
        if (activity == LP_COMPUTE || balance->spent[activity] > 0)
            g_array_append_vals(rows, cells, 1);
    }
    return rows;
}

static gboolean takes(const lp_cell *row, const lp_cell *group)
{
    for (unsigned i = OF_ACTIVITY; i <= (row[OF_FUNCTION].text ? OF_MODULE : OF_ACTIVITY); i++)
        if (row[i].text != group[i - 1].text)
            return FALSE;
    return TRUE;
}

/* The table has `each` rows for a rank. */
static void add_groups(lp_table *table, unsigned each, const lp_profile *profile,
                       const lp_grouping *grouping, double seconds_each)
{
    const lp_profile_event *first = lp_profile_first(profile);
    g_autofree double *values = g_new(double, profile->events->len);
    for (unsigned i = 0; i < grouping->groups->len; i++) {
        const lp_group *group = grouping->groups->pdata[i];
        int index = lp_rank_index(profile, group->cells[OF_RANK].number);
        for (unsigned event = 0; event < profile->events->len; event++)
            values[event] = group->tallies[event].weight;
        for (unsigned j = 0; index >= 0 && j < each; j++) {
            lp_cell *row = table->rows->pdata[index * each + j];
            if (takes(row, group->cells)) {
                row[OF_SECONDS].number += seconds_each * lp_profile_value(profile, first, values);
                break;
            }
        }
    }
}

lp_table *lp_tabulate_rank_functions(const lp_question *question, const lp_balance *balance,
                                     const lp_table *functions, GError **error)
{
    const lp_profile *profile = question->profile;
    g_autoptr(GPtrArray) keys = lp_keys_expand(HEAT_KEYS, NULL);
    g_autoptr(lp_table) table = lp_table_new();
    add_key(table, "rank", LP_INTEGER);
    add_seconds(table, "seconds_est");
    for (unsigned i = 1; i < keys->len; i++)
        lp_table_add_column(table, lp_key_column(keys->pdata[i]));
    g_autoptr(GArray) rows = heat_rows(balance, functions);
    size_t row_bytes = g_array_get_element_size(rows);
    for (unsigned i = 0; i < profile->ranks->len; i++)
        for (unsigned j = 0; j < rows->len; j++) {
            lp_cell *cells = memcpy(lp_table_add_row(table), rows->data + j * row_bytes, row_bytes);
            cells[OF_RANK] = lp_number((unsigned)lp_rank_at(profile, i)->record->rank);
        }
    g_autoptr(lp_filter) everything = lp_filter_parse(NULL, NULL);
    for (unsigned start = 0; start < profile->parts->len; start += BATCH_PARTS) {
        g_autoptr(GPtrArray) parts = g_ptr_array_new();
        for (unsigned i = start; i < MIN(start + BATCH_PARTS, profile->parts->len); i++)
            g_ptr_array_add(parts, profile->parts->pdata[i]);
        lp_question batch = *question;
        batch.only_parts = parts;
        g_autoptr(lp_grouping) grouping = lp_group_samples(
            &batch,
            &(lp_group_options){
                .keys = keys, .filter = everything, .self_only = TRUE, .in_own_code = TRUE},
            error);
        if (!grouping)
            return NULL;
        add_groups(table, rows->len, profile, grouping, balance->seconds_each);
    }
    return g_steal_pointer(&table);
}
