#include "analysis/annotate/listing.h"

#include "analysis/query/stand_ins.h"

/* The part of a listing's time, or of its misses, from which a row is never folded. */
static const double HOT_SHARE = 0.005;

enum { LEAST_DESCRIBED_PERCENT = 1 };

static void clear_row(void *row)
{
    g_free(((lp_listing_row *)row)->text);
}

static gboolean add_to_margin(lp_listing *listing, const char *name)
{
    int found = lp_table_find(listing->table, name);
    for (unsigned i = 0; found >= 0 && i < listing->table->rows->len; i++) {
        if (!lp_cell_is_empty(lp_table_get(listing->table, i, name))) {
            g_array_append_val(listing->margin, found);
            return TRUE;
        }
    }
    return FALSE;
}

lp_listing *lp_listing_new(const lp_listing_input *input)
{
    const lp_table *table = input->table;
    lp_listing *listing = g_new(lp_listing, 1);
    *listing = (lp_listing){.table = table,
                            .margin = g_array_new(FALSE, FALSE, sizeof(unsigned)),
                            .rows = g_array_new(FALSE, FALSE, sizeof(lp_listing_row))};
    g_array_set_clear_func(listing->rows, clear_row);
    unsigned percent = lp_table_find(table, "percent");
    g_array_append_val(listing->margin, percent);
    const lp_profile_metric *stand_in = lp_stand_in_metric(input->question->profile, "ipc");
    if (!add_to_margin(listing, "ipc") && stand_in)
        add_to_margin(listing, stand_in->column);
    for (unsigned i = 0; i < table->columns->len; i++)
        if (lp_table_column(table, i)->role == LP_ROLE_MISSES)
            add_to_margin(listing, lp_table_column(table, i)->name);
    return listing;
}

void lp_listing_free(lp_listing *listing)
{
    g_array_unref(listing->margin);
    g_array_unref(listing->rows);
    g_free(listing);
}

void lp_listing_add(lp_listing *listing, lp_listing_row row)
{
    g_array_append_val(listing->rows, row);
}

static double value_at(const lp_listing *listing, unsigned row, unsigned column)
{
    const lp_cell *cells = lp_listing_at(listing, row)->cells;
    return cells ? fmax(cells[column].number, 0) : 0;
}

/* Returns the column's sum. */
static double unfold_hot_rows(lp_listing *listing, unsigned column)
{
    unsigned count = listing->rows->len;
    double sum = 0;
    for (unsigned i = 0; i < count; i++)
        sum += value_at(listing, i, column);
    for (unsigned i = 0; sum > 0 && i < count; i++)
        if (value_at(listing, i, column) >= HOT_SHARE * sum)
            for (unsigned j = i - MIN(i, LP_LISTING_CONTEXT);
                 j <= i + LP_LISTING_CONTEXT && j < count; j++)
                lp_listing_at(listing, j)->is_cold = FALSE;
    return sum;
}

/* What is shown needs the heads of its loops, and an instruction needs its source line. */
static void unfold_heads(lp_listing *listing)
{
    unsigned wanted_depth = 0;
    gboolean wants_source = FALSE;
    for (unsigned i = listing->rows->len; i-- > 0;) {
        lp_listing_row *row = lp_listing_at(listing, i);
        if (row->kind == LP_ROW_LOOP && row->depth <= wanted_depth) {
            row->is_cold = row[1].is_cold = FALSE;
            wanted_depth = row->depth - 1;
        } else if (row->kind == LP_ROW_LOOP) {
            row->is_cold = TRUE;
        } else {
            if (row->kind == LP_ROW_SOURCE && wants_source)
                row->is_cold = FALSE;
            wants_source = row->kind == LP_ROW_INSTRUCTION && (wants_source || !row->is_cold);
            wanted_depth = row->is_cold ? MIN(wanted_depth, row->depth) : row->depth;
        }
    }
}

void lp_listing_finish(lp_listing *listing)
{
    for (unsigned i = 0; i < listing->rows->len; i++) {
        lp_listing_row *row = lp_listing_at(listing, i);
        row->is_cold = row->text != NULL;
    }
    listing->percent = unfold_hot_rows(listing, g_array_index(listing->margin, unsigned, 0));
    for (unsigned i = 0; i < listing->margin->len; i++) {
        unsigned column = g_array_index(listing->margin, unsigned, i);
        if (lp_table_column(listing->table, column)->role == LP_ROLE_MISSES)
            unfold_hot_rows(listing, column);
    }
    unfold_heads(listing);
}

const lp_hot_loop *lp_listed_loop(const lp_listing_input *input, const lp_routine *routine,
                                  const lp_loop *loop)
{
    for (unsigned i = 0; input->hot_loops && i < input->hot_loops->len; i++) {
        const lp_hot_loop *hot = input->hot_loops->pdata[i];
        gboolean is_hot = hot->loop && hot->percent >= LEAST_DESCRIBED_PERCENT;
        if (hot->routine == routine && hot->loop == loop && (is_hot || hot->verdict.rule))
            return hot;
    }
    return NULL;
}

char *lp_loop_width_text(unsigned vector_bits)
{
    return vector_bits ? g_strdup_printf("%u-bit vector", vector_bits) : g_strdup("scalar");
}

static int compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void add_routines(GArray *routines, const lp_listing_input *input, lp_code *code,
                         const char *function, const char *file)
{
    g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    GHashTableIter spots;
    g_hash_table_iter_init(&spots, code->spots);
    for (void *value; g_hash_table_iter_next(&spots, NULL, &value);) {
        const lp_spot *spot = value;
        if (spot->address.text && spot->file.text == file &&
            (!function || spot->function.text == function)) {
            uint64_t address = lp_whole(spot->address.number);
            g_array_append_val(addresses, address);
            lp_binary_expect(code->binary, address);
        }
    }
    g_array_sort(addresses, compare_addresses);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GError) error = NULL;
    for (unsigned i = 0; i < addresses->len && !error; i++) {
        lp_sampled_routine found = {
            code, lp_binary_routine(code->binary, g_array_index(addresses, uint64_t, i), &error)};
        if (found.routine && found.routine->count && g_hash_table_add(seen, (void *)found.routine))
            g_array_append_val(routines, found);
    }
    if (error)
        lp_note_add(input->notes, LP_ON_NAMES, LP_REMARK, "Loops and instructions are left out: %s",
                    error->message);
}

GArray *lp_sampled_routines(const lp_listing_input *input, const char *function, const char *file,
                            const char *module)
{
    GArray *routines = g_array_new(FALSE, FALSE, sizeof(lp_sampled_routine));
    const GPtrArray *codes = lp_codes_all(input->question->profile->codes);
    for (unsigned i = 0; i < codes->len; i++) {
        lp_code *code = codes->pdata[i];
        if (code->binary && (!module || code->path.text == module))
            add_routines(routines, input, code, function, file);
    }
    return routines;
}
