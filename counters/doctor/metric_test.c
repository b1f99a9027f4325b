#include "counters/doctor/metric_test.h"

#include "counters/catalog/formula.h"
#include "counters/plan/metrics.h"
#include "counters/plan/schedule.h"
#include "counters/plan/trial.h"

#include <math.h>
#include <unistd.h>

enum { COUNTING_MS = 5, SAMPLING_MS = 100, SAMPLING_HZ = 4000 };

typedef struct {
    const char *column;
    lp_known_loop loop;
    enum { RATIO, OPERATIONS, LINES } kind; /* of a rate, the figures are those of one turn */
    double expected, least, most;
} answer;

#define CHASE_MPKI (1000 / 35.0)

/* The bounds leave room for a busy sibling thread, and for vendors' differences on prefetches and
 * page walks. Zen's TLB takes up to four pages into one entry. */
static const answer answers[] = {
    {"ipc", LP_KNOWN_ADDS, RATIO, 1.25, 0.4, 2.6},
    {"l1d_mpki", LP_KNOWN_CHASE, RATIO, CHASE_MPKI, 0.7 * CHASE_MPKI, 2.5 * CHASE_MPKI},
    {"l2_mpki", LP_KNOWN_CHASE, RATIO, CHASE_MPKI, 0.7 * CHASE_MPKI, 2.5 * CHASE_MPKI},
    {"cache_mpki", LP_KNOWN_CHASE, RATIO, CHASE_MPKI, 0.7 * CHASE_MPKI, 2.5 * CHASE_MPKI},
    {"dtlb_mpki", LP_KNOWN_CHASE, RATIO, CHASE_MPKI, 0.2 * CHASE_MPKI, 2.5 * CHASE_MPKI},
    {"branch_miss_ratio", LP_KNOWN_COINS, RATIO, 0.25, 0.18, 0.33},
    {"branch_share", LP_KNOWN_COINS, RATIO, 2 / 38.5, 0.042, 0.062},
    {"backend_bound", LP_KNOWN_CHASE, RATIO, 0.95, 0.45, 1.1},
    {"backend_stall_share", LP_KNOWN_CHASE, RATIO, 0.95, 0.45, 1.1},
    {"memory_bound", LP_KNOWN_CHASE, RATIO, 0.9, 0.4, 1.1},
    {"memory_stall_share", LP_KNOWN_CHASE, RATIO, 0.9, 0.4, 1.1},
    {"gflops", LP_KNOWN_FLOPS, OPERATIONS, 8, 7, 9},
    {"gflops_est", LP_KNOWN_FLOPS, OPERATIONS, 8, 7, 9},
    {"gflops_no_sve_est", LP_KNOWN_FLOPS, OPERATIONS, 8, 7, 9},
    {"memory_gb_per_s_est", LP_KNOWN_CHASE, LINES, 1, 0.7, 2.5},
    {0},
};

/* NULL unless the plan gives that column of the set. */
static const char *formula_of(const lp_plan *plan, const char *set, const char *column)
{
    for (unsigned i = 0; i < plan->metrics->len; i++) {
        const lp_metric *metric = plan->metrics->pdata[i];
        if (g_str_equal(metric->column, column))
            return metric->missing ? NULL : metric->formula;
    }
    for (const lp_formula_row *row = lp_formula_rows; row->name; row++) {
        gboolean is_standard = row->decimals == LP_STANDARD_RATIO;
        if (is_standard && g_strcmp0(row->set, set) == 0 && g_str_equal(row->name, column))
            return row->formula;
    }
    return NULL;
}

/* What each event of a plan did in one turn of a loop, by its index; NAN if it is unknown. */
typedef struct {
    double values[LP_MAX_EVENTS], noise[LP_MAX_EVENTS];
    gboolean is_disturbed;
} per_turn;

static double evaluate(const lp_plan *plan, const char *text, const per_turn *events)
{
    g_autoptr(lp_formula) formula = lp_formula_parse(text, NULL);
    if (!formula)
        return NAN;

    const GPtrArray *names = lp_formula_names(formula);
    g_autofree double *values = g_new(double, names->len);
    for (unsigned i = 0; i < names->len; i++) {
        const lp_event *event = lp_plan_find(plan, names->pdata[i]);
        unsigned index = 0;
        if (g_str_equal(names->pdata[i], "seconds"))
            values[i] = 1e-9; /* so a rate in 10^9 a second becomes the amount itself */
        else if (!g_ptr_array_find(plan->events, event, &index) || event->missing)
            values[i] = NAN;
        else
            values[i] =
                event->formula ? evaluate(plan, event->formula, events) : events->values[index];
    }
    return lp_formula_evaluate(formula, values);
}

/* How far the noise of the events moves the formula. */
static double noise_of(const lp_plan *plan, const char *formula, const per_turn *events)
{
    double value = evaluate(plan, formula, events), squares = 0;
    for (unsigned i = 0; i < plan->events->len; i++) {
        per_turn moved = *events;
        moved.values[i] += moved.noise[i];
        double change = evaluate(plan, formula, &moved) - value;
        squares += change * change;
    }
    return sqrt(squares);
}

static void judge(GPtrArray *checks, const lp_plan *plan, const char *set, const answer *known,
                  const per_turn *events)
{
    static const char *const units[] = {
        [RATIO] = "", [OPERATIONS] = "operations a turn ", [LINES] = "cache lines a turn "};
    g_autofree char *what = g_strdup_printf("%sunder -m %s", units[known->kind], set);
    lp_trust_use use = plan->sampling ? LP_FOR_SAMPLING : LP_FOR_COUNTING;
    const char *formula = formula_of(plan, set, known->column);
    double divisor = known->kind == LINES ? plan->machine->line_bytes : 1;

    lp_trial trial = {.expected = known->expected,
                      .measured = evaluate(plan, formula, events) / divisor,
                      .least = known->least,
                      .most = known->most,
                      .noise = noise_of(plan, formula, events) / divisor,
                      .is_disturbed = events->is_disturbed,
                      .is_fraction = TRUE,
                      .what = what};
    trial.has_too_few = trial.noise > (known->most - known->least) / 2;
    if (isfinite(trial.measured))
        lp_checks_judge(checks, known->column, use, &trial);
    else
        lp_checks_skip(checks, known->column, use, "one of its events did not count");
}

/* With the rest of its group, as `stat` would. Leaves their values alone if they get no counters.
 */
static void count_group(const lp_plan *plan, unsigned leader, lp_known_loop loop, per_turn *events)
{
    int fds[LP_MAX_EVENTS];
    unsigned indexes[LP_MAX_EVENTS], opened = 0;
    unsigned group = ((const lp_event *)plan->events->pdata[leader])->group;
    for (unsigned i = leader; i < plan->events->len && (!opened || fds[0] >= 0); i++) {
        const lp_event *event = plan->events->pdata[i];
        if (i != leader && (!group || event->group != group))
            continue;

        struct perf_event_attr attr = lp_perf_attr(lp_event_encoding(event, 0));
        attr.disabled = i == leader;
        fds[opened] = lp_perf_open(&attr, 0, -1, opened ? fds[0] : -1);
        indexes[opened++] = i;
    }
    if (!opened || fds[0] < 0)
        return;

    lp_per_loop milliseconds = {0};
    milliseconds.of[loop] = COUNTING_MS;
    lp_per_loop made = lp_known_loops_run(milliseconds, fds[0]);
    double turns = made.of[loop] + made.of[LP_KNOWN_FEWER_ADDS];

    while (opened--) {
        lp_perf_count count = lp_perf_read(fds[opened]);
        if (count.running_ns > 0 && (double)count.running_ns >= 0.999 * (double)count.enabled_ns)
            events->values[indexes[opened]] = (double)count.value / turns;
        if (fds[opened] >= 0)
            close(fds[opened]);
    }
}

static per_turn count_events(const lp_plan *plan, lp_known_loop loop)
{
    per_turn events = {0};
    for (unsigned i = 0; i < plan->events->len; i++)
        events.values[i] = NAN;

    gboolean is_done[LP_MAX_EVENTS + 1] = {0};
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = plan->events->pdata[i];
        if (lp_event_is_counted(event) && !is_done[event->group])
            count_group(plan, i, loop, &events);
        is_done[event->group] = event->group != 0;
    }
    return events;
}

static const lp_known_event *find_event(const lp_known_run *run, const char *column)
{
    for (unsigned i = 0; i < run->events->len; i++) {
        const lp_known_event *event = run->events->pdata[i];
        if (g_str_equal(event->column, column))
            return event;
    }
    return NULL;
}

static per_turn sum_samples(const lp_plan *plan, const lp_known_run *run, lp_known_loop loop)
{
    lp_known_span span = lp_known_loop_span(loop);
    per_turn events = {0};
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_known_event *event = find_event(run, ((lp_event *)plan->events->pdata[i])->column);
        events.values[i] = NAN;
        if (!event)
            continue;

        lp_known_hit sum = lp_known_hits_between(event->fell, span.start, span.end);
        double noise = fmin(event->period, event->total); /* of an event without a sample */
        if (sum.samples > 0)
            noise = sum.weight / sqrt(sum.samples);
        if (event->is_multiplexed) /* it has seen only some stretches */
            noise += 0.05 * sum.weight;
        events.values[i] = sum.weight / run->turns.of[loop];
        events.noise[i] = noise / run->turns.of[loop];
        events.is_disturbed |= event->is_disturbed;
    }
    return events;
}

void lp_judge_sampled_set(GPtrArray *checks, const lp_plan *plan, const char *set,
                          const lp_known_run *run)
{
    for (const answer *known = answers; known->column; known++) {
        if (!formula_of(plan, set, known->column))
            continue;

        per_turn events = sum_samples(plan, run, known->loop);
        judge(checks, plan, set, known, &events);
    }
}

typedef struct {
    const lp_plan *plan;
    const char *set;
    lp_known_recorder *record;
    lp_per_loop milliseconds;
} attempt;

static void count_and_judge(GPtrArray *checks, const void *data)
{
    const attempt *a = data;
    for (const answer *known = answers; known->column; known++) {
        if (!formula_of(a->plan, a->set, known->column))
            continue;

        per_turn events = count_events(a->plan, known->loop);
        judge(checks, a->plan, a->set, known, &events);
    }
}

static void record_and_judge(GPtrArray *checks, const void *data)
{
    const attempt *a = data;
    g_autoptr(GError) error = NULL;
    lp_known_request request = {
        .metrics = a->set, .rate_hz = SAMPLING_HZ, .milliseconds = a->milliseconds};
    g_autoptr(lp_known_run) run = a->record(&request, &error);
    if (run)
        lp_judge_sampled_set(checks, a->plan, a->set, run);
    else
        lp_checks_skip(checks, a->set, LP_FOR_SAMPLING, error->message);
}

/* As the commands plan it. A set that only the figures of loops can give is an error here. */
static lp_plan *plan_set(const lp_machine *machine, const char *set, gboolean sampling,
                         GError **error)
{
    g_autoptr(lp_plan) plan = lp_plan_new(machine, sampling, FALSE);
    if ((sampling && !lp_probe_time_event(plan, FALSE, error)) ||
        !lp_plan_add_metrics(plan, set, lp_probe_from, FALSE, error))
        return NULL;
    if (plan->from_loops->len) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                    "it is estimated from the code of loops here, not measured");
        return NULL;
    }

    if (!sampling)
        lp_schedule(plan, FALSE);
    return g_steal_pointer(&plan);
}

static void check_set(GPtrArray *checks, const lp_machine *machine, const char *set,
                      lp_known_recorder *record)
{
    lp_trust_use use = record ? LP_FOR_SAMPLING : LP_FOR_COUNTING;
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_plan) plan = plan_set(machine, set, record != NULL, &error);
    if (!plan) {
        lp_checks_skip(checks, set, use, error->message);
        return;
    }

    attempt a = {plan, set, record, {{0}}};
    gboolean has_answer = FALSE;
    for (const answer *known = answers; known->column; known++) {
        if (formula_of(plan, set, known->column)) {
            a.milliseconds.of[known->loop] = SAMPLING_MS;
            has_answer = TRUE;
        }
    }

    if (!has_answer)
        lp_checks_skip(checks, set, use, "none of its columns on this CPU has a known answer");
    else if (record)
        lp_checks_add_best(checks, record_and_judge, &a, 2);
    else
        lp_checks_add_best(checks, count_and_judge, &a, 3);
}

void lp_check_metric_sets(GPtrArray *checks, const lp_machine *machine, lp_known_recorder *record)
{
    for (const lp_metric_set *set = lp_metric_sets; set->name; set++) {
        check_set(checks, machine, set->name, NULL);
        check_set(checks, machine, set->name, record);
    }
}
