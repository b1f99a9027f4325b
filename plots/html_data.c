#include "plots/html_data.h"

#include "analysis/listing.h"
#include "analysis/query.h"
#include "plots/text.h"

enum {
    TEXT_WIDTH = 400,
    MOST_SENTENCES = 200,
    MOST_LISTINGS = 50,
    MOST_LISTING_ROWS = 300,
    MOST_HEAT_PLACES = 256,
};

json_t *lp_html_text(const char *bytes)
{
    if (!bytes)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    g_autofree char *text = lp_shorten(valid, TEXT_WIDTH);
    return json_string(text);
}

json_t *lp_html_sentences(const GPtrArray *sentences)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < MIN(sentences->len, MOST_SENTENCES); i++)
        json_array_append_new(array, json_string(lp_text(sentences->pdata[i]).text));
    if (sentences->len > MOST_SENTENCES)
        json_array_append_new(
            array, json_sprintf("%u more are left out.", sentences->len - MOST_SENTENCES));
    return array;
}

json_t *lp_html_cell(lp_cell cell)
{
    if (cell.text || !isfinite(cell.number))
        return lp_html_text(cell.text);
    return cell.number == trunc(cell.number) && fabs(cell.number) < 0x1p63
               ? json_integer(llround(cell.number))
               : json_real(cell.number);
}

static json_t *column_of(const lp_column *column)
{
    return json_pack("{s:o, s:b, s:i, s:b, s:b}", "name", lp_html_text(column->name), "text",
                     column->type == LP_TEXT, "decimals",
                     column->type == LP_REAL ? column->decimals : 0, "key", column->key,
                     "qualifies", lp_column_qualifies(column));
}

static json_t *cell_in(const lp_column *column, lp_cell cell)
{
    return lp_html_cell(column->type == LP_INTEGER && !cell.text ? lp_number(round(cell.number))
                                                                 : cell);
}

json_t *lp_html_table(const lp_table *table, unsigned most_rows)
{
    if (!table || table->rows->len == 0)
        return json_null();
    json_t *columns = json_array(), *rows = json_array();
    for (unsigned i = 0; i < table->columns->len; i++)
        json_array_append_new(columns, column_of(lp_table_column(table, i)));
    for (unsigned at = 0; at < MIN(table->rows->len, most_rows); at++) {
        const lp_cell *cells = table->rows->pdata[at];
        json_t *row = json_array();
        for (unsigned i = 0; i < table->columns->len; i++)
            json_array_append_new(row, cell_in(lp_table_column(table, i), cells[i]));
        json_array_append_new(rows, row);
    }
    return json_pack("{s:o, s:o, s:i}", "columns", columns, "rows", rows, "total",
                     table->rows->len);
}

static json_t *listing_row_of(const lp_listing *listing, const lp_listing_row *row)
{
    json_t *values = row->cells ? json_array() : json_null();
    for (unsigned i = 0; row->cells && i < listing->margin->len; i++) {
        unsigned column = g_array_index(listing->margin, unsigned, i);
        json_array_append_new(values,
                              cell_in(lp_table_column(listing->table, column), row->cells[column]));
    }
    return json_pack("[i, o, o, i, b]", row->line, lp_html_text(row->text), values, row->depth,
                     row->kind == LP_ROW_LOOP);
}

/* A listing that is too long loses its cold rows first, and then its end. */
static json_t *listing_of(const lp_listing *listing, const GPtrArray *notes)
{
    json_t *margin = json_array(), *rows = json_array();
    for (unsigned i = 0; i < listing->margin->len; i++)
        json_array_append_new(
            margin, column_of(lp_table_column(listing->table,
                                              g_array_index(listing->margin, unsigned, i))));
    unsigned count = listing->rows->len;
    for (unsigned i = 0; i < count && json_array_size(rows) < MOST_LISTING_ROWS; i++)
        if (count <= MOST_LISTING_ROWS || !lp_listing_at(listing, i)->is_cold)
            json_array_append_new(rows, listing_row_of(listing, lp_listing_at(listing, i)));
    return json_pack("{s:o, s:o, s:o, s:f, s:o, s:o, s:i, s:o}", "function",
                     lp_html_text(listing->function), "file", lp_html_text(listing->file), "module",
                     lp_html_text(listing->module), "percent", listing->percent, "margin", margin,
                     "notes", lp_html_sentences(notes), "omitted",
                     (int)(count - json_array_size(rows)), "rows", rows);
}

json_t *lp_html_listings(const lp_summary *summary, GError **error)
{
    /* A listing needs one row for a line, not one for each activity. */
    g_autoptr(lp_table) joined = NULL;
    if (lp_table_find(summary->lines, "activity") >= 0 &&
        !(joined = lp_query_run(summary->profile, &(lp_query){.by = "line"}, error)))
        return NULL;
    const lp_table *lines = joined ? joined : summary->lines;
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    json_t *listings = json_array();
    for (unsigned i = 0; i < lines->rows->len && json_array_size(listings) < MOST_LISTINGS; i++) {
        const char *function = lp_table_get(lines, i, "function").text,
                   *file = lp_table_get(lines, i, "file").text,
                   *module = lp_table_get(lines, i, "module").text;
        /* Cells' texts are interned. */
        if (!file || !g_hash_table_add(listed, g_strdup_printf("%p %p %p", (void *)function,
                                                               (void *)file, (void *)module)))
            continue;
        g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
        lp_listing *listing = lp_list_source(&(lp_listing_input){summary->profile, lines, notes},
                                             function, file, module);
        int inclusive = lp_table_find(lines, "percent_inclusive");
        if (inclusive >= 0)
            g_array_insert_val(listing->margin, 1, inclusive);
        json_array_append_new(listings, listing_of(listing, notes));
        lp_listing_free(listing);
    }
    return listings;
}

static double rank_at(const lp_table *table, unsigned row)
{
    return lp_table_get(table, row, "rank").number;
}

/* Of the rows from `first` to before `end`, which come `width` to a rank. */
static json_t *heat_place(const lp_table *table, unsigned first, unsigned end, unsigned width)
{
    json_t *seconds = json_array(), *ranks = json_array();
    for (unsigned label = 0; label < width; label++) {
        unsigned slowest = first + label;
        double most = NAN;
        for (unsigned row = first + label; row < end; row += width) {
            double time = lp_table_get(table, row, "seconds_est").number;
            if (isnan(most) || time > most) {
                most = time;
                slowest = row;
            }
        }
        json_array_append_new(seconds, lp_html_cell(lp_number(most)));
        json_array_append_new(ranks, lp_html_cell(lp_number(rank_at(table, slowest))));
    }
    return json_pack("{s:i, s:i, s:o, s:o}", "first", (int)rank_at(table, first), "last",
                     (int)rank_at(table, end - 1), "seconds", seconds, "ranks", ranks);
}

json_t *lp_html_heat_map(const lp_table *rank_functions)
{
    const lp_table *table = rank_functions;
    if (!table || table->rows->len == 0)
        return json_null();
    unsigned count = table->rows->len, width = 1;
    while (width < count && rank_at(table, width) == rank_at(table, 0))
        width++;
    json_t *labels = json_array(), *places = json_array();
    for (unsigned i = 0; i < width; i++)
        json_array_append_new(labels, json_pack("{s:o, s:o}", "function",
                                                lp_html_cell(lp_table_get(table, i, "function")),
                                                "activity",
                                                lp_html_cell(lp_table_get(table, i, "activity"))));
    unsigned step = (count / width + MOST_HEAT_PLACES - 1) / MOST_HEAT_PLACES * width;
    for (unsigned first = 0; first < count; first += step)
        json_array_append_new(places, heat_place(table, first, MIN(first + step, count), width));
    return json_pack("{s:o, s:o}", "labels", labels, "places", places);
}
