/* Made-up verdicts on made-up loops, in a recording of the test program itself. */
#pragma once

#include "analysis/findings/findings.h"
#include "tests/analysis/recordings.h"

typedef struct {
    const char *rule; /* NULL ends a list */
    unsigned line;    /* on which the loop begins, in /made/up.c */
    double percent, speedup;
} made_up_verdict;

typedef struct {
    lp_profile *profile;
    lp_question question;
    lp_table *functions;
    GPtrArray *loops, *hot_loops;
    lp_findings *findings;
} judged_run;

/* One second of CPU time, all of it sampled. */
static inline void write_sampled_run(double blocked_seconds)
{
    enum { SAMPLES = 1000, START_SECONDS = 1 };
    remove(lp_test_scratch("run/0.lprec"));
    g_autoptr(lp_writer) writer = start_recording("run/0.lprec", "node1");
    lp_writer_put(
        writer, LP_EVENT,
        &(lp_event_record){.id = CYCLES, .name = "cpu-clock", .column = "cpu_clock", .unit = "ns"});

    lp_sample sample = {
        .event = CYCLES, .module = OWN_MODULE, .offset = offset_of(0), .weight = SECOND / SAMPLES};
    for (unsigned i = 0; i < SAMPLES; i++)
        lp_writer_sample(writer, &sample);
    put_count(writer, CYCLES, SECOND, 1);
    lp_writer_put(writer, LP_PROGRESS, &(lp_progress_record){.task_ns = SECOND});
    end_part(writer, (uint64_t)((START_SECONDS + 1 + blocked_seconds) * SECOND));
}

static inline void add_made_up_loop(judged_run *run, const made_up_verdict *verdict)
{
    const lp_part *part = run->profile->parts->pdata[0];
    lp_code *code = lp_codes_get(
        run->profile->codes, lp_records_find(part->records, LP_MODULE, &(uint64_t){OWN_MODULE}));
    static GArray no_holders;

    lp_loop *loop = g_new(lp_loop, 1);
    *loop = (lp_loop){.depth = 1,
                      .function = "sweep",
                      .file = "/made/up.c",
                      .first_line = verdict->line,
                      .last_line = verdict->line + 1,
                      .holders = &no_holders};
    lp_binary_address(code->binary, offset_of(0), &loop->start);
    g_ptr_array_add(run->loops, loop);

    lp_hot_loop *hot = g_new(lp_hot_loop, 1);
    *hot = (lp_hot_loop){.code = code, .loop = loop, .percent = verdict->percent};
    hot->verdict = (lp_verdict){.rule = *verdict->rule ? verdict->rule : NULL,
                                .percent = verdict->percent,
                                .speedup = verdict->speedup,
                                .is_near_bound = !*verdict->rule,
                                .evidence = "q steps 8,000 B",
                                .advice = "make i the inner loop"};
    g_ptr_array_add(run->hot_loops, hot);
}

/* The rule "" stands for a loop that is near its bound. */
static inline judged_run *judge(const made_up_verdict *verdicts, char *const *where,
                                double blocked_seconds)
{
    write_sampled_run(blocked_seconds);
    judged_run *run = g_new0(judged_run, 1);
    run->question.profile = run->profile = lp_profile_open(lp_test_scratch("run"), NULL);
    if (!run->profile)
        g_error("the made-up recording does not open");

    run->functions = lp_query_run(&run->question, &(lp_query){0}, NULL);
    run->loops = g_ptr_array_new_with_free_func(g_free);
    run->hot_loops = g_ptr_array_new_with_free_func(g_free);
    for (; verdicts->rule; verdicts++)
        add_made_up_loop(run, verdicts);
    run->findings =
        lp_find(&(lp_finding_input){&run->question, where, run->hot_loops, .rows = run->functions});
    return run;
}

static inline void judged_run_free(judged_run *run)
{
    lp_findings_free(run->findings);
    g_ptr_array_unref(run->hot_loops);
    g_ptr_array_unref(run->loops);
    lp_table_free(run->functions);
    lp_profile_close(run->profile);
    g_free(run);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(judged_run, judged_run_free)

#define VERDICTS(...) ((const made_up_verdict[]){__VA_ARGS__, {0}})
