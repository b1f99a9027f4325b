#include "plots/figures/variables/source.h"

#include "analysis/sources/sources.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/figures/drawing/script.h"
#include "plots/figures/variables/code.h"

enum { MOST_HOT_LINES = 12, CONTEXT_LINES = 2, TEXT_WIDTH = 100, MOST_INDENT = 24, TAB_WIDTH = 4 };

/* Of the first event, or of any kind of miss. */
#define LEAST_HOT_SHARE 0.005

static const char *hottest_file(const lp_table *lines)
{
    enum { LEAST_FILE_PERCENT = 1 };
    g_autoptr(GHashTable) shares = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const char *hottest = NULL;
    double most = 0;
    for (unsigned row = 0; row < lines->rows->len; row++) {
        const char *file = lp_table_get(lines, row, "file").text;
        if (!file || isnan(lp_table_get(lines, row, "line").number) ||
            !lp_row_is_compute(lines, row))
            continue;
        double *share = g_hash_table_lookup(shares, file);
        if (!share)
            g_hash_table_insert(shares, (void *)file, share = g_new0(double, 1));
        *share += fmax(lp_table_get(lines, row, "percent").number, 0);
        hottest = *share > most ? file : hottest;
        most = fmax(most, *share);
    }
    return most >= LEAST_FILE_PERCENT ? hottest : NULL;
}

/* 0 unless the row is compute on a line of that file. */
static unsigned line_in(const lp_table *table, unsigned row, const char *file)
{
    double line = lp_table_get(table, row, "line").number;
    gboolean is_of_file = lp_table_get(table, row, "file").text == file;
    if (!is_of_file || !lp_row_is_compute(table, row) || !(line >= 1 && line < G_MAXINT))
        return 0;
    return (unsigned)line;
}

typedef struct {
    unsigned line;
    unsigned row; /* the hottest of the line's, or of those of the hot line that it stands near */
    double share;
} listed_line;

static int compare_shares(const void *left, const void *right)
{
    const listed_line *a = left, *b = right;
    return (a->share < b->share) - (a->share > b->share);
}

static int compare_lines(const void *left, const void *right)
{
    const listed_line *a = left, *b = right;
    return (a->line > b->line) - (a->line < b->line);
}

/* From 1; 0 if it is not listed. */
static unsigned place_of(const GArray *listing, unsigned line)
{
    for (unsigned i = 0; i < listing->len; i++)
        if (g_array_index(listing, listed_line, i).line == line)
            return i + 1;
    return 0;
}

static void add_candidates(GArray *candidates, const lp_table *table, const char *file,
                           const char *column, double weight)
{
    double total = 0;
    for (unsigned row = 0; row < table->rows->len; row++)
        total += fmax(lp_table_get(table, row, column).number, 0);

    for (unsigned row = 0; total > 0 && row < table->rows->len; row++) {
        double share = weight * lp_table_get(table, row, column).number / total;
        listed_line found = {share > 0 ? line_in(table, row, file) : 0, row, share};
        if (found.line)
            g_array_append_val(candidates, found);
    }
}

/* The hottest first. Time counts for more than misses, which may cost nothing. */
static GArray *hot_lines(const lp_report *report, const lp_table *table, const char *file)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(listed_line));
    add_candidates(candidates, table, file, "percent", 1);
    for (size_t i = 0; i < G_N_ELEMENTS(report->misses) && report->misses[i].column; i++)
        add_candidates(candidates, table, file, report->misses[i].column, 0.1);
    g_array_sort(candidates, compare_shares);

    GArray *hot = g_array_new(FALSE, FALSE, sizeof(listed_line));
    for (unsigned i = 0; i < candidates->len && hot->len < MOST_HOT_LINES; i++) {
        listed_line next = g_array_index(candidates, listed_line, i);
        if ((i == 0 || next.share >= LEAST_HOT_SHARE) && !place_of(hot, next.line))
            g_array_append_val(hot, next);
    }
    return hot;
}

static void add_context(GArray *listing, unsigned last_line)
{
    for (unsigned i = 0, hot_count = listing->len; i < hot_count; i++) {
        listed_line near = g_array_index(listing, listed_line, i);
        unsigned to = MIN(near.line + CONTEXT_LINES, last_line);

        for (near.line -= MIN(near.line - 1, CONTEXT_LINES); near.line <= to; near.line++)
            if (!place_of(listing, near.line))
                g_array_append_val(listing, near);
    }
}

static const char *text_of(const GPtrArray *source, unsigned line)
{
    return source && line <= source->len ? source->pdata[line - 1] : "";
}

static unsigned indent_of(const char *text)
{
    unsigned columns = 0;
    for (; *text == ' ' || *text == '\t'; text++)
        columns += *text == ' ' ? 1 : TAB_WIDTH;
    return columns;
}

static unsigned least_indent(const GArray *listing, const GPtrArray *source)
{
    unsigned least = G_MAXUINT;
    for (unsigned i = 0; i < listing->len; i++) {
        const char *text = text_of(source, g_array_index(listing, listed_line, i).line);
        if (text[strspn(text, " \t")])
            least = MIN(least, indent_of(text));
    }
    return least;
}

static void set_item(GString *script, const char *name, unsigned index, lp_cell value)
{
    g_autofree char *variable = g_strdup_printf("%s_%u", name, index + 1);
    if (isnan(value.number))
        lp_script_set_text(script, variable, value.text);
    else
        lp_script_set_number(script, variable, value.number);
}

static void set_texts(GString *script, const GArray *listing, const GPtrArray *source)
{
    unsigned margin = least_indent(listing, source), widest = 0;
    for (unsigned i = 0; i < listing->len; i++) {
        const char *whole = text_of(source, g_array_index(listing, listed_line, i).line);
        unsigned indent = MIN(MAX(indent_of(whole), margin) - margin, MOST_INDENT);
        g_autofree char *bare = g_strstrip(g_utf8_make_valid(whole, -1));
        g_autofree char *text = lp_shorten(bare, TEXT_WIDTH - indent);

        set_item(script, "indent", i, lp_number(indent));
        set_item(script, "text", i, (lp_cell){.text = text, .number = NAN});
        widest = MAX(widest, indent + lp_text_width(text));
    }
    lp_script_set_number(script, "text_columns", widest);
    lp_script_set_number(script, "has_text", source != NULL);
}

/* An excerpt begins after a gap in the text; without text, with each other function. */
static void set_lines(GString *script, const GArray *listing, const lp_table *table,
                      gboolean has_text)
{
    const char *previous = NULL;
    for (unsigned i = 0; i < listing->len; i++) {
        const listed_line *own = &g_array_index(listing, listed_line, i);
        const char *function = lp_table_get(table, own->row, "function").text;
        gboolean is_new =
            i == 0 || (has_text ? own[-1].line + 1 < own->line : function != previous);
        g_autofree char *name = lp_shorten_function(function ? function : "?", LP_EVENT_WIDTH);

        set_item(script, "line", i, lp_number(own->line));
        set_item(script, "function", i, lp_text(is_new ? name : NULL));
        previous = function;
    }
    lp_script_set_number(script, "listed", listing->len);
}

static void set_rows(GString *script, const GArray *listing, const lp_table *table,
                     const char *file)
{
    enum { MOST_ROWS = 400 };
    g_autoptr(GString) rows = g_string_new(NULL), places = g_string_new(NULL);
    for (unsigned row = 0, count = 0; row < table->rows->len && count < MOST_ROWS; row++) {
        unsigned place = place_of(listing, line_in(table, row, file));
        if (!place)
            continue;

        g_string_append_printf(rows, "%u ", row);
        g_string_append_printf(places, "%u ", place);
        lp_script_restate_row(script, table, row);
        count++;
    }
    lp_script_set_text(script, "rows", rows->str);
    lp_script_set_text(script, "places", places->str);
}

gboolean lp_preamble_source(GString *script, const lp_report *report, const lp_table *table)
{
    const char *file = hottest_file(table);
    if (!file || lp_percent_with_lines(table) < LP_LEAST_LINE_PERCENT)
        return FALSE;

    g_autoptr(GArray) listing = hot_lines(report, table, file);
    if (listing->len == 0)
        return FALSE;

    const char *module =
        lp_table_get(table, g_array_index(listing, listed_line, 0).row, "module").text;
    g_autoptr(GPtrArray) source =
        report->question ? lp_source_read(report->question, module, file, NULL) : NULL;
    if (source)
        add_context(listing, source->len);
    g_array_sort(listing, compare_lines);

    g_autofree char *name = lp_shorten_path(file, LP_NAME_WIDTH);
    lp_script_set_text(script, "file", name);
    set_lines(script, listing, table, source != NULL);
    set_texts(script, listing, source);
    set_rows(script, listing, table, file);
    lp_set_miss_totals(script, report, table);
    return TRUE;
}
