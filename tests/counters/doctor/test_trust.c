/* The verdicts of `doctor` on samples, from made-up recordings of the known loops. */
#include "counters/doctor/metric_test.h"
#include "counters/plan/metrics.h"
#include "tests/counters/machines.h"

#include <math.h>

enum { PERIOD = 1000, TURNS = 1000 * PERIOD };

/* What the made-up machine does wrong. */
static struct faults {
    double long_share;   /* of the additions' time, in the longer loop */
    double instructions; /* as a factor of the truth */
    unsigned skid_bytes; /* after the load */
    gboolean is_corrected, loses_samples;
    double late_stacks;   /* the share with the other function's call */
    double scale;         /* of all samples of time */
    unsigned spoilt_runs; /* the first so many are wrong, and the rest right */
} faults;

static const struct faults sound = {.long_share = 0.75,
                                    .instructions = 1,
                                    .is_corrected = TRUE,
                                    .scale = 1,
                                    .spoilt_runs = G_MAXUINT};
static unsigned recordings;

static void put(GArray *hits, int place, int caller, double samples)
{
    lp_known_hit hit = {place, caller, samples, samples * PERIOD};
    g_array_append_val(hits, hit);
}

static lp_known_event *add_event(lp_known_run *run, const char *name, double total)
{
    g_autofree char *column = lp_column_name(name);
    lp_known_event *event = lp_known_run_add(run, name, column);
    event->period = PERIOD;
    event->total = event->weight = total;
    return event;
}

static int start_of(lp_known_loop loop)
{
    return lp_known_loop_span(loop).start;
}

static lp_known_run *new_run(void)
{
    lp_known_run *run = lp_known_run_new();
    for (lp_known_loop loop = 0; loop < LP_KNOWN_LOOPS; loop++)
        run->turns.of[loop] = TURNS;
    return run;
}

static lp_known_run *record(G_GNUC_UNUSED const lp_known_request *request,
                            G_GNUC_UNUSED GError **error)
{
    struct faults now = recordings++ < faults.spoilt_runs ? faults : sound;
    lp_known_run *run = new_run();

    lp_known_event *cycles = add_event(run, "cycles", 1e6);
    int load = lp_known_loop_span(LP_KNOWN_CHASE).culprit, fell = load + (int)now.skid_bytes;
    put(cycles->fell, start_of(LP_KNOWN_ADDS), -1, now.scale * 500 * now.long_share);
    put(cycles->fell, start_of(LP_KNOWN_FEWER_ADDS), -1, now.scale * 500 * (1 - now.long_share));
    put(cycles->fell, fell, -1, now.scale * 200);
    put(cycles->charged, now.is_corrected ? load : fell, -1, now.scale * 200);

    int leaf = lp_known_loop_span(LP_KNOWN_FLOPS).end;
    while (lp_known_call_of(leaf).end == 0)
        leaf++;
    put(cycles->fell, leaf, lp_known_call_of(leaf).start, now.scale * 100 * (1 - now.late_stacks));
    put(cycles->fell, leaf, lp_known_call_of(leaf).end, now.scale * 100 * now.late_stacks);

    lp_known_event *instructions = add_event(run, "instructions", 10 * TURNS);
    instructions->is_disturbed = now.loses_samples;
    put(instructions->fell, start_of(LP_KNOWN_ADDS), -1, 10000 * now.instructions);

    add_event(run, "r3", 0);
    add_event(run, "r4", 50 * PERIOD)->weight = 0;
    return run;
}

static const lp_check *check_named(const GPtrArray *checks, const char *name)
{
    static const lp_check none = {.finding = ""};
    for (unsigned i = 0; i < checks->len; i++)
        if (g_str_equal(((const lp_check *)checks->pdata[i])->name, name))
            return checks->pdata[i];
    CHECK(FALSE, "there is no check %s", name);
    return &none;
}

static GPtrArray *examine(struct faults given)
{
    faults = given;
    recordings = 0;
    GPtrArray *checks = lp_checks_new();
    lp_check_sampling(checks, record, NULL, FALSE, FALSE);
    lp_checks_sum_up(checks);
    return checks;
}

static void expect(struct faults given, const char *name, lp_trust trust)
{
    g_autoptr(GPtrArray) checks = examine(given);
    const lp_check *check = check_named(checks, name);
    CHECK(check->trust == trust, "%s: %s", name, check->finding);
    CHECK_EQUAL(check->status == LP_CHECK_WARNING, trust == LP_DISTRUSTED);
    CHECK(!lp_checks_failed(checks), "samples must not change the exit status");
}

#define WITH(...)                                                                                  \
    ({                                                                                             \
        struct faults f = sound;                                                                   \
        __VA_ARGS__;                                                                               \
        f;                                                                                         \
    })

static gboolean has_loops(void)
{
    if (!LP_KERNELS_ARE_EXACT)
        lp_test_skip("the loops exist only on x86-64 and AArch64");
    return LP_KERNELS_ARE_EXACT;
}

static void only_what_was_tested_is_trusted(void)
{
    if (!has_loops())
        return;
    g_autoptr(GPtrArray) checks = examine(sound);
    CHECK_TEXT(check_named(checks, "for sampling")->finding,
               "trust cycles, instructions, stacks; do not trust r4; not tested: r3");
    CHECK_TEXT(check_named(checks, "for lines")->finding,
               "trust cycles; not tested: instructions, r3, r4");
    CHECK_TEXT(check_named(checks, "for counting")->finding, "nothing was tested");
}

static void faults_are_distrusted(void)
{
    if (!has_loops())
        return;
    expect(WITH(f.long_share = 0.5), "cycles: sampling", LP_DISTRUSTED);
    expect(WITH(f.instructions = 0), "instructions: sampling", LP_DISTRUSTED);
    expect(WITH(f.instructions = 2), "instructions: sampling", LP_DISTRUSTED);
    expect(WITH(f.is_corrected = FALSE, f.skid_bytes = 12), "cycles: lines", LP_DISTRUSTED);
    expect(WITH(f.late_stacks = 0.2), "stacks: sampling", LP_DISTRUSTED);
    expect(WITH(f.long_share = 0.5), "cycles: lines", LP_UNTESTED);
}

static void a_busy_machine_is_no_fault(void)
{
    if (!has_loops())
        return;
    expect(WITH(f.long_share = 0.62), "cycles: sampling", LP_UNTESTED);
    expect(WITH(f.long_share = 0.2, f.scale = 0.1), "cycles: sampling", LP_UNTESTED);
    expect(WITH(f.scale = 0.05), "cycles: lines", LP_UNTESTED);
    expect(WITH(f.instructions = 0.5, f.loses_samples = TRUE), "instructions: sampling",
           LP_UNTESTED);
    expect(WITH(f.long_share = 0.5, f.spoilt_runs = 1), "cycles: sampling", LP_TRUSTED);
}

static void skid_is_told_in_instructions(void)
{
    if (!has_loops())
        return;
#ifdef __x86_64__
    const unsigned instruction_bytes = 3;
#else
    const unsigned instruction_bytes = 4;
#endif
    for (unsigned skid = 0; skid < 30; skid += 7) {
        g_autoptr(GPtrArray) checks = examine(WITH(f.skid_bytes = skid * instruction_bytes));
        CHECK_EQUAL(check_named(checks, "cycles: lines")->skid_instructions, skid);
    }
}

static void accept_all(G_GNUC_UNUSED lp_plan *plan, G_GNUC_UNUSED unsigned first)
{
}

/* Each event of the set has that many samples in the loop, or none. */
static lp_trust judge_set(const char *set, const char *column, lp_known_loop loop,
                          const char *first, double first_samples, const char *second,
                          double second_samples)
{
    g_autoptr(lp_machine) machine = plain_machine("skx", 3);
    machine->line_bytes = 64;
    g_autoptr(lp_plan) plan = lp_plan_new(machine, TRUE, FALSE);
    CHECK(lp_plan_add_metrics(plan, set, accept_all, TRUE, NULL), "no set %s", set);

    g_autoptr(lp_known_run) run = new_run();
    for (unsigned i = 0; i < plan->events->len; i++) {
        const char *name = event_at(plan, i)->spec->text;
        double samples = g_str_equal(name, first) ? first_samples : 0;
        if (g_strcmp0(name, second) == 0)
            samples = second_samples;
        put(add_event(run, name, samples * PERIOD)->fell, start_of(loop), -1, samples);
    }

    g_autoptr(GPtrArray) checks = lp_checks_new();
    lp_judge_sampled_set(checks, plan, set, run);
    g_autofree char *name = g_strconcat(column, ": sampling", NULL);
    return check_named(checks, name)->trust;
}

static void metrics_are_judged_through_their_formulas(void)
{
    if (!has_loops())
        return;
    CHECK_EQUAL(judge_set("ipc", "ipc", LP_KNOWN_ADDS, "cycles", 800, "instructions", 1000),
                LP_TRUSTED);
    CHECK_EQUAL(judge_set("ipc", "ipc", LP_KNOWN_ADDS, "cycles", 800, "instructions", 100),
                LP_DISTRUSTED);
    CHECK_EQUAL(judge_set("ipc", "ipc", LP_KNOWN_ADDS, "cycles", 1, "instructions", 2),
                LP_UNTESTED);
    CHECK_EQUAL(judge_set("flops", "gflops", LP_KNOWN_FLOPS, "fp-scalar-double", 8000, NULL, 0),
                LP_TRUSTED);
    CHECK_EQUAL(judge_set("flops", "gflops", LP_KNOWN_FLOPS, "fp-128-double", 8000, NULL, 0),
                LP_DISTRUSTED);
    CHECK_EQUAL(
        judge_set("memory", "memory_gb_per_s_est", LP_KNOWN_CHASE, "memory-reads", 1000, NULL, 0),
        LP_TRUSTED);
    CHECK_EQUAL(
        judge_set("memory", "memory_gb_per_s_est", LP_KNOWN_CHASE, "memory-reads", 0, NULL, 0),
        LP_DISTRUSTED);
}

static void private_folders_are_hidden(void)
{
    static const char *const cases[][2] = {
        {"/usr/bin/gnuplot", "/usr/bin/gnuplot"},
        {"/home/ann/my project/bin/gnuplot", ".../gnuplot"},
        {"/usr/people/ann/gnuplot", ".../gnuplot"},
        {"7.0.0, /scratch/ann/lib/libpapi.so", "7.0.0, .../libpapi.so"},
        {"cannot make \xe2\x80\x9c/tmp/ann/x\xe2\x80\x9d",
         "cannot make \xe2\x80\x9c.../x\xe2\x80\x9d"},
        {"cpu/event=0x3c/ and cpu/event=1/", "cpu/event=0x3c/ and cpu/event=1/"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) checks = lp_checks_new();
        const lp_check *check = lp_checks_add(checks, "x", LP_CHECK_OK, NULL, "%s", cases[i][0]);
        lp_checks_hide_paths(checks);
        CHECK_TEXT(check->finding, cases[i][1]);
    }
}

TEST_MAIN(TEST(only_what_was_tested_is_trusted), TEST(faults_are_distrusted),
          TEST(a_busy_machine_is_no_fault), TEST(skid_is_told_in_instructions),
          TEST(metrics_are_judged_through_their_formulas), TEST(private_folders_are_hidden))
