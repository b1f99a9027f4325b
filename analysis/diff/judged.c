#include "analysis/diff/judged.h"

#include "analysis/loops/study.h"
#include "analysis/model/libraries.h"
#include "analysis/sources/loop_places.h"

/* By which the shares of code without names or sources may differ. */
enum { MOST_HIDDEN_PERCENT = 10 };

static void seek_readings(const lp_sample *samples, size_t count, void *found)
{
    for (size_t i = 0; i < count; i++)
        if (samples[i].loop_extent || samples[i].loop_advance || samples[i].loop_step)
            *(gboolean *)found = TRUE;
}

/* Imports and older recordings have none. One rank is enough to tell. */
static gboolean has_loop_readings(const lp_profile *profile)
{
    gboolean found = FALSE;
    lp_part_visit(profile->parts->pdata[0], seek_readings, &found, NULL);
    return found;
}

lp_judged *lp_judge_recording(const lp_profile *profile, char *const *where)
{
    if (!profile->tells_code || !lp_profile_first(profile))
        return NULL;

    const lp_question question = {.profile = profile};
    lp_query query = {.by = "function", .self_only = TRUE, .in_own_code = TRUE};
    lp_table *functions = lp_query_run(&question, &query, NULL);
    if (!functions)
        return NULL;

    GPtrArray *loops = lp_study_loops(&question, where, NULL);
    lp_findings *findings =
        lp_find(&(lp_finding_input){&question, where, loops, .rows = functions});
    lp_judged *judged = g_new(lp_judged, 1);
    *judged = (lp_judged){profile, functions, loops, findings,
                          .has_loop_readings = has_loop_readings(profile)};

    const lp_profile_event *first = lp_profile_first(profile);
    for (unsigned row = 0; row < functions->rows->len; row++)
        judged->amount += fmax(lp_table_get(functions, row, first->column).number, 0);
    judged->samples =
        first->source == LP_EXACT ? judged->amount : lp_table_samples(functions, first->column);
    judged->amount /= MAX(profile->repeats, 1);
    return judged;
}

void lp_judged_free(lp_judged *judged)
{
    lp_findings_free(judged->findings);
    g_clear_pointer(&judged->loops, g_ptr_array_unref);
    lp_table_free(judged->functions);
    g_free(judged);
}

static const char *function_of(const lp_judged *judged, const lp_hot_loop *hot)
{
    if (hot->loop)
        return lp_place_loop(LP_WHOLE_RUN_OF(judged->profile), hot->code, hot->loop).function.text;

    uint64_t offset = 0;
    lp_binary_offset(hot->code->binary, hot->routine->entry, &offset);
    lp_site site = {.code = hot->code, .offset = offset};
    while (lp_site_place(&site)->is_inlined)
        site.inline_depth++;
    return lp_site_place(&site)->function.text;
}

static double percent_at(const lp_table *table, unsigned row)
{
    return fmax(lp_table_get(table, row, "percent").number, 0);
}

lp_function_cost lp_judged_cost(const lp_judged *judged, const char *function)
{
    lp_function_cost cost = {.all_samples = judged->samples, .all_amount = judged->amount};

    double own_percent = 0;
    for (unsigned row = 0; row < judged->functions->rows->len; row++)
        if (lp_table_get(judged->functions, row, "function").text == function)
            own_percent += percent_at(judged->functions, row);

    for (unsigned i = 0; judged->loops && i < judged->loops->len; i++) {
        const lp_hot_loop *hot = judged->loops->pdata[i];
        if (function_of(judged, hot) == function) {
            cost.percent += fmax(hot->percent, hot->verdict.rule ? hot->verdict.percent : 0);
            cost.is_studied = TRUE;
        }
    }
    cost.percent = fmax(cost.percent, own_percent);
    return cost;
}

double lp_judged_callees(const lp_judged *judged, const char *function)
{
    double counted = 0;
    for (unsigned i = 0; judged->loops && i < judged->loops->len; i++) {
        const lp_hot_loop *hot = judged->loops->pdata[i];
        if (hot->verdict.rule && (!function || function_of(judged, hot) == function))
            counted += fmax(hot->verdict.percent - hot->percent, 0);
    }
    if (function)
        return counted;

    double all = 0;
    for (unsigned row = 0; row < judged->functions->rows->len; row++)
        if (lp_is_language_runtime(lp_table_get(judged->functions, row, "module").text))
            all += percent_at(judged->functions, row);
    return fmax(all - counted, 0);
}

gboolean lp_has_other_verdict(const lp_judged *judged, const char *function, const char *rule)
{
    for (unsigned i = 0; judged->loops && i < judged->loops->len; i++) {
        const lp_hot_loop *hot = judged->loops->pdata[i];
        if (hot->verdict.rule && !g_str_equal(hot->verdict.rule, rule) &&
            function_of(judged, hot) == function)
            return TRUE;
    }
    return FALSE;
}

static gboolean has_pipeline_model(const lp_judged *judged)
{
    for (unsigned i = 0; judged->loops && i < judged->loops->len; i++)
        if (!isnan(
                ((const lp_hot_loop *)judged->loops->pdata[i])->figures.least_cycles_per_iteration))
            return TRUE;
    return FALSE;
}

static const char *cpu_of(const lp_judged *judged)
{
    return ((const lp_part *)judged->profile->parts->pdata[0])->run->cpu_model;
}

gboolean lp_has_evidence_of(const lp_judged *other, const lp_judged *own)
{
    for (unsigned i = 0; i < own->profile->events->len; i++) {
        const lp_profile_event *event = own->profile->events->pdata[i];
        const lp_profile_event *same = lp_profile_column(other->profile, event->column);
        if (!event->missing && (!same || same->missing))
            return FALSE;
    }

    gboolean lacks_model = g_strcmp0(cpu_of(own), cpu_of(other)) != 0 && has_pipeline_model(own) &&
                           !has_pipeline_model(other);
    gboolean lacks_readings = own->has_loop_readings && !other->has_loop_readings;
    gboolean lacks_stacks = own->profile->has_stacks && !other->profile->has_stacks;
    return !lacks_model && !lacks_readings && !lacks_stacks;
}

/* The share of the program's own code that has no source, and twice that which has no name. */
static double hidden_percent(const lp_table *functions)
{
    double percent = 0;
    for (unsigned row = 0; row < functions->rows->len; row++) {
        if (lp_is_language_runtime(lp_table_get(functions, row, "module").text))
            continue;
        if (!lp_table_get(functions, row, "file").text)
            percent += percent_at(functions, row);
        if (g_str_has_prefix(lp_table_get(functions, row, "function").text, "[unknown"))
            percent += percent_at(functions, row);
    }
    return percent;
}

gboolean lp_costs_compare(const lp_judged *other, const lp_judged *own)
{
    const char *event = lp_profile_first(own->profile)->column;
    double difference = hidden_percent(other->functions) - hidden_percent(own->functions);
    return g_str_equal(event, lp_profile_first(other->profile)->column) &&
           fabs(difference) <= MOST_HIDDEN_PERCENT;
}
