/* Probing the real kernel. Each test holds with and without a PMU. */
#include "counters/plan/trial.h"
#include "counters/pmu/perf.h"
#include "tests/counters/machines.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static lp_machine *this_machine(void)
{
    g_autoptr(lp_cpuset) cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_set(cpus, sched_getcpu());
    return lp_machine_detect(LP_PMU_DEVICES, cpus);
}

static gboolean kernel_opens(const lp_machine *machine, struct perf_event_attr attr)
{
    int fd = lp_perf_open(&attr, 0, hwloc_bitmap_first(lp_machine_kind(machine, 0)->cpus), -1);
    return fd >= 0 && close(fd) == 0;
}

/* Asks the kernel directly, to have an answer that does not come from the code under test. */
static gboolean has_cycles(const lp_machine *machine, gboolean sampling)
{
    uint64_t pmu = machine->hybrid ? lp_machine_kind(machine, 0)->type : 0;
    return kernel_opens(machine, (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                                          .type = PERF_TYPE_HARDWARE,
                                                          .config = pmu << 32,
                                                          .sample_period = sampling ? 1000003 : 0,
                                                          .disabled = 1,
                                                          .exclude_kernel = 1,
                                                          .exclude_hv = 1});
}

static void the_defaults_are_counters_or_else_the_timer(void)
{
    g_autoptr(lp_machine) machine = this_machine();
    g_autoptr(lp_plan) plan = lp_plan_new(machine, SAMPLING, FALSE);
    REQUIRE(lp_probe_events(plan, NULL, FALSE, NULL));
    gboolean pmu = has_cycles(machine, SAMPLING);
    check_columns(plan,
                  pmu ? "cycles instructions cache_misses branch_misses"
                      : "cycles instructions cache_misses branch_misses cpu_clock page_faults");
    CHECK_EQUAL(lp_event_is_counted(event_at(plan, 0)), pmu);
    gboolean complete = TRUE;
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_event *event = event_at(plan, i);
        complete &= !event->missing;
        CHECK_EQUAL(event->encodings->len, event->missing ? 0 : 1);
        if (event->missing)
            continue;
        struct perf_event_attr attr = lp_perf_attr(lp_event_encoding(event, 0));
        attr.sample_period = 1000003;
        CHECK(kernel_opens(machine, attr), "%s does not open", event->column);
    }
    g_autoptr(lp_plan) strict = lp_plan_new(machine, SAMPLING, FALSE);
    CHECK_EQUAL(lp_probe_events(strict, NULL, TRUE, NULL), complete);
}

static void a_named_event_must_count(void)
{
    g_autoptr(lp_machine) machine = this_machine();
    const char *const cases[][2] = {
        {"page-faults,task-clock", NULL},
        {"page-faults,cycles", has_cycles(machine, COUNTING) ? NULL : "cannot count cycles: "},
        {"context-switches", "cannot count context-switches: it happens in kernel mode"},
        {"cpu-migrations:u", "add --kernel"},
        {"PAPI_CSR_FAL", "cannot count PAPI_CSR_FAL: "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(lp_plan) plan = lp_plan_new(machine, COUNTING, FALSE);
        CHECK_EQUAL(lp_probe_events(plan, cases[i][0], FALSE, &error), !cases[i][1]);
        if (cases[i][1])
            CHECK_CONTAINS(MESSAGE(error), cases[i][1]);
    }
}

static void an_encoding_that_fails_gives_way_to_the_next(void)
{
    g_autoptr(lp_machine) machine = this_machine();
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "page-faults");
    lp_encoding absent = {.type = PERF_TYPE_SOFTWARE, .config = 9999, .user = TRUE, .precise = 3};
    g_array_prepend_val(event_at(plan, 0)->encodings, absent);
    lp_probe(plan);
    check_code("faults", best_encoding(plan, 0), PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
}

static void a_formula_is_missing_when_a_term_is(void)
{
    g_autoptr(lp_machine) machine = this_machine();
    g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, "x=r1,y=r2,page-faults,context-switches");
    REQUIRE(plan->events->len == 4);
    event_at(plan, 0)->formula = g_strdup("page_faults * 2");
    event_at(plan, 1)->formula = g_strdup("page_faults + context_switches");
    lp_probe(plan);
    CHECK_TEXT(MESSAGE(event_at(plan, 0)->missing), NULL);
    CHECK_CONTAINS(MESSAGE(event_at(plan, 1)->missing), "it needs context-switches");
}

static void a_counter_reads_the_pages_touched(void)
{
    enum { PAGES = 200 };
    size_t page = sysconf(_SC_PAGESIZE);
    char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct perf_event_attr attr = lp_perf_software_attr(PERF_COUNT_SW_PAGE_FAULTS);
    int fd = lp_perf_open(&attr, 0, -1, -1);
    REQUIRE(fd >= 0 && memory != MAP_FAILED);
    madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
    CHECK(fcntl(fd, F_GETFD) & FD_CLOEXEC, "the program would inherit the descriptor");
    CHECK_EQUAL(lp_perf_read(fd).enabled_ns, 0);
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
    lp_perf_count count = lp_perf_read(fd);
    /* A sanitizer's shadow memory adds an eighth. */
    CHECK_NEAR(count.value, PAGES + 25, 25);
    CHECK(count.running_ns > 0 && count.running_ns <= count.enabled_ns, "the times are wrong");
    close(fd);
    munmap(memory, PAGES * page);
    CHECK_EQUAL(lp_perf_read(fd).value, 0);
}

static void failures_are_explained(void)
{
    static const struct {
        int code;
        gboolean has_pmu;
        int kind;
        const char *text;
    } cases[] = {
        {ENOENT, FALSE, LP_COUNTER_ERROR_ABSENT, "no hardware counters"},
        {ENOENT, TRUE, LP_COUNTER_ERROR_ABSENT, "nor the kernel knows"},
        {EINVAL, TRUE, LP_COUNTER_ERROR_ABSENT, "the kernel refuses it"},
        {EMFILE, FALSE, LP_COUNTER_ERROR_REFUSED, "ulimit -n"},
        {EPERM, FALSE, LP_COUNTER_ERROR_REFUSED, "seccomp"},
    };
    struct perf_event_attr attr = lp_perf_attr(&(lp_encoding){.user = TRUE, .kernel = TRUE});
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = lp_perf_explain(cases[i].code, &attr, cases[i].has_pmu);
        CHECK_EQUAL(error->code, cases[i].kind);
        CHECK_CONTAINS(error->message, cases[i].text);
    }
    g_autoptr(GError) error = lp_perf_explain(EACCES, &attr, TRUE);
    gboolean paranoid = lp_read_number("/proc/sys/kernel/perf_event_paranoid", 2) > 1;
    CHECK_CONTAINS(error->message, paranoid ? "perf_event_paranoid=1" : "blocked");
}

TEST_MAIN(TEST(the_defaults_are_counters_or_else_the_timer), TEST(a_named_event_must_count),
          TEST(an_encoding_that_fails_gives_way_to_the_next),
          TEST(a_formula_is_missing_when_a_term_is), TEST(a_counter_reads_the_pages_touched),
          TEST(failures_are_explained))
