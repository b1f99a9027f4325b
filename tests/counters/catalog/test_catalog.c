/* Every native row of events.def against the vendors' tables. */
#include "counters/catalog/catalog.h"
#include "tests/counters/machines.h"

SET_AT_START(LIBPFM_ENCODE_INACTIVE, "1")

static const char *const cpus[][2] = {
    {"hsw_ep", "haswell"},         {"hsw", "haswell"},
    {"bdw_ep", "broadwell"},       {"bdw", "broadwell"},
    {"skx", "skylake-x"},          {"skl", "skylake-x"},
    {"clx", "cascadelake"},        {"icx", "icelake-x"},
    {"icl", "icelake-x"},          {"spr", "sapphirerapids"},
    {"amd64_fam17h_zen2", "zen2"}, {"amd64_fam19h_zen3", "zen3"},
    {"amd64_fam19h_zen4", "zen4"}, {"arm_n1", "neoverse-n1"},
    {"arm_v1", "neoverse-v1"},
};

/* Globs over the reference's roles and vendors' names, where those differ from the event's name. */
static const char *const meanings[][2] = {
    {"cache-misses", "l3_load_misses llc_load_misses dram_fills_*"},
    {"l1d-misses", "l1d_*misses*"},
    {"l2-misses", "l2_load_misses l2_data_misses"},
    {"l1-dtlb-misses", "dtlb_l1_misses"},
    {"dtlb-walks", "dtlb_walks dtlb_l2_misses"},
    {"frontend-stalls", "stall_cycles_frontend"},
    {"backend-stalls", "stall_cycles_backend"},
    {"pipeline-slots", "TOPDOWN.SLOTS"},
    {"frontend-slots", "IDQ_UOPS_NOT_DELIVERED.CORE *no_ops_from_frontend STALL_SLOT_FRONTEND"},
    {"backend-slots", "*.backend_stalls STALL_SLOT_BACKEND"},
    {"sibling-slots", "*.smt_contention"},
    {"stalled-slots", "STALL_SLOT"},
    {"issued-slots", "UOPS_ISSUED.ANY de_src_op_disp.all OP_SPEC"},
    {"retired-slots", "UOPS_RETIRED.RETIRE_SLOTS ex_ret_ops OP_RETIRED"},
    {"dropped-slots", "INT_MISC.UOP_DROPPING"},
    {"recovery-cycles", "INT_MISC.RECOVERY_CYCLES"},
    {"pipeline-clears", "INT_MISC.CLEARS_COUNT BR_MIS_PRED"},
    {"thread-ticks", "*.REF_XCLK"},
    {"lone-ticks", "*.ONE_THREAD_ACTIVE"},
    {"fp-scalar-double", "fp_scalar_dp"},
    {"fp-scalar-single", "fp_scalar_sp"},
    {"fp-128-double", "fp_128_dp"},
    {"fp-128-single", "fp_128_sp"},
    {"fp-256-double", "fp_256_dp"},
    {"fp-256-single", "fp_256_sp"},
    {"fp-512-double", "fp_512_dp"},
    {"fp-512-single", "fp_512_sp"},
    {"fp-scalar-uops", "fp_uops_scalar"},
    {"fp-128-uops", "fp_uops_128"},
    {"fp-256-uops", "fp_uops_256"},
    {"fp-512-uops", "fp_uops_512"},
    {"fp-fixed-ops", "flops_fixed"},
    {"fp-sve-ops", "flops_scalable"},
    {"fp-ops", "flops"},
};

static gboolean means(GHashTable *row, const char *event)
{
    g_autofree char *column = lp_column_name(event);
    g_autofree char *own = g_strconcat(event, " ", column, NULL);
    const char *all = own;
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        all = g_str_equal(meanings[i][0], event) ? meanings[i][1] : all;
    g_auto(GStrv) globs = g_strsplit(all, " ", -1);
    gboolean found = FALSE;
    for (char **glob = globs; *glob; glob++)
        found |= g_pattern_match_simple(*glob, g_hash_table_lookup(row, "role")) ||
                 g_pattern_match_simple(*glob, g_hash_table_lookup(row, "vendor_event"));
    return found;
}

static uint64_t reference_code(const GPtrArray *rows, const char *uarch, const char *event)
{
    /* Intel's architectural "LLC misses", which the reference does not list. */
    uint64_t code = g_str_equal(event, "memory-reads") ? 0x412e : 0;
    for (unsigned i = 0; i < rows->len; i++)
        if (g_str_equal(g_hash_table_lookup(rows->pdata[i], "uarch"), uarch) &&
            means(rows->pdata[i], event))
            code |= g_ascii_strtoull(g_hash_table_lookup(rows->pdata[i], "raw_config"), NULL, 16);
    /* Before Zen 4 the upper half of this mask selects nothing. */
    return code == 0xff03 ? 0x0f03 : code;
}

/* An x86 libpfm4 has no Arm tables, so those rows are compared by name. */
static gboolean has_name(const GPtrArray *rows, const char *uarch, const lp_native_event *native)
{
    for (unsigned i = 0; i < rows->len; i++)
        if (g_str_equal(g_hash_table_lookup(rows->pdata[i], "uarch"), uarch) &&
            means(rows->pdata[i], native->event))
            return g_str_equal(g_hash_table_lookup(rows->pdata[i], "vendor_event"), native->string);
    return FALSE;
}

static void every_native_row_is_the_vendors_event(void)
{
    const char *path = has_x86_tables() ? lp_test_shared("encodings.csv") : NULL;
    if (!path)
        return;
    g_autoptr(GPtrArray) rows = lp_test_read_csv(path);
    unsigned compared = 0;
    for (size_t c = 0; c < G_N_ELEMENTS(cpus); c++) {
        g_autoptr(lp_machine) machine = plain_machine(cpus[c][0], 0);
        for (const lp_portable_event *event = lp_portable_events; event->name; event++) {
            const lp_native_event *native = lp_catalog_next_native(event, cpus[c][0], NULL);
            g_autofree char *what = g_strconcat(cpus[c][0], " ", event->name, NULL);
            compared += native != NULL;
            if (native && g_str_has_prefix(cpus[c][0], "arm")) {
                CHECK(has_name(rows, cpus[c][1], native), "%s is not %s", what, native->string);
            } else if (native && g_str_equal(event->name, "load-latency")) {
                /* The reference lacks it; these are the bits of mem-weight.data. */
                g_autoptr(lp_machine) precise = plain_machine(cpus[c][0], 3);
                g_autoptr(lp_plan) plan = plan_of(precise, SAMPLING, event->name);
                lp_encoding found = best_encoding(plan, 0);
                check_code(what, found, PERF_TYPE_RAW, 0x1cd);
                CHECK(found.config1 == 32 && found.precise == 2, "%s has no threshold or PEBS",
                      what);
            } else if (native) {
                g_autoptr(lp_plan) plan = plan_of(machine, COUNTING, event->name);
                check_code(what, best_encoding(plan, 0), PERF_TYPE_RAW,
                           reference_code(rows, cpus[c][1], event->name));
            }
        }
    }
    CHECK(compared >= 280, "only %u rows were compared", compared);
}

/* A portable name wins, so it would take a native event's name away. */
static void no_portable_name_hides_a_native_one(void)
{
    for (size_t c = 0; c < G_N_ELEMENTS(cpus) && has_x86_tables(); c++)
        for (const lp_portable_event *event = lp_portable_events; event->name; event++) {
            g_autofree char *column = lp_column_name(event->name);
            g_autofree char *string = g_strconcat(cpus[c][0], "::", column, NULL);
            lp_encoding encoding;
            CHECK(!lp_encode(string, FALSE, &encoding, NULL), "%s exists", string);
        }
}

TEST_MAIN(TEST(every_native_row_is_the_vendors_event), TEST(no_portable_name_hides_a_native_one))
