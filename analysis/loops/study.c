#include "analysis/loops/study.h"

#include "analysis/loops/inquiry.h"
#include "analysis/loops/rates.h"
#include "analysis/sources/loop_places.h"

#include <stddef.h>

/* A row may hold several copies of a loop. One of them speaks for it if it has so much of its time.
 */
#define LEADING_SHARE 0.9

#define FIGURE(name) offsetof(lp_loop_figures, name)

static const struct {
    lp_column column;
    size_t figure;
    gboolean is_of_whole_row;
} figure_columns[] = {
    {{.name = "stride_bytes", .type = LP_INTEGER, .unit = LP_UNIT_BYTES},
     FIGURE(stride_bytes),
     FALSE},
    {{.name = "trip_count_est", .type = LP_INTEGER, .provenance = LP_BY_MODEL},
     FIGURE(trip_count),
     TRUE},
    {{.name = "footprint_bytes_est",
      .type = LP_INTEGER,
      .unit = LP_UNIT_BYTES,
      .provenance = LP_BY_MODEL},
     FIGURE(footprint_bytes),
     TRUE},
    {{.name = "flops_per_iteration", .type = LP_INTEGER, .quiet = TRUE},
     FIGURE(flops_per_iteration),
     FALSE},
    {{.name = "bytes_per_iteration", .type = LP_INTEGER, .unit = LP_UNIT_BYTES, .quiet = TRUE},
     FIGURE(bytes_per_iteration),
     FALSE},
    {{.name = "flops_per_byte",
      .type = LP_REAL,
      .decimals = 2,
      .role = LP_ROLE_RATIO,
      .quiet = TRUE},
     FIGURE(flops_per_byte),
     FALSE},
    {{.name = "iterations_est", .type = LP_INTEGER, .provenance = LP_BY_MODEL, .quiet = TRUE},
     FIGURE(iterations),
     TRUE},
    {{.name = "cycles_per_iteration_est",
      .type = LP_REAL,
      .decimals = 1,
      .role = LP_ROLE_RATIO,
      .provenance = LP_BY_MODEL},
     FIGURE(cycles_per_iteration),
     TRUE},
    {{.name = "least_cycles_per_iteration_est",
      .type = LP_REAL,
      .decimals = 1,
      .role = LP_ROLE_RATIO,
      .provenance = LP_BY_MODEL},
     FIGURE(least_cycles_per_iteration),
     FALSE},
    {{.name = "gflops_est",
      .type = LP_REAL,
      .decimals = 2,
      .role = LP_ROLE_RATIO,
      .provenance = LP_BY_MODEL},
     FIGURE(gflops),
     TRUE},
    {{.name = "gb_per_s_est",
      .type = LP_REAL,
      .decimals = 1,
      .role = LP_ROLE_RATIO,
      .provenance = LP_BY_MODEL},
     FIGURE(gb_per_s),
     TRUE},
};

GPtrArray *lp_study_loops(const lp_question *question, char *const *where, GError **error)
{
    if (!question->profile->tells_code)
        return g_ptr_array_new();

    g_autoptr(GPtrArray) no_keys = g_ptr_array_new();
    g_autoptr(lp_inquiry) inquiry =
        lp_inquiry_new(question, &(lp_query){.where = where}, no_keys, NULL, error);
    if (!inquiry)
        return NULL;

    const GPtrArray *slices = lp_inquiry_slices(inquiry);
    return slices->len ? lp_inquire(inquiry, slices->pdata[0]) : g_ptr_array_new();
}

/* The keys that tell loops apart, in the order of lp_loop_cells; and the module. */
static const char *const loop_keys[] = {"loop",        "function",   "depth",
                                        "vector_bits", "arithmetic", "module"};
enum { LOOP_KEYS = G_N_ELEMENTS(loop_keys) };

/* The other keys of a table by loop. NULL if its rows are not whole loops. */
static GPtrArray *slicing_keys(const char *by)
{
    g_autoptr(GPtrArray) all = by ? lp_keys_expand(by, NULL) : NULL;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    gboolean has_loop = FALSE;

    for (unsigned i = 0; all && i < all->len; i++) {
        const lp_key *key = all->pdata[i];
        gboolean is_of_whole_loop = key->needs & LP_NEEDS_LOOP ||
                                    key == lp_key_find("module", NULL) ||
                                    key == lp_key_find("activity", NULL);

        has_loop |= key == lp_key_find("loop", NULL);
        if (!is_of_whole_loop && key->needs & (LP_NEEDS_MODULE | LP_NEEDS_DETAIL))
            return NULL;
        if (!is_of_whole_loop)
            g_ptr_array_add(others, (void *)key);
    }
    return has_loop ? g_steal_pointer(&others) : NULL;
}

static GHashTable *index_rows(const lp_table *table, const GPtrArray *keys)
{
    GHashTable *rows =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autofree lp_cell *cells = g_new(lp_cell, LOOP_KEYS + keys->len);

    /* Backwards, so that of two activities the larger is left. */
    for (unsigned row = table->rows->len; row-- > 0;) {
        for (unsigned i = 0; i < LOOP_KEYS; i++)
            cells[i] = lp_table_get(table, row, loop_keys[i]);
        for (unsigned i = 0; i < keys->len; i++)
            cells[LOOP_KEYS + i] = lp_table_get(table, row, ((const lp_key *)keys->pdata[i])->name);
        g_hash_table_insert(rows, lp_cells_key(cells, LOOP_KEYS + keys->len),
                            table->rows->pdata[row]);
    }
    return rows;
}

static lp_cell *row_of(const lp_question *question, GHashTable *rows, const lp_hot_loop *hot,
                       const lp_slice *slice, unsigned slice_width)
{
    const lp_instruction *within = hot->verdict.culprit;
    for (unsigned i = 0; !within && hot->loop && i < hot->routine->count; i++)
        if (hot->routine->instructions[i].loop == hot->loop)
            within = &hot->routine->instructions[i];

    uint64_t offset;
    if (!within || !lp_binary_offset(hot->code->binary, within->address, &offset))
        return NULL;

    lp_loop_cells own = lp_code_loop(question, hot->code, offset);
    const lp_cell first[LOOP_KEYS] = {own.loop,        own.function,   own.depth,
                                      own.vector_bits, own.arithmetic, hot->code->path};
    g_autofree lp_cell *cells = g_new(lp_cell, LOOP_KEYS + slice_width);
    memcpy(cells, first, sizeof first);
    memcpy(cells + LOOP_KEYS, slice->cells, slice_width * sizeof *cells);

    g_autoptr(GBytes) key = lp_cells_key(cells, LOOP_KEYS + slice_width);
    return g_hash_table_lookup(rows, key);
}

/* Where the new columns are in the table. A figure that the counters give under its name has -1. */
typedef struct {
    unsigned cause, access;
    int figures[G_N_ELEMENTS(figure_columns)];
} column_places;

static void fill_row(lp_cell *row, const column_places *places, const lp_hot_loop *hottest,
                     double row_percent)
{
    double share = row_percent > 0 ? hottest->percent / row_percent : 1;

    row[places->cause] = lp_text(hottest->verdict.rule);
    row[places->access] = lp_text(hottest->figures.access);
    for (size_t i = 0; i < G_N_ELEMENTS(figure_columns); i++) {
        double figure =
            *(const double *)((const char *)&hottest->figures + figure_columns[i].figure);

        if (figure_columns[i].figure == FIGURE(iterations))
            figure /= share;
        if (figure_columns[i].column.type == LP_INTEGER)
            figure = rint(figure);
        if (figure_columns[i].is_of_whole_row && share < LEADING_SHARE)
            figure = NAN;
        if (places->figures[i] >= 0)
            row[places->figures[i]] = lp_number(figure);
    }
}

static void fill_slice(const GPtrArray *loops, lp_cell **rows, const column_places *places)
{
    g_autoptr(GHashTable) percents = g_hash_table_new_full(NULL, NULL, NULL, g_free);

    /* The hottest comes last, with the sum of its row. */
    for (unsigned i = loops->len; i-- > 0;) {
        const lp_hot_loop *hot = loops->pdata[i];
        if (!rows[i])
            continue;

        double *sum = g_hash_table_lookup(percents, rows[i]);
        if (!sum)
            g_hash_table_insert(percents, rows[i], sum = g_new0(double, 1));
        *sum += hot->percent;
        fill_row(rows[i], places, hot, *sum);
    }
}

static column_places add_columns(lp_table *table)
{
    column_places places;

    places.cause = lp_table_add_column(
        table, (lp_column){.name = "cause", .detail = TRUE, .is_telling = TRUE});
    places.access = lp_table_add_column(
        table, (lp_column){.name = "access", .detail = TRUE, .is_telling = TRUE});
    for (size_t i = 0; i < G_N_ELEMENTS(figure_columns); i++) {
        lp_column column = figure_columns[i].column;
        gboolean is_taken = lp_table_find(table, column.name) >= 0;

        column.detail = column.is_telling = TRUE;
        places.figures[i] = is_taken ? -1 : (int)lp_table_add_column(table, column);
    }
    return places;
}

static gboolean add_loop_figures(lp_table *table, const lp_question *question,
                                 const lp_query *query, const GPtrArray *keys, GPtrArray **studied,
                                 GError **error)
{
    g_autoptr(lp_inquiry) inquiry = lp_inquiry_new(question, query, keys, table->notes, error);
    if (!inquiry)
        return FALSE;

    column_places places = add_columns(table);
    g_autoptr(GHashTable) by_cells = index_rows(table, keys);
    const GPtrArray *slices = lp_inquiry_slices(inquiry);
    for (unsigned i = 0; i < slices->len; i++) {
        g_autoptr(GPtrArray) loops = lp_inquire(inquiry, slices->pdata[i]);
        g_autofree lp_cell **rows = g_new0(lp_cell *, loops->len + 1);

        for (unsigned j = 0; j < loops->len; j++)
            rows[j] = row_of(question, by_cells, loops->pdata[j], slices->pdata[i], keys->len);
        fill_slice(loops, rows, &places);
        if (studied && keys->len == 0)
            *studied = g_steal_pointer(&loops);
    }
    return TRUE;
}

/* The table is of use without them. */
static void add_rates(lp_table *table, const lp_question *question, const lp_query *query)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) loops = lp_study_loops(question, query->where, &error);
    if (!loops || !lp_add_loop_rates(table, question, query, loops, &error))
        lp_note_add(table->notes, LP_ON_EVENTS, LP_REMARK, "No rates are estimated from loops: %s.",
                    error->message);
}

lp_table *lp_query_and_study(const lp_question *question, const lp_query *query, GPtrArray **loops,
                             GError **error)
{
    g_autoptr(GPtrArray) keys = slicing_keys(query->by);
    gboolean wants_rates = question->profile->from_loops->len > 0;
    if ((!keys && !wants_rates) || !question->profile->tells_code)
        return lp_query_run(question, query, error);

    /* It may be sorted by one of the new columns. */
    lp_query unsorted = *query;
    unsorted.sort = NULL;
    g_autoptr(lp_table) table = lp_query_run(question, &unsorted, error);
    if (!table || (keys && !add_loop_figures(table, question, query, keys, loops, error)))
        return NULL;
    if (!keys)
        add_rates(table, question, query);

    return !query->sort || lp_sort_by(table, query->sort, error) ? g_steal_pointer(&table) : NULL;
}

lp_table *lp_query_with_loops(const lp_question *question, const lp_query *query, GError **error)
{
    return lp_query_and_study(question, query, NULL, error);
}
