/* Core kinds from made-up sysfs folders, and one event per kind on hybrid CPUs. */
#include "counters/plan/trial.h"
#include "tests/counters/machines.h"

SET_AT_START(LIBPFM_ENCODE_INACTIVE, "1")

enum { CORE_TYPE = 4, ATOM_TYPE = 10 };

static void write_devices(void)
{
    static const char *const files[][3] = {
        {"hybrid", "cpu_core/type", "4\n"},
        {"hybrid", "cpu_core/cpus", "0-11\n"},
        {"hybrid", "cpu_core/caps/max_precise", "3\n"},
        {"hybrid", "cpu_atom/type", "10\n"},
        {"hybrid", "cpu_atom/cpus", "12-19\n"},
        {"hybrid", "cpu_atom/caps/max_precise", "1\n"},
        {"hybrid", "uncore_imc/cpumask", "0\n"},
        {"server", "cpu/type", "4\n"},
        {"server", "cpu/caps/max_precise", "2\n"},
        {"server", "power/cpumask", "0\n"},
        {"newer", "cpu/events/slots", "event=0x00,umask=0x4\n"},
        {"arm", "armv8_pmuv3_0/type", "8\n"},
        {"arm", "armv8_pmuv3_0/cpus", "0-3\n"},
        {"guest", "software/type", "1\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        put_device_file(files[i][0], files[i][1], files[i][2]);
}

static char *describe_kinds(const lp_machine *machine)
{
    GString *text = g_string_new(machine->hybrid ? "hybrid" : "plain");
    for (unsigned i = 0; i < machine->kinds->len; i++) {
        const lp_core_kind *kind = lp_machine_kind(machine, i);
        g_autofree char *cpus = lp_cpuset_text(kind->cpus);
        g_string_append_printf(text, "; %s %u p%u %s", kind->driver ? kind->driver : "none",
                               kind->type, kind->max_precise, cpus);
    }
    return g_string_free(text, FALSE);
}

static void kinds_divide_the_jobs_cpus(void)
{
    static const char *const cases[][3] = {
        {"hybrid", "0-19", "hybrid; cpu_core 4 p3 0-11; cpu_atom 10 p1 12-19"},
        {"hybrid", "2,14-15", "hybrid; cpu_core 4 p3 2; cpu_atom 10 p1 14-15"},
        {"hybrid", "16", "hybrid; cpu_atom 10 p1 16"},
        {"server", "3,200-383", "plain; cpu 4 p2 3,200-383"},
        {"arm", "2-5", "plain; armv8_pmuv3_0 8 p0 2-3; none 4 p0 4-5"},
        {"guest", "0-1", "plain; none 4 p0 0-1"},
        {"absent", "0-1", "plain; none 4 p0 0-1"},
    };
    write_devices();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_machine) machine = machine_from(cases[i][0], cases[i][1], NULL);
        g_autofree char *kinds = describe_kinds(machine);
        CHECK_TEXT(kinds, cases[i][2]);
    }
    g_autoptr(lp_machine) machine = machine_from("hybrid", "2,14", NULL);
    CHECK_EQUAL(lp_machine_kind_of(machine, 2), 0);
    CHECK_EQUAL(lp_machine_kind_of(machine, 14), 1);
    CHECK_EQUAL(lp_machine_kind_of(machine, 3), -1);
}

static void hybrid_cpus_get_one_event_per_kind(void)
{
    static const uint64_t core = (uint64_t)CORE_TYPE << 32, atom = (uint64_t)ATOM_TYPE << 32;
    const struct {
        const char *name;
        uint32_t type[2];
        uint64_t config[2];
        unsigned precise[2];
    } cases[] = {
        {"cycles", {CORE_TYPE, ATOM_TYPE}, {0x3c, 0x3c}, {2, 1}},
        {"cache-misses", {CORE_TYPE, ATOM_TYPE}, {0x20d1, 0x80d1}, {2, 1}},
        {"retired-slots", {CORE_TYPE, ATOM_TYPE}, {0x2c2, 0xc2}, {0, 0}},
        {"perf::instructions",
         {PERF_TYPE_HARDWARE, PERF_TYPE_HARDWARE},
         {core | 1, atom | 1},
         {2, 1}},
        {"L1-dcache-load-misses",
         {PERF_TYPE_HW_CACHE, PERF_TYPE_HW_CACHE},
         {core | 0x10000, atom | 0x10000},
         {2, 1}},
        {"rc4", {CORE_TYPE, ATOM_TYPE}, {0xc4, 0xc4}, {2, 1}},
        {"r0xc4", {CORE_TYPE, ATOM_TYPE}, {0xc4, 0xc4}, {2, 1}},
        {"page-faults", {PERF_TYPE_SOFTWARE, PERF_TYPE_SOFTWARE}, {2, 2}, {0, 0}},
    };
    write_devices();
    g_autoptr(lp_machine) machine = machine_from("hybrid", "0-19", "alderlake");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, cases[i].name);
        for (unsigned kind = 0; kind < 2; kind++) {
            lp_encoding got = best_encoding(plan, kind);
            check_code(cases[i].name, got, cases[i].type[kind], cases[i].config[kind]);
            CHECK_EQUAL(got.precise, cases[i].precise[kind]);
        }
    }
    g_autoptr(lp_machine) pinned = machine_from("hybrid", "16", NULL);
    g_autoptr(lp_plan) plan = plan_of(pinned, COUNTING, "cycles");
    check_code("pinned to one kind", best_encoding(plan, 0), PERF_TYPE_HARDWARE, atom);
    const GArray *tried = event_at(plan, 0)->encodings;
    check_code("for a kernel that refuses that", g_array_index(tried, lp_encoding, tried->len - 1),
               PERF_TYPE_HARDWARE, 0);
}

static void one_kinds_native_code_stays_off_the_other(void)
{
    if (!has_x86_tables())
        return;
    write_devices();
    g_autoptr(lp_machine) machine = machine_from("hybrid", "0-19", "spr");
    g_autoptr(lp_plan) plan = plan_of(machine, SAMPLING, "spr::MEM_LOAD_RETIRED:L3_MISS");
    REQUIRE(plan->events->len == 1);
    check_code("big cores", best_encoding(plan, 0), CORE_TYPE, 0x20d1);
    CHECK(!lp_event_encoding(event_at(plan, 0), 1), "the small cores got it too");
}

static void top_down_codes_need_a_driver_that_knows_them(void)
{
    if (!has_x86_tables())
        return;
    write_devices();
    for (unsigned knows = 0; knows < 2; knows++) {
        g_autoptr(lp_machine) machine = machine_from(knows ? "newer" : "server", "0", "spr");
        g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, "topdown-retiring");
        lp_probe(plan);
        const GError *missing = lp_plan_find_plain(plan, "topdown-retiring")->missing;
        CHECK_EQUAL(missing && strstr(missing->message, "Linux 5.10"), !knows);
    }
}

static void numbers_are_read_or_defaulted(void)
{
    put_device_file("numbers", "negative", "-1\n");
    put_device_file("numbers", "word", "<unknown>\n");
    CHECK_EQUAL(lp_read_number(lp_test_scratch("numbers/negative"), 7), -1);
    CHECK_EQUAL(lp_read_number(lp_test_scratch("numbers/word"), 7), 7);
    CHECK_EQUAL(lp_read_number(lp_test_scratch("numbers/absent"), 7), 7);
}

TEST_MAIN(TEST(kinds_divide_the_jobs_cpus), TEST(hybrid_cpus_get_one_event_per_kind),
          TEST(one_kinds_native_code_stays_off_the_other),
          TEST(top_down_codes_need_a_driver_that_knows_them), TEST(numbers_are_read_or_defaulted))
