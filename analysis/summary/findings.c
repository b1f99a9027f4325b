#include "analysis/summary/findings.h"

#include "analysis/base/ratio.h"
#include "analysis/model/activity.h"
#include "analysis/model/libraries.h"
#include "analysis/query/query.h"
#include "analysis/query/stand_ins.h"
#include "analysis/ranks/balance.h"
#include "analysis/summary/finding_rules.h"

enum { LEAST_PERCENT = 10, LEAST_INSTRUCTIONS = 1000000 };

static void free_finding(void *data)
{
    lp_finding *finding = data;
    g_free(finding->figures);
    g_free(finding->place);
    g_free(finding);
}

static const char *text_of(const lp_case *c, const char *column)
{
    return lp_table_get(c->table, c->row, column).text;
}

static gboolean agree(const lp_case *c, const lp_table *lines, unsigned row, const char *column)
{
    lp_cell a = lp_table_get(c->table, c->row, column), b = lp_table_get(lines, row, column);
    return a.text == b.text && (a.text || isnan(a.number) || a.number == b.number);
}

/* Of the rows that belong to the case, the one with the most of its event; or -1. */
static int top_line(const lp_case *c, const lp_table *lines, const char *const *keys)
{
    int top = -1;
    double most = 0;
    for (unsigned row = 0; lines && row < lines->rows->len; row++) {
        double value = lp_table_get(lines, row, c->column ? c->column : "percent").number;
        gboolean belongs = value > most && !lp_row_is_own(lines, row);
        for (const char *const *key = keys; belongs && *key; key++)
            belongs = agree(c, lines, row, *key);
        top = belongs ? (int)row : top;
        most = belongs ? value : most;
    }
    return top;
}

static char *place_text(const lp_finding *finding)
{
    GString *text = g_string_new(NULL);
    g_autofree char *loop = finding->loop ? g_path_get_basename(finding->loop) : NULL;
    g_autofree char *file = finding->file ? g_path_get_basename(finding->file) : NULL;
    if (loop)
        g_string_append_printf(text, ", loop %s", loop);
    if (loop && file && g_str_has_prefix(loop, file) && loop[strlen(file)] == ':')
        g_string_append_printf(text, ", line %u", finding->line);
    else if (file)
        g_string_append_printf(text, ", %s:%u", file, finding->line);
    return g_string_free(text, FALSE);
}

static lp_finding *finding_of(const lp_rule *rule, const lp_case *c)
{
    lp_finding *finding = g_new(lp_finding, 1);
    *finding = (lp_finding){.rule = rule->name,
                            .title = rule->title,
                            .advice = rule->advice,
                            .figures = g_strdup(c->figures->str),
                            .function = text_of(c, "function"),
                            .module = text_of(c, "module"),
                            .loop = text_of(c, "loop")};
    gboolean of_thread = rule->subject == LP_OF_THREAD;
    lp_query query = {.by = of_thread                              ? "tid,line"
                            : lp_table_find(c->table, "loop") >= 0 ? "loop,line"
                                                                   : "line",
                      .in_own_code = TRUE};
    g_autoptr(lp_table) lines = lp_query_run(c->question, &query, NULL);
    int top =
        top_line(c, lines,
                 of_thread                   ? (const char *[]){"tid", "host", NULL}
                 : rule->subject == LP_OF_IO ? (const char *[]){"file", "line", "function", NULL}
                 : finding->loop             ? (const char *[]){"loop", "module", NULL}
                                 : (const char *[]){"loop", "function", "module", NULL});

    /* A loop of a library's template may run the user's code. */
    if (top >= 0 && (of_thread || finding->loop)) {
        finding->function = lp_table_get(lines, top, "function").text;
        finding->module = lp_table_get(lines, top, "module").text;
    }
    if (top >= 0 && lp_table_get(lines, top, "line").number > 0) {
        finding->file = lp_table_get(lines, top, "file").text;
        finding->line = (unsigned)lp_table_get(lines, top, "line").number;
    }
    finding->function = finding->function ? finding->function : "[unknown]";
    finding->place = place_text(finding);
    return finding;
}

static gboolean judge(GPtrArray *findings, lp_case *c, unsigned subject)
{
    for (const lp_rule *rule = lp_rules; rule->name; rule++) {
        if (rule->subject == subject && rule->holds(c)) {
            g_ptr_array_add(findings, finding_of(rule, c));
            return TRUE;
        }
    }
    return FALSE;
}

/* The event that says which code matters: time, unless there is too little and a stand-in. */
static const lp_profile_event *yardstick(const lp_profile *profile, const lp_table *places)
{
    const lp_profile_event *first = lp_profile_first(profile);
    double samples = 0;
    for (lp_case c = {.table = places}; c.row < places->rows->len; c.row++)
        samples += lp_case_samples(&c, first);
    gboolean is_timed = first && first->unit && samples * LEAST_PERCENT >= 100 * LP_LEAST_SAMPLES;
    const lp_profile_event *instructions = lp_stand_in_event(profile, "instructions");
    return !is_timed && instructions ? instructions : first;
}

static void judge_code(GPtrArray *findings, const lp_question *question, const lp_table *places)
{
    const lp_profile *profile = question->profile;
    const lp_profile_event *event = yardstick(profile, places);
    for (unsigned row = 0; event && row < places->rows->len && findings->len < LP_MOST_FINDINGS;
         row++) {
        double count = lp_table_get(places, row, event->column).number;
        lp_case c = {question, profile, places, row,
                     .percent = event->source == LP_EXACT
                                    ? 100 * count / event->total
                                    : lp_table_get(places, row, "percent").number};
        if (!(c.percent >= LEAST_PERCENT) || lp_case_samples(&c, event) < LP_LEAST_SAMPLES ||
            (event->source == LP_EXACT && count < LEAST_INSTRUCTIONS) ||
            lp_row_activity(places, row) != LP_COMPUTE || lp_row_is_own(places, row) ||
            lp_is_language_runtime(lp_table_get(places, row, "module").text))
            continue;
        g_autoptr(GString) figures = c.figures = g_string_new(NULL);
        g_string_printf(figures, "%.0f%% of %s, ", c.percent, event->column);
        judge(findings, &c, LP_OF_CODE);
    }
}

/* The ranks of a job would all say the same, so one thread is enough. */
static void judge_threads(GPtrArray *findings, const lp_question *question)
{
    const lp_profile *profile = question->profile;
    if (!lp_profile_role(profile, "page-faults") || !lp_profile_is_parallel(profile))
        return;
    lp_query query = {.by = "thread", .where = (char *[]){"activity=compute", NULL}};
    g_autoptr(lp_table) threads = lp_query_run(question, &query, NULL);
    g_autoptr(GString) figures = g_string_new(NULL);
    lp_case c = {question, profile, threads, .figures = figures};
    while (threads && c.row < threads->rows->len && !judge(findings, &c, LP_OF_THREAD))
        c.row++;
}

static void judge_io(GPtrArray *findings, const lp_question *question, const lp_table *io)
{
    g_autoptr(GString) figures = g_string_new(NULL);
    lp_case c = {question, question->profile, io, .figures = figures};
    while (c.row < io->rows->len && !judge(findings, &c, LP_OF_IO))
        c.row++;
}

GPtrArray *lp_find(const lp_question *question, const lp_table *places, const lp_table *io)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func(free_finding);
    judge_code(findings, question, places);
    if (findings->len < LP_MOST_FINDINGS)
        judge_threads(findings, question);
    if (io && findings->len < LP_MOST_FINDINGS)
        judge_io(findings, question, io);
    return findings;
}
