#include "plots/console/annotation.h"

#include "analysis/annotate/loop_text.h"
#include "plots/base/footnotes.h"
#include "plots/base/label.h"
#include "plots/base/text.h"
#include "plots/tables/cell_text.h"

/* A fold takes a row itself. */
enum { SHORTEST_FOLD = 3 };

enum { MOST_SOURCE_ROWS = 4 };

enum { INSTRUCTION_WIDTH = 40, FAIR_REMARK_WIDTH = 50, LEAST_REMARK_WIDTH = 20 };

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

/* By a row's part of its listing. */
static const struct {
    double least;
    const char *style;
} heats[] = {{0.2, "\033[1;31m"}, {0.05, "\033[31m"}, {0.01, "\033[33m"}};

typedef struct {
    const lp_listing *listing;
    gboolean in_colour;
    FILE *out;
    unsigned width;  /* G_MAXUINT if nothing is cut */
    double *largest; /* of each column of the margin */
    int *widths;     /* of the margin's columns */
    int label_width;
    unsigned most_depth;
} printer;

static unsigned margin_at(const printer *p, unsigned index)
{
    return g_array_index(p->listing->margin, unsigned, index);
}

static const lp_column *column_at(const printer *p, unsigned index)
{
    return lp_table_column(p->listing->table, margin_at(p, index));
}

static char *figure_of(const printer *p, const lp_listing_row *row, unsigned index)
{
    return row->cells ? lp_cell_text_with_unit(column_at(p, index), row->cells[margin_at(p, index)],
                                               p->largest[index])
                      : g_strdup("");
}

static double percent_of(const printer *p, const lp_listing_row *row)
{
    return row->cells ? fmax(row->cells[margin_at(p, 0)].number, 0) : 0;
}

static char *label_of(const lp_listing_row *row)
{
    return row->kind == LP_ROW_INSTRUCTION
               ? g_strdup_printf("0x%" G_GINT64_MODIFIER "x", row->address)
           : row->kind == LP_ROW_LOOP ? g_strdup("")
           : row->line                ? g_strdup_printf("%u", row->line)
                                      : g_strdup("-");
}

static void measure(printer *p)
{
    for (unsigned j = 0; j < p->listing->margin->len; j++) {
        p->widths[j] = (int)strlen(column_at(p, j)->name);
        p->largest[j] = lp_largest_in_column(p->listing->table, margin_at(p, j));
    }
    p->label_width = (int)strlen("line");
    for (unsigned i = 0; i < p->listing->rows->len; i++) {
        const lp_listing_row *row = lp_listing_at(p->listing, i);
        for (unsigned j = 0; row->cells && j < p->listing->margin->len; j++) {
            g_autofree char *figure = figure_of(p, row, j);
            p->widths[j] = MAX(p->widths[j], (int)strlen(figure));
        }
        g_autofree char *label = label_of(row);
        p->label_width = MAX(p->label_width, (int)strlen(label));
        p->most_depth = MAX(p->most_depth, row->is_cold ? 0 : row->depth);
    }
}

static void put(const printer *p, const char *style, GString *line)
{
    gboolean styled = p->in_colour && style;
    g_autofree char *fitting = lp_shorten(g_strchomp(line->str), p->width);
    fprintf(p->out, "%s%s%s\n", styled ? style : "", fitting, styled ? PLAIN : "");
}

static void append_text(const printer *p, GString *line, const char *label,
                        const lp_listing_row *row)
{
    g_string_append_printf(line, "%*s ", p->label_width, label);
    for (unsigned depth = 1; depth <= p->most_depth; depth++)
        g_string_append(line, depth > row->depth                                ? " "
                              : depth == row->depth && row->kind == LP_ROW_LOOP ? "┌"
                                                                                : "│");
    g_string_append(line, row->kind == LP_ROW_INSTRUCTION ? "     " : " ");
    g_string_append(line, row->text ? row->text : row->line ? "" : "(no line information)");
}

static const char *style_of(const printer *p, const lp_listing_row *row)
{
    double percent = percent_of(p, row);
    for (size_t i = 0; percent > 0 && i < G_N_ELEMENTS(heats); i++)
        if (percent >= heats[i].least * p->listing->percent)
            return heats[i].style;
    return row->kind == LP_ROW_LOOP ? FAINT : NULL;
}

/* Below a loop's row, and within its bar. */
static void print_description(const printer *p, const lp_hot_loop *hot, unsigned depth)
{
    g_autoptr(GString) margin = g_string_new(NULL);
    for (unsigned i = 0; i < p->listing->margin->len; i++)
        g_string_append_printf(margin, "%*s  ", p->widths[i], "");
    append_text(p, margin, "",
                &(lp_listing_row){.kind = LP_ROW_SOURCE, .text = "# ", .depth = depth});
    int used = (int)lp_text_width(margin->str), left = (int)MIN(p->width, G_MAXINT) - used;
    int room = MAX(MIN(MAX(LP_SCREEN_WIDTH - used, FAIR_REMARK_WIDTH), left), LEAST_REMARK_WIDTH);

    g_autoptr(GPtrArray) remarks = lp_loop_remarks(hot);
    for (unsigned i = 0; i < remarks->len; i++) {
        g_autofree char *wrapped = lp_wrap_prose(remarks->pdata[i], room);
        g_auto(GStrv) pieces = g_strsplit(g_strchomp(wrapped), "\n", -1);
        for (char **piece = pieces; *piece; piece++) {
            g_autoptr(GString) line = g_string_append(g_string_new(margin->str), *piece);
            put(p, CYAN, line);
        }
    }
}

static void append_access(GString *line, const lp_listing_row *row)
{
    g_autofree char *text = row->access ? lp_access_text(row->access) : NULL;
    int padding = MAX(INSTRUCTION_WIDTH - (int)lp_text_width(row->text ? row->text : ""), 0);
    if (text)
        g_string_append_printf(line, "%*s  # %s", padding, "", lp_text(text).text);
}

/* The figures are blank unless `is_first`. */
static GString *line_of(const printer *p, const lp_listing_row *row, gboolean is_first)
{
    GString *line = g_string_new(NULL);
    for (unsigned i = 0; i < p->listing->margin->len; i++) {
        g_autofree char *figure = is_first ? figure_of(p, row, i) : g_strdup("");
        g_string_append_printf(line, "%*s  ", p->widths[i], figure);
    }

    g_autofree char *label = is_first ? label_of(row) : g_strdup("");
    append_text(p, line, label, row);
    append_access(line, row);
    return line;
}

static void print_wrapped_source(const printer *p, const lp_listing_row *row, unsigned room)
{
    /* Deep indentation would leave no room for the code. */
    size_t indent = strspn(row->text, " ");
    const char *text = row->text + (indent > room / 4 ? indent - room / 4 : 0);
    g_autofree char *bounded = lp_shorten(text, MOST_SOURCE_ROWS * room);
    g_autofree char *wrapped = lp_wrap_to(bounded, room);

    g_auto(GStrv) pieces = g_strsplit(g_strchomp(wrapped), "\n", -1);
    for (unsigned i = 0; pieces[i]; i++) {
        lp_listing_row piece = *row;
        piece.text = pieces[i];
        g_autoptr(GString) line = line_of(p, &piece, i == 0);
        put(p, style_of(p, row), line);
    }
}

/* A long line of source is wrapped if it has samples, and else cut. */
static void print_row(const printer *p, const lp_listing_row *row)
{
    g_autoptr(GString) line = line_of(p, row, TRUE);
    unsigned width = lp_text_width(line->str);
    unsigned margin = width - lp_text_width(row->text ? row->text : "");
    gboolean is_hot_source = row->kind == LP_ROW_SOURCE && row->text && percent_of(p, row) > 0;

    if (is_hot_source && width > p->width && margin + LEAST_REMARK_WIDTH <= p->width)
        print_wrapped_source(p, row, p->width - margin);
    else
        put(p, style_of(p, row), line);

    if (row->hot_loop)
        print_description(p, row->hot_loop, row->depth);
}

static void print_fold(const printer *p, unsigned first, unsigned end)
{
    unsigned lines = 0, instructions = 0, depth = G_MAXUINT;
    double percent = 0;
    for (unsigned i = first; i < end; i++) {
        const lp_listing_row *row = lp_listing_at(p->listing, i);
        lines += row->kind == LP_ROW_SOURCE;
        instructions += row->kind == LP_ROW_INSTRUCTION;
        percent += percent_of(p, row);
        depth = MIN(depth, row->depth - (row->kind == LP_ROW_LOOP));
    }
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 0; i < p->listing->margin->len; i++) {
        g_autofree char *figure =
            i == 0 && percent > 0 ? lp_cell_text(column_at(p, 0), lp_number(percent)) : NULL;
        g_string_append_printf(line, "%*s  ", p->widths[i], figure ? figure : "");
    }
    unsigned count = instructions ? instructions : lines;
    g_autofree char *text = g_strdup_printf(
        "… %u cold %s%s", count, instructions ? "instruction" : "line", count == 1 ? "" : "s");
    append_text(p, line, "",
                &(lp_listing_row){.kind = LP_ROW_SOURCE, .text = text, .depth = depth});
    put(p, FAINT, line);
}

static void print_heading(const printer *p)
{
    const lp_listing *listing = p->listing;
    g_autoptr(GString) line = g_string_new(NULL);
    lp_append_fixed(line, listing->percent, 1);
    g_string_append_c(line, '%');

    const char *path = listing->file ? listing->file : listing->module;
    g_autofree char *place = NULL;
    if (path)
        place = p->width == G_MAXUINT ? g_strdup(path) : lp_shorten_path(path, p->width / 3);
    unsigned room = p->width - line->len - strlen("    ") - lp_text_width(place ? place : "");
    g_autofree char *function =
        listing->function ? lp_shorten_function(listing->function, room) : NULL;
    const char *names[] = {function, place};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i])
            g_string_append_printf(line, "  %s", names[i]);
    put(p, BOLD, line);
    g_string_truncate(line, 0);
    for (unsigned i = 0; i < listing->margin->len; i++)
        g_string_append_printf(line, "%*s  ", p->widths[i], column_at(p, i)->name);
    g_string_append_printf(line, "%*s", p->label_width, "line");
    put(p, FAINT, line);
}

static void print_listing(const lp_listing *listing, lp_listing_style style, FILE *out)
{
    g_autofree int *widths = g_new0(int, listing->margin->len);
    g_autofree double *largest = g_new0(double, listing->margin->len);
    printer p = {.listing = listing,
                 .in_colour = style.in_colour,
                 .out = out,
                 .width = style.is_full ? G_MAXUINT : lp_table_width(out),
                 .largest = largest,
                 .widths = widths};
    measure(&p);
    print_heading(&p);
    if (listing->outside_loops)
        print_description(&p, listing->outside_loops, 0);

    for (unsigned i = 0, end; i < listing->rows->len && !ferror(out); i = end) {
        for (end = i; end < listing->rows->len && lp_listing_at(listing, end)->is_cold;)
            end++;
        if (end - i >= SHORTEST_FOLD) {
            print_fold(&p, i, end);
        } else {
            print_row(&p, lp_listing_at(listing, i));
            end = i + 1;
        }
    }
}

void lp_annotation_print(const lp_annotation *annotation, lp_listing_style style, FILE *out)
{
    for (unsigned i = 0; i < annotation->listings->len; i++) {
        if (i > 0)
            fputc('\n', out);
        print_listing(annotation->listings->pdata[i], style, out);
    }

    lp_footnote_options options = {lp_table_width(out), .is_full = style.is_full};
    lp_footnotes_print(annotation->notes, options, out);
}
