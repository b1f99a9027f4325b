#include "plots/tables/json.h"

#include "plots/tables/csv.h"

#include <float.h>
#include <jansson.h>

static json_t *string_of(const char *bytes)
{
    g_autofree char *text = g_utf8_make_valid(bytes, -1);
    return json_string(text);
}

static json_t *value_of(const lp_column *column, lp_cell cell)
{
    if (cell.text)
        return json_string(cell.text);
    if (!isfinite(cell.number))
        return json_null();
    if (column->type == LP_INTEGER && fabs(cell.number) < 0x1p63)
        return json_integer(llround(cell.number));
    g_autoptr(GString) rounded = g_string_new(NULL);
    lp_csv_append_cell(rounded, column, cell);
    return json_real(g_ascii_strtod(rounded->str, NULL));
}

/* Takes the value. */
static void write_value(const char *before, json_t *value, FILE *out)
{
    fputs(before, out);
    json_dumpf(value, out, JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(DBL_DIG));
    json_decref(value);
}

static json_t *object_of(const lp_table *table, const json_t *names, const lp_cell *row)
{
    json_t *object = json_object();
    for (unsigned i = 0; i < table->columns->len; i++)
        json_object_set_new_nocheck(object, json_string_value(json_array_get(names, i)),
                                    value_of(lp_table_column(table, i), row[i]));
    return object;
}

static json_t *names_of(const lp_table *table)
{
    json_t *names = json_array();
    for (unsigned i = 0; i < table->columns->len; i++)
        json_array_append_new(names, string_of(lp_table_column(table, i)->name));
    return names;
}

static void write_rows(const char *name, const lp_table *table, FILE *out)
{
    json_t *names = names_of(table);
    fprintf(out, ",\n \"%s\": [", name);
    for (unsigned i = 0; i < table->rows->len && !ferror(out); i++)
        write_value(i > 0 ? ",\n  " : "\n  ", object_of(table, names, table->rows->pdata[i]), out);
    fputc(']', out);
    json_decref(names);
}

void lp_json_write_with(const lp_table *table, const lp_json_member *more, FILE *out)
{
    json_t *notes = json_array();
    for (unsigned i = 0; i < lp_notes_count(table->notes); i++)
        json_array_append_new(notes, string_of(lp_notes_at(table->notes, i)->sentence));

    write_value("{\"columns\": ", names_of(table), out);
    write_rows("rows", table, out);
    for (; more->name; more++)
        write_rows(more->name, more->table, out);
    write_value(",\n \"notes\": ", notes, out);
    fputs("}\n", out);
}

void lp_json_write(const lp_table *table, FILE *out)
{
    lp_json_write_with(table, &(lp_json_member){0}, out);
}
