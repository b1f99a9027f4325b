/* How the rows of events.def are chosen. scripts/check-events.py checks all their codes. */
#include "counters/plan/period.h"
#include "counters/pmu/cpu_id.h"
#include "tests/counters/machines.h"

SET_AT_START(LIBPFM_ENCODE_INACTIVE, "1")

static void a_cpu_is_found_by_its_id_or_name(void)
{
    static const char *const cases[][2] = {
        {"GenuineIntel-6-55-4", "skylake-x"},
        {"GenuineIntel-6-55-B", "cascadelake"},
        {"genuineintel-6-cf", "emeraldrapids"},
        {"GenuineIntel-6-AD-1", "graniterapids"},
        {"GenuineIntel-6-AF", "sierraforest"},
        {"GenuineIntel-6-B7-1", "alderlake"},
        {"AuthenticAMD-23-31-0", "zen2"},
        {"AuthenticAMD-25-1-1", "zen3"},
        {"AuthenticAMD-25-30", "zen3"},
        {"AuthenticAMD-25-11-1", "zen4"},
        {"AuthenticAMD-25-A0", "zen4"},
        {"AuthenticAMD-25-90", "zen4"},
        {" AuthenticAMD-26-02 ", "zen5"},
        {"0x00000000410FD4F0", "neoverse-v2"},
        {"0x411fd401", "neoverse-v1"},
        {"0x410fd492", "neoverse-n2-r0p2"},
        {"0x410fd493", "neoverse-n2"},
        {"0x461f0010", "a64fx"},
        {"Zen 5", "zen5"},
        {"NEOVERSE_V2", "neoverse-v2"},
        {"Sapphire-Rapids", "sapphirerapids"},
        {"GenuineIntel-6-8", NULL},
        {"GenuineIntel-6-CF0", NULL},
        {"AuthenticAMD-23-1", NULL},
        {"0x410fd4f00", NULL},
        {"", NULL},
        {"zen.", NULL},
        {"\xff-6-CF", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(lp_machine) machine = lp_machine_imagine(cases[i][0], &error);
        CHECK_TEXT(machine ? lp_machine_kind(machine, 0)->uarch->name : NULL, cases[i][1]);
        if (!machine)
            CHECK_CONTAINS(MESSAGE(error), "sierraforest, alderlake, zen2");
    }

    CHECK_TEXT(lp_catalog_uarch("GenuineIntel-6-97-2", "cpu_atom")->driver, "cpu_atom");
    CHECK(!lp_catalog_uarch("GenuineIntel-6-97-2", "cpu"), "a guest cannot tell the cores apart");
}

static void the_id_is_read_from_files(void)
{
    put_device_file("x86", "proc/cpuinfo",
                    "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 207\n"
                    "model name\t: Xeon\nstepping\t: 11\npower management:\n\nmodel\t\t: 1\n");
    put_device_file("arm", "proc/cpuinfo", "processor\t: 0\nCPU part\t: 0xd4f\n");
    put_device_file("arm", "sys/devices/system/cpu/cpu3/regs/identification/midr_el1",
                    "0x00000000410fd4f0\n");
    static const struct {
        const char *root;
        size_t cpu;
        const char *id;
    } cases[] = {{"x86", 0, "GenuineIntel-6-CF-B"},
                 {"arm", 3, "0x410fd4f0"},
                 {"arm", 0, NULL},
                 {"absent", 0, NULL}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *root = g_strconcat(lp_test_scratch(cases[i].root), "/", NULL);
        g_autofree char *id = lp_cpu_id_read(root, cases[i].cpu);
        CHECK_TEXT(id, cases[i].id);
    }
}

static void every_cpu_has_rows_for_the_common_events(void)
{
    static const char *const names[] = {"cycles",     "instructions",  "cache-misses",
                                        "branches",   "branch-misses", "l1d-loads",
                                        "l1d-misses", "l2-misses"};
    for (const lp_uarch *uarch = lp_uarchs; uarch->name; uarch++)
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            CHECK(lp_catalog_next_native(lp_catalog_find(names[i]), uarch->bit, NULL),
                  "%s lacks %s", uarch->name, names[i]);
}

static void rows_have_the_codes_of_the_reference(void)
{
    const char *path = lp_test_shared("encodings.csv");
    if (!path)
        return;

    g_autoptr(GPtrArray) reference = lp_test_read_csv(path);
    unsigned compared = 0;
    for (unsigned i = 0; i < reference->len; i++) {
        GHashTable *wanted = reference->pdata[i];
        const char *name = g_hash_table_lookup(wanted, "vendor_event");
        uint64_t config = g_ascii_strtoull(g_hash_table_lookup(wanted, "raw_config"), NULL, 16);
        g_autoptr(lp_machine) machine =
            lp_machine_imagine(g_hash_table_lookup(wanted, "uarch"), NULL);
        REQUIRE(machine);

        lp_cores core = lp_kind_core(lp_machine_kind(machine, 0));
        for (const lp_portable_event *event = lp_portable_events; event->name; event++)
            for (const lp_native_event *row = NULL;
                 (row = lp_catalog_next_native(event, core, row));)
                if (g_str_equal(row->vendor_name, name)) {
                    CHECK(row->config == config, "%s has another code", name);
                    compared++;
                }
    }
    CHECK(compared >= 180, "only %u rows were compared", compared);
}

static uint64_t period_after_dropping(const char *cpu, const char *name, unsigned dropped)
{
    g_autoptr(lp_machine) machine = plain_machine(cpu, 3);
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, name);
    g_array_remove_range(event_at(plan, 0)->encodings, 0, dropped);
    CHECK(lp_choose_periods(plan, &(lp_period_options){.clock_hz = 2e9}, NULL), "%s", name);
    return event_at(plan, 0)->period;
}

static void commoner_events_stand_in_at_a_longer_period(void)
{
    g_autoptr(lp_machine) machine = plain_machine("spr", 3);
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "cache-misses");
    const GArray *tried = event_at(plan, 0)->encodings;
    REQUIRE(tried->len == 3);
    check_code("second", g_array_index(tried, lp_encoding, 1), PERF_TYPE_RAW, 0x412e);
    CHECK_EQUAL(g_array_index(tried, lp_encoding, 1).precise, 0);

    CHECK_EQUAL(period_after_dropping("spr", "cache-misses", 0), 10007);
    CHECK_EQUAL(period_after_dropping("spr", "cache-misses", 1), 200003);
    CHECK_EQUAL(period_after_dropping(NULL, "cache-misses", 0), 200003);
    CHECK_NEAR(period_after_dropping("spr", "retired-slots", 0), 8e6, 0.02 * 8e6);
}

static void an_event_may_be_made_of_several(void)
{
    g_autoptr(lp_machine) machine = plain_machine("zen4", 0);
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "memory-reads:k@5003");
    check_columns(plan, "memory_reads memory_fills_k l2_memory_prefetches_k");
    REQUIRE(plan->events->len == 3);
    CHECK_TEXT(event_at(plan, 0)->formula, "memory_fills_k + l2_memory_prefetches_k");

    const lp_encoding *part = lp_event_encoding(event_at(plan, 2), 0);
    check_code("L2's prefetches", *part, PERF_TYPE_RAW, 0x1f72);
    CHECK(part->kernel && !part->user, "the part has other modes");
    CHECK_EQUAL(event_at(plan, 2)->period, 5003);
}

static void a_missing_row_is_not_blamed_on_the_cpu(void)
{
    static const char *const cases[][3] = {
        {NULL, "retired-slots", "lastprof has no table for this CPU"},
        {"zen3", "memory-stalls", "lastprof knows no such event on zen3"},
        {"skx", "load-latency", "can only be sampled"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_machine) machine = plain_machine(cases[i][0], 3);
        g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, cases[i][1]);
        CHECK_CONTAINS(MESSAGE(event_at(plan, 0)->missing), cases[i][2]);
    }

    g_autoptr(lp_machine) hybrid = lp_machine_imagine("alderlake", NULL);
    g_autoptr(lp_plan) plan = plan_of(hybrid, COUNTING, "fp-scalar-double");
    CHECK_CONTAINS(MESSAGE(event_at(plan, 0)->missing), "on CPUs 1, which --pin can leave out");
}

/* A portable name wins, so it would take a native event's name away. */
static void no_portable_name_hides_a_native_one(void)
{
    static const char *const pmus[] = {"hsw_ep",
                                       "bdw_ep",
                                       "skx",
                                       "clx",
                                       "icx",
                                       "spr",
                                       "amd64_fam17h_zen2",
                                       "amd64_fam19h_zen3",
                                       "amd64_fam19h_zen4"};
    for (size_t c = 0; c < G_N_ELEMENTS(pmus) && has_x86_tables(); c++)
        for (const lp_portable_event *event = lp_portable_events; event->name; event++) {
            g_autofree char *column = lp_column_name(event->name);
            g_autofree char *string = g_strconcat(pmus[c], "::", column, NULL);
            lp_encoding encoding;
            CHECK(!lp_encode(string, FALSE, &encoding, NULL), "%s exists", string);
        }
}

TEST_MAIN(TEST(a_cpu_is_found_by_its_id_or_name), TEST(the_id_is_read_from_files),
          TEST(every_cpu_has_rows_for_the_common_events),
          TEST(rows_have_the_codes_of_the_reference),
          TEST(commoner_events_stand_in_at_a_longer_period), TEST(an_event_may_be_made_of_several),
          TEST(a_missing_row_is_not_blamed_on_the_cpu), TEST(no_portable_name_hides_a_native_one))
