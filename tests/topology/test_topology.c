#include "tests/topology/captured.h"

#include <sched.h>
#include <unistd.h>

static int number_in(GHashTable *row, const char *column)
{
    return (int)g_ascii_strtoll(g_hash_table_lookup(row, column), NULL, 10);
}

/* Each CPU must lie in the object that its index names, or have -1 if the machine has none. */
static void check_level(const lp_topology *topology, hwloc_obj_type_t type, size_t field, int count)
{
    CHECK_EQUAL(hwloc_get_nbobjs_by_type(topology->hwloc, type), count);
    for (unsigned i = 0; i < topology->cpus->len; i++) {
        const lp_cpu *cpu = &g_array_index(topology->cpus, lp_cpu, i);
        int index = G_STRUCT_MEMBER(int, cpu, field);
        hwloc_obj_t object = hwloc_get_obj_by_type(topology->hwloc, type, index);
        CHECK(count ? object && hwloc_bitmap_isset(object->cpuset, cpu->cpu) : index == -1,
              "CPU %d is not in %s %d", cpu->cpu, hwloc_obj_type_string(type), index);
    }
}

static void captured_machines_have_their_known_shape(void)
{
    const char *path = lp_test_shared("topologies/expected.csv");
    if (!path)
        return;
    g_autoptr(GPtrArray) rows = lp_test_read_csv(path);
    CHECK(rows->len >= 11, "only %u machines", rows->len);
    for (unsigned i = 0; i < rows->len; i++) {
        GHashTable *row = rows->pdata[i];
        g_autoptr(lp_topology) topology = open_captured(g_hash_table_lookup(row, "file"));
        REQUIRE(topology);
        CHECK_EQUAL(topology->cpus->len, number_in(row, "pus"));
        check_level(topology, HWLOC_OBJ_CORE, offsetof(lp_cpu, core), number_in(row, "cores"));
        check_level(topology, HWLOC_OBJ_L3CACHE, offsetof(lp_cpu, l3), number_in(row, "l3"));
        check_level(topology, HWLOC_OBJ_NUMANODE, offsetof(lp_cpu, numa),
                    number_in(row, "numa_nodes"));
        check_level(topology, HWLOC_OBJ_PACKAGE, offsetof(lp_cpu, package),
                    number_in(row, "packages"));
#if HWLOC_API_VERSION >= 0x20400
        CHECK_EQUAL(hwloc_cpukinds_get_nr(topology->hwloc, 0), number_in(row, "cpu_kinds"));
#endif
    }
}

static void cpus_are_listed_beside_their_neighbours(void)
{
    static const struct {
        const char *file;
        unsigned place;
        lp_cpu cpu;
    } cases[] = {
        {"xeon-2s-smt.xml", 1, {36, 0, 0, 0, 0}},
        {"xeon-2s-smt.xml", 71, {71, 35, 1, 1, 1}},
        {"power9.xml", 0, {8, 0, 0, 0, 0}},
        {"xeon-4s-offline.xml", 6, {15, 5, 3, 0, 3}},
        {"knl-snc4-flat.xml", 72, {18, 18, -1, 2, 0}}, /* the DDR node, not its MCDRAM twin */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(lp_topology) topology = open_captured(cases[i].file);
        if (!topology)
            return;
        const lp_cpu *got = &g_array_index(topology->cpus, lp_cpu, cases[i].place);
        CHECK(memcmp(got, &cases[i].cpu, sizeof *got) == 0, "%s: got %d %d %d %d %d", cases[i].file,
              got->cpu, got->core, got->l3, got->numa, got->package);
    }
}

static void exported_xml_describes_the_same_machine(void)
{
    g_autoptr(lp_topology) original = open_captured("xeon-2s-snc.xml");
    if (!original)
        return;
    g_autofree char *xml = lp_topology_xml(original);
    const char *path = lp_test_scratch("exported.xml");
    REQUIRE(xml && g_file_set_contents(path, xml, -1, NULL));
    g_autoptr(lp_topology) copy = lp_topology_open(path, NULL);
    REQUIRE(copy && copy->cpus->len == 80);
    CHECK(memcmp(copy->cpus->data, original->cpus->data, 80 * sizeof(lp_cpu)) == 0, "CPUs differ");
    CHECK_CONTAINS(lp_topology_cpu_model(copy), "Gold 6230");

    g_autoptr(GError) error = NULL;
    g_autoptr(lp_cpuset) all = hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(copy->hwloc));
    CHECK(!lp_topology_bind(copy, getpid(), all, &error), "a binding that does nothing succeeded");
    CHECK_CONTAINS(MESSAGE(error), "another machine");
}

static void a_bad_file_is_an_error_not_this_machine(void)
{
    REQUIRE(g_file_set_contents(lp_test_scratch("text.xml"), "not a topology\n", -1, NULL));
    static const char *const files[] = {"text.xml", "absent.xml"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(lp_topology) topology = lp_topology_open(lp_test_scratch(files[i]), &error);
        CHECK(!topology, "%s was read", files[i]);
        CHECK_CONTAINS(MESSAGE(error), files[i]);
    }
}

static void binding_works_whatever_the_environment_says(void)
{
    g_setenv("HWLOC_SYNTHETIC", "package:7 core:1 pu:1", TRUE);
    g_setenv("HWLOC_THISSYSTEM", "0", TRUE);
    g_setenv("HWLOC_FSROOT", lp_test_scratch(""), TRUE);
    g_setenv("HWLOC_COMPONENTS", "no_os,stop", TRUE);
    cpu_set_t mask;
    REQUIRE(sched_getaffinity(0, sizeof mask, &mask) == 0);
    g_autoptr(lp_topology) topology = lp_topology_open(NULL, NULL);
    REQUIRE(topology);
    g_autoptr(lp_cpuset) allowed = lp_topology_allowed(topology, NULL);
    REQUIRE(allowed);
    CHECK_EQUAL(hwloc_bitmap_weight(allowed), CPU_COUNT(&mask));

    g_autoptr(lp_cpuset) last = hwloc_bitmap_alloc();
    hwloc_bitmap_only(last, hwloc_bitmap_last(allowed));
    REQUIRE(lp_topology_bind(topology, getpid(), last, NULL));
    sched_getaffinity(0, sizeof mask, &mask);
    CHECK_EQUAL(CPU_COUNT(&mask), 1);
    CHECK_EQUAL(sched_getcpu(), hwloc_bitmap_last(allowed));
    CHECK(lp_topology_bind(topology, getpid(), allowed, NULL), "cannot widen the binding again");
}

TEST_MAIN(TEST(captured_machines_have_their_known_shape),
          TEST(cpus_are_listed_beside_their_neighbours),
          TEST(exported_xml_describes_the_same_machine),
          TEST(a_bad_file_is_an_error_not_this_machine),
          TEST(binding_works_whatever_the_environment_says))
