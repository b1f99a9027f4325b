/* Events as users of perf type them. The codes follow from the made-up sysfs by hand. */
#include "counters/plan/schedule.h"
#include "tests/counters/machines.h"

SET_AT_START(LIBPFM_ENCODE_INACTIVE, "1")

static void put_driver(const char *devices, const char *driver, const char *const files[][2])
{
    for (; (*files)[0]; files++) {
        g_autofree char *name = g_build_filename(driver, (*files)[0], NULL);
        put_device_file(devices, name, (*files)[1]);
    }
}

static lp_machine *one_kind(void)
{
    static const char *const files[][2] = {
        {"type", "4\n"},
        {"format/event", "config:0-7,32-35\n"},
        {"format/umask", "config:8-15\n"},
        {"format/inv", "config:23\n"},
        {"format/cmask", "config:24-31\n"},
        {"format/ldlat", "config1:0-15\n"},
        {"format/far", "config3:0-7\n"},
        {"events/cpu-cycles", "event=0x3c\n"},
        {"events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"},
        {NULL},
    };
    put_driver("one", "cpu", files);
    return machine_from("one", "0-3", "skx");
}

static lp_machine *two_kinds(const char *cpus)
{
    static const char *const core[][2] = {{"type", "4\n"},
                                          {"cpus", "0-1\n"},
                                          {"format/event", "config:0-7\n"},
                                          {"events/own", "event=0x11\n"},
                                          {NULL}};
    static const char *const atom[][2] = {{"type", "10\n"},
                                          {"cpus", "2-3\n"},
                                          {"format/event", "config:0-7\n"},
                                          {"events/own", "event=0x22\n"},
                                          {NULL}};
    put_driver("two", "cpu_core", core);
    put_driver("two", "cpu_atom", atom);
    return machine_from("two", cpus, NULL);
}

typedef struct {
    const char *text;
    uint32_t type;
    uint64_t config, config1;
} code_case;

static void check_cases(const code_case *cases)
{
    g_autoptr(lp_machine) machine = one_kind();
    for (; cases->text; cases++) {
        g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, cases->text);
        check_code(cases->text, best_encoding(plan, 0), cases->type, cases->config);
        CHECK_EQUAL(best_encoding(plan, 0).config1, cases->config1);
    }
}

static void terms_set_the_bits_that_sysfs_names(void)
{
    check_cases((const code_case[]){
        {"cpu/event=0x3c,umask=0/", PERF_TYPE_RAW, 0x3c, 0},
        {" CPU / Event = 0XD1 , UMASK=32 / u", PERF_TYPE_RAW, 0x20d1, 0},
        {"cpu/event=0x1a0,inv,cmask=010/", PERF_TYPE_RAW, 0x10a8000a0, 0},
        {"cpu/config=0x1234,config1=7/", PERF_TYPE_RAW, 0x1234, 7},
        {"cpu/r1c0,cmask=1/", PERF_TYPE_RAW, 0x10001c0, 0},
        {"cpu/ldlat=30,mem-loads/P", PERF_TYPE_RAW, 0x1cd, 30},
        {"cpu/event=mem-loads/", PERF_TYPE_RAW, 0x1cd, 3},
        {"Mem-Loads", PERF_TYPE_RAW, 0x1cd, 3},
        {"cycles/cmask=2/", PERF_TYPE_RAW, 0x200003c, 0},
        {0},
    });
}

static void generic_names_work_in_every_spelling(void)
{
    check_cases((const code_case[]){
        {"l1d-load-miss", PERF_TYPE_HW_CACHE, 0x10000, 0},
        {"L1-Data-misses-store", PERF_TYPE_HW_CACHE, 0x10100, 0},
        {"cpu/LLC-speculative-read/", PERF_TYPE_HW_CACHE, 0x202, 0},
        {"Data-TLB", PERF_TYPE_HW_CACHE, 3, 0},
        {"i-tlb-miss:u", PERF_TYPE_HW_CACHE, 0x10004, 0},
        {"idle-cycles-backend", PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND, 0},
        {"alignment-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS, 0},
        {"emulation-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS, 0},
        {0},
    });
}

static void vendor_names_work_with_dots(void)
{
    if (!has_x86_tables())
        return;
    check_cases((const code_case[]){
        {"skx::mem_load_retired.l3_miss", PERF_TYPE_RAW, 0x20d1, 0},
        {"SKX::Mem_Load_Retired.L3_Miss:pp", PERF_TYPE_RAW, 0x20d1, 0},
        {"spr::topdown.memory_bound_slots", PERF_TYPE_RAW, 0x10a4, 0},
        {"spr::uops_retired.ms", PERF_TYPE_RAW, 0x04c2, 8},
        {"spr::arith.idiv_active", PERF_TYPE_RAW, 0x10008b0, 0},
        {"icx::mem_load_misc_retired.uc", PERF_TYPE_RAW, 0x04d4, 0},
        {"cpu/skx::uops_issued.any,cmask=1,inv/", PERF_TYPE_RAW, 0x180010e, 0},
        {0},
    });
}

/* libpfm4 has other names for AMD's events than AMD and perf have. */
static void names_of_the_catalog_need_no_libpfm4(void)
{
    lp_machine_free(one_kind()); /* for its sysfs */
    g_autoptr(lp_machine) zen = machine_from("one", "0-3", "zen5");
    g_autoptr(lp_plan) plan = plan_of(zen, COUNTING, "Ex_Ret_Brn_Misp:k");
    check_code("plain", best_encoding(plan, 0), PERF_TYPE_RAW, 0xc3);

    g_autoptr(lp_plan) changed = plan_of(zen, COUNTING, "cpu/ex_ret_brn_misp,cmask=2/");
    check_code("changed", best_encoding(changed, 0), PERF_TYPE_RAW, 0x20000c3);
}

static void names_periods_and_modes_reach_the_plan(void)
{
    g_autoptr(lp_machine) machine = one_kind();
    g_autoptr(lp_plan) plan =
        plan_of(machine, SAMPLING,
                "cpu/event=0x3c,name='my.own',period=0x100/k,cpu/event=1,umask=2/,x=cpu/event=3/@7,"
                "cpu/cycles/u,{branches,cpu/event=4,period=5/}:kW@9,page-faults/period=3/");
    REQUIRE(plan->events->len == 7);
    check_columns(plan, "my_own cpu_event_1_umask_2 x cycles branches cpu_event_4 page_faults");

    const uint64_t periods[] = {256, 0, 7, 0, 9, 5, 3};
    const gboolean in_kernel[] = {TRUE, FALSE, FALSE, FALSE, TRUE, TRUE, FALSE};
    for (unsigned i = 0; i < plan->events->len; i++) {
        const lp_encoding *encoding = lp_event_encoding(event_at(plan, i), 0);
        CHECK_EQUAL(event_at(plan, i)->period, periods[i]);
        CHECK(encoding->kernel == in_kernel[i] && encoding->user != in_kernel[i], "event %u", i);
    }
}

static gboolean fits_two(G_GNUC_UNUSED const lp_plan *plan, const GPtrArray *events)
{
    return events->len <= 2;
}

static void braces_make_groups_where_they_fit(void)
{
    g_autoptr(lp_machine) machine = one_kind();
    g_autoptr(lp_plan) plan =
        plan_of(machine, COUNTING, "r1,{r2,cpu/event=3,umask=1/},two{r4,r5},{r6,r7,r8}");
    REQUIRE(plan->events->len == 8);
    lp_schedule_with(plan, FALSE, fits_two);

    const unsigned groups[] = {0, 1, 1, 2, 2, 0, 0, 0};
    for (unsigned i = 0; i < G_N_ELEMENTS(groups); i++)
        CHECK_EQUAL(event_at(plan, i)->group, groups[i]);
}

static void each_kind_of_core_has_its_own_terms(void)
{
    g_autoptr(lp_machine) both = two_kinds("0-3");
    g_autoptr(lp_plan) everywhere = plan_of(both, COUNTING, "cpu/own/");
    check_code("core", best_encoding(everywhere, 0), 4, 0x11);
    check_code("atom", best_encoding(everywhere, 1), 10, 0x22);

    g_autofree char *refusal = refusal_of(both, "cpu_core/cycles/,cpu_atom/cycles/");
    CHECK_CONTAINS(refusal, "only on CPUs 0-1");

    g_autoptr(lp_machine) atoms = two_kinds("2-3");
    g_autoptr(lp_plan) pinned = plan_of(atoms, COUNTING, "cpu_atom/event=0x3c/");
    check_code("pinned", best_encoding(pinned, 0), 10, 0x3c);
}

static void terms_are_missing_without_a_pmu(void)
{
    g_autoptr(lp_machine) machine = machine_from("absent", "0", NULL);
    g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, "cpu/event=0x3c/");
    CHECK_CONTAINS(MESSAGE(event_at(plan, 0)->missing), "no hardware counters");
}

static void refusals_name_the_equivalent(void)
{
    static const char *const cases[][2] = {
        {"cpu/event=0x3c", "two slashes"},
        {"cpu/event=1,,umask=1/", "NAME=VALUE"},
        {"cpu/umask=256/", "from 0 to 0xff"},
        {"cpu/umask=-1/", "from 0 to 0xff"},
        {"cpu/umsk=1/", "its terms are cmask, config, event, far, inv, ldlat, umask"},
        {"cpu/far=1/", "config3"},
        {"cpu/event=1,freq=99/", "use -F"},
        {"cycles/call-graph=fp/", "-g"},
        {"cpu/event=1,period=0/", "above 0"},
        {"cpu/event=1/x", "only the modifiers"},
        {"uncore_imc/cas_count_read/", "-m memory"},
        {"{cycles,instructions}:S", "sampled on its own"},
        {"{cycles,instructions", "write a group"},
        {"{cycles,{r1,r2}}", "write a group"},
        {"{}:u", "name is missing"},
        {"cycles:uD", "--no-multiplex"},
        {"duration_time", "seconds"},
        {"sched:sched_nothing", "--off-cpu"},
        {"no_such.event", "cpu/event="},
    };
    g_autoptr(lp_machine) machine = one_kind();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *refusal = refusal_of(machine, cases[i][0]);
        CHECK_CONTAINS(refusal, cases[i][1]);
    }
}

TEST_MAIN(TEST(names_of_the_catalog_need_no_libpfm4), TEST(terms_set_the_bits_that_sysfs_names),
          TEST(generic_names_work_in_every_spelling), TEST(vendor_names_work_with_dots),
          TEST(names_periods_and_modes_reach_the_plan), TEST(braces_make_groups_where_they_fit),
          TEST(each_kind_of_core_has_its_own_terms), TEST(terms_are_missing_without_a_pmu),
          TEST(refusals_name_the_equivalent))
