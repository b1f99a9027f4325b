#include "analysis/findings/findings.h"

#include "analysis/findings/churn.h"
#include "analysis/findings/code_findings.h"
#include "analysis/findings/first_touch.h"
#include "analysis/findings/idle_threads.h"
#include "analysis/findings/late_ranks.h"
#include "analysis/findings/oversubscribed.h"
#include "analysis/findings/rank_imbalance.h"
#include "analysis/findings/small_messages.h"
#include "analysis/findings/tiny_writes.h"
#include "analysis/loops/study.h"
#include "analysis/model/time_range.h"
#include "analysis/query/query.h"
#include "analysis/views/rule_names.h"
#include "analysis/views/timeline.h"

/* In percent of the run. Work at several places must be worth more. */
enum { LEAST_SAVING = 2, LEAST_JOINT_SAVING = 5 };

enum { LEAST_JOINT_PLACES = 3 };

/* Only to choose among findings without an estimate, which thus need 10% of the run. */
#define PRESUMED_GAIN 0.2

static lp_finding_source *const sources[] = {
    lp_find_in_code,
    lp_find_first_touch,
    lp_find_tiny_writes,
};

/* These judge the run as a whole, and need the input's `job`. */
static lp_finding_source *const job_sources[] = {
    lp_find_uneven_ranks,   lp_find_ranks_taking_turns, lp_find_idle_threads,
    lp_find_oversubscribed, lp_find_allocation_churn,   lp_find_late_ranks,
    lp_find_small_messages,
};

/* A finding without any figure has only its rule's own threshold. */
static double worth_of(const lp_finding *finding)
{
    if (!isnan(finding->saving_percent))
        return finding->saving_percent;
    return isnan(finding->percent) ? LEAST_SAVING : PRESUMED_GAIN * finding->percent;
}

static int largest_first(double a, double b)
{
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return (a < b) - (a > b);
}

static int compare_findings(const void *left, const void *right)
{
    const lp_finding *a = *(lp_finding *const *)left, *b = *(lp_finding *const *)right;
    int by_saving = largest_first(a->saving_percent, b->saving_percent);
    return by_saving ? by_saving : largest_first(a->percent, b->percent);
}

static int compare_worth(const void *left, const void *right)
{
    return largest_first(worth_of(*(lp_finding *const *)left),
                         worth_of(*(lp_finding *const *)right));
}

static int compare_fixes(const void *left, const void *right)
{
    const lp_fix *a = *(lp_fix *const *)left, *b = *(lp_fix *const *)right;
    int by_saving = largest_first(a->saving_percent, b->saving_percent);
    return by_saving ? by_saving : largest_first(a->percent, b->percent);
}

static double add_known(double sum, double more)
{
    if (isnan(sum))
        return more;
    return isnan(more) ? sum : sum + more;
}

static void add_fix(lp_findings *findings, lp_finding *const *places, unsigned count)
{
    lp_fix *fix = g_new(lp_fix, 1);
    *fix = (lp_fix){g_ptr_array_new(), NAN, NAN};

    for (unsigned i = 0; i < count; i++) {
        g_ptr_array_add(fix->places, places[i]);
        g_ptr_array_add(findings->worthwhile, places[i]);
        fix->percent = add_known(fix->percent, places[i]->percent);
        fix->saving_percent = add_known(fix->saving_percent, places[i]->saving_percent);
    }
    g_ptr_array_add(findings->fixes, fix);
}

/* A place stands alone while it outweighs all the lesser ones of its rule. The rest are flat. */
static void add_fixes_of(lp_findings *findings, const char *rule)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    double worth_left = 0;
    for (unsigned i = 0; i < findings->all->len; i++) {
        lp_finding *finding = findings->all->pdata[i];
        if (finding->rule == rule) {
            g_ptr_array_add(all, finding);
            worth_left += worth_of(finding);
        }
    }
    g_ptr_array_sort(all, compare_worth);

    lp_finding *const *places = (lp_finding *const *)all->pdata;
    for (unsigned i = 0; i < all->len; i++) {
        double worth = worth_of(places[i]);
        gboolean is_flat = all->len - i >= LEAST_JOINT_PLACES && 2 * worth < worth_left;
        if (is_flat && worth_left >= LEAST_JOINT_SAVING) {
            add_fix(findings, places + i, all->len - i);
            return;
        }

        if (worth >= LEAST_SAVING)
            add_fix(findings, places + i, 1);
        worth_left -= worth;
    }
}

static void free_fix(void *fix)
{
    g_ptr_array_unref(((lp_fix *)fix)->places);
    g_free(fix);
}

static gboolean is_among(const lp_finding *finding, const lp_table *functions)
{
    for (unsigned row = 0; functions && row < functions->rows->len; row++)
        if (lp_table_get(functions, row, "function").text == finding->function)
            return TRUE;
    return FALSE;
}

/* Conditions on code choose among these findings, by their functions. */
static void find_in_job(const lp_finding_input *input, GPtrArray *findings)
{
    unsigned first = findings->len;
    for (size_t i = 0; i < G_N_ELEMENTS(job_sources); i++)
        job_sources[i](input, findings);
    if (findings->len == first || !input->where || !*input->where)
        return;

    lp_query query = {.where = input->where, .self_only = TRUE, .in_own_code = TRUE};
    g_autoptr(lp_table) functions = lp_query_run(input->question, &query, NULL);
    for (unsigned i = findings->len; i-- > first;)
        if (!is_among(findings->pdata[i], functions))
            g_ptr_array_remove_index(findings, i);
}

static void ask_about_code(const lp_finding_input *input, GPtrArray *findings)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        sources[i](input, findings);
}

static void ask_sources(lp_finding_input input, gboolean also_on_code, GPtrArray *findings)
{
    g_auto(GStrv) on_samples = lp_input_conditions(&input, FALSE);
    g_autoptr(lp_job_case) job = *on_samples ? NULL : lp_job_case_new(input.question, input.known);
    input.job = job;

    if (also_on_code)
        ask_about_code(&input, findings);
    if (job)
        find_in_job(&input, findings);
}

/* Its figures become shares of the whole script, of whose time the step has `share`. */
static void ask_step(const lp_finding_input *whole, const lp_job_step *step, double share,
                     gboolean also_on_code, GPtrArray *findings)
{
    lp_question question = *whole->question;
    question.profile = lp_profile_of_step(question.profile, step);
    if (question.has_window && step->slices->len) {
        const lp_step_slice *slice = step->slices->pdata[0];
        double before_ns = (double)(slice->from_ns - slice->part->run->start_ns);
        question.from_ns = fmax(question.from_ns - before_ns, 0);
        question.to_ns -= before_ns;
        if (question.to_ns <= 0 || question.from_ns >= 1e9 * step->seconds)
            return;
        share *=
            (fmin(question.to_ns / 1e9, step->seconds) - question.from_ns / 1e9) / step->seconds;
    }

    g_autoptr(GPtrArray) loops = NULL;
    lp_query query = {.by = "loop", .where = whole->where, .self_only = TRUE, .in_own_code = TRUE};
    g_autoptr(lp_table) rows = lp_query_and_study(&question, &query, &loops, NULL);
    query.by = "function";
    if (!rows && !(rows = lp_query_run(&question, &query, NULL)))
        return;

    unsigned first = findings->len;
    ask_sources((lp_finding_input){&question, whole->where, loops, .rows = rows}, also_on_code,
                findings);
    for (unsigned i = first; i < findings->len; i++) {
        lp_finding *finding = findings->pdata[i];
        g_autofree char *evidence = finding->evidence;
        finding->evidence = g_strdup_printf("in step %u, %s", step->number, evidence);
        finding->percent *= fmin(share, 1);
        finding->saving_percent *= fmin(share, 1);
    }
}

/* Each large step is judged by itself, with its own ranks. In a sweep, the steps are small or run
 * side by side, and one cure of their code serves them all. */
static void ask_steps(const lp_finding_input *input, GPtrArray *findings)
{
    const GPtrArray *steps = input->question->profile->steps;
    double run_seconds = lp_run_seconds(input->question->profile), step_seconds = 0,
           small_seconds = 0;
    for (unsigned i = 0; i < steps->len; i++) {
        double own = fmax(((const lp_job_step *)steps->pdata[i])->seconds, 0);
        step_seconds += own;
        small_seconds += 100 * own < LEAST_SAVING * run_seconds ? own : 0;
    }

    double overlap = fmax(step_seconds / run_seconds, 1);
    gboolean is_sweep = small_seconds > step_seconds / 4 || overlap > 1.5;
    if (is_sweep)
        ask_about_code(input, findings);

    lp_stretch stretch = lp_asked_stretch(input->question);
    double seconds =
        overlap * (input->question->has_window ? stretch.to - stretch.from : run_seconds);
    for (unsigned i = 0; i < steps->len; i++) {
        const lp_job_step *step = steps->pdata[i];
        if (100 * step->seconds >= LEAST_SAVING * seconds)
            ask_step(input, step, step->seconds / seconds, !is_sweep, findings);
    }
}

lp_findings *lp_find(const lp_finding_input *input)
{
    lp_findings *findings = g_new(lp_findings, 1);
    *findings = (lp_findings){.fixes = g_ptr_array_new_with_free_func(free_fix),
                              .worthwhile = g_ptr_array_new(),
                              .all = g_ptr_array_new_with_free_func(lp_finding_free),
                              .near_bound = lp_find_near_bound(input)};
    if (input->question->profile->is_script)
        ask_steps(input, findings->all);
    else
        ask_sources(*input, TRUE, findings->all);

    g_autoptr(GHashTable) rules = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < findings->all->len; i++) {
        const char *rule = ((const lp_finding *)findings->all->pdata[i])->rule;
        if (g_hash_table_add(rules, (void *)rule))
            add_fixes_of(findings, rule);
    }

    g_ptr_array_sort(findings->fixes, compare_fixes);
    g_ptr_array_sort(findings->worthwhile, compare_findings);
    return findings;
}

void lp_findings_free(lp_findings *findings)
{
    g_ptr_array_unref(findings->fixes);
    g_ptr_array_unref(findings->worthwhile);
    g_ptr_array_unref(findings->all);
    g_clear_pointer(&findings->near_bound, lp_finding_free);
    g_free(findings);
}

gboolean lp_findings_have(const lp_findings *findings, const char *rule)
{
    for (unsigned i = 0; i < findings->worthwhile->len; i++)
        if (g_str_equal(((const lp_finding *)findings->worthwhile->pdata[i])->rule, rule))
            return TRUE;
    return FALSE;
}

char *lp_fix_title(const lp_fix *fix)
{
    lp_rule_name rule = lp_rule_named(lp_fix_first(fix)->rule);

    if (fix->places->len == 1)
        return g_strdup(rule.title);
    if (isnan(fix->percent))
        return g_strdup_printf("%u %s", fix->places->len, rule.many);
    return g_strdup_printf("%u %s, %.0f%%", fix->places->len, rule.many, fmin(fix->percent, 100));
}
