#include "plots/tables/csv.h"

#include "plots/base/text.h"

#include <float.h>

enum { SIGNIFICANT_DIGITS = 6 };

static void append_text(GString *line, const char *text)
{
    gboolean quoted = strpbrk(text, ",\"\r\n") != NULL;
    if (quoted)
        g_string_append_c(line, '"');
    /* Names come from other people's binaries, and a spreadsheet would run these as formulas,
     * some even after blanks. */
    char first = text[strspn(text, " \t\r\n")];
    if (first && strchr("=+-@", first))
        g_string_append_c(line, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(line, '"');
        g_string_append_c(line, *text);
    }
    if (quoted)
        g_string_append_c(line, '"');
}

/* Never coarser than the terminal's `least_decimals`. */
static void append_real(GString *line, double number, int least_decimals)
{
    int exponent = number == 0 ? 0 : (int)floor(log10(fabs(number)));
    int decimals = MAX(SIGNIFICANT_DIGITS - 1 - exponent, least_decimals);
    if (decimals > DBL_DIG || exponent > DBL_DIG) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        g_string_append(line, g_ascii_formatd(digits, sizeof digits, "%.6g", number));
        return;
    }
    lp_append_fixed(line, number, decimals);
    if (decimals <= 0)
        return;
    size_t end = line->len;
    while (line->str[end - 1] == '0')
        end--;
    g_string_truncate(line, end - (line->str[end - 1] == '.'));
}

void lp_csv_append_cell(GString *line, const lp_column *column, lp_cell cell)
{
    if (cell.text)
        append_text(line, cell.text);
    else if (!isfinite(cell.number))
        return;
    else if (column->type == LP_INTEGER)
        lp_append_fixed(line, round(cell.number), 0);
    else
        append_real(line, cell.number, column->decimals);
}

/* `row` is NULL for the header. */
static void write_line(const lp_table *table, const lp_cell *row, GString *line, FILE *out)
{
    g_string_truncate(line, 0);
    for (unsigned i = 0; i < table->columns->len; i++) {
        const lp_column *column = lp_table_column(table, i);
        if (i > 0)
            g_string_append_c(line, ',');
        lp_csv_append_cell(line, column, row ? row[i] : (lp_cell){column->name, NAN});
    }
    /* Most readers skip a blank line, which a lone empty cell would be. */
    fputs(g_string_append(line, line->len > 0 ? "\n" : "\"\"\n")->str, out);
}

void lp_csv_write(const lp_table *table, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    write_line(table, NULL, line, out);
    for (unsigned i = 0; i < table->rows->len && !ferror(out); i++)
        write_line(table, table->rows->pdata[i], line, out);
}
