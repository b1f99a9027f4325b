#include "analysis/findings/rank_imbalance.h"

#include "analysis/base/ratio.h"
#include "analysis/findings/turn_taking.h"
#include "analysis/query/query.h"
#include "analysis/ranks/region_loads.h"
#include "analysis/views/time_text.h"

/* Of the time between start-up and finalisation. */
#define LEAST_SHARE_LOST_IN_TURNS 0.1
#define LEAST_SHARE_IF_HELD_UP 0.2

/* Enough to find the line at which ranks take turns. */
enum { MOMENTS = 200, MOST_COMPARED_PARTS = 16, LEAST_MOMENT_NS = 4000000 };

/* In one run. */
static char *time_of(const lp_job_case *job, double amount)
{
    return lp_seconds_text(amount * job->figures.balance->seconds_each / job->runs);
}

static void append_cause(GString *text, const lp_job_case *job, const lp_cause *cause)
{
    g_autofree char *seconds = time_of(job, cause->excess);
    if (cause == job->figures.balance->causes) {
        g_string_append_printf(text, "; %s of the excess is here", seconds);
    } else if (cause->file && cause->line > 0) {
        g_autofree char *base = g_path_get_basename(cause->file);
        g_string_append_printf(text, ", %s at %s:%.0f", seconds, base, cause->line);
    } else {
        g_string_append_printf(text, ", %s in %s", seconds, cause->function);
    }
}

static char *evidence_of(const lp_job_case *job)
{
    const lp_balance *balance = job->figures.balance;
    g_autofree char *max = time_of(job, balance->max);
    g_autofree char *mean = time_of(job, balance->mean);
    GString *text = g_string_new(NULL);

    g_string_printf(text, "rank %u", balance->slowest);
    if (balance->slowest_host)
        g_string_append_printf(text, " on %s", balance->host);
    g_string_append_printf(text, " computes for %s, the mean rank for %s", max, mean);

    for (unsigned i = 0; i < balance->cause_count; i++)
        append_cause(text, job, &balance->causes[i]);
    if (balance->cause_count == 0)
        g_string_append(text, "; the excess is spread over many lines");

    if (balance->slowest_host) {
        g_autofree char *host_mean = time_of(job, balance->host_mean);
        g_string_append_printf(text, "; the slowest host is %s, with %s a rank",
                               balance->slowest_host, host_mean);
    }
    return g_string_free(text, FALSE);
}

static void place_at_cause(lp_finding *finding, const lp_cause *cause)
{
    finding->function = finding->line_function = cause->function;
    finding->module = cause->module;
    if (cause->file && cause->line > 0) {
        finding->file = cause->file;
        finding->line = (unsigned)cause->line;
    }
}

static gboolean exceeds_chance(const lp_job_case *job)
{
    const lp_balance *balance = job->figures.balance;
    const lp_profile_event *first = lp_profile_first(job->question->profile);
    g_autofree char *column = g_strconcat(first->column, "_samples", NULL);

    double samples_each = lp_balance_compute(balance, column) / balance->spent[LP_COMPUTE];
    double chance = lp_chance_excess(balance->mean * samples_each, job->ranks);
    return (balance->max - balance->mean) * samples_each > chance;
}

void lp_find_uneven_ranks(const lp_finding_input *input, GPtrArray *findings)
{
    const lp_job_case *job = input->job;
    const lp_balance *balance = job->figures.balance;
    if (job->ranks < 2 || !balance || isnan(balance->elapsed_each) ||
        !lp_job_is_uneven(job, balance->max, balance->mean) || !exceeds_chance(job))
        return;

    g_autofree char *evidence = evidence_of(job);
    lp_finding *finding =
        lp_finding_new("load-imbalance", evidence, "divide this work more evenly among the ranks");
    if (balance->cause_count > 0)
        place_at_cause(finding, &balance->causes[0]);
    else
        lp_finding_place_at_hottest(finding, input);

    double slowest_seconds = balance->max * balance->elapsed_each / job->runs * job->slowdown;
    lp_finding_set_gain(finding, 100 * slowest_seconds / job->seconds,
                        balance->max / balance->mean);
    g_ptr_array_add(findings, finding);
}

static uint64_t moment_ns(const lp_job_case *job)
{
    return lp_whole(fmax(1e9 * job->seconds / MOMENTS, LEAST_MOMENT_NS));
}

static lp_table *ask_moments(const lp_job_case *job)
{
    const lp_question *question = job->question;
    const GPtrArray *parts = question->only_parts ? question->only_parts : question->profile->parts;
    g_autoptr(GPtrArray) some = g_ptr_array_new();
    unsigned count = MIN(parts->len, MOST_COMPARED_PARTS);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(some, parts->pdata[i * parts->len / count]);

    lp_question narrow = *question;
    narrow.only_parts = some;
    char *where[] = {"activity=compute", "rank=*", NULL};
    lp_query query = {.by = "time,rank,line",
                      .where = where,
                      .sort = "time,rank",
                      .interval_ns = moment_ns(job),
                      .self_only = TRUE,
                      .in_own_code = TRUE};
    return lp_query_run(&narrow, &query, NULL);
}

static double number_at(const lp_table *table, unsigned row, const char *column)
{
    return fmax(lp_table_get(table, row, column).number, 0);
}

/* A line's time in the slowest rank of each moment, beyond its time in the mean rank. */
typedef struct {
    unsigned row;
    double excess;
} suspect;

static suspect *suspect_of(GHashTable *suspects, const lp_table *moments, unsigned row)
{
    const lp_cell cells[] = {lp_table_get(moments, row, "file"), lp_table_get(moments, row, "line"),
                             lp_table_get(moments, row, "function")};
    g_autoptr(GBytes) key = lp_cells_key(cells, G_N_ELEMENTS(cells));

    suspect *found = g_hash_table_lookup(suspects, key);
    if (!found) {
        found = g_new(suspect, 1);
        *found = (suspect){.row = row};
        g_hash_table_insert(suspects, g_bytes_ref(key), found);
    }
    return found;
}

static double slowest_rank(const lp_table *moments, unsigned from, unsigned to)
{
    double slowest = 0, most = 0, own = 0;

    for (unsigned row = from; row < to; row++) {
        double rank = number_at(moments, row, "rank");
        if (row > from && rank != number_at(moments, row - 1, "rank"))
            own = 0;
        own += number_at(moments, row, "percent");
        if (own > most) {
            most = own;
            slowest = rank;
        }
    }
    return slowest;
}

static unsigned count_ranks(const lp_table *moments)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    for (unsigned row = 0; row < moments->rows->len; row++)
        g_hash_table_add(ranks, GSIZE_TO_POINTER(lp_whole(number_at(moments, row, "rank"))));
    return g_hash_table_size(ranks);
}

/* -1 if there is none. */
static int row_of_late_line(const lp_table *moments)
{
    g_autoptr(GHashTable) suspects =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    unsigned rows = moments->rows->len, ranks = count_ranks(moments);

    for (unsigned from = 0, to = 0; from < rows; from = to) {
        while (to < rows && number_at(moments, to, "time") == number_at(moments, from, "time"))
            to++;

        double slowest = slowest_rank(moments, from, to);
        for (unsigned row = from; row < to; row++) {
            suspect *line = suspect_of(suspects, moments, row);
            double share = number_at(moments, row, "percent");
            line->excess -= share / ranks;
            if (number_at(moments, row, "rank") == slowest)
                line->excess += share;
        }
    }

    const suspect *worst = NULL;
    for (unsigned row = 0; row < rows; row++) {
        const suspect *line = suspect_of(suspects, moments, row);
        if (!worst || line->excess > worst->excess)
            worst = line;
    }
    return worst ? (int)worst->row : -1;
}

/* A rank that waits for a CPU makes the others wait for it, which looks just the same. Only what
 * that cannot explain counts, or what their CPU times show too. */
static double seconds_lost_in_turns(const lp_job_case *job)
{
    const lp_efficiency *efficiency = job->figures.efficiency;
    double someone_works = efficiency->transfer * efficiency->assessed_seconds;
    double queued = (1 - 1 / job->slowdown) * efficiency->assessed_seconds;
    double lost_share = 1 - efficiency->serialisation;
    double unexplained = someone_works * lost_share - queued;
    if (!job->is_held_up || !(lost_share >= LEAST_SHARE_IF_HELD_UP))
        return unexplained;

    double by_cpu_time = lp_share_lost_in_turns(job->question, moment_ns(job));
    if (by_cpu_time < LEAST_SHARE_IF_HELD_UP)
        return unexplained;
    return fmax(unexplained, someone_works * fmin(by_cpu_time, lost_share));
}

static gboolean has_enough_samples(const lp_job_case *job, double seconds)
{
    const lp_balance *balance = job->figures.balance;
    const lp_profile_event *first = lp_profile_first(job->question->profile);
    g_autofree char *column = g_strconcat(first->column, "_samples", NULL);

    double compute_seconds = balance->spent[LP_COMPUTE] * balance->seconds_each;
    return lp_balance_compute(balance, column) * seconds / compute_seconds >= LP_LEAST_SAMPLES;
}

void lp_find_ranks_taking_turns(const lp_finding_input *input, GPtrArray *findings)
{
    const lp_job_case *job = input->job;
    const lp_efficiency *efficiency = job->figures.efficiency;
    if (job->ranks < 2 || !efficiency || !efficiency->slowest)
        return;

    double lost = seconds_lost_in_turns(job);
    if (!(lost >= LEAST_SHARE_LOST_IN_TURNS * efficiency->assessed_seconds) ||
        !has_enough_samples(job, lost))
        return;

    g_autoptr(lp_table) moments = ask_moments(job);
    int row = moments ? row_of_late_line(moments) : -1;
    if (row < 0)
        return;

    double someone_works = efficiency->transfer * efficiency->assessed_seconds;
    g_autofree char *some = lp_seconds_text(someone_works);
    g_autofree char *most = lp_seconds_text(someone_works * efficiency->serialisation);
    g_autofree char *evidence = g_strdup_printf(
        "the ranks take turns at being the slowest, most of all here: some rank works for %s, "
        "but none for more than %s",
        some, most);

    lp_finding *finding = lp_finding_new(
        "shifting-imbalance", evidence,
        "balance each step by itself, or synchronise less often, so that a rank can catch up");
    lp_finding_place_at(finding, moments, (unsigned)row);
    lp_finding_set_gain(finding, 100 * someone_works / job->seconds,
                        someone_works / (someone_works - lost));
    g_ptr_array_add(findings, finding);
}
