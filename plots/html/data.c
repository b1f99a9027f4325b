#include "plots/html/data.h"

#include "analysis/annotate/listing.h"
#include "analysis/annotate/loop_text.h"
#include "analysis/query/query.h"
#include "plots/base/text.h"

#include <zlib.h>

enum {
    TEXT_WIDTH = 400,
    MOST_SENTENCES = 200,
    MOST_LISTINGS = 50,
    LISTED_TOPIC_ROWS = 12,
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

json_t *lp_html_notes(const lp_notes *notes)
{
    g_autoptr(GPtrArray) sentences = g_ptr_array_new();
    for (unsigned i = 0; i < lp_notes_count(notes); i++)
        g_ptr_array_add(sentences, lp_notes_at(notes, i)->sentence);
    return lp_html_sentences(sentences);
}

json_t *lp_html_cell(lp_cell cell)
{
    if (cell.text || !isfinite(cell.number))
        return lp_html_text(cell.text);
    return cell.number == trunc(cell.number) && fabs(cell.number) < 0x1p63
               ? json_integer(llround(cell.number))
               : json_real(cell.number);
}

json_t *lp_html_pack(const json_t *data)
{
    g_autofree char *text = json_dumps(data, LP_HTML_JSON_FLAGS);
    if (!text)
        return json_null();

    uLongf size = compressBound(strlen(text));
    g_autofree Bytef *packed = g_malloc(size);
    if (compress(packed, &size, (const Bytef *)text, strlen(text)) != Z_OK)
        return json_null();

    g_autofree char *encoded = g_base64_encode(packed, size);
    return json_string(encoded);
}

static json_t *column_of(const lp_column *column)
{
    return json_pack("{s:o, s:b, s:i, s:b, s:b, s:b, s:b, s:b, s:o, s:s, s:b}", "name",
                     lp_html_text(column->name), "text", column->type == LP_TEXT, "decimals",
                     column->type == LP_REAL ? column->decimals : 0, "key",
                     lp_column_is_key(column), "qualifies", lp_column_qualifies(column), "share",
                     column->role == LP_ROLE_SHARE, "ratio", column->role == LP_ROLE_RATIO,
                     "inclusive", column->is_inclusive, "about", lp_html_text(column->about),
                     "unit", lp_unit_name(column->unit), "misses", column->role == LP_ROLE_MISSES);
}

static json_t *cell_in(const lp_column *column, lp_cell cell)
{
    return lp_html_cell(column->type == LP_INTEGER && !cell.text ? lp_number(round(cell.number))
                                                                 : cell);
}

static gboolean has_figures(const lp_table *table, const lp_cell *cells, const gboolean *kept)
{
    for (unsigned i = 0; i < table->columns->len; i++)
        if (kept[i] && !lp_column_is_key(lp_table_column(table, i)) && cells[i].number > 0)
            return TRUE;
    return FALSE;
}

json_t *lp_html_columns(const lp_table *table, unsigned most_rows,
                        gboolean (*keeps)(const lp_column *column, const void *data),
                        const void *data)
{
    if (!table || table->rows->len == 0)
        return json_null();
    json_t *columns = json_array(), *rows = json_array();
    g_autofree gboolean *kept = g_new0(gboolean, table->columns->len);
    for (unsigned i = 0; i < table->columns->len; i++) {
        kept[i] = !keeps || keeps(lp_table_column(table, i), data);
        if (kept[i])
            json_array_append_new(columns, column_of(lp_table_column(table, i)));
    }
    unsigned total = 0;
    for (unsigned at = 0; at < table->rows->len; at++) {
        const lp_cell *cells = table->rows->pdata[at];
        if (json_array_size(columns) < table->columns->len && !has_figures(table, cells, kept))
            continue;
        if (total++ >= most_rows)
            continue;
        json_t *row = json_array();
        for (unsigned i = 0; i < table->columns->len; i++)
            if (kept[i])
                json_array_append_new(row, cell_in(lp_table_column(table, i), cells[i]));
        json_array_append_new(rows, row);
    }
    json_t *whole = json_pack("{s:o, s:o, s:i}", "columns", columns, "rows", rows, "total", total);
    if (total > 0)
        return whole;
    json_decref(whole);
    return json_null();
}

json_t *lp_html_table(const lp_table *table, unsigned most_rows)
{
    return lp_html_columns(table, most_rows, NULL, NULL);
}

static json_t *remarks_on(const lp_hot_loop *hot)
{
    g_autoptr(GPtrArray) remarks = lp_loop_remarks(hot);
    return lp_html_sentences(remarks);
}

static json_t *listing_row_of(const lp_listing *listing, const lp_listing_row *row)
{
    json_t *values = row->cells ? json_array() : json_null();
    for (unsigned i = 0; row->cells && i < listing->margin->len; i++) {
        unsigned column = g_array_index(listing->margin, unsigned, i);
        json_array_append_new(values,
                              cell_in(lp_table_column(listing->table, column), row->cells[column]));
    }

    json_t *packed = json_pack("[i, o, o, i, b]", row->line, lp_html_text(row->text), values,
                               row->depth, row->kind == LP_ROW_LOOP);
    if (row->hot_loop)
        json_array_append_new(packed, remarks_on(row->hot_loop));
    return packed;
}

/* A listing that is too long loses its cold rows first, and then its end. */
static json_t *listing_of(const lp_listing *listing, const lp_notes *notes)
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
                     "notes", lp_html_notes(notes), "omitted", (int)(count - json_array_size(rows)),
                     "rows", rows);
}

/* Shows the column beside the source, with every line that has some of it, if one has. */
static void widen_margin(lp_listing *listing, const char *name)
{
    int column = lp_table_find(listing->table, name);
    for (unsigned i = 0; i < listing->margin->len; i++)
        if (g_array_index(listing->margin, int, i) == column)
            return;
    gboolean has_any = FALSE;
    for (unsigned i = 0; column >= 0 && i < listing->rows->len; i++) {
        lp_listing_row *row = lp_listing_at(listing, i);
        if (row->cells && row->cells[column].number > 0) {
            row->is_cold = FALSE;
            has_any = TRUE;
        }
    }
    if (has_any)
        g_array_append_val(listing->margin, column);
}

typedef struct {
    const lp_summary *summary;
    const lp_table *lines;
    GHashTable *listed;
    json_t *listings;
} library;

static gboolean has_text(const lp_listing *listing)
{
    for (unsigned i = 0; i < listing->rows->len; i++)
        if (lp_listing_at(listing, i)->kind != LP_ROW_LOOP && lp_listing_at(listing, i)->text)
            return TRUE;
    return FALSE;
}

static void add_listing(const library *all, const char *function, const char *file,
                        const char *module)
{
    /* Cells' texts are interned. */
    if (!file || !function ||
        !g_hash_table_add(all->listed, g_strdup_printf("%p %p %p", (void *)function, (void *)file,
                                                       (void *)module)))
        return;
    g_autoptr(lp_notes) notes = lp_notes_new();
    lp_listing *listing = lp_list_source(
        &(lp_listing_input){all->summary->question, all->lines, notes, all->summary->hot_loops},
        function, file, module);
    int inclusive = lp_table_find(all->lines, "percent_inclusive");
    if (inclusive >= 0)
        g_array_insert_val(listing->margin, 1, inclusive);
    const GArray *topics = all->summary->topics;
    for (unsigned i = 0; i < topics->len; i++)
        widen_margin(listing, g_array_index(topics, lp_topic, i).kind->values[0].column);
    if (has_text(listing))
        json_array_append_new(all->listings, listing_of(listing, notes));
    lp_listing_free(listing);
}

/* Of the function in a row of any table. */
static void list_row(const library *all, const lp_table *table, unsigned row)
{
    add_listing(all, lp_table_get(table, row, "function").text,
                lp_table_get(table, row, "file").text, lp_table_get(table, row, "module").text);
}

static void list_findings(const library *all)
{
    const GPtrArray *fixes = all->summary->findings->fixes;
    for (unsigned i = 0; i < fixes->len; i++) {
        const GPtrArray *places = ((const lp_fix *)fixes->pdata[i])->places;
        for (unsigned j = 0; j < MIN(places->len, LISTED_TOPIC_ROWS); j++) {
            const lp_finding *place = places->pdata[j];
            add_listing(all, place->line_function, place->file, place->module);
        }
    }

    const lp_balance *balance = all->summary->balance;
    for (unsigned i = 0; balance && i < balance->cause_count; i++)
        add_listing(all, balance->causes[i].function, balance->causes[i].file,
                    balance->causes[i].module);
}

json_t *lp_html_listings(const lp_summary *summary, GError **error)
{
    /* A listing needs one row for a line, not one for each activity. */
    g_autoptr(lp_table) joined = NULL;
    if (lp_table_find(summary->lines, "activity") >= 0 &&
        !(joined = lp_query_run(summary->question, &(lp_query){.by = "line", .in_own_code = TRUE},
                                error)))
        return NULL;
    const lp_table *lines = joined ? joined : summary->lines;
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    library all = {summary, lines, listed, json_array()};
    for (unsigned i = 0; i < lines->rows->len && g_hash_table_size(listed) < MOST_LISTINGS; i++)
        list_row(&all, lines, i);
    list_findings(&all);
    for (unsigned i = 0; i < summary->topics->len; i++) {
        const lp_table *table = g_array_index(summary->topics, lp_topic, i).table;
        for (unsigned row = 0; row < MIN(table->rows->len, LISTED_TOPIC_ROWS); row++)
            list_row(&all, table, row);
    }
    return all.listings;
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
    return json_pack(
        "{s:o, s:o, s:o, s:o}", "first", lp_html_cell(lp_number(rank_at(table, first))), "last",
        lp_html_cell(lp_number(rank_at(table, end - 1))), "seconds", seconds, "ranks", ranks);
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
