#include "analysis/findings/first_touch.h"

#include "analysis/base/ratio.h"
#include "analysis/query/query.h"
#include "analysis/ranks/balance.h"

enum { LEAST_FAULTS = 8192, LEAST_OTHER_THREADS = 2 };

#define LEAST_SHARE_OF_FAULTS 0.9
#define LEAST_SHARE_OF_OTHERS 0.5

/* A thread's process. */
typedef struct {
    double faults, work;
    unsigned others; /* the further threads that work */
    double others_work;
} team;

static double amount(const lp_table *table, unsigned row, const char *column)
{
    return fmax(lp_table_get(table, row, column).number, 0);
}

static gboolean has_samples(const lp_table *table, unsigned row, const lp_profile_event *event)
{
    g_autofree char *column = g_strconcat(event->column, "_samples", NULL);
    return event->source == LP_EXACT || amount(table, row, column) >= LP_LEAST_SAMPLES;
}

/* On one host, and with the same number under `key`. */
static gboolean agree(const lp_table *a, unsigned a_row, const lp_table *b, unsigned b_row,
                      const char *key)
{
    return lp_table_get(a, a_row, key).number == lp_table_get(b, b_row, key).number &&
           lp_table_get(a, a_row, "host").text == lp_table_get(b, b_row, "host").text;
}

static team team_of(const lp_profile *profile, const lp_table *threads, unsigned thread)
{
    const lp_profile_event *faults = lp_profile_role(profile, "page-faults");
    team all = {0};

    for (unsigned row = 0; row < threads->rows->len; row++) {
        if (!agree(threads, row, threads, thread, "process"))
            continue;

        all.faults += amount(threads, row, faults->column);
        all.work += amount(threads, row, "percent");
        if (row != thread && has_samples(threads, row, lp_profile_first(profile))) {
            all.others_work += amount(threads, row, "percent");
            all.others++;
        }
    }
    return all;
}

/* Threads that work without faulting can only be using pages that another has touched. NULL if the
 * rule does not hold. */
static char *evidence_on(const lp_profile *profile, const lp_table *threads, unsigned thread)
{
    const lp_profile_event *faults = lp_profile_role(profile, "page-faults");
    double own = amount(threads, thread, faults->column);
    if (own < LEAST_FAULTS || !has_samples(threads, thread, faults))
        return NULL;

    team all = team_of(profile, threads, thread);
    gboolean others_work =
        all.others >= LEAST_OTHER_THREADS && all.others_work >= LEAST_SHARE_OF_OTHERS * all.work;
    if (own < LEAST_SHARE_OF_FAULTS * all.faults || !others_work)
        return NULL;

    g_autofree char *count = lp_count_text(all.faults);
    return g_strdup_printf(
        "thread %.0f takes %.0f%% of %s page faults, and %u others do %.0f%% of the work",
        amount(threads, thread, "thread"), 100 * own / all.faults, count, all.others,
        100 * all.others_work / all.work);
}

/* At the line on which the thread has the most faults, among those that --where leaves. What the
 * remote pages cost was not measured, so there is no saving. */
static void add_finding(const lp_finding_input *input, const lp_table *threads, unsigned thread,
                        const char *evidence, GPtrArray *findings)
{
    const char *faults = lp_profile_role(input->question->profile, "page-faults")->column;
    lp_query query = {.by = "tid,line", .where = input->where, .sort = faults, .in_own_code = TRUE};
    g_autoptr(lp_table) lines = lp_query_run(input->question, &query, NULL);

    for (unsigned row = 0; lines && row < lines->rows->len; row++) {
        if (!agree(lines, row, threads, thread, "tid") || lp_row_is_own(lines, row) ||
            !has_samples(lines, row, lp_profile_column(input->question->profile, faults)))
            continue;

        lp_finding *finding = lp_finding_new(
            "first-touch", evidence,
            "initialise the data in the threads that use it, so that it lies on their NUMA nodes");
        lp_finding_place_at(finding, lines, row);
        g_ptr_array_add(findings, finding);
        return;
    }
}

static lp_table *ask_threads(const lp_finding_input *input)
{
    g_auto(GStrv) conditions = lp_input_conditions(input, FALSE);
    g_autoptr(GPtrArray) where = g_ptr_array_new();
    for (char **condition = conditions; *condition; condition++)
        g_ptr_array_add(where, *condition);
    g_ptr_array_add(where, "activity=compute");
    g_ptr_array_add(where, NULL);

    lp_query query = {.by = "thread", .where = (char **)where->pdata};
    return lp_query_run(input->question, &query, NULL);
}

void lp_find_first_touch(const lp_finding_input *input, GPtrArray *findings)
{
    const lp_profile *profile = input->question->profile;
    if (!lp_profile_role(profile, "page-faults") || !lp_profile_is_parallel(profile) ||
        !lp_profile_first(profile)->unit)
        return;

    /* The ranks of a job would all say the same, so one thread is enough. */
    g_autoptr(lp_table) threads = ask_threads(input);
    for (unsigned row = 0; threads && row < threads->rows->len; row++) {
        g_autofree char *evidence = evidence_on(profile, threads, row);
        if (evidence) {
            add_finding(input, threads, row, evidence, findings);
            return;
        }
    }
}
