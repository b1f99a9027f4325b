#include "plots/html/html.h"

#include "analysis/base/ratio.h"
#include "analysis/summary/roofline.h"
#include "analysis/views/rule_names.h"
#include "plots/base/assets.h"
#include "plots/export/flame.h"
#include "plots/html/callers.h"
#include "plots/html/data.h"
#include "plots/html/job.h"
#include "plots/html/sections.h"
#include "plots/html/selections.h"

enum { MOST_CODE_ROWS = 1000, MOST_RANKS = 4096, MOST_CPUS = 4096, MOST_STEPS = 200 };

static json_t *finding_of(const lp_finding *f)
{
    g_autofree char *place = lp_finding_place_text(f);
    g_autofree char *advice = lp_advice_sentence(f->advice);

    /* With `function`, `module`, `file` and `line`, the page finds its listing. */
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:i, s:o, s:o, s:o, s:o, s:o}", "rule",
                     lp_html_text(f->rule), "place", lp_html_text(place), "holder",
                     lp_html_text(f->function), "function", lp_html_text(f->line_function),
                     "module", lp_html_text(f->module), "file", lp_html_text(f->file), "line",
                     f->line, "percent", lp_html_cell(lp_number(f->percent)), "speedup",
                     lp_html_cell(lp_number(f->speedup)), "saving",
                     lp_html_cell(lp_number(f->saving_percent)), "evidence",
                     lp_html_text(f->evidence), "advice", lp_html_text(advice));
}

static json_t *fixes_of(const GPtrArray *fixes)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < fixes->len; i++) {
        const lp_fix *fix = fixes->pdata[i];
        json_t *places = json_array();
        for (unsigned j = 0; j < fix->places->len; j++)
            json_array_append_new(places, finding_of(fix->places->pdata[j]));

        g_autofree char *title = lp_fix_title(fix);
        json_array_append_new(
            array, json_pack("{s:o, s:o, s:o}", "title", lp_html_text(title), "saving",
                             lp_html_cell(lp_number(fix->saving_percent)), "places", places));
    }
    return array;
}

static json_t *notes_of(const lp_summary *summary)
{
    json_t *notes = lp_html_notes(lp_summary_notes(summary));
    if (summary->without_loops)
        json_array_append_new(notes, json_string(lp_text(summary->without_loops).text));

    const char *without_roofline = lp_why_no_roofline(summary, FALSE);
    if (without_roofline)
        json_array_append_new(notes, json_string(without_roofline));
    return notes;
}

/* What the terminal calls each kind of waiting. */
static json_t *waiting_names(void)
{
    json_t *names = json_object();
    for (lp_activity activity = 0; activity < LP_ACTIVITIES; activity++)
        if (lp_activities[activity].row)
            json_object_set_new(names, lp_activities[activity].name,
                                json_string(lp_activities[activity].row));
    return names;
}

/* {peak, bandwidths: [GB/s of L1, L2, L3 and memory]} */
static json_t *roofs_of(const lp_profile *profile)
{
    lp_roofs roofs;
    if (!lp_profile_roofs(profile, FALSE, &roofs))
        return json_null();

    json_t *bandwidths = json_array();
    for (size_t level = 0; level < G_N_ELEMENTS(roofs.gb_per_s); level++)
        json_array_append_new(bandwidths, lp_html_cell(lp_number(roofs.gb_per_s[level])));
    return json_pack("{s:o, s:o}", "peak", lp_html_cell(lp_number(roofs.peak_gflops)), "bandwidths",
                     bandwidths);
}

static lp_table *ask_modules(const lp_summary *summary, GError **error)
{
    gboolean by_activity = lp_table_find(summary->functions, "activity") >= 0;
    lp_query query = {
        .by = by_activity ? "module,activity" : "module", .self_only = TRUE, .in_own_code = TRUE};
    return lp_query_run(summary->question, &query, error);
}

static json_t *data_of(const lp_report *report, GError **error)
{
    const lp_summary *summary = report->summary;
    const lp_profile *profile = summary->profile;
    const lp_profile_event *event = lp_tree_event(profile, NULL, NULL);
    g_autoptr(lp_table) tree = NULL;
    if (profile->has_stacks && event &&
        !(tree = lp_tree_run(summary->question, &(lp_tree_query){0}, error)))
        return NULL;

    g_autoptr(lp_table) modules = ask_modules(summary, error);
    json_auto_t *selections = modules ? lp_html_selections(report, error) : NULL;
    if (!selections)
        return NULL;

    json_t *listings =
        summary->question->withholds_sources ? json_null() : lp_html_listings(summary, error);
    if (!listings)
        return NULL;

    gboolean has_tree = tree && tree->rows->len > 0;
    const lp_finding *near_bound = summary->findings->near_bound;
    const struct {
        const char *name;
        json_t *value;
    } parts[] = {
        {"command", lp_html_text(summary->command)},
        {"caption", lp_html_text(report->caption)},
        {"event", lp_html_text(report->first.label)},
        {"column", lp_html_text(report->first.column)},
        {"skid", json_boolean(report->skid)},
        {"alert", json_string(summary->alert ? lp_text(summary->alert->sentence).text : "")},
        {"facts", lp_html_sentences(summary->facts)},
        {"totals", lp_html_sentences(summary->totals)},
        {"leastSamples", json_integer(LP_LEAST_SAMPLES)},
        {"waiting", waiting_names()},
        {"steps", lp_html_steps(summary->steps)},
        {"efficiency", lp_html_table(lp_report_table(report, "efficiency"), MOST_STEPS)},
        {"causes", lp_html_causes(summary->balance)},
        {"timeSplit", json_string(summary->on_time ? summary->on_time : "")},
        {"warnings", lp_html_sentences(summary->warnings)},
        {"fixes", fixes_of(summary->findings->fixes)},
        {"nearBound", near_bound ? finding_of(near_bound) : json_null()},
        {"notes", notes_of(summary)},
        {"functions",
         lp_html_code_table(profile, lp_report_table(report, "functions"), MOST_CODE_ROWS)},
        {"loops", lp_html_code_table(profile, lp_report_table(report, "loops"), MOST_CODE_ROWS)},
        {"lines", lp_html_code_table(profile, lp_report_table(report, "lines"), MOST_CODE_ROWS)},
        {"modules", lp_html_code_table(profile, modules, MOST_CODE_ROWS)},
        {"selections", json_incref(selections)},
        {"roofline", lp_html_table(lp_report_table(report, "roofline"), MOST_CODE_ROWS)},
        {"roofs", roofs_of(profile)},
        {"matrix", lp_html_matrix(profile, lp_report_table(report, "mpi_matrix"))},
        {"topics", lp_html_topics(summary->topics)},
        {"heapSize", lp_html_heap_size(report)},
        {"listings", listings},
        {"flame", has_tree ? lp_flame_data(tree, event, LP_MOST_FRAMES) : json_null()},
        {"callers", has_tree ? lp_html_callers(tree) : json_null()},
        {"timeline", lp_html_timeline(report)},
        {"ranks", lp_html_table(lp_report_table(report, "ranks"), MOST_RANKS)},
        {"heat", lp_html_heat_map(lp_report_table(report, "rank_functions"))},
        {"cores", lp_html_table(lp_report_table(report, "cores"), MOST_CPUS)},
    };
    json_t *data = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        json_object_set_new(data, parts[i].name, parts[i].value);
    return data;
}

/* Only a '<' can end a script element or change how it is read, and JSON has it only in strings. */
static int append_json(const char *bytes, size_t size, void *page)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '<')
            g_string_append(page, "\\u003c");
        else
            g_string_append_c((GString *)page, bytes[i]);
    }
    return 0;
}

gboolean lp_html_write(const lp_figure *catalog, const lp_report *report, lp_destination *to,
                       GError **error)
{
    json_t *data = data_of(report, error);
    if (!data)
        return FALSE;
    json_object_set_new(data, "figures", lp_html_figures(catalog, report, to));

    g_autoptr(GString) page = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(lp_asset_text("report.html"), "\n", -1);
    for (char **line = lines; line[0] && line[1]; line++) {
        if (g_str_equal(*line, "@data"))
            json_dump_callback(data, append_json, page, LP_HTML_JSON_FLAGS);
        else
            g_string_append(page, **line == '@' ? lp_asset_text(*line + 1) : *line);
        g_string_append_c(page, '\n');
    }
    json_decref(data);
    return lp_destination_put(to, "index", "html", page->str, page->len, error);
}
