/* All of the ceilings but their speed, which bench/ceilings.py compares with likwid-bench. */
#include "sampling/ceilings/kept.h"
#include "sampling/ceilings/kernels.h"
#include "sampling/ceilings/surroundings.h"
#include "sampling/ceilings/workload.h"
#include "tests/topology/captured.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define PLENTY UINT64_MAX

static void every_kernel_reads_all_of_its_data_and_no_more(void)
{
    enum { PAGES = 5 };
    size_t page = sysconf(_SC_PAGESIZE);
    lp_kernels kernels[LP_MOST_KERNELS];
    unsigned count = lp_usable_kernels(kernels);
    REQUIRE(count > 0);

    for (unsigned i = 0; i < count; i++) {
        char *fenced =
            mmap(NULL, (PAGES + 2) * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        char *data = fenced + page;
        REQUIRE(mprotect(data, PAGES * page, PROT_READ) == 0);
        kernels[i].compute(10);
        kernels[i].load(data, data + PAGES * page, 2);

        unsigned char was_read[PAGES];
        REQUIRE(mincore(data, PAGES * page, was_read) == 0);
        for (unsigned p = 0; p < PAGES; p++)
            CHECK(was_read[p] & 1, "%s skips page %u", kernels[i].vectors, p);
        munmap(fenced, (PAGES + 2) * page);
    }
}

static GArray *plan(const lp_topology *topology, const char *cpus, gboolean of_all_cores,
                    uint64_t room_bytes)
{
    g_autoptr(lp_cpuset) allowed =
        hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(topology->hwloc));
    if (cpus)
        hwloc_bitmap_list_sscanf(allowed, cpus);
    return lp_plan_workload(topology, allowed, of_all_cores, room_bytes);
}

static void data_fits_its_level_and_not_the_one_before(void)
{
    static const char *const machines[] = {"epyc-zen4-2s.xml",      "kunpeng920.xml",
                                           "raptorlake-hybrid.xml", "xeon-2s-smt.xml",
                                           "xeon-4s.xml",           "knl-snc4-flat.xml"};
    for (size_t m = 0; m < G_N_ELEMENTS(machines); m++) {
        g_autoptr(lp_topology) topology = open_captured(machines[m]);
        if (!topology)
            return;

        g_autoptr(GArray) shares = plan(topology, NULL, FALSE, PLENTY);
        REQUIRE(shares->len == 1);
        const lp_share *share = &g_array_index(shares, lp_share, 0);
        hwloc_obj_t cpu = hwloc_get_pu_obj_by_os_index(topology->hwloc, share->cpu);
        uint64_t inner_bytes = 0;
        for (unsigned level = LP_FROM_L1; level <= LP_FROM_L3; level++) {
            uint64_t bytes = share->bytes[level], cache_bytes = lp_cache_bytes(cpu, level);
            gboolean fits = bytes > inner_bytes && bytes <= cache_bytes / 2;
            CHECK(cache_bytes ? fits : bytes == 0, "%s, L%u", machines[m], level);
            inner_bytes = MAX(inner_bytes, cache_bytes);
        }
        CHECK(share->bytes[LP_FROM_MEMORY] >= 4 * inner_bytes, "%s", machines[m]);
    }
}

static void each_allowed_core_gets_one_thread_and_its_part_of_the_cache(void)
{
    g_autoptr(lp_topology) topology = open_captured("epyc-zen4-2s.xml");
    if (!topology)
        return;

    g_autoptr(GArray) all = plan(topology, NULL, TRUE, PLENTY);
    CHECK_EQUAL(all->len, hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_CORE));
    hwloc_obj_t l3 = hwloc_get_obj_by_type(topology->hwloc, HWLOC_OBJ_L3CACHE, 0);
    uint64_t in_l3_bytes = 0;
    for (unsigned i = 0; i < all->len; i++)
        if (hwloc_bitmap_isset(l3->cpuset, g_array_index(all, lp_share, i).cpu))
            in_l3_bytes += g_array_index(all, lp_share, i).bytes[LP_FROM_L3];
    CHECK(in_l3_bytes > 0 && in_l3_bytes < l3->attr->cache.size, "the threads overfill their L3");

    g_autoptr(GArray) some = plan(topology, "5,9", TRUE, PLENTY);
    REQUIRE(some->len == 2);
    CHECK_EQUAL(g_array_index(some, lp_share, 0).cpu, 5);
    CHECK_EQUAL(g_array_index(some, lp_share, 1).cpu, 9);
    g_autoptr(GArray) one = plan(topology, "5,9", FALSE, PLENTY);
    CHECK_EQUAL(g_array_index(one, lp_share, 0).cpu, 5);
}

static void short_memory_is_left_unmeasured(void)
{
    g_autoptr(lp_topology) topology = open_captured("epyc-zen4-2s.xml");
    if (!topology)
        return;

    g_autoptr(GArray) enough = plan(topology, NULL, FALSE, 400 * MIB);
    CHECK_EQUAL(g_array_index(enough, lp_share, 0).bytes[LP_FROM_MEMORY], 200 * MIB);
    g_autoptr(GArray) little = plan(topology, NULL, FALSE, 100 * MIB);
    CHECK_EQUAL(g_array_index(little, lp_share, 0).bytes[LP_FROM_MEMORY], 0);
    CHECK(g_array_index(little, lp_share, 0).bytes[LP_FROM_L3] > 0, "the caches are still tried");
}

static void put(const char *name, const char *text)
{
    g_autofree char *dir = g_path_get_dirname(lp_test_scratch(name));
    g_mkdir_with_parents(dir, 0700);
    CHECK(g_file_set_contents(lp_test_scratch(name), text, -1, NULL), "cannot write %s", name);
}

static void the_tightest_cgroup_decides_the_room(void)
{
    put("v2/proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
    put("v2/proc/self/cgroup", "0::/job/step\n");
    put("v2/sys/fs/cgroup/job/step/memory.max", "max\n");
    CHECK_EQUAL(lp_memory_room_bytes(lp_test_scratch("v2")), 8000 * KIB);

    put("v2/sys/fs/cgroup/job/memory.max", "5000\n");
    put("v2/sys/fs/cgroup/job/memory.current", "3000\n");
    put("v2/sys/fs/cgroup/job/memory.stat", "anon 2000\ninactive_file 700\n");
    CHECK_EQUAL(lp_memory_room_bytes(lp_test_scratch("v2")), 2700);

    put("v1/proc/self/cgroup", "5:cpu:/\n4:memory:/docker/abc\n0::/\n");
    put("v1/sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    put("v1/sys/fs/cgroup/memory/memory.usage_in_bytes", "1000\n");
    CHECK_EQUAL(lp_memory_room_bytes(lp_test_scratch("v1")), 4000);
}

static const lp_ceilings typical = {
    .threads = 1, .vectors = "AVX", .per_second = {40e9, 200e9, 80e9, 0, 12e9}};

static void kept_ceilings_come_back_on_their_kind_of_core_only(void)
{
    g_setenv("LASTPROF_CEILINGS", lp_test_scratch("kept/new"), TRUE);
    g_autoptr(lp_topology) hybrid = open_captured("raptorlake-hybrid.xml");
    g_autoptr(lp_topology) other = open_captured("xeon-2s-smt.xml");
    if (!hybrid || !other)
        return;

    const lp_cpuset *all = hwloc_topology_get_topology_cpuset(hybrid->hwloc);
    hwloc_obj_t second_big = hwloc_get_obj_by_type(hybrid->hwloc, HWLOC_OBJ_CORE, 1);
    hwloc_obj_t small = hwloc_get_pu_obj_by_os_index(hybrid->hwloc, hwloc_bitmap_last(all));
    REQUIRE(lp_keep_ceilings(hybrid, all, &typical, NULL));

    lp_ceilings got;
    CHECK(!lp_recall_ceilings(hybrid, all, TRUE, &got), "one core stands for all");
    CHECK(!lp_recall_ceilings(hybrid, small->cpuset, FALSE, &got), "a big core stands for a small");
    CHECK(!lp_recall_ceilings(other, second_big->cpuset, FALSE, &got), "for another machine");
    REQUIRE(lp_recall_ceilings(hybrid, second_big->cpuset, FALSE, &got));
    CHECK_TEXT(got.vectors, "AVX");
    for (lp_limit limit = LP_PEAK; limit < LP_LIMITS; limit++)
        CHECK_EQUAL(got.per_second[limit], typical.per_second[limit]);
}

static void untypical_or_damaged_ceilings_are_never_used(void)
{
    g_setenv("LASTPROF_CEILINGS", lp_test_scratch("spoilt"), TRUE);
    g_autoptr(lp_topology) topology = lp_topology_open(NULL, NULL);
    g_autoptr(lp_cpuset) cpus = lp_topology_allowed(topology, NULL);
    REQUIRE(lp_keep_ceilings(topology, cpus, &typical, NULL));

    lp_ceilings busy = typical, got;
    busy.per_second[LP_PEAK] = 1e9;
    busy.why_untypical = "it was busy";
    g_autoptr(GError) error = NULL;
    CHECK(!lp_keep_ceilings(topology, cpus, &busy, &error), "they are kept");
    CHECK_TEXT(MESSAGE(error), "it was busy");
    REQUIRE(lp_recall_ceilings(topology, cpus, FALSE, &got));
    CHECK_EQUAL(got.per_second[LP_PEAK], 40e9);

    g_autofree char *path = lp_kept_ceilings_path(topology, cpus, FALSE), *text = NULL;
    REQUIRE(g_file_get_contents(path, &text, NULL, NULL));
    REQUIRE(truncate(path, strstr(text, "memory=12") + strlen("memory=12") - text) == 0);
    CHECK(!lp_recall_ceilings(topology, cpus, FALSE, &got), "a cut file is read");
    REQUIRE(unlink(path) == 0 && mkfifo(path, 0600) == 0);
    CHECK(!lp_recall_ceilings(topology, cpus, FALSE, &got), "a pipe is read");
}

static void a_binding_to_some_cores_does_not_cover_the_machine(void)
{
    g_autoptr(lp_topology) topology = open_captured("epyc-zen4-2s.xml");
    if (!topology)
        return;

    g_autoptr(lp_cpuset) cpus =
        hwloc_bitmap_dup(hwloc_topology_get_topology_cpuset(topology->hwloc));
    hwloc_bitmap_andnot(cpus, cpus,
                        hwloc_get_obj_by_type(topology->hwloc, HWLOC_OBJ_CORE, 3)->cpuset);
    CHECK(!lp_covers_machine(topology, cpus), "a core is missing");
}

TEST_MAIN(TEST(every_kernel_reads_all_of_its_data_and_no_more),
          TEST(data_fits_its_level_and_not_the_one_before),
          TEST(each_allowed_core_gets_one_thread_and_its_part_of_the_cache),
          TEST(short_memory_is_left_unmeasured), TEST(the_tightest_cgroup_decides_the_room),
          TEST(kept_ceilings_come_back_on_their_kind_of_core_only),
          TEST(untypical_or_damaged_ceilings_are_never_used),
          TEST(a_binding_to_some_cores_does_not_cover_the_machine))
