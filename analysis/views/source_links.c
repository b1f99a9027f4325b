#include "analysis/views/source_links.h"

#include "analysis/sources/sources.h"

/* What a row of `table` has under the keys of `keyed`. */
static char *identity_of(const lp_table *keyed, const lp_table *table, unsigned row)
{
    GString *identity = g_string_new(NULL);
    for (unsigned i = 0; i < keyed->columns->len; i++) {
        const lp_column *column = lp_table_column(keyed, i);
        if (lp_column_is_key(column)) {
            lp_cell cell = lp_table_get(table, row, column->name);
            g_string_append_printf(identity, "%p %a\n", (const void *)cell.text, cell.number);
        }
    }
    return g_string_free(identity, FALSE);
}

static unsigned need_column(lp_table *table, const char *name, lp_column_type type)
{
    int found = lp_table_find(table, name);
    return found >= 0 ? (unsigned)found
                      : lp_table_add_column(table, (lp_column){.name = name, .type = type});
}

static gboolean add_hottest_lines(const lp_question *question, const lp_query *query,
                                  lp_table *table, GError **error)
{
    g_autofree char *by = g_strconcat(query->by, ",line", NULL);
    g_autoptr(lp_table) lines = lp_query_run(
        question, &(lp_query){.by = by, .where = query->where, .sort = "+percent"}, error);
    if (!lines)
        return FALSE;
    g_autoptr(GHashTable) hottest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < lines->rows->len; i++)
        if (!lp_cell_is_empty(lp_table_get(lines, i, "line")))
            g_hash_table_insert(hottest, identity_of(table, lines, i), GUINT_TO_POINTER(i + 1));
    unsigned file = need_column(table, "file", LP_TEXT),
             line = need_column(table, "line", LP_INTEGER);
    for (unsigned i = 0; i < table->rows->len; i++) {
        g_autofree char *identity = identity_of(table, table, i);
        unsigned from_1 = GPOINTER_TO_UINT(g_hash_table_lookup(hottest, identity));
        lp_cell *row = table->rows->pdata[i];
        if (from_1) {
            row[file] = lp_table_get(lines, from_1 - 1, "file");
            row[line] = lp_table_get(lines, from_1 - 1, "line");
        }
    }
    return TRUE;
}

gboolean lp_place_rows(const lp_question *question, const lp_query *query, lp_table *table,
                       GError **error)
{
    if (lp_table_find(table, "line") < 0 && !add_hottest_lines(question, query, table, error))
        return FALSE;
    unsigned file = need_column(table, "file", LP_TEXT), placeless = 0;
    for (unsigned i = 0; i < table->rows->len; i++) {
        lp_cell *row = table->rows->pdata[i];
        if (!row[file].text || lp_cell_is_empty(lp_table_get(table, i, "line"))) {
            placeless++;
            continue;
        }
        g_autofree char *found = lp_source_locate(question->source_map, row[file].text);
        row[file] = lp_text(found);
    }
    if (placeless)
        lp_note_add(table->notes, LP_ON_TABLE, LP_REMARK,
                    "Rows without a source line are left out: %u of %u.", placeless,
                    table->rows->len);
    return TRUE;
}
