#include "plots/figures/variables/stalls.h"

#include "analysis/summary/report.h"
#include "plots/figures/drawing/script.h"

enum { MOST_ROWS = 8, MOST_PARTS = 7 };

typedef struct {
    const char *column, *name, *colour;
    const char *whole; /* the column that it splits, and replaces if every row has it; or NULL */
} part;

static const struct {
    const char *title;
    part parts[MOST_PARTS + 1];
} stacks[] = {
    {"Top-down: shares of the issue slots (%)",
     {{"retiring", "Retiring", "#0072b2", NULL},
      {"bad_speculation", "Bad speculation", "#444444", NULL},
      {"frontend_bound", "Front end", "#999999", NULL},
      {"backend_bound", "Back end", "#c1272d", NULL},
      {"memory_bound", "Back end: memory", "#c1272d", "backend_bound"},
      {"core_bound", "Back end: core", "#f0a3a0", "backend_bound"},
      {"smt_contention", "Other thread", "#dcdcdc", NULL}}},
    {"Shares of the cycles that stalled (%)",
     {{"frontend_stall_share", "Front end", "#999999", NULL},
      {"backend_stall_share", "Back end", "#c1272d", NULL}}},
    {"Shares of the cycles that waited for data (%)",
     {{"l1_stall_share", "L1", "#f9d3d1", NULL},
      {"l2_stall_share", "L2", "#f0a3a0", NULL},
      {"l3_stall_share", "L3", "#e4736f", NULL},
      {"memory_stall_share", "Memory", "#c1272d", NULL},
      {"load_stall_share", "Loads", "#c1272d", NULL},
      {"store_stall_share", "Stores", "#6e1216", NULL}}},
};

static unsigned count_measured(const lp_table *table, const GArray *rows, const char *column)
{
    unsigned count = 0;
    for (unsigned i = 0; i < rows->len; i++)
        count += !isnan(lp_table_get(table, g_array_index(rows, unsigned, i), column).number);
    return count;
}

/* The table has its hottest rows first. The stalls of spinning say nothing of the program. */
static GArray *choose_rows(const lp_table *table, const part *parts)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (unsigned row = 0; row < MIN(table->rows->len, MOST_ROWS); row++) {
        gboolean has_share = FALSE;
        for (const part *p = parts; p->column; p++)
            has_share |= lp_table_get(table, row, p->column).number > 0;

        gboolean is_waiting = lp_activities[lp_row_activity(table, row)].label != NULL;
        if (has_share && !is_waiting && !lp_row_is_own(table, row))
            g_array_append_val(rows, row);
    }
    return rows;
}

static gboolean is_split(const lp_table *table, const GArray *rows, const part *parts,
                         const char *whole)
{
    unsigned pieces = 0;
    for (const part *p = parts; p->column; p++) {
        if (g_strcmp0(p->whole, whole) != 0)
            continue;
        if (count_measured(table, rows, p->column) < count_measured(table, rows, whole))
            return FALSE;
        pieces++;
    }
    return pieces > 0;
}

static void set_joined(GString *script, const char *stem, const char *suffix, const char *text)
{
    g_autofree char *variable = g_strjoin("_", stem, suffix, NULL);
    lp_script_set_text(script, variable, text);
}

static void set_stack(GString *script, const char *number, const lp_table *table,
                      const GArray *rows, const part *parts)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    for (const part *p = parts; p->column; p++) {
        gboolean is_drawn = p->whole ? is_split(table, rows, parts, p->whole)
                                     : !is_split(table, rows, parts, p->column);
        if (!is_drawn || count_measured(table, rows, p->column) == 0)
            continue;

        g_string_append_printf(columns, "%s ", p->column);
        set_joined(script, p->column, "name", p->name);
        set_joined(script, p->column, "colour", p->colour);
    }
    set_joined(script, "stack_columns", number, columns->str);

    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < rows->len; i++)
        g_string_append_printf(list, "%u ", g_array_index(rows, unsigned, i));
    set_joined(script, "stack_rows", number, list->str);
}

void lp_set_stall_stacks(GString *script, const lp_table *table)
{
    unsigned count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        g_autoptr(GArray) rows = choose_rows(table, stacks[i].parts);
        if (rows->len == 0)
            continue;

        g_autofree char *number = g_strdup_printf("%u", ++count);
        set_joined(script, "stack_title", number, stacks[i].title);
        set_stack(script, number, table, rows, stacks[i].parts);
    }
    lp_script_set_number(script, "stacks", count);
}
