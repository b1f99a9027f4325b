/* Which activity a module and a symbol stand for, depending on who runs them. */
#include "analysis/query/keys.h"
#include "tests/unit.h"

#define LIBC "/usr/lib64/libc.so.6"
#define MPI "/opt/lib/libmpi.so.40"
#define GOMP "/usr/lib64/libgomp.so.1"
#define BLAS "/usr/lib64/libopenblasp-r0.3.21.so"

typedef struct {
    const char *module, *symbol, *wanted;
    gboolean rank;
    unsigned thread;
    const char *sampled[2]; /* other modules of the same file */
} example;

static void check(const example *e)
{
    g_autoptr(lp_records) records = lp_records_new();
    for (unsigned i = 0; i < G_N_ELEMENTS(e->sampled); i++)
        lp_records_put(records, LP_MODULE, &(lp_module_record){.id = i, .path = e->sampled[i]});
    lp_part part = {.records = records, .run = &(lp_run_record){.rank_from_1 = e->rank}};
    lp_codes *codes = lp_codes_new("");
    lp_code *code = lp_codes_get(codes, &(lp_module_record){.path = e->module});
    ((lp_spot *)lp_code_symbol(code, 0))->symbol = lp_text(e->symbol);
    lp_site site = {.part = &part, .thread = &(lp_thread_record){.index = e->thread}, .code = code};
    const char *got = lp_key_find("activity", NULL)->of(&site).text;
    CHECK(g_str_equal(got, e->wanted), "%s in %s is %s, not %s", e->symbol, e->module, got,
          e->wanted);
    lp_codes_free(codes);
}

static void libraries_are_known_by_name(void)
{
    static const char *const modules[][2] = {
        {MPI, "mpi"},
        {"/x/mca_btl_vader.so", "mpi"},
        {"/x/libopen-pal.so.40.30.2", "mpi"},
        {"/x/libmpi_gnu_91.so.12.0.0", "mpi"},
        {"/x/libmpich.so.12", "mpi"},
        {"/x/ucx/libuct_ib.so.0", "mpi"},
        {"/x/libfabric.so.1", "mpi"},
        {"/x/libmlx5-rdmav34.so", "mpi"},
        {GOMP, "openmp"},
        {"/x/torch.libs/libgomp-a34b3233.so.1", "openmp"},
        {"/x/libiomp5.so", "openmp"},
        {"/x/libomptarget.so.15", "gpu_wait"},
        {"/x/libgomp-plugin-nvptx.so.1", "gpu_wait"},
        {"/x/libcuda.so.535.104", "gpu_wait"},
        {"[kernel]", "kernel"},
        {"/x/libmpir.so.23", "compute"},
        {"/x/libompl.so.17", "compute"},
        {"/x/mca_solver", "compute"},
        {"/x/libmpi.so.d/libsolver.so", "compute"},
        {"[unknown]", "compute"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(modules); i++)
        check(&(example){modules[i][0], "[unknown]", modules[i][1], .rank = TRUE});
}

static void borrowed_code_depends_on_who_runs_it(void)
{
    static const example examples[] = {
        {"/app", "uct_select", "compute", .rank = TRUE},
        {"/app", "kmp_search", "compute", .rank = TRUE},
        {"/app", "main._omp_fn.0", "compute", .rank = TRUE},
        {"/app", "poll", "compute", TRUE, 0, {MPI}},
        {LIBC, "__sched_yield", "mpi", .rank = TRUE},
        {LIBC, "__sched_yield", "compute", .rank = FALSE},
        {LIBC, "__sched_yield", "mpi", TRUE, 0, {MPI, GOMP}},
        {LIBC, "__sched_yield", "openmp", TRUE, 1, {MPI, GOMP}},
        {LIBC, "__sched_yield", "openmp", FALSE, 0, {MPI, GOMP}},
        {LIBC, "__sched_yield", "pool_wait", FALSE, 0, {BLAS}},
        {LIBC, "__sched_yield", "pool_wait", TRUE, 1, {MPI, BLAS}},
        {LIBC, "__sched_yield", "mpi", TRUE, 0, {MPI, BLAS}},
        {LIBC, "poll", "compute", FALSE, 1, {BLAS}},
        {"[vdso]", "[unknown]", "compute", FALSE, 0, {BLAS}},
        {LIBC, "pthread_spin_lock", "mpi", TRUE, 0, {MPI}},
        {LIBC, "__memmove_avx_unaligned_erms", "compute", TRUE, 0, {MPI}},
        {"[vdso]", "[unknown]", "mpi", TRUE, 0, {MPI}},
        {"[vdso]", "[unknown]", "compute", .rank = TRUE},
        {"[vdso]", "[unknown]", "gpu_wait", FALSE, 0, {"/x/libcuda.so.1"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++)
        check(&examples[i]);
}

TEST_MAIN(TEST(libraries_are_known_by_name), TEST(borrowed_code_depends_on_who_runs_it))
