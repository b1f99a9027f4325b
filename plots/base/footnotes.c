#include "plots/base/footnotes.h"

#include "plots/base/label.h"
#include "plots/base/text.h"

enum { MOST_LINES = 3 };

/* What a reader of the table needs most comes first. */
static const lp_note_kind kinds_by_need[] = {
    LP_ON_MISSING_RANKS, LP_ON_FILES,        LP_ON_TABLE,           LP_ON_RUN,    LP_ON_COMPARISON,
    LP_ON_REGIONS,       LP_ON_SAMPLE_COUNT, LP_ON_UNNAMED_SCRIPTS, LP_ON_NAMES,  LP_ON_SOURCES,
    LP_ON_SKID,          LP_ON_SIMULATION,   LP_ON_EVENTS,          LP_ON_PROBES, LP_ON_SAMPLES,
};

static unsigned place_of(lp_note_kind kind)
{
    unsigned place = 0;
    while (place < G_N_ELEMENTS(kinds_by_need) && kinds_by_need[place] != kind)
        place++;
    return place;
}

static int most_needed_first(const void *left, const void *right)
{
    const lp_note *a = *(const lp_note *const *)left, *b = *(const lp_note *const *)right;
    if (a->severity != b->severity)
        return (int)b->severity - (int)a->severity;
    return (int)place_of(a->kind) - (int)place_of(b->kind);
}

/* On the last line if it fits there whole; a warning always begins a line. */
static void append_sentence(GString *text, const char *sentence, gboolean may_join, unsigned width)
{
    g_autofree char *lines = lp_wrap_prose(sentence, width);
    g_strchomp(lines);

    const char *newline = strrchr(text->str, '\n');
    unsigned used = lp_text_width(newline ? newline + 1 : text->str);
    gboolean joins = may_join && !strchr(lines, '\n') && used + 1 + lp_text_width(lines) <= width;
    if (text->len)
        g_string_append_c(text, joins ? ' ' : '\n');
    g_string_append(text, lines);
}

static void append_rest(GString *text, unsigned notes, lp_footnote_options options)
{
    unsigned columns = options.hidden_columns;
    if (notes == 0 && columns == 0)
        return;

    g_autoptr(GString) rest = g_string_new(NULL);
    if (columns)
        g_string_append_printf(rest, "%u more column%s", columns, columns == 1 ? "" : "s");
    if (notes)
        g_string_append_printf(rest, "%s%u more note%s", columns ? " and " : "", notes,
                               notes == 1 ? "" : "s");
    g_string_append_printf(rest, ": %s%s--format full", options.command ? options.command : "",
                           options.command ? " " : "");
    append_sentence(text, rest->str, TRUE, options.width);
}

/* Of the `shown` among `count` notes, with the hint at the others. */
static char *text_of(const GPtrArray *shown, unsigned count, lp_footnote_options options)
{
    GString *text = g_string_new(NULL);
    const lp_note *last = NULL;
    for (unsigned i = 0; i < shown->len; i++) {
        const lp_note *note = shown->pdata[i];
        gboolean may_join = !options.is_full && note->severity < LP_WARNING;

        /* It is short, so it leaves room for the hint. */
        if (!last && note->kind == LP_ON_SAMPLE_COUNT && note->severity == LP_REMARK)
            last = note;
        else
            append_sentence(text, note->sentence, may_join, options.width);
    }
    if (last)
        append_sentence(text, last->sentence, !options.is_full, options.width);
    append_rest(text, count - shown->len, options);
    return g_string_free(text, FALSE);
}

static gboolean fits(const GPtrArray *shown, unsigned count, lp_footnote_options options)
{
    g_autofree char *text = text_of(shown, count, options);
    unsigned lines = 1;
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    return lines <= MOST_LINES;
}

static GPtrArray *choose(GPtrArray *sorted, lp_footnote_options options)
{
    if (options.is_full || fits(sorted, sorted->len, options))
        return g_ptr_array_ref(sorted);

    GPtrArray *shown = g_ptr_array_new();
    for (unsigned i = 0; i < sorted->len; i++) {
        const lp_note *note = sorted->pdata[i];
        g_ptr_array_add(shown, sorted->pdata[i]);
        if (note->severity == LP_REMARK && !fits(shown, sorted->len, options))
            g_ptr_array_remove_index(shown, shown->len - 1);
    }
    return shown;
}

void lp_footnotes_print(const lp_notes *notes, lp_footnote_options options, FILE *out)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    for (unsigned i = 0; i < lp_notes_count(notes); i++)
        g_ptr_array_add(sorted, (void *)lp_notes_at(notes, i));
    g_ptr_array_sort(sorted, most_needed_first);

    g_autoptr(GPtrArray) shown = choose(sorted, options);
    g_autofree char *text = text_of(shown, sorted->len, options);
    if (*text)
        fprintf(out, "\n%s\n", text);
}
