#include "counters/doctor/self_test.h"

#include "counters/catalog/catalog.h"
#include "counters/catalog/formula.h"
#include "counters/doctor/trust.h"
#include "counters/doctor/workloads.h"
#include "counters/plan/trial.h"

#include <errno.h>
#include <math.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

static const char without_pmu[] = "cpu-clock,page-faults";
static const char with_pmu[] =
    "cycles,instructions,branches,branch-misses,cache-misses,cpu-clock,page-faults,"
    "PAPI_TOT_INS,PAPI_BR_INS,PAPI_BR_MSP,PAPI_L1_DCM,PAPI_L2_DCM,PAPI_L3_TCM";

typedef struct {
    const char *events; /* each between spaces */
    lp_kernel kernel;
    double expected;
    double least, most; /* as factors of it */
    const char *work;
} answer;

/* Misses get room, since vendors differ on page walks and prefetches. */
static const answer answers[] = {
    {" instructions ", LP_KERNEL_ADDS, LP_INSTRUCTIONS, 0.995, 1.005, "instructions"},
    {" branches ", LP_KERNEL_ADDS, LP_TURNS, 0.995, 1.005, "branches"},
    {" cycles ", LP_KERNEL_ADDS, 8.0 * LP_TURNS, 0.5, INFINITY, "dependent additions"},
    {" branch-misses ", LP_KERNEL_COINS, LP_TURNS / 2.0, 0.8, 1.25, "unpredictable outcomes"},
    {" cache-misses papi_l1_dcm papi_l2_dcm papi_l3_tcm ", LP_KERNEL_LOADS, LP_PAGES, 0.7, 2.5,
     "loads from memory"},
    {" page-faults ", LP_KERNEL_FAULTS, LP_PAGES, 0.995, 1.005, "new pages"},
};

static const answer *find_answer(const char *event)
{
    if (!event)
        return NULL;
    const lp_portable_event *portable = lp_catalog_find(event);
    g_autofree char *lower = g_ascii_strdown(event, -1);
    g_autofree char *word = g_strconcat(" ", lower, " ", NULL);
    g_autofree char *alias = g_strconcat(" ", portable ? portable->name : lower, " ", NULL);
    for (const answer *row = answers; row < answers + G_N_ELEMENTS(answers); row++)
        if ((strstr(row->events, word) || strstr(row->events, alias)) &&
            (LP_KERNELS_ARE_EXACT || row->kernel == LP_KERNEL_FAULTS))
            return row;
    return NULL;
}

static lp_check *judge_unknown(GPtrArray *checks, const char *label, double measured)
{
    if (measured != 0)
        return lp_checks_add(checks, label, LP_CHECK_OK, NULL,
                             "counts (%.0f); there is no known answer to compare with", measured);
    return lp_checks_add(checks, label, LP_CHECK_WARNING,
                         "trust a 0 only after 'lastprof stat' has counted it on code that is "
                         "sure to cause it",
                         "opens and stays at zero: it is dead, or no test kernel causes it");
}

static lp_check *judge_known(GPtrArray *checks, const char *label, const answer *known,
                             double measured)
{
    static const char fix[] = "do not use it here; a hypervisor may filter it, or this CPU may "
                              "count something else under its code";
    if (measured == 0)
        return lp_checks_add(checks, label, LP_CHECK_FAILED, fix,
                             "opens and stays at zero on %.0f %s", known->expected, known->work);
    double factor = measured / known->expected;
    gboolean right = factor >= known->least && factor <= known->most;
    gboolean exact = known->most < 1.1;
    lp_check_status wrong = exact ? LP_CHECK_FAILED : LP_CHECK_WARNING;
    return lp_checks_add(checks, label, right ? LP_CHECK_OK : wrong,
                         exact ? fix : "compare it only with other runs on this CPU model",
                         "%s: %.0f for %.0f %s", right ? "trusted" : "not trusted", measured,
                         known->expected, known->work);
}

void lp_judge_count(GPtrArray *checks, const char *label, const char *event, double measured)
{
    const answer *known = find_answer(event);
    lp_check *check = known ? judge_known(checks, label, known, measured)
                            : judge_unknown(checks, label, measured);
    lp_trust trust = check->status == LP_CHECK_OK ? LP_TRUSTED : LP_DISTRUSTED;
    lp_check_set_verdict(check, label, LP_FOR_COUNTING, known ? trust : LP_UNTESTED);
    check->unit = "events";
    check->measured = measured;
    check->expected = known && isfinite(known->most) ? known->expected : NAN;
}

/* The plan's events on one kind of core, to whose first CPU we are bound. */
typedef struct {
    GPtrArray *checks;
    const lp_plan *plan;
    unsigned kind;
    int cpu;
} bench;

static char *label_of(const bench *b, const char *name)
{
    const char *driver = lp_machine_kind(b->plan->machine, b->kind)->driver;
    return b->plan->machine->kinds->len > 1 && driver ? g_strdup_printf("%s (%s)", name, driver)
                                                      : g_strdup(name);
}

static int open_event(const bench *b, const lp_event *event, int leader)
{
    struct perf_event_attr attr = lp_perf_attr(lp_event_encoding(event, b->kind));
    attr.disabled = leader < 0; /* a disabled member would claim no counter */
    return lp_perf_open(&attr, 0, b->cpu, leader);
}

/* On one kernel, or on all if `known` is NULL. NAN after an error. */
static double count_directly(const bench *b, const lp_event *event, const answer *known,
                             GError **error)
{
    int fd = open_event(b, event, -1);
    if (fd < 0) {
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_REFUSED, "%s", g_strerror(errno));
        return NAN;
    }
    gboolean ran = TRUE;
    for (lp_kernel kernel = 0; ran && kernel < LP_KERNELS; kernel++)
        if (!known || kernel == known->kernel)
            ran = lp_kernel_run(kernel, fd, error);
    lp_perf_count count = lp_perf_read(fd);
    close(fd);
    gboolean whole = count.running_ns > 0 && count.running_ns >= 0.999 * count.enabled_ns;
    if (ran && !whole)
        g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_ABSENT,
                    "it opens, but gets no counter to itself; another profiler may be running");
    return ran && whole ? (double)count.value : NAN;
}

/* The kernels repeat exactly, so the terms of a formula are counted one after another. */
static double count(const bench *b, const lp_event *event, const answer *known, GError **error)
{
    if (!event->formula)
        return count_directly(b, event, known, error);
    g_autoptr(lp_formula) formula = lp_formula_parse(event->formula, error);
    if (!formula)
        return NAN;
    const GPtrArray *names = lp_formula_names(formula);
    g_autofree double *values = g_new(double, names->len);
    for (unsigned i = 0; i < names->len; i++)
        if (isnan(values[i] = count(b, lp_plan_find(b->plan, names->pdata[i]), known, error)))
            return NAN;
    return lp_formula_evaluate(formula, values);
}

static double nanoseconds_of(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

/* A clock shows at least the thread's CPU time. With what a hypervisor takes away from the thread,
 * it can show up to the elapsed time. */
static void check_clock(GPtrArray *checks, const bench *b, const lp_event *event, const char *label)
{
    enum { SPIN_NS = 10000000 };
    int fd = open_event(b, event, -1);
    double start_ns = nanoseconds_of(CLOCK_MONOTONIC);
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    double until_ns = nanoseconds_of(CLOCK_THREAD_CPUTIME_ID) + SPIN_NS;
    while (nanoseconds_of(CLOCK_THREAD_CPUTIME_ID) < until_ns)
        continue;
    double measured = (double)lp_perf_read(fd).value;
    double elapsed_ns = nanoseconds_of(CLOCK_MONOTONIC) - start_ns;
    if (fd >= 0)
        close(fd);

    gboolean right = measured >= 0.9 * SPIN_NS && measured <= 1.1 * elapsed_ns;
    lp_check *check =
        lp_checks_add(checks, label, right ? LP_CHECK_OK : LP_CHECK_WARNING,
                      "compare it with what 'time' says before you rely on it",
                      "%s: %.1f ms for %.0f ms of CPU time", right ? "trusted" : "not trusted",
                      measured / 1e6, SPIN_NS / 1e6);
    lp_check_set_verdict(check, label, LP_FOR_COUNTING, right ? LP_TRUSTED : LP_DISTRUSTED);
    check->expected = SPIN_NS;
    check->measured = measured;
    check->unit = "ns";
}

typedef struct {
    const bench *bench;
    const lp_event *event;
} attempt;

static void check_event(GPtrArray *checks, const void *data)
{
    const bench *b = ((const attempt *)data)->bench;
    const lp_event *event = ((const attempt *)data)->event;
    const lp_spec *spec = event->spec;
    /* Modifiers change what is counted, so the known answer would not hold. */
    const char *name = spec->kernel || !g_str_equal(spec->base, spec->selector) ? NULL : spec->base;
    g_autoptr(GError) error = NULL;
    g_autofree char *label = label_of(b, spec->text);
    if (g_strcmp0(event->unit, "ns") == 0) {
        check_clock(checks, b, event, label);
        return;
    }

    double measured = count(b, event, find_answer(name), &error);
    if (!isnan(measured)) {
        lp_judge_count(checks, label, name, measured);
        return;
    }

    lp_check *check =
        lp_checks_add(checks, label, LP_CHECK_WARNING, "try again on an idle machine",
                      "not tested: %s", error ? error->message : "its formula divides by zero");
    lp_check_set_verdict(check, label, LP_FOR_COUNTING, LP_UNTESTED);
}

/* A group that opens may still never run, as when the NMI watchdog holds a counter. */
static unsigned largest_group(const bench *b, const lp_event *event)
{
    int fds[LP_MAX_EVENTS];
    unsigned opened = 0, running = 0;
    for (uint64_t before_ns = 0; running == opened && opened < G_N_ELEMENTS(fds);) {
        if ((fds[opened] = open_event(b, event, opened ? fds[0] : -1)) < 0)
            break;
        opened++;
        lp_kernel_run(LP_KERNEL_FLOATING, fds[0], NULL);
        uint64_t after_ns = lp_perf_read(fds[0]).running_ns;
        running += after_ns > before_ns;
        before_ns = after_ns;
    }
    while (opened)
        close(fds[--opened]);
    return running;
}

static void check_counters(const bench *b)
{
    /* Branch misses have no fixed counter; instructions have one on Intel. */
    const lp_event *event = lp_plan_find(b->plan, "branch_misses");
    if (event && !lp_event_is_counted(event))
        event = lp_plan_find(b->plan, "instructions");
    if (!event || !lp_event_is_counted(event))
        return;
    unsigned usable = largest_group(b, event);
    g_autofree char *label = label_of(b, "counters");
    lp_checks_add(b->checks, label, usable ? LP_CHECK_OK : LP_CHECK_FAILED,
                  "stop whatever else counts events on this machine",
                  "%u usable at once, besides fixed ones; more events are multiplexed", usable)
        ->measured = usable;
}

static void report_missing(GPtrArray *checks, const lp_event *event, gboolean named)
{
    if (named || !g_str_has_prefix(event->spec->text, "PAPI_"))
        lp_checks_add(checks, event->spec->text, named ? LP_CHECK_FAILED : LP_CHECK_WARNING,
                      "'lastprof events' lists what opens here", "cannot be counted: %s",
                      event->missing->message);
}

static void check_kind(const bench *b, gboolean named)
{
    if (!named)
        check_counters(b);
    for (unsigned i = 0; i < b->plan->events->len; i++) {
        const lp_event *event = b->plan->events->pdata[i];
        if (event->optional) /* a term of a formula */
            continue;
        if (!event->missing)
            lp_checks_add_best(b->checks, check_event, &(attempt){b, event}, 3);
        else if (b->kind == 0)
            report_missing(b->checks, event, named);
    }
}

gboolean lp_check_events(GPtrArray *checks, const lp_topology *topology, const lp_machine *machine,
                         const char *list, gboolean kernel, GError **error)
{
    const char *usual = lp_machine_kind(machine, 0)->driver ? with_pmu : without_pmu;
    g_autoptr(lp_plan) plan = lp_plan_new(machine, FALSE, kernel);
    if (!lp_plan_add(plan, list ?: usual, FALSE, error))
        return FALSE;
    lp_probe(plan);
    for (unsigned kind = 0; kind < machine->kinds->len; kind++) {
        bench b = {checks, plan, kind, hwloc_bitmap_first(lp_machine_kind(machine, kind)->cpus)};
        g_autoptr(lp_cpuset) cpu = hwloc_bitmap_alloc();
        g_autoptr(GError) unbound = NULL;
        hwloc_bitmap_only(cpu, b.cpu);
        if (lp_topology_bind(topology, getpid(), cpu, &unbound))
            check_kind(&b, list != NULL);
        else
            lp_checks_add(checks, "binding", LP_CHECK_WARNING, "allow sched_setaffinity",
                          "events are not tested: %s", unbound->message);
    }
    return TRUE;
}
