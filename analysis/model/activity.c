#include "analysis/model/activity.h"

#include "base/wildcard.h"

const lp_activity_kind lp_activities[LP_ACTIVITIES] = {
    [LP_COMPUTE] = {"compute", NULL, NULL},
    [LP_MPI] = {"mpi", "MPI", "[waiting in MPI]"},
    [LP_OPENMP] = {"openmp", "OpenMP", "[waiting in OpenMP]"},
    [LP_GPU_WAIT] = {"gpu_wait", "GPU", "[waiting in GPU]"},
    [LP_KERNEL] = {"kernel", NULL, NULL},
    [LP_OWN_WORK] = {"lastprof", NULL, NULL},
};

/* The C library, where only the function tells. */
enum { SYSTEM = LP_NAMED_LIKE_MPI + 1 };

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A module's name is its file's, up to the first dot. A final * stands for any rest. The first row
 * that matches counts. */
static const struct {
    int kind;
    const char *const *modules, *const *symbols;
} rules[] = {
    /* Open MPI */
    {LP_MPI,
     NAMES("libmpi", "libmpi_*", "libmpi-*", "libopen-pal*", "libopen-rte*", "liboshmem*", "mca_*",
           "libmca_*", "libompi*"),
     NAMES("MPI_*", "PMPI_*", "pmpi_*", "ompi_*", "opal_*", "orte_*", "mca_*")},
    /* MPICH and its relatives: Intel MPI, Cray MPICH, MVAPICH */
    {LP_MPI, NAMES("libmpich*", "libmpifort*", "libmpicxx*", "libmpl", "libopa"),
     NAMES("MPIR_*", "MPID_*", "MPIDI_*", "MPIDU_*", "MPIDIG_*", "MPII_*", "MPIC_*", "MPIU_*",
           "MPIX_*", "MPL_*", "ADIOI_*", "I_MPI_*")},
    /* Process management */
    {LP_MPI, NAMES("libpmi", "libpmi2", "libpmix*", "pmix_mca_*", "libpals"),
     NAMES("PMI_*", "PMI2_*", "PMIx_*", "pmix_*")},
    /* UCX, and libraries of collectives */
    {LP_MPI,
     NAMES("libucp", "libucs", "libucs_*", "libuct", "libuct_*", "libucm", "libucm_*", "libucc",
           "libucc_*", "libhcoll", "hmca_*", "libsharp", "libsharp_*", "libmxm"),
     NAMES("ucp_*", "uct_*", "ucs_*")},
    /* libfabric with its providers, and PSM */
    {LP_MPI,
     NAMES("libfabric", "libmlx-fi", "librxm-fi", "libshm-fi", "libtcp-fi", "libverbs*",
           "libpsmx2-fi", "libpsm3-fi", "libefa-fi", "libsockets-fi", "libpsm2", "libpsm_*",
           "libinfinipath"),
     NAMES("ofi_*", "psm2_*", "psm3_*")},
    /* Verbs, and Cray's networks */
    {LP_MPI,
     NAMES("libibverbs", "librdmacm", "libmlx4*", "libmlx5*", "libefa", "libhfi1verbs*", "libcxi",
           "libugni", "libdmapp", "libudreg", "libxpmem"),
     NAMES("ibv_*", "GNI_*", "GNII_*")},
    {LP_GPU_WAIT,
     NAMES("libcuda", "libcudart", "libcudart-*", "libnccl", "libamdhip64", "libhsa-runtime64",
           "libhsakmt", "librccl", "libze_loader", "libze_intel_gpu", "libnvidia-opencl",
           "libomptarget*", "libgomp-plugin-*"),
     NULL},
    {LP_OPENMP,
     NAMES("libgomp", "libgomp-*", "libomp", "libomp-*", "libiomp5", "libnvomp", "libcraymp",
           "libxlsmp"),
     NAMES("GOMP_*", "gomp_*", "__kmp_*", "__kmpc_*")},
    {SYSTEM, NAMES("libc", "libc-2", "libpthread", "libpthread-2", "librt", "librt-2", "ld-musl-*"),
     NULL},
    {LP_POLLS, NAMES("[vdso]", "libevent_core-2", "libevent_pthreads-2"), NULL},
};

/* Within the C library: what a loop that waits is made of, without leading underscores. */
static const struct {
    int kind;
    const char *const *symbols;
} system_calls[] = {
    {LP_YIELDS, NAMES("sched_yield", "poll", "ppoll", "select", "pselect", "epoll_wait",
                      "epoll_pwait", "process_vm_readv", "process_vm_writev")},
    {LP_POLLS,
     NAMES("clock_gettime", "gettimeofday", "nanosleep", "clock_nanosleep", "usleep",
           "pthread_spin_*", "pthread_mutex_*", "pthread_cond_*", "lll_lock_*", "futex_*")},
};

static gboolean is_among(const char *const *patterns, const char *name, size_t length)
{
    for (; patterns && *patterns; patterns++)
        if (lp_wildcard_matches(*patterns, name, length))
            return TRUE;
    return FALSE;
}

static int kind_of_module(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t length = strcspn(name, ".");
    /* A program may well be called mca_solver. */
    if (*name != '[' && !strstr(name, ".so"))
        return LP_COMPUTE;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (is_among(rules[i].modules, name, length))
            return rules[i].kind;
    return LP_COMPUTE;
}

static int kind_of(const char *module, const char *symbol)
{
    int kind = kind_of_module(module);
    symbol += kind == SYSTEM ? strspn(symbol, "_") : 0;
    size_t length = strcspn(symbol, "@");
    for (size_t i = 0; kind == SYSTEM && i < G_N_ELEMENTS(system_calls); i++)
        if (is_among(system_calls[i].symbols, symbol, length))
            return system_calls[i].kind;
    for (size_t i = 0; kind == LP_COMPUTE && i < G_N_ELEMENTS(rules); i++)
        if (is_among(rules[i].symbols, symbol, length))
            return rules[i].kind == LP_MPI ? LP_NAMED_LIKE_MPI : rules[i].kind;
    return kind == SYSTEM ? LP_COMPUTE : kind;
}

unsigned lp_module_runtime(const char *path)
{
    int kind = kind_of_module(path ? path : "");
    return kind < LP_ACTIVITIES && lp_activities[kind].label ? 1U << kind : 0;
}

unsigned lp_part_runtimes(const lp_part *part)
{
    const GPtrArray *modules = lp_records_all(part->records, LP_MODULE);
    unsigned runtimes = 0;
    for (unsigned i = 0; i < modules->len; i++)
        runtimes |= lp_module_runtime(((const lp_module_record *)modules->pdata[i])->path);
    return runtimes;
}

int lp_activity_of_code(lp_code *code, uint64_t offset)
{
    lp_spot *spot = (lp_spot *)lp_code_symbol(code, offset);
    if (!spot->kind_from_1)
        spot->kind_from_1 = 1 + kind_of(code->path.text, spot->symbol.text);
    return spot->kind_from_1 - 1;
}

/* In a program that has MPI linked in, only the standard's own names are certain. */
gboolean lp_is_mpi_code(lp_code *code, uint64_t offset)
{
    int kind = lp_activity_of_code(code, offset);
    return kind == LP_MPI || (kind == LP_NAMED_LIKE_MPI &&
                              g_str_has_prefix(lp_mpi_call_name(code, offset).text, "MPI_"));
}

/* The entries of the profiling interface, and those of Fortran's bindings. */
static const struct {
    const char *prefix, *ending;
} mpi_entries[] = {{"PMPI_", ""},  {"pmpi_", "_f08ts_"}, {"pmpi_", "_f08_"}, {"pmpi_", "__"},
                   {"pmpi_", "_"}, {"mpi_", "_f08ts_"},  {"mpi_", "_f08_"},  {"mpi_", "__"},
                   {"mpi_", "_"},  {"ompi_", "_f"}};

char *lp_mpi_name_of(const char *symbol)
{
    if (g_str_equal(symbol, "ompi_mpi_finalize")) /* by a tail call */
        return g_strdup("MPI_Finalize");
    for (size_t i = 0; i < G_N_ELEMENTS(mpi_entries); i++) {
        size_t start = strlen(mpi_entries[i].prefix),
               around = start + strlen(mpi_entries[i].ending);
        if (!g_str_has_prefix(symbol, mpi_entries[i].prefix) ||
            !g_str_has_suffix(symbol, mpi_entries[i].ending) || strlen(symbol) <= around)
            continue;
        return g_strdup_printf("MPI_%c%.*s", g_ascii_toupper(symbol[start]),
                               (int)(strlen(symbol) - around - 1), symbol + start + 1);
    }
    return NULL;
}

lp_cell lp_mpi_call_name(lp_code *code, uint64_t offset)
{
    lp_cell symbol = lp_code_symbol(code, offset)->symbol;
    g_autofree char *name = lp_mpi_name_of(symbol.text);
    return name ? lp_text(name) : symbol;
}

lp_activity lp_activity_named(const char *name)
{
    for (lp_activity activity = 0; activity < LP_ACTIVITIES; activity++)
        if (g_strcmp0(lp_activities[activity].name, name) == 0)
            return activity;
    return LP_COMPUTE;
}
