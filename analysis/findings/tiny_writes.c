#include "analysis/findings/tiny_writes.h"

#include "analysis/query/query.h"
#include "analysis/views/time_account.h"

enum { LEAST_CALLS = 10000, MOST_BYTES_A_CALL = 512 };

#define LEAST_SHARE_OF_CPU_TIME 0.05

/* What is left with a buffer: copying the bytes at about 1 GB/s, and a call that appends them. */
#define BUFFERED_NS_A_BYTE 1
#define BUFFERED_NS_A_CALL 20

typedef struct {
    double calls, bytes, ns;
} writes;

/* Summed over ranks and runs, as the times of the calls are. */
typedef struct {
    double all_ns;
    double outside_ns; /* in the kernel, or blocked */
} run_times;

static run_times times_of(const lp_question *question)
{
    g_autoptr(GArray) runs = lp_time_accounts(question->profile);
    lp_time_account account = lp_time_accounts_sum(runs);
    if (question->has_window)
        return (run_times){NAN, NAN};

    double busy_ns = account.cpu_ns + fmax(account.not_running_ns, 0);
    double slowdown = 1 + fmax(account.queued_ns / account.cpu_ns, 0); /* by waiting for a CPU */
    double outside_ns = account.system_ns * slowdown + fmax(account.blocked_ns, 0);
    return (run_times){fmax(account.all_elapsed_ns, busy_ns), outside_ns};
}

/* A buffer saves only system calls. If the run has too little time outside user mode for those, the
 * calls may be formatting text, and there is no estimate. */
static void estimate(lp_finding *finding, writes w, run_times run)
{
    finding->percent = 100 * w.ns / run.all_ns;

    double buffered_ns = w.bytes * BUFFERED_NS_A_BYTE + w.calls * BUFFERED_NS_A_CALL;
    if (!(run.outside_ns >= w.ns / 2) || buffered_ns >= w.ns)
        return;

    finding->speedup = w.ns / fmax(buffered_ns, w.ns - run.outside_ns);
    finding->saving_percent = finding->percent * (1 - 1 / finding->speedup);
}

static lp_finding *finding_of(writes w)
{
    g_autofree char *calls = lp_count_text(w.calls);
    g_autofree char *evidence = g_strdup_printf("%s calls write %.0f bytes each, in %.3f s", calls,
                                                w.bytes / w.calls, w.ns / 1e9);
    return lp_finding_new(
        "tiny-writes", evidence,
        "collect the output in a buffer of a MiB or more, and write that in one call");
}

void lp_find_tiny_writes(const lp_finding_input *input, GPtrArray *findings)
{
    const lp_profile *profile = input->question->profile;
    const lp_profile_event *event = lp_profile_column(profile, "io_ns");
    if (!event || event->missing)
        return;

    lp_query query = {.by = "line", .where = input->where, .self_only = TRUE};
    g_autoptr(lp_table) lines = lp_query_run(input->question, &query, NULL);

    for (unsigned row = 0; lines && row < lines->rows->len; row++) {
        writes w = {lp_table_get(lines, row, "io_calls").number,
                    lp_table_get(lines, row, "write_bytes").number,
                    lp_table_get(lines, row, "io_ns").number};
        gboolean only_writes = w.bytes > 0 && lp_table_get(lines, row, "read_bytes").number == 0;
        gboolean are_tiny = w.calls >= LEAST_CALLS && w.bytes / w.calls < MOST_BYTES_A_CALL;

        /* Calls that stdio only buffers are cheap, so the time must show too. */
        gboolean take_time = w.ns >= LEAST_SHARE_OF_CPU_TIME * profile->task_ns;
        if (!only_writes || !are_tiny || !take_time || lp_row_is_own(lines, row))
            continue;

        lp_finding *finding = finding_of(w);
        finding->basis = LP_FROM_COUNTS;
        lp_finding_place_at(finding, lines, row);
        estimate(finding, w, times_of(input->question));
        g_ptr_array_add(findings, finding);
    }
}
