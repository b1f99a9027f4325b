#include "analysis/annotate/annotation_table.h"

#include <inttypes.h>

static const lp_column places[] = {
    {"kind", LP_TEXT, .role = LP_ROLE_KEY},    {"function", LP_TEXT, .role = LP_ROLE_KEY},
    {"file", LP_TEXT, .role = LP_ROLE_KEY},    {"line", LP_INTEGER, .role = LP_ROLE_KEY},
    {"address", LP_TEXT, .role = LP_ROLE_KEY}, {"depth", LP_INTEGER, .role = LP_ROLE_KEY},
    {"text", LP_TEXT, .role = LP_ROLE_KEY},
};

static const lp_column of_loops[] = {
    {"array", LP_TEXT, .detail = TRUE},
    {"access", LP_TEXT, .detail = TRUE},
    {"stride_bytes", LP_INTEGER, .unit = LP_UNIT_BYTES, .detail = TRUE},
    {"trip_count_est", LP_INTEGER, .detail = TRUE},
    {"footprint_bytes_est", LP_INTEGER, .unit = LP_UNIT_BYTES, .detail = TRUE},
    {"flops_per_iteration", LP_REAL, 1, .detail = TRUE},
    {"bytes_per_iteration", LP_REAL, 1, .detail = TRUE},
    {"cycles_per_iteration_est", LP_REAL, 1, .detail = TRUE},
    {"least_cycles_per_iteration_est", LP_REAL, 1, .detail = TRUE},
    {"gflops_est", LP_REAL, 2, .detail = TRUE},
    {"gb_per_s_est", LP_REAL, 2, .detail = TRUE},
    {"cause", LP_TEXT, .detail = TRUE},
    {"speedup_est", LP_REAL, 1, .detail = TRUE},
    {"evidence", LP_TEXT, .role = LP_ROLE_PROSE, .detail = TRUE},
    {"advice", LP_TEXT, .role = LP_ROLE_PROSE, .detail = TRUE},
};

/* In the last row. */
static void set(lp_table *table, const char *column, lp_cell cell)
{
    lp_cell *row = table->rows->pdata[table->rows->len - 1];
    row[lp_table_find(table, column)] = cell;
}

static void set_loop(lp_table *table, const lp_hot_loop *hot)
{
    const lp_loop_figures *figures = &hot->figures;
    if (hot->loop) {
        set(table, "access", lp_text(figures->access));
        set(table, "stride_bytes", lp_number(figures->stride_bytes));
        set(table, "trip_count_est", lp_number(figures->trip_count));
        set(table, "footprint_bytes_est", lp_number(figures->footprint_bytes));
        set(table, "flops_per_iteration", lp_number(figures->flops_per_iteration));
        set(table, "bytes_per_iteration", lp_number(figures->bytes_per_iteration));
        set(table, "cycles_per_iteration_est", lp_number(figures->cycles_per_iteration));
        set(table, "least_cycles_per_iteration_est",
            lp_number(figures->least_cycles_per_iteration));
        set(table, "gflops_est", lp_number(figures->gflops));
        set(table, "gb_per_s_est", lp_number(figures->gb_per_s));
    }

    set(table, "evidence", lp_text(hot->verdict.evidence));
    if (hot->verdict.rule) {
        set(table, "cause", lp_text(hot->verdict.rule));
        set(table, "speedup_est", lp_number(hot->verdict.speedup));
        set(table, "advice", lp_text(hot->verdict.advice));
    }
}

static void set_instruction(lp_table *table, const lp_listing_row *row)
{
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, row->address);
    set(table, "address", lp_text(address));
    if (!row->access)
        return;

    set(table, "array", lp_text(row->access->array));
    set(table, "access", lp_text(row->access->pattern));
    set(table, "stride_bytes", lp_number(row->access->stride_bytes));
}

static const lp_column *margin_column(const lp_listing *listing, unsigned index)
{
    return lp_table_column(listing->table, g_array_index(listing->margin, unsigned, index));
}

static void begin_row(lp_table *table, const lp_listing *listing, const char *kind)
{
    lp_table_add_row(table);
    set(table, "kind", lp_text(kind));
    set(table, "function", lp_text(listing->function));
    set(table, "file", lp_text(listing->file));
}

static void add_row(lp_table *table, const lp_listing *listing, const lp_listing_row *row)
{
    static const char *const kinds[] = {
        [LP_ROW_SOURCE] = "source", [LP_ROW_INSTRUCTION] = "instruction", [LP_ROW_LOOP] = "loop"};
    begin_row(table, listing, kinds[row->kind]);
    if (row->file)
        set(table, "file", lp_text(row->file));
    set(table, "line", lp_number(row->line ? row->line : NAN));
    set(table, "depth", lp_number(row->depth));
    set(table, "text", lp_text(row->text));

    for (unsigned i = 0; row->cells && i < listing->margin->len; i++)
        set(table, margin_column(listing, i)->name,
            row->cells[g_array_index(listing->margin, unsigned, i)]);
    if (row->kind == LP_ROW_INSTRUCTION)
        set_instruction(table, row);
    if (row->hot_loop)
        set_loop(table, row->hot_loop);
}

static void add_columns(lp_table *table, const GPtrArray *listings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        lp_table_add_column(table, places[i]);

    for (unsigned i = 0; i < listings->len; i++) {
        const lp_listing *listing = listings->pdata[i];
        for (unsigned j = 0; j < listing->margin->len; j++)
            if (lp_table_find(table, margin_column(listing, j)->name) < 0)
                lp_table_add_column(table, *margin_column(listing, j));
    }

    for (size_t i = 0; i < G_N_ELEMENTS(of_loops); i++)
        lp_table_add_column(table, of_loops[i]);
}

lp_table *lp_tabulate_annotation(const lp_annotation *annotation)
{
    lp_table *table = lp_table_new();
    add_columns(table, annotation->listings);

    for (unsigned i = 0; i < annotation->listings->len; i++) {
        const lp_listing *listing = annotation->listings->pdata[i];
        if (listing->outside_loops) {
            begin_row(table, listing, "function");
            set_loop(table, listing->outside_loops);
        }
        for (unsigned j = 0; j < listing->rows->len; j++)
            add_row(table, listing, lp_listing_at(listing, j));
    }
    lp_notes_copy(table->notes, annotation->notes, LP_REMARK, NULL);
    return table;
}
