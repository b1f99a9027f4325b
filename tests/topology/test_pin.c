#include "tests/topology/captured.h"
#include "topology/pin.h"

/* Two packages of 18 cores; core n has the CPUs n and n + 36. */
#define XEON "xeon-2s-smt.xml"

/* The planned CPUs, or the error's message. A NULL `allowed` is the whole machine. */
static char *outcome(const lp_topology *topology, lp_pin_request request, const char *allowed)
{
    g_autoptr(lp_cpuset) set =
        hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(topology->hwloc));
    if (allowed)
        hwloc_bitmap_list_sscanf(set, allowed);
    request.allowed = set;
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_cpuset) cpus = lp_pin_plan(topology, &request, &error);
    return cpus ? lp_cpuset_text(cpus) : g_strdup(MESSAGE(error));
}

static void locations_name_their_cpus(void)
{
    static const char *const cases[][3] = {
        {XEON, "core:0-3,8", "0-3,8,36-39,44"},
        {XEON, " Core:1  PU:1 ", "1,36-37"},
        {XEON, "cpu:1,70-71", "1,70-71"},
        {XEON, "numa:1", "18-35,54-71"},
        {XEON, "socket:1.core:0,2", "18,20,54,56"},
        {XEON, "package:all.core:0.pu:1", "36,54"},
        {XEON, "l3:0.core:all.pu:0", "0-17"},
        {"raptorlake-hybrid.xml", "l2:6", "12-15"},
        {"power9.xml", "core:0", "8-11"},
        {"xeon-4s-offline.xml", "cpu:all", "0-1,3-4,6,12,15"},
        {"knl-snc4-flat.xml", "numa:2.core:0", "18,86,154,222"},
        {"opteron-cgroup.xml", "numa:all.core:0", "0,4"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_topology) topology = open_captured(cases[i][0]);
        if (!topology)
            return;
        g_autofree char *got = outcome(topology, (lp_pin_request){.spec = cases[i][1]}, NULL);
        CHECK_TEXT(got, cases[i][2]);
    }
}

static void indexes_count_objects_that_a_cgroup_left_without_cpus(void)
{
    g_autoptr(lp_topology) whole = open_captured(XEON);
    if (!whole)
        return;
    /* Only CPUs 18 and 19 are allowed. The first package keeps its memory, and so its index. */
    g_autofree char *xml = lp_topology_xml(whole);
    g_autoptr(GRegex) allowed = g_regex_new("allowed_cpuset=\"[^\"]*\"", 0, 0, NULL);
    g_autofree char *confined =
        g_regex_replace_literal(allowed, xml, -1, 0, "allowed_cpuset=\"0xc0000\"", 0, NULL);
    REQUIRE(g_file_set_contents(lp_test_scratch("cgroup.xml"), confined, -1, NULL));
    g_autoptr(lp_topology) topology = lp_topology_open(lp_test_scratch("cgroup.xml"), NULL);
    REQUIRE(topology && g_array_index(topology->cpus, lp_cpu, 0).numa == 1);
    g_autofree char *one = outcome(topology, (lp_pin_request){.spec = "numa:1"}, NULL);
    g_autofree char *zero = outcome(topology, (lp_pin_request){.spec = "numa:0"}, NULL);
    CHECK_TEXT(one, "18-19");
    CHECK_CONTAINS(zero, "that is no CPU");
}

static void bad_specs_are_refused_with_the_cause(void)
{
    static const char *const cases[][3] = {
        {"", NULL, "'' is not a location"},
        {",", NULL, "not a location"},
        {"3", NULL, "cannot pin to '3': '3' is not a location"},
        {"scatter", NULL, "write compact, spread or"},
        {"rack:0", NULL, "not a location"},
        {"core:", NULL, "not a location"},
        {"core:3-1", NULL, "not a location"},
        {"core:-1", NULL, "not a location"},
        {"core:0.", NULL, "not a location"},
        {"core:99999999999", NULL, "not a location"},
        {"core:0-2147483647", NULL, "there is no core 36 (there are 36)"},
        {"numa:1.core:18", NULL, "there is no core 18 (there are 18)"},
        {"numa:1.cpu:0", NULL, "there is no cpu 0"},
        {"core:4", "0-3", "that is CPUs 4,40, but this job is allowed only CPUs 0-3"},
        {"cpu:3-4", "0-3", "allowed only CPUs 0-3"},
        {"compact", "100", "that is no CPU"},
    };
    g_autoptr(lp_topology) topology = open_captured(XEON);
    for (size_t i = 0; topology && i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got =
            outcome(topology, (lp_pin_request){.spec = cases[i][0]}, cases[i][1]);
        CHECK_CONTAINS(got, cases[i][2]);
    }
}

static void slots_are_packed_or_spread(void)
{
    static const struct {
        const char *spec, *allowed;
        unsigned slot, slots, cores;
        const char *cpus;
    } cases[] = {
        {"compact", NULL, 0, 0, 0, "0,36"},       {"compact", NULL, 1, 2, 1, "1,37"},
        {"COMPACT", NULL, 2, 4, 4, "8-11,44-47"}, {"spread", NULL, 1, 2, 1, "18,54"},
        {"spread", NULL, 3, 4, 1, "27,63"},       {"spread", NULL, 1, 2, 2, "18,27,54,63"},
        {"compact", "10-13", 1, 2, 2, "12-13"},   {"spread", "10-13", 1, 2, 1, "12"},
        {"compact", "10-13", 5, 8, 1, "11"},      {"spread", "10-13", 0, 1, 99, "10-13"},
    };
    g_autoptr(lp_topology) topology = open_captured(XEON);
    for (size_t i = 0; topology && i < G_N_ELEMENTS(cases); i++) {
        lp_pin_request request = {cases[i].spec, NULL, cases[i].slot, cases[i].slots,
                                  cases[i].cores};
        g_autofree char *got = outcome(topology, request, cases[i].allowed);
        CHECK_TEXT(got, cases[i].cpus);
    }
}

static void slots_that_fit_never_share_a_core(void)
{
    g_autoptr(lp_topology) topology = open_captured(XEON);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (unsigned round = 0; topology && round < 200; round++) {
        g_autoptr(lp_cpuset) allowed = hwloc_bitmap_alloc();
        g_autoptr(lp_cpuset) used = hwloc_bitmap_alloc();
        for (unsigned core = 0; core < 36; core++)
            if (core == round % 36 || g_rand_boolean(random))
                hwloc_bitmap_set(allowed, core + 36 * g_rand_boolean(random));
        int available = hwloc_bitmap_weight(allowed);
        lp_pin_request request = {.spec = round % 2 ? "spread" : "compact", .allowed = allowed};
        request.slots = g_rand_int_range(random, 1, available + 1);
        request.cores = g_rand_int_range(random, 1, available / request.slots + 1);
        for (; request.slot < request.slots; request.slot++) {
            g_autoptr(lp_cpuset) cpus = lp_pin_plan(topology, &request, NULL);
            REQUIRE(cpus && hwloc_bitmap_isincluded(cpus, allowed));
            CHECK_EQUAL(hwloc_bitmap_weight(cpus), request.cores);
            CHECK(!hwloc_bitmap_intersects(cpus, used), "round %u shares a core", round);
            hwloc_bitmap_or(used, used, cpus);
        }
    }
}

TEST_MAIN(TEST(locations_name_their_cpus),
          TEST(indexes_count_objects_that_a_cgroup_left_without_cpus),
          TEST(bad_specs_are_refused_with_the_cause), TEST(slots_are_packed_or_spread),
          TEST(slots_that_fit_never_share_a_core))
