#include "analysis/findings/code_findings.h"

#include "analysis/findings/job_savings.h"
#include "analysis/query/attribution.h"
#include "analysis/query/filter.h"
#include "analysis/sources/loop_places.h"
#include "analysis/views/rule_names.h"
#include "analysis/views/time_text.h"

enum { LEAST_NEAR_BOUND_PERCENT = 20 };

static lp_site site_of(const lp_question *question, const lp_hot_loop *hot)
{
    uint64_t address = hot->loop ? hot->loop->start : hot->routine->entry;
    if (hot->verdict.culprit)
        address = hot->verdict.culprit->address;

    lp_site site = {.question = question, .code = hot->code};
    lp_binary_offset(hot->code->binary, address, &site.offset);
    return site;
}

/* An inlined culprit also answers to the functions and lines that it is inlined into. */
static gboolean is_wanted(const lp_filter *filter, lp_site site)
{
    for (; !lp_filter_passes(filter, &site, &site); site.inline_depth++)
        if (!lp_site_place(&site)->is_inlined)
            return FALSE;
    return TRUE;
}

static void place_in_loop(lp_finding *finding, const lp_question *question, const lp_hot_loop *hot)
{
    lp_loop_cells cells = lp_loop_cells_of(question, hot->code, hot->loop);
    finding->loop = cells.loop.text;
    if (cells.function.text)
        finding->function = cells.function.text;
    if (finding->file && hot->verdict.culprit)
        return;

    lp_loop_place place = lp_place_loop(question, hot->code, hot->loop);
    if (place.file.text && place.first_line) {
        finding->file = place.file.text;
        finding->line = place.first_line;
        finding->line_function = finding->function;
    }
}

static lp_finding *finding_of(const lp_question *question, const lp_hot_loop *hot)
{
    const lp_verdict *verdict = &hot->verdict;
    lp_finding *finding = lp_finding_new(verdict->rule, verdict->evidence, verdict->advice);
    finding->basis = LP_FROM_VERDICT;
    finding->percent = verdict->percent;
    finding->speedup = verdict->speedup;

    lp_site own = lp_own_site(site_of(question, hot), LP_NEEDS_PLACE);
    const lp_spot *spot = lp_site_place(&own);
    finding->module = hot->code->path.text;
    finding->function = finding->line_function = spot->function.text;
    if (spot->file.text && spot->line.number > 0) {
        finding->file = spot->file.text;
        finding->line = (unsigned)spot->line.number;
    }

    if (hot->loop)
        place_in_loop(finding, question, hot);
    return finding;
}

static gboolean is_in_file_of_loop(const lp_finding *finding)
{
    return finding->loop && finding->file && g_str_has_prefix(finding->loop, finding->file);
}

/* The loop of a library's template is another place for each line that uses it. */
static gboolean is_same_place(const lp_finding *a, const lp_finding *b)
{
    if (!a->file || !b->file)
        return a->module == b->module && a->function == b->function && a->loop == b->loop;
    if (a->file == b->file && a->line == b->line)
        return TRUE;
    return a->loop == b->loop && is_in_file_of_loop(a) && is_in_file_of_loop(b);
}

static lp_finding *find_twin(const GPtrArray *findings, const lp_finding *finding)
{
    gboolean is_of_run = !lp_rule_named(finding->rule).many;

    for (unsigned i = 0; i < findings->len; i++) {
        lp_finding *other = findings->pdata[i];
        if (other->rule == finding->rule && (is_of_run || is_same_place(other, finding)))
            return other;
    }
    return NULL;
}

/* The hotter keeps its words. A lesser one without an estimate is taken to gain nothing. */
static void join(lp_finding *hotter, const lp_finding *lesser)
{
    double lesser_speedup = isnan(lesser->speedup) ? 1 : lesser->speedup;
    double left = hotter->percent / hotter->speedup + lesser->percent / lesser_speedup;
    double percent = hotter->percent + lesser->percent;

    hotter->speedup = percent / left;
    hotter->percent = fmin(percent, 100); /* two loops may claim the same callee */
}

static int hottest_verdict_first(const void *left, const void *right)
{
    double a = (*(lp_hot_loop *const *)left)->verdict.percent;
    double b = (*(lp_hot_loop *const *)right)->verdict.percent;
    return (a < b) - (a > b);
}

static GPtrArray *wanted_culprits(const lp_finding_input *input)
{
    g_auto(GStrv) conditions = lp_input_conditions(input, TRUE);
    g_autoptr(lp_filter) filter = lp_filter_parse(conditions, NULL);
    GPtrArray *wanted = g_ptr_array_new();
    if (!filter || !input->loops)
        return wanted;

    lp_filter_ignore_case(filter);
    for (unsigned i = 0; i < input->loops->len; i++) {
        lp_hot_loop *hot = input->loops->pdata[i];
        if (hot->verdict.rule && is_wanted(filter, site_of(input->question, hot)))
            g_ptr_array_add(wanted, hot);
    }
    g_ptr_array_sort(wanted, hottest_verdict_first);
    return wanted;
}

void lp_find_in_code(const lp_finding_input *input, GPtrArray *findings)
{
    g_autoptr(GPtrArray) culprits = wanted_culprits(input);
    unsigned first = findings->len;

    for (unsigned i = 0; i < culprits->len; i++) {
        lp_finding *finding = finding_of(input->question, culprits->pdata[i]);
        lp_finding *twin = find_twin(findings, finding);
        if (twin) {
            join(twin, finding);
            lp_finding_free(finding);
        } else {
            g_ptr_array_add(findings, finding);
        }
    }

    double sampled_share = lp_sampled_share(input->question, input->rows);
    for (unsigned i = first; i < findings->len; i++) {
        lp_finding *finding = findings->pdata[i];
        finding->saving_percent = sampled_share * finding->percent * (1 - 1 / finding->speedup);
    }
    if (findings->len > first)
        lp_find_job_savings(input, (lp_finding *const *)findings->pdata + first,
                            findings->len - first);
}

lp_finding *lp_find_near_bound(const lp_finding_input *input)
{
    for (unsigned i = 0; input->loops && i < input->loops->len; i++) {
        const lp_hot_loop *hot = input->loops->pdata[i];
        if (hot->verdict.is_near_bound && hot->percent >= LEAST_NEAR_BOUND_PERCENT) {
            lp_finding *finding = finding_of(input->question, hot);
            finding->percent = hot->percent;
            return finding;
        }
    }
    return NULL;
}
