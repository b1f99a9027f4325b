#include "analysis/findings/small_messages.h"

#include "analysis/query/query.h"
#include "analysis/ranks/mpi_tables.h"
#include "analysis/views/time_text.h"

enum { MOST_BYTES = 1024, LEAST_CALLS_A_RANK = 1000, LEAST_PERCENT = 5 };

/* No network takes longer for a small message; the rest is waiting of some kind. */
#define MOST_NS_A_CALL 5e4

/* What is left if so many go together, and are copied at about 1 GB/s. */
#define COMBINED 16
#define NS_A_BYTE 1

typedef struct {
    int row; /* of the line with the most small calls that send; or -1 */
    double calls, bytes, cost_ns;
    double unsized_cost_ns; /* such as MPI_Wait's */
    gboolean has_large;
} function_sum;

static double number_at(const lp_table *table, unsigned row, const char *column)
{
    return fmax(lp_table_get(table, row, column).number, 0);
}

/* A reply is late by the latency of its request, so as much waiting as transfer counts too. */
static double latency_ns_at(const lp_table *table, unsigned row)
{
    double wait_ns = number_at(table, row, "mpi_wait_ns");
    double transfer_ns = number_at(table, row, "mpi_ns") - wait_ns;
    return fmin(transfer_ns + fmin(wait_ns, transfer_ns),
                MOST_NS_A_CALL * number_at(table, row, "mpi_calls"));
}

static void add_row(function_sum *sum, const lp_table *table, unsigned row)
{
    double size_bytes = lp_table_get(table, row, "message_size").number;
    double calls = number_at(table, row, "mpi_calls");
    double sent_bytes = number_at(table, row, "mpi_sent_bytes");
    if (isnan(size_bytes)) {
        sum->unsized_cost_ns += latency_ns_at(table, row);
        return;
    }
    if (size_bytes > MOST_BYTES) {
        sum->has_large = TRUE;
        return;
    }

    sum->cost_ns += latency_ns_at(table, row);
    if (sent_bytes == 0 || calls == 0)
        return;

    sum->calls += calls;
    sum->bytes += sent_bytes;
    if (sum->row < 0 || calls > number_at(table, (unsigned)sum->row, "mpi_calls"))
        sum->row = (int)row;
}

static void judge(const lp_job_case *job, const lp_table *table, const function_sum *sum,
                  GPtrArray *findings)
{
    double runs = job->question->profile->repeats;
    double cost_ns = sum->cost_ns + (sum->has_large ? 0 : sum->unsized_cost_ns);
    double seconds_a_rank = cost_ns / 1e9 / runs / job->ranks;
    double percent = 100 * seconds_a_rank / job->seconds;
    double left_ns = cost_ns / COMBINED + sum->bytes * NS_A_BYTE;
    gboolean are_many = sum->calls / runs / job->ranks >= LEAST_CALLS_A_RANK;
    if (!are_many || !(percent >= LEAST_PERCENT) || left_ns >= cost_ns)
        return;

    const char *call = lp_table_get(table, (unsigned)sum->row, "mpi_call").text;
    g_autofree char *calls = lp_count_text(sum->calls / runs);
    g_autofree char *time = lp_seconds_text(seconds_a_rank);
    g_autofree char *evidence =
        g_strdup_printf("%s calls, most of them %s, send %.0f bytes each and take %s a rank", calls,
                        call ? call : "here", sum->bytes / sum->calls, time);

    lp_finding *finding =
        lp_finding_new("small-messages", evidence,
                       "pack the values of many calls into one buffer, and pass that in one call");
    finding->basis = LP_FROM_COUNTS;
    lp_finding_place_at(finding, table, (unsigned)sum->row);
    lp_finding_set_gain(finding, percent, cost_ns / left_ns);
    g_ptr_array_add(findings, finding);
}

void lp_find_small_messages(const lp_finding_input *input, GPtrArray *findings)
{
    if (!lp_profile_has_mpi_calls(input->question->profile))
        return;

    char *where[] = {"mpi_call=MPI_*", NULL};
    lp_query query = {
        .by = "line,mpi_call,message_size", .where = where, .sort = "function", .self_only = TRUE};
    g_autoptr(lp_table) table = lp_query_run(input->question, &query, NULL);

    for (unsigned row = 0; table && row < table->rows->len;) {
        const char *function = lp_table_get(table, row, "function").text;
        function_sum sum = {.row = -1};
        for (; row < table->rows->len && lp_table_get(table, row, "function").text == function;
             row++)
            add_row(&sum, table, row);
        judge(input->job, table, &sum, findings);
    }
}
