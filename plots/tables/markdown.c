#include "plots/tables/markdown.h"

#include "plots/tables/cell_text.h"

/* GitHub finds mentions and links after it has read the escapes; a word joiner breaks them. */
static void put_text(FILE *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        gboolean in_word = at > text && g_ascii_isalnum(at[-1]) && g_ascii_isalnum(at[1]);
        if (strchr("\\`*[]<>|&~#$!", *at) || (*at == '_' && !in_word))
            fputc('\\', out);
        fputc(*at, out);
        if (*at == '@' || (*at == '#' && g_ascii_isdigit(at[1])) || g_str_has_prefix(at, "://") ||
            g_str_has_prefix(at, "ww."))
            fputs("&#x2060;", out);
    }
}

void lp_markdown_paragraph(FILE *out, const char *text)
{
    put_text(out, text);
    fputc('\n', out);
}

static gboolean is_shown(const lp_table *table, unsigned index)
{
    gboolean shown = !lp_table_column(table, index)->detail;
    for (unsigned i = 0; !shown && i < table->rows->len; i++)
        shown = !lp_cell_is_empty(((const lp_cell *)table->rows->pdata[i])[index]);
    return shown && !lp_table_column(table, index)->quiet;
}

void lp_markdown_write(const lp_table *table, FILE *out)
{
    g_autofree gboolean *shown = g_new(gboolean, table->columns->len);
    g_autoptr(GString) rule = g_string_new("|\n");
    for (unsigned i = 0; i < table->columns->len; i++) {
        if (!(shown[i] = is_shown(table, i)))
            continue;
        fputs("| ", out);
        put_text(out, lp_table_column(table, i)->name);
        fputc(' ', out);
        g_string_append(rule, lp_table_column(table, i)->type == LP_TEXT ? "|---" : "|--:");
    }
    fprintf(out, "%s|\n", rule->str);
    for (unsigned row = 0; row < table->rows->len && !ferror(out); row++) {
        for (unsigned i = 0; i < table->columns->len; i++) {
            if (!shown[i])
                continue;
            g_autofree char *text = lp_cell_text(lp_table_column(table, i),
                                                 ((const lp_cell *)table->rows->pdata[row])[i]);
            fputs("| ", out);
            put_text(out, text);
            fputc(' ', out);
        }
        fputs("|\n", out);
    }
    for (unsigned i = 0; i < lp_notes_count(table->notes); i++) {
        fputc('\n', out);
        lp_markdown_paragraph(out, lp_notes_at(table->notes, i)->sentence);
    }
}
