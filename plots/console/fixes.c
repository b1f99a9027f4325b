#include "plots/console/fixes.h"

#include "analysis/views/rule_names.h"
#include "plots/base/label.h"
#include "plots/base/text.h"

/* More would not fit a screen beside the tables. */
enum { MOST_FIXES = 3, MOST_NAMED_PLACES = 3 };

enum { NUMBER_WIDTH = 3, WIDEST_NAME = 24, GAP = 2, SAVING_WIDTH = 10 };

/* The left column has the place above its function. */
enum { NAMES = 2 };

typedef struct {
    char *names[NAMES];
} label;

static char *short_place(const lp_finding *finding)
{
    if (!finding->file)
        return lp_shorten_path(finding->module ? finding->module : "[unknown]", WIDEST_NAME);

    g_autofree char *line = g_strdup_printf(":%u", finding->line);
    g_autofree char *base = g_path_get_basename(finding->file);
    g_autofree char *file = lp_shorten_middle(base, WIDEST_NAME - strlen(line));
    return g_strconcat(file, line, NULL);
}

static void append_further_places(GString *text, const lp_fix *fix)
{
    unsigned named = MIN(fix->places->len, MOST_NAMED_PLACES);
    g_string_append(text, "here");

    for (unsigned i = 1; i < named; i++) {
        const lp_finding *finding = fix->places->pdata[i];
        g_autofree char *place = finding->file
                                     ? lp_finding_place_text(finding)
                                     : lp_shorten_function(finding->function, WIDEST_NAME);
        g_string_append_printf(text, "%s%s", i + 1 == fix->places->len ? " and " : ", ", place);
    }
    if (named < fix->places->len)
        g_string_append_printf(text, " and %u more", fix->places->len - named);
}

static char *text_of(const lp_fix *fix)
{
    const lp_finding *first = lp_fix_first(fix);
    g_autofree char *title = lp_fix_title(fix);
    GString *text = g_string_new(title);

    g_string_append(text, ": ");
    if (fix->places->len > 1) {
        append_further_places(text, fix);
        g_string_append(text, "\nHere: ");
    }

    g_autofree char *advice = lp_advice_sentence(first->advice);
    g_string_append_printf(text, "%s\n%s", first->evidence, advice);
    return g_string_free(text, FALSE);
}

static void pad_to(GString *line, unsigned width)
{
    g_string_append_printf(line, "%*s", MAX((int)width - (int)lp_text_width(line->str), 0), "");
}

static void print_fix(const lp_fix *fix, unsigned number, const label *left, unsigned indent,
                      FILE *out)
{
    g_autofree char *text = text_of(fix);
    g_autofree char *wrapped = lp_wrap_prose(text, LP_SCREEN_WIDTH - indent - SAVING_WIDTH);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(wrapped), "\n", -1);

    for (unsigned i = 0; lines[i]; i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        if (i == 0)
            g_string_printf(line, "%u", number);
        pad_to(line, NUMBER_WIDTH);
        if (i < NAMES)
            g_string_append(line, left->names[i]);
        pad_to(line, indent);
        g_string_append(line, lines[i]);

        if (i == 0 && !isnan(fix->saving_percent)) {
            pad_to(line, LP_SCREEN_WIDTH - SAVING_WIDTH);
            g_string_append_printf(line, "%*.0f%%", SAVING_WIDTH - 1, fix->saving_percent);
        }
        fprintf(out, "%s\n", line->str);
    }
}

static void print_fixes(const GPtrArray *fixes, FILE *out)
{
    unsigned count = MIN(fixes->len, MOST_FIXES), width = 0;
    label labels[MOST_FIXES];
    for (unsigned i = 0; i < count; i++) {
        const lp_finding *first = lp_fix_first(fixes->pdata[i]);
        labels[i] =
            (label){{short_place(first), lp_shorten_function(first->function, WIDEST_NAME)}};
        for (unsigned j = 0; j < NAMES; j++)
            width = MAX(width, lp_text_width(labels[i].names[j]));
    }

    g_autoptr(GString) heading = g_string_new("What to fix");
    if (count < fixes->len)
        g_string_append_printf(heading, " (%u of %u; report --findings has all)", count,
                               fixes->len);
    if (!isnan(((const lp_fix *)fixes->pdata[0])->saving_percent)) {
        pad_to(heading, LP_SCREEN_WIDTH - strlen("could save"));
        g_string_append(heading, "could save");
    }
    fprintf(out, "%s\n", heading->str);

    for (unsigned i = 0; i < count; i++) {
        print_fix(fixes->pdata[i], i + 1, &labels[i], NUMBER_WIDTH + width + GAP, out);
        for (unsigned j = 0; j < NAMES; j++)
            g_free(labels[i].names[j]);
    }
}

static void print_near_bound(const lp_finding *loop, FILE *out)
{
    g_autofree char *place = short_place(loop);
    g_autofree char *function = lp_shorten_function(loop->function, WIDEST_NAME);
    g_autofree char *text = g_strdup_printf("Near its bound: %s in %s, with %.0f%% of the time",
                                            place, function, loop->percent);
    g_autofree char *whole = g_strconcat(text, ": ", loop->evidence, NULL);

    gboolean fits = *loop->evidence && lp_text_width(whole) <= LP_SCREEN_WIDTH;
    fprintf(out, "%s\n", fits ? whole : text);
}

void lp_fixes_print(const lp_findings *findings, FILE *out)
{
    if (findings->fixes->len > 0 || findings->near_bound)
        fputc('\n', out);
    if (findings->fixes->len > 0)
        print_fixes(findings->fixes, out);
    if (findings->near_bound)
        print_near_bound(findings->near_bound, out);
}
