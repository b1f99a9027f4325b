#include "analysis/base/table.h"

#include "recording/intern.h"

lp_table *lp_table_new(void)
{
    lp_table *table = g_new0(lp_table, 1);
    table->columns = g_array_new(FALSE, FALSE, sizeof(lp_column));
    table->indexes = g_hash_table_new(g_str_hash, g_str_equal);
    table->rows = g_ptr_array_new_with_free_func(g_free);
    table->notes = lp_notes_new();
    return table;
}

void lp_table_free(lp_table *table)
{
    g_array_unref(table->columns);
    g_hash_table_unref(table->indexes);
    g_ptr_array_unref(table->rows);
    lp_notes_free(table->notes);
    g_free(table);
}

unsigned lp_table_add_column(lp_table *table, lp_column column)
{
    unsigned index = table->columns->len;
    column.name = lp_text(column.name).text;
    column.about = column.about ? lp_text(column.about).text : column.name;
    g_array_append_val(table->columns, column);
    if (column.name && !g_hash_table_contains(table->indexes, column.name))
        g_hash_table_insert(table->indexes, (void *)column.name, GUINT_TO_POINTER(index + 1));
    for (unsigned i = 0; i < table->rows->len; i++) {
        lp_cell *row = g_renew(lp_cell, table->rows->pdata[i], index + 1);
        row[index] = lp_number(NAN);
        table->rows->pdata[i] = row;
    }
    return index;
}

lp_cell *lp_table_add_row(lp_table *table)
{
    lp_cell *row = g_new(lp_cell, table->columns->len);
    for (unsigned i = 0; i < table->columns->len; i++)
        row[i] = lp_number(NAN);
    g_ptr_array_add(table->rows, row);
    return row;
}

int lp_table_find(const lp_table *table, const char *name)
{
    int found = GPOINTER_TO_INT(g_hash_table_lookup(table->indexes, name)) - 1;
    for (unsigned i = 0; found < 0 && i < table->columns->len; i++)
        if (g_ascii_strcasecmp(lp_table_column(table, i)->name, name) == 0)
            found = (int)i;
    return found;
}

int lp_table_find_role(const lp_table *table, lp_role role)
{
    for (unsigned i = 0; i < table->columns->len; i++)
        if (lp_table_column(table, i)->role == role)
            return (int)i;
    return -1;
}

lp_cell lp_table_get(const lp_table *table, unsigned row, const char *name)
{
    int column = lp_table_find(table, name);
    return column < 0 ? lp_number(NAN) : ((lp_cell *)table->rows->pdata[row])[column];
}

typedef struct {
    unsigned column;
    int direction;
} ordering;

static int compare_rows(const void *left, const void *right, void *data)
{
    const ordering *order = data;
    lp_cell a = (*(lp_cell *const *)left)[order->column];
    lp_cell b = (*(lp_cell *const *)right)[order->column];
    if (lp_cell_is_empty(a) || lp_cell_is_empty(b))
        return lp_cell_is_empty(a) - lp_cell_is_empty(b);
    if (a.number < b.number || a.number > b.number)
        return a.number < b.number ? -order->direction : order->direction;
    return a.text == b.text ? 0 : order->direction * g_strcmp0(a.text, b.text);
}

void lp_table_sort(lp_table *table, unsigned column, gboolean descending)
{
    g_ptr_array_sort_with_data(table->rows, compare_rows, &(ordering){column, descending ? -1 : 1});
}

double lp_table_samples(const lp_table *table, const char *event)
{
    g_autofree char *column = g_strconcat(event, "_samples", NULL);
    double samples = 0;
    for (unsigned row = 0; row < table->rows->len; row++)
        samples += fmax(lp_table_get(table, row, column).number, 0);
    return samples;
}

void lp_table_keep_top(lp_table *table, unsigned rows)
{
    if (rows < table->rows->len)
        g_ptr_array_set_size(table->rows, (int)rows);
}

lp_cell lp_text(const char *bytes)
{
    if (!bytes)
        return lp_number(NAN);
    const char *plain_end = bytes;
    while (g_ascii_isprint(*plain_end))
        plain_end++;
    if (!*plain_end)
        return (lp_cell){lp_intern_text(bytes), NAN};
    /* Bytes that are no UTF-8 become %XX, which keeps different names apart. */
    char ascii[128] = "";
    for (size_t i = 1; i < sizeof ascii; i++)
        ascii[i - 1] = (char)i;
    g_autofree char *text = g_uri_escape_string(bytes, ascii, TRUE);
    for (char *at = text; *at; at = g_utf8_next_char(at))
        if (g_unichar_iscntrl(g_utf8_get_char(at)))
            memset(at, ' ', g_utf8_next_char(at) - at);
    return (lp_cell){lp_intern_text(text), NAN};
}

char *lp_count_text(double count)
{
    if (!isfinite(count))
        return g_strdup("-");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%.0f", round(count) + 0.0); /* the sum turns -0 into 0 */
    for (gssize at = (gssize)text->len - 3; at > (text->str[0] == '-'); at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, FALSE);
}

GBytes *lp_cells_key(const lp_cell *cells, unsigned count)
{
    lp_cell *plain = g_new(lp_cell, count);

    /* NANs differ in their bits. */
    for (unsigned i = 0; i < count; i++)
        plain[i] = (lp_cell){cells[i].text, isnan(cells[i].number) ? -1 : cells[i].number};
    return g_bytes_new_take(plain, count * sizeof *plain);
}
