#include "analysis/findings/churn.h"

#include "analysis/query/query.h"
#include "analysis/views/time_account.h"
#include "analysis/views/time_text.h"

/* The smallest that there are, so larger ones make the rule more cautious. */
#define PAGE_BYTES 4096.0

/* Memory that is touched once has a fault for each page of the peak, or two if it is read first. */
#define LEAST_FAULTS_A_PAGE 3

/* A peak below the recorder's own size is known only from looks, which can miss a brief process. */
#define LEAST_FAULTED_BYTES (128.0 * (1 << 20))

#define LEAST_SYSTEM_SHARE 0.02

/* To fault, clear and free a page, in a virtual machine. More system time has another cause. */
#define MOST_NS_A_FAULT 5000

#define MOST_CANDIDATE_LINES 100U

/* Sums over the ranks and the runs. */
typedef struct {
    double peak_pages;   /* of the largest process */
    double faults;       /* of all processes */
    double churn_faults; /* of those that churn */
    double needless;     /* of those, beyond one for each page of the peak */
    unsigned processes;  /* that churn */
    double *by_rank;     /* the needless faults of each process's busiest thread */
} census;

static double peak_pages_of(const lp_profile *profile)
{
    double bytes = 0;
    for (unsigned i = 0; i < profile->parts->len; i++) {
        const lp_part *part = profile->parts->pdata[i];
        if (!part->end || !part->end->max_rss_bytes)
            return NAN;
        bytes = fmax(bytes, (double)part->end->max_rss_bytes);
    }
    return bytes / PAGE_BYTES;
}

static double number_at(const lp_table *table, unsigned row, const char *column)
{
    return lp_table_get(table, row, column).number;
}

static gboolean is_same_process(const lp_table *threads, unsigned a, unsigned b)
{
    return a == b ||
           (number_at(threads, a, "process") == number_at(threads, b, "process") &&
            lp_table_get(threads, a, "host").text == lp_table_get(threads, b, "host").text);
}

/* Each process by itself: many short ones fault often, and yet touch their memory once. */
static void take_census(census *c, const lp_profile *profile, const lp_table *threads,
                        const char *column)
{
    for (unsigned from = 0, to = 0; from < threads->rows->len; from = to) {
        double faults = 0, most = 0;
        for (; to < threads->rows->len && is_same_process(threads, from, to); to++) {
            faults += fmax(number_at(threads, to, column), 0);
            most = fmax(most, number_at(threads, to, column));
        }
        c->faults += faults;

        double faults_a_page = faults / c->peak_pages;
        int rank =
            profile->ranks->len ? lp_rank_index(profile, number_at(threads, from, "rank")) : 0;
        if (faults_a_page < LEAST_FAULTS_A_PAGE || faults * PAGE_BYTES < LEAST_FAULTED_BYTES ||
            rank < 0)
            continue;

        c->processes++;
        c->churn_faults += faults;
        c->needless += faults * (1 - 1 / faults_a_page);
        c->by_rank[rank] += most * (1 - 1 / faults_a_page);
    }
}

static double faults_in_function(const lp_table *lines, const char *function, const char *column)
{
    double faults = 0;
    for (unsigned row = 0; row < lines->rows->len; row++)
        if (lp_table_get(lines, row, "function").text == function)
            faults += fmax(number_at(lines, row, column), 0);
    return faults;
}

/* In the user's function with the most faults: arrays of one size make many lines tie. Without
 * stacks, the faults within memset have no line. */
static gboolean place(lp_finding *finding, const lp_question *question, const char *column)
{
    lp_query query = {.by = "line", .sort = column, .self_only = TRUE, .in_own_code = TRUE};
    g_autoptr(lp_table) lines = lp_query_run(question, &query, NULL);
    if (!lines || lines->rows->len == 0 || lp_row_is_own(lines, 0))
        return FALSE;

    unsigned chosen = 0;
    double most = 0;
    for (unsigned row = 0; row < MIN(lines->rows->len, MOST_CANDIDATE_LINES); row++) {
        if (!(number_at(lines, row, column) >= number_at(lines, 0, column) / 10))
            break;

        const char *function = lp_table_get(lines, row, "function").text;
        double faults = faults_in_function(lines, function, column);
        if (number_at(lines, row, "line") > 0 && faults > most) {
            chosen = row;
            most = faults;
        }
    }
    lp_finding_place_at(finding, lines, chosen);
    return TRUE;
}

static lp_finding *finding_of(const census *c, const lp_job_case *job, double system_seconds)
{
    double each = c->churn_faults / c->processes;
    g_autofree char *faults = lp_count_text(c->churn_faults / job->runs);
    g_autofree char *seconds = lp_seconds_text(system_seconds / job->runs);
    g_autofree char *evidence =
        g_strdup_printf("%s page faults bring in %.0f times the peak resident size, with %s in the "
                        "kernel; freed memory is faulted in again here",
                        faults, each / c->peak_pages, seconds);

    return lp_finding_new("allocation-churn", evidence,
                          "allocate it once and reuse it, or run with MALLOC_MMAP_MAX_=0 and "
                          "MALLOC_TRIM_THRESHOLD_=4000000000");
}

void lp_find_allocation_churn(const lp_finding_input *input, GPtrArray *findings)
{
    const lp_profile *profile = input->question->profile;
    const lp_profile_event *event = lp_profile_role(profile, "page-faults");
    if (!event || event->missing || !profile->tells_code || input->question->has_window)
        return;

    g_autoptr(GArray) runs = lp_time_accounts(profile);
    lp_time_account account = lp_time_accounts_sum(runs);
    g_autofree double *by_rank = g_new0(double, input->job->ranks);
    census c = {.peak_pages = peak_pages_of(profile), .by_rank = by_rank};
    if (!(account.system_ns >= LEAST_SYSTEM_SHARE * account.cpu_ns) ||
        !(event->total >= LEAST_FAULTS_A_PAGE * c.peak_pages))
        return;

    lp_query query = {.by = "rank,thread", .sort = "host,process"};
    g_autoptr(lp_table) threads = lp_query_run(input->question, &query, NULL);
    if (threads)
        take_census(&c, profile, threads, event->column);
    if (c.processes == 0)
        return;

    double seconds_a_fault = fmin(account.system_ns / c.faults, MOST_NS_A_FAULT) / 1e9;
    lp_finding *finding = finding_of(&c, input->job, c.churn_faults * seconds_a_fault);
    if (!place(finding, input->question, event->column)) {
        lp_finding_free(finding);
        return;
    }

    for (unsigned i = 0; i < input->job->ranks; i++)
        by_rank[i] *= seconds_a_fault / input->job->runs;
    double needless_share = c.needless / c.churn_faults;
    lp_finding_set_gain(finding, lp_job_saving(input->job, by_rank) / needless_share,
                        1 / (1 - needless_share));
    g_ptr_array_add(findings, finding);
}
