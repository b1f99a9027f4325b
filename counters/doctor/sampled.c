#include "counters/doctor/sampled.h"

#include "counters/catalog/catalog.h"

#include <math.h>

enum { LEAST_SAMPLES = 20, LEAST_SAMPLES_FOR_SPLIT = 100, RATE_HZ = 2000 };

static void free_event(void *data)
{
    lp_known_event *event = data;
    g_free(event->name);
    g_free(event->column);
    g_array_unref(event->fell);
    g_array_unref(event->charged);
    g_free(event);
}

lp_known_run *lp_known_run_new(void)
{
    lp_known_run *run = g_new0(lp_known_run, 1);
    run->events = g_ptr_array_new_with_free_func(free_event);
    return run;
}

void lp_known_run_free(lp_known_run *run)
{
    g_ptr_array_unref(run->events);
    g_free(run);
}

lp_known_event *lp_known_run_add(lp_known_run *run, const char *name, const char *column)
{
    lp_known_event *event = g_new0(lp_known_event, 1);
    event->name = g_strdup(name);
    event->column = g_strdup(column);
    event->fell = g_array_new(FALSE, FALSE, sizeof(lp_known_hit));
    event->charged = g_array_new(FALSE, FALSE, sizeof(lp_known_hit));
    g_ptr_array_add(run->events, event);
    return event;
}

lp_known_hit lp_known_hits_between(const GArray *hits, int start, int end)
{
    lp_known_hit sum = {start, -1, 0, 0};
    for (unsigned i = 0; i < hits->len; i++) {
        const lp_known_hit *hit = &g_array_index(hits, lp_known_hit, i);
        if (hit->place >= start && hit->place < end) {
            sum.samples += hit->samples;
            sum.weight += hit->weight;
        }
    }
    return sum;
}

static lp_known_hit hits_in(const GArray *hits, lp_known_loop loop)
{
    lp_known_span span = lp_known_loop_span(loop);
    return lp_known_hits_between(hits, span.start, span.end);
}

typedef struct answer answer;
typedef lp_trial sampling_test(const lp_known_run *run, const lp_known_event *event,
                               const answer *known);
typedef lp_trial line_test(const lp_known_event *event, lp_known_loop loop);

struct answer {
    const char *events; /* each between spaces */
    sampling_test *test_sampling;
    line_test *test_lines;
    lp_known_loop line_loop;
    lp_known_loop loop; /* this and the rest are for test_amount */
    double per_turn, least, most;
};

/* A percentage of `samples`. Its noise is taken at the expected share, and is never nil. */
static lp_trial share_trial(double part, double whole, double samples, double expected)
{
    double share = CLAMP(expected / 100, 0.1, 0.9);
    return (lp_trial){.expected = expected,
                      .measured = whole > 0 ? 100 * part / whole : NAN,
                      .noise = 100 * sqrt(share * (1 - share) / MAX(samples, 1)),
                      .has_too_few = samples < LEAST_SAMPLES,
                      .unit = "percent"};
}

static lp_trial amount_trial(const lp_known_event *event, double measured, double expected)
{
    return (lp_trial){.expected = expected,
                      .measured = measured,
                      .noise = sqrt(expected * event->period),
                      .has_too_few = !(expected >= LEAST_SAMPLES * event->period),
                      .unit = "events"};
}

static lp_trial test_total(G_GNUC_UNUSED const lp_known_run *run, const lp_known_event *event,
                           G_GNUC_UNUSED const answer *known)
{
    lp_trial trial = amount_trial(event, event->weight, event->total);
    trial.least = 0.8 * event->total;
    trial.most = 1.2 * event->total;
    trial.what = "in all samples, against its counter";
    return trial;
}

static lp_trial test_amount(const lp_known_run *run, const lp_known_event *event,
                            const answer *known)
{
    double expected = known->per_turn * run->turns.of[known->loop];
    lp_trial trial = amount_trial(event, hits_in(event->fell, known->loop).weight, expected);
    trial.least = known->least * expected;
    trial.most = known->most * expected;
    trial.what = "in the samples of one loop";
    return trial;
}

/* Unlike an amount of time, this holds however busy the machine is. */
static lp_trial test_split(const lp_known_run *run, const lp_known_event *event,
                           const answer *known)
{
    if (event->weight == 0)
        return test_total(run, event, known);

    lp_known_hit more = hits_in(event->fell, LP_KNOWN_ADDS);
    lp_known_hit fewer = hits_in(event->fell, LP_KNOWN_FEWER_ADDS);
    double samples = more.samples + fewer.samples;
    lp_trial trial = share_trial(more.weight, more.weight + fewer.weight, samples, 75);
    trial.has_too_few = samples < LEAST_SAMPLES_FOR_SPLIT;
    trial.least = 65;
    trial.most = 85;
    trial.what = "in the longer of two like loops";
    return trial;
}

static lp_trial test_stalls(const lp_known_run *run, const lp_known_event *event,
                            const answer *known)
{
    if (event->weight == 0)
        return test_total(run, event, known);

    lp_known_hit chase = hits_in(event->fell, LP_KNOWN_CHASE);
    lp_known_hit adds = hits_in(event->fell, LP_KNOWN_ADDS);
    lp_trial trial =
        share_trial(chase.weight, chase.weight + adds.weight, chase.samples + adds.samples, 100);
    trial.least = 80;
    trial.most = 100;
    trial.what = "in a loop of loads, beside one of additions";
    return trial;
}

/* The no-ops take a little of the time, and more of it while the core's other thread is busy. */
static lp_trial test_culprit(const lp_known_event *event, lp_known_loop loop)
{
    int culprit = lp_known_loop_span(loop).culprit;
    lp_known_hit right = lp_known_hits_between(event->charged, culprit, culprit + 1);
    lp_known_hit all = hits_in(event->charged, loop);

    lp_trial trial = share_trial(right.weight, all.weight, all.samples, 100);
    trial.least = 70;
    trial.most = 100;
    trial.what = "on the causing instruction";
    return trial;
}

/* Instructions have no culprit. Those up to a mispredicted branch must get their due. */
static lp_trial test_spread(const lp_known_event *event, lp_known_loop loop)
{
    lp_known_span span = lp_known_loop_span(loop);
    lp_known_hit first = lp_known_hits_between(event->charged, span.start, span.culprit + 1);
    lp_known_hit all = hits_in(event->charged, loop);

    double samples = hits_in(event->fell, loop).samples;
    lp_trial trial = share_trial(first.weight, all.weight, samples, 100 * 4 / 38.5);
    trial.least = 4;
    trial.most = 20;
    trial.what = "on the first 4 of 38 instructions";
    return trial;
}

static const answer answers[] = {
    {" cycles cpu-clock task-clock ", test_split, test_culprit, .line_loop = LP_KNOWN_CHASE},
    {" memory-stalls ", test_stalls, test_culprit, .line_loop = LP_KNOWN_CHASE},
    {" instructions ", test_amount, test_spread, LP_KNOWN_COINS, LP_KNOWN_ADDS, 10, 0.85, 1.15},
    {" branches ", test_amount, NULL, LP_KNOWN_ADDS, LP_KNOWN_ADDS, 1, 0.85, 1.15},
    {" branch-misses ", test_amount, test_culprit, LP_KNOWN_COINS, LP_KNOWN_COINS, 0.5, 0.75, 1.3},
    {" cache-misses l1d-misses l2-misses ", test_amount, test_culprit, LP_KNOWN_CHASE,
     LP_KNOWN_CHASE, 1, 0.7, 2.5},
    {" page-faults ", test_amount, test_culprit, LP_KNOWN_FAULTS, LP_KNOWN_FAULTS, 1, 0.85, 1.15},
    {NULL, .test_sampling = test_total},
};

/* Of the modifiers, only those for user mode and precision leave the answer as it is. */
static const answer *find_answer(const char *name)
{
    const char *modifiers = name + strcspn(name, ":");
    g_autofree char *base = g_strndup(name, modifiers - name);
    gboolean is_plain = !modifiers[strspn(modifiers, ":uUpP")];
    const lp_portable_event *portable = is_plain ? lp_catalog_find(base) : NULL;
    g_autofree char *word = g_strconcat(" ", portable ? portable->name : "?", " ", NULL);

    const answer *row = answers;
    while (row->events && !strstr(row->events, word))
        row++;
    return row;
}

/* The median, in instructions after the culprit; NAN without enough samples. */
static double measure_skid(const lp_known_event *event, lp_known_loop loop)
{
    lp_known_span span = lp_known_loop_span(loop);
    double samples = hits_in(event->fell, loop).samples;
    if (samples < LEAST_SAMPLES)
        return NAN;

    int place = span.culprit;
    while (place < span.end &&
           2 * lp_known_hits_between(event->fell, span.culprit, place + 1).samples < samples)
        place++;
    return lp_known_loop_skid(loop, place);
}

static void add_skid(lp_check *check, double skid)
{
    check->skid_instructions = skid;
    if (isnan(skid))
        return;

    g_autofree char *before = check->finding;
    check->finding = g_strdup_printf("%s; skid %.0f", before, skid);
}

static void judge_event(GPtrArray *checks, const lp_known_run *run, const lp_known_event *event)
{
    const answer *known = find_answer(event->name);
    lp_trial sampling = known->test_sampling(run, event, known);
    sampling.is_disturbed = event->is_disturbed || event->is_multiplexed;
    lp_trust trust = lp_checks_judge(checks, event->name, LP_FOR_SAMPLING, &sampling)->trust;

    if (!known->test_lines) {
        lp_checks_skip(checks, event->name, LP_FOR_LINES, "no instruction is known to cause it");
    } else if (trust == LP_DISTRUSTED) {
        lp_checks_skip(checks, event->name, LP_FOR_LINES, "its samples are wrong already");
    } else {
        lp_trial lines = known->test_lines(event, known->line_loop);
        lp_check *check = lp_checks_judge(checks, event->name, LP_FOR_LINES, &lines);
        if (known->test_lines == test_culprit)
            add_skid(check, measure_skid(event, known->line_loop));
    }
}

/* A stack that was taken later than its address shows the other function's call, or breaks. */
static void judge_stacks(GPtrArray *checks, const lp_known_run *run)
{
    double right = 0, all = 0;
    for (unsigned i = 0; i < run->events->len; i++) {
        const GArray *hits = ((const lp_known_event *)run->events->pdata[i])->fell;
        for (unsigned j = 0; j < hits->len; j++) {
            const lp_known_hit *hit = &g_array_index(hits, lp_known_hit, j);
            lp_known_span call = lp_known_call_of(hit->place);
            if (call.start == call.end)
                continue;

            all += hit->samples;
            if (hit->caller >= call.start && hit->caller < call.end)
                right += hit->samples;
        }
    }

    lp_trial trial = share_trial(right, all, all, 100);
    trial.noise /= 3; /* a right stack is no matter of chance */
    trial.least = 98;
    trial.most = 100;
    trial.what = "whole and with the right caller";
    lp_checks_judge(checks, "stacks", LP_FOR_SAMPLING, &trial);
}

typedef struct {
    lp_known_recorder *record;
    lp_known_request request;
} attempt;

static void record_and_judge(GPtrArray *checks, const void *data)
{
    const attempt *a = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_known_run) run = a->record(&a->request, &error);
    if (!run) {
        lp_checks_add(checks, "recording", LP_CHECK_WARNING,
                      "see what 'lastprof record -- true' says; the test needs room in TMPDIR",
                      "samples are not tested: %s", error->message);
        return;
    }

    for (unsigned i = 0; i < run->events->len; i++)
        judge_event(checks, run, run->events->pdata[i]);
    judge_stacks(checks, run);
}

void lp_check_sampling(GPtrArray *checks, lp_known_recorder *record, const char *events,
                       gboolean kernel, gboolean by_timers)
{
    /* The timers fire only on the kernel's ticks. */
    double stretch = by_timers ? 3 : 1;
    attempt a = {record, {.events = events, .kernel = kernel, .by_line = TRUE, .rate_hz = RATE_HZ}};
    a.request.milliseconds = (lp_per_loop){{[LP_KNOWN_ADDS] = 240 * stretch,
                                            [LP_KNOWN_COINS] = by_timers ? 0 : 60,
                                            [LP_KNOWN_CHASE] = 160 * stretch,
                                            [LP_KNOWN_FAULTS] = by_timers ? 0 : 1,
                                            [LP_KNOWN_CALLS] = 60 * stretch}};
    lp_checks_add_best(checks, record_and_judge, &a, 2);
}
