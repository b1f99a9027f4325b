#include "analysis/findings/idle_threads.h"

#include "analysis/base/ratio.h"
#include "analysis/query/query.h"
#include "analysis/ranks/region_loads.h"
#include "analysis/views/time_text.h"

/* In percent of the run. Every program has some serial code, and threads never end together. */
#define LEAST_IDLE_SAVING 5
#define LEAST_REGION_SAVING 0.5

/* A line within a region is serial if so much of it runs alone. */
#define SERIAL_SHARE 0.9

/* On a busy machine, a dynamic schedule gives most work to the thread that gets most CPU time. So
 * there the others must be seen to idle for this share of the excess. */
#define LEAST_SEEN_IDLING 0.25

typedef struct {
    const lp_job_case *job;
    const lp_table *lines; /* by region, threading and line; the hottest first */
    const char *samples_column;
    GPtrArray *findings;
} inquiry;

static const char *text_at(const inquiry *q, unsigned row, const char *column)
{
    return lp_table_get(q->lines, row, column).text;
}

static double number_at(const inquiry *q, unsigned row, const char *column)
{
    return fmax(lp_table_get(q->lines, row, column).number, 0);
}

static gboolean is_in(const inquiry *q, unsigned row, const lp_region_load *load)
{
    return text_at(q, row, "parallel_region") == load->region->name;
}

static gboolean is_alone(const inquiry *q, unsigned row)
{
    return g_strcmp0(text_at(q, row, "threading"), "together") != 0;
}

static char *others_text(const lp_region_load *load)
{
    if (load->threads == 2)
        return g_strdup("the other idles");
    return g_strdup_printf("the other %u idle", load->threads - 1);
}

static char *seconds_a_rank(const lp_job_case *job, double seconds)
{
    g_autofree char *text = lp_seconds_text(seconds / job->ranks);
    return g_strconcat(text, job->ranks > 1 ? " a rank" : "", NULL);
}

/* The place's share follows from the other two. */
static void set_shared_gain(lp_finding *finding, double saving, double speedup)
{
    lp_finding_set_gain(finding, saving / (1 - 1 / speedup), speedup);
}

typedef struct {
    unsigned row; /* of its hottest line */
    double seconds, samples;
} serial_function;

static GArray *serial_functions(const inquiry *q, const lp_region_load *load)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(serial_function));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);

    for (unsigned row = 0; row < q->lines->rows->len; row++) {
        if (!is_in(q, row, load))
            continue;

        void *name = (void *)text_at(q, row, "function");
        if (!g_hash_table_contains(numbers, name)) {
            g_hash_table_insert(numbers, name, GUINT_TO_POINTER(functions->len));
            g_array_append_vals(functions, &(serial_function){.row = row}, 1);
        }

        unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
        serial_function *function = &g_array_index(functions, serial_function, number);
        function->seconds += number_at(q, row, "seconds_est") / q->job->runs;
        function->samples += number_at(q, row, q->samples_column);
    }
    return functions;
}

static void judge_serial_code(const inquiry *q, const lp_region_load *load)
{
    double saving = lp_job_saving(q->job, load->excess);
    if (!(saving >= LEAST_IDLE_SAVING))
        return;

    g_autoptr(GArray) functions = serial_functions(q, load);
    g_autofree char *others = others_text(load);
    for (unsigned i = 0; i < functions->len; i++) {
        const serial_function *function = &g_array_index(functions, serial_function, i);
        if (function->samples < LP_LEAST_SAMPLES)
            continue;

        g_autofree char *seconds = seconds_a_rank(q->job, function->seconds);
        g_autofree char *evidence =
            g_strdup_printf("one thread runs this function for %s, while %s", seconds, others);
        lp_finding *finding = lp_finding_new(
            "serial-code", evidence, "share this work among the threads, in a parallel region");
        lp_finding_place_at(finding, q->lines, function->row);
        set_shared_gain(finding, saving * function->seconds / load->seconds, load->threads);
        g_ptr_array_add(q->findings, finding);
    }
}

/* The line that runs most while the others idle, or else the hottest. -1 if there is none. */
static int row_to_blame(const inquiry *q, const lp_region_load *load)
{
    int hottest = -1;

    for (unsigned row = 0; row < q->lines->rows->len; row++) {
        if (!is_in(q, row, load))
            continue;
        if (is_alone(q, row) && number_at(q, row, q->samples_column) >= LP_LEAST_SAMPLES)
            return (int)row;
        if (hottest < 0)
            hottest = (int)row;
    }
    return hottest;
}

static gboolean only_runs_alone(const inquiry *q, const lp_region_load *load, unsigned line)
{
    double seconds = 0;
    for (unsigned row = 0; row < q->lines->rows->len; row++)
        if (is_in(q, row, load) && text_at(q, row, "function") == text_at(q, line, "function") &&
            number_at(q, row, "line") == number_at(q, line, "line"))
            seconds += number_at(q, row, "seconds_est");

    return is_alone(q, line) && number_at(q, line, "seconds_est") >= SERIAL_SHARE * seconds;
}

/* At its directive, if that is known. */
static void place_at_region(lp_finding *finding, const inquiry *q, const lp_region_load *load,
                            unsigned row)
{
    const lp_parallel_region *region = load->region;
    lp_finding_place_at(finding, q->lines, row);
    if (!region->file)
        return;

    g_autofree char *place =
        finding->file ? lp_finding_place_text(finding) : g_strdup(finding->function);
    g_autofree char *evidence = finding->evidence;
    finding->evidence = g_strdup_printf("%s, most of all at %s", evidence, place);

    finding->function = finding->line_function = region->function;
    finding->module = region->module;
    finding->file = region->file;
    finding->line = region->line;
}

static lp_finding *uneven_region(const lp_job_case *job, const lp_region_load *load)
{
    g_autofree char *max = lp_seconds_text(load->worst.max * job->runs);
    g_autofree char *mean = lp_seconds_text(load->worst.mean * job->runs);
    g_autoptr(GString) evidence = g_string_new(NULL);

    g_string_printf(evidence, "in this parallel region the mean of %u threads computes for %s",
                    load->threads, mean);
    g_string_append_printf(evidence, ", and thread %u", load->worst.thread);
    if (job->ranks > 1) {
        const lp_profile_rank *rank = lp_rank_at(job->question->profile, load->worst.rank_index);
        g_string_append_printf(evidence, " of rank %u", (unsigned)rank->record->rank);
    }
    g_string_append_printf(evidence, " for %s", max);

    return lp_finding_new("load-imbalance", evidence->str,
                          "divide the work more evenly, for a loop with schedule(dynamic) or "
                          "schedule(static,1)");
}

static lp_finding *one_at_a_time(const lp_job_case *job, const lp_region_load *load,
                                 gboolean is_serial)
{
    g_autofree char *seconds = seconds_a_rank(job, load->alone);
    g_autofree char *others = others_text(load);
    g_autofree char *evidence = g_strdup_printf(
        "within a parallel region, one thread at a time works for %s while %s", seconds, others);

    if (is_serial)
        return lp_finding_new("serial-code", evidence,
                              "share this work among the threads; look for single, master, "
                              "critical or ordered");
    return lp_finding_new("shifting-imbalance", evidence,
                          "balance each loop by itself with schedule(dynamic), or drop barriers "
                          "with nowait");
}

static gboolean is_uneven(const lp_job_case *job, const lp_region_load *load)
{
    double excess = load->max - load->mean;
    gboolean others_idle = !job->is_held_up || load->alone >= LEAST_SEEN_IDLING * excess;
    return excess > load->noise && lp_job_is_uneven(job, load->max, load->mean) && others_idle;
}

static void judge_region(const inquiry *q, const lp_region_load *load)
{
    const lp_job_case *job = q->job;
    int row = row_to_blame(q, load);
    if (row < 0)
        return;

    double by_balance = is_uneven(job, load) ? lp_job_saving(job, load->excess) : 0;
    double by_sharing = lp_job_saving(job, load->idle);
    gboolean has_one_worker = load->max >= SERIAL_SHARE * load->seconds;
    gboolean is_serial = has_one_worker || only_runs_alone(q, load, (unsigned)row);

    /* A thread that waits for a CPU leaves the other alone, too. */
    gboolean take_turns = !job->is_held_up && is_alone(q, (unsigned)row) &&
                          by_sharing >= 2 * by_balance + LEAST_IDLE_SAVING &&
                          load->alone >= LEAST_SEEN_IDLING * load->max + load->noise;
    if (!take_turns && !(by_balance >= LEAST_REGION_SAVING))
        return;

    lp_finding *finding =
        is_serial || take_turns ? one_at_a_time(job, load, is_serial) : uneven_region(job, load);
    if (is_serial)
        lp_finding_place_at(finding, q->lines, (unsigned)row);
    else
        place_at_region(finding, q, load, (unsigned)row);

    if (is_serial || take_turns)
        set_shared_gain(finding, fmax(by_sharing, by_balance), load->threads);
    else
        set_shared_gain(finding, by_balance, load->max / load->mean);
    g_ptr_array_add(q->findings, finding);
}

static gboolean may_matter(const lp_job_case *job, const lp_region_load *load)
{
    if (!load->threads)
        return FALSE;
    if (lp_job_saving(job, load->idle) >= LEAST_IDLE_SAVING)
        return TRUE;
    return !load->is_serial && is_uneven(job, load);
}

void lp_find_idle_threads(const lp_finding_input *input, GPtrArray *findings)
{
    const GPtrArray *loads = input->job->figures.region_loads;
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    for (unsigned i = 0; loads && i < loads->len; i++)
        if (may_matter(input->job, loads->pdata[i]))
            g_ptr_array_add(suspects, loads->pdata[i]);
    if (suspects->len == 0)
        return;

    char *where[] = {"activity=compute", NULL};
    lp_query query = {.by = "parallel_region,threading,line",
                      .where = where,
                      .self_only = TRUE,
                      .in_own_code = TRUE};
    g_autoptr(lp_table) lines = lp_query_run(input->question, &query, NULL);
    const char *event = lp_profile_first(input->question->profile)->column;
    g_autofree char *samples_column = g_strconcat(event, "_samples", NULL);
    const inquiry q = {input->job, lines, samples_column, findings};

    for (unsigned i = 0; lines && i < suspects->len; i++) {
        const lp_region_load *load = suspects->pdata[i];
        if (load->is_serial)
            judge_serial_code(&q, load);
        else
            judge_region(&q, load);
    }
}
