#include "analysis/model/activity.h"

#include "analysis/model/culprits.h"
#include "analysis/model/own_code.h"
#include "analysis/model/thread_pools.h"
#include "base/wildcard.h"

const lp_activity_kind lp_activities[LP_ACTIVITIES] = {
    [LP_COMPUTE] = {"compute", NULL, NULL},
    [LP_MPI] = {"mpi", "MPI", "[waiting in MPI]"},
    [LP_OPENMP] = {"openmp", "OpenMP", "[waiting in OpenMP]"},
    [LP_GPU_WAIT] = {"gpu_wait", "GPU", "[waiting in GPU]"},
    [LP_KERNEL] = {"kernel", NULL, NULL},
    [LP_POOL_WAIT] = {"pool_wait", "thread pools", "[waiting in thread pools]"},
    [LP_OWN_WORK] = {"lastprof", NULL, NULL},
};

/* The C library, where only the function tells. */
enum { SYSTEM = LP_POLLS + 1 };

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Libraries whose names are evidence enough. A module's name is its file's, up to the first dot. A
 * final * stands for any rest. The first row that matches counts. */
static const struct {
    int kind;
    const char *const *modules;
} libraries[] = {
    /* Open MPI */
    {LP_MPI, NAMES("libmpi", "libmpi_mpifh", "libmpi_usempi*", "libmpi_cxx", "libopen-pal*",
                   "libopen-rte*", "liboshmem*", "libmca_common_*")},
    /* MPICH and its relatives: Intel MPI, Cray MPICH, MVAPICH */
    {LP_MPI,
     NAMES("libmpich", "libmpich_*", "libmpich-*", "libmpichfort*", "libmpichf90*", "libmpichcxx*",
           "libmpifort*", "libmpicxx*", "libmpi_gnu_*", "libmpi_cray", "libmpi_gtl_*")},
    /* Process management */
    {LP_MPI, NAMES("libpmi", "libpmi2", "libpmix", "libpmix-*", "pmix_mca_*")},
    /* UCX, and libraries of collectives */
    {LP_MPI, NAMES("libuct_ib*", "libuct_cma", "libuct_knem", "libuct_xpmem", "libuct_rdmacm",
                   "libuct_cuda*", "libuct_rocm*", "libucm_cuda", "libucm_rocm", "libucs_fuse",
                   "libucs_signal", "libucc_tl_*", "libucc_cl_*", "libucc_mc_*", "libucc_ec_*",
                   "libhcoll", "hmca_*", "libsharp_coll")},
    /* libfabric with its providers, and PSM */
    {LP_MPI, NAMES("libfabric", "libmlx-fi", "librxm-fi", "libshm-fi", "libtcp-fi", "libverbs*",
                   "libpsmx2-fi", "libpsm3-fi", "libefa-fi", "libsockets-fi", "libpsm2",
                   "libpsm_infinipath", "libinfinipath")},
    /* Verbs, and Cray's networks */
    {LP_MPI, NAMES("libibverbs", "librdmacm", "libmlx4*", "libmlx5*", "libhfi1verbs*", "libugni",
                   "libdmapp", "libudreg", "libxpmem")},
    {LP_GPU_WAIT,
     NAMES("libcuda", "libcudart", "libcudart-*", "libnccl", "libamdhip64", "libhsa-runtime64",
           "libhsakmt", "librccl", "libze_loader", "libze_intel_gpu", "libnvidia-opencl",
           "libomptarget*", "libgomp-plugin-*")},
    {LP_OPENMP, NAMES("libgomp", "libomp", "libiomp5", "libnvomp", "libcraymp", "libxlsmp")},
    {SYSTEM,
     NAMES("libc", "libc-2", "libpthread", "libpthread-2", "librt", "librt-2", "ld-musl-*")},
    {LP_POLLS, NAMES("[vdso]", "libevent_core-2", "libevent_pthreads-2")},
};

/* Names that a program may have as well: of modules, as above, and of the functions of a library
 * that is linked into another binary. They count only in a binary that defines one of the proofs,
 * in which a * may stand anywhere. */
typedef struct {
    lp_activity activity;
    const char *const *modules, *const *symbols, *const *proofs;
} suspect;

static const suspect suspects[] = {
    {LP_MPI, NAMES("libmpi_*", "libmpi-*", "libmpich*", "libompi*"), NULL,
     NAMES("PMPI_*", "pmpi_*", "pmpir_*")},
    {LP_MPI, NAMES("mca_*"), NULL, NAMES("mca_*_*_component")},
    {LP_MPI, NULL, NAMES("ompi_*", "opal_*", "orte_*", "mca_*"),
     NAMES("ompi_mpi_init", "opal_class_initialize")},
    {LP_MPI, NULL,
     NAMES("MPIR_*", "MPID_*", "MPIDI_*", "MPIDU_*", "MPIDIG_*", "MPII_*", "MPIC_*", "MPIU_*",
           "MPIX_*", "MPL_*", "ADIOI_*", "I_MPI_*", "PMI_*", "PMI2_*", "Init_shm_barrier*"),
     NAMES("PMPI_Init", "MPIR_Err_create_code")},
    {LP_MPI, NAMES("libmpl"), NULL, NAMES("MPL_env2int", "MPL_trmalloc")},
    {LP_MPI, NAMES("libopa"), NULL, NAMES("OPA_Queue_init", "OPA_Shm_asymm_init")},
    {LP_MPI, NULL, NAMES("PMIx_*", "pmix_*"), NAMES("PMIx_Init")},
    {LP_MPI, NAMES("libpals"), NULL, NAMES("pals_get_apid")},
    {LP_MPI, NAMES("libucp", "libucp-*"), NAMES("ucp_*"), NAMES("ucp_init_version")},
    {LP_MPI, NAMES("libuct", "libuct-*"), NAMES("uct_*"), NAMES("uct_iface_open")},
    {LP_MPI, NAMES("libucs", "libucs-*"), NAMES("ucs_*"), NAMES("ucs_status_string")},
    {LP_MPI, NAMES("libucm", "libucm-*"), NULL, NAMES("ucm_set_event_handler")},
    {LP_MPI, NAMES("libucc"), NULL, NAMES("ucc_init_version")},
    {LP_MPI, NAMES("libsharp"), NULL, NAMES("sharp_init_session")},
    {LP_MPI, NAMES("libmxm"), NULL, NAMES("mxm_ep_create")},
    {LP_MPI, NAMES("libefa"), NULL, NAMES("efadv_query_device*")},
    {LP_MPI, NAMES("libcxi"), NULL, NAMES("cxil_open_device")},
    {LP_MPI, NULL, NAMES("ofi_*", "psm2_*", "psm3_*"), NAMES("fi_getinfo*", "psm2_ep_open")},
    {LP_MPI, NULL, NAMES("ibv_*"), NAMES("ibv_open_device*")},
    {LP_MPI, NULL, NAMES("GNI_*", "GNII_*"), NAMES("GNI_CdmCreate")},
    {LP_OPENMP, NAMES("libgomp-*", "libomp-*"), NULL, NAMES("GOMP_parallel*")},
    {LP_OPENMP, NULL, NAMES("GOMP_*", "gomp_*"), NAMES("gomp_team_start", "gomp_barrier_wait_end")},
    {LP_OPENMP, NULL, NAMES("__kmp_*", "__kmpc_*"), NAMES("__kmpc_fork_call")},
    {LP_POOL_WAIT, NULL,
     NAMES("blas_thread_server*", "exec_blas", "exec_blas_async*", "inner_thread*",
           "inner_advanced_thread*"),
     NAMES("exec_blas_async_wait")},
    {LP_POOL_WAIT, NULL, NAMES("bli_thrcomm_barrier*", "bli_thrcomm_tree_barrier"),
     NAMES("bli_thrcomm_bcast")},
    {LP_POOL_WAIT, NULL, NAMES("mkl_serv_thread_yield", "mkl_serv_lock"),
     NAMES("mkl_serv_thread_yield")},
};
G_STATIC_ASSERT(G_N_ELEMENTS(suspects) <= LP_MOST_PROOFS);

/* Within the C library: what a loop that waits is made of, without leading underscores. */
static const struct {
    int kind;
    const char *const *symbols;
} system_calls[] = {
    {LP_YIELDS, NAMES("sched_yield")},
    {LP_EXCHANGES, NAMES("poll", "ppoll", "select", "pselect", "epoll_wait", "epoll_pwait",
                         "process_vm_readv", "process_vm_writev")},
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

static gboolean is_library_among(const char *const *patterns, const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;

    /* A program may well be called mca_solver. */
    gboolean is_library = *name == '[' || strstr(name, ".so");
    return is_library && is_among(patterns, name, strcspn(name, "."));
}

static int kind_of_path(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (is_library_among(libraries[i].modules, path))
            return libraries[i].kind;
    return LP_COMPUTE;
}

lp_activity lp_activity_of_module(const char *path)
{
    if (g_str_has_prefix(path, "[kernel"))
        return LP_KERNEL;

    int kind = kind_of_path(path);
    return kind < LP_ACTIVITIES ? (lp_activity)kind : LP_COMPUTE;
}

static const lp_proof *proof_of(lp_code *code, const suspect *s)
{
    lp_proof *proof = &code->proofs[s - suspects];
    if (!proof->is_sought) {
        proof->is_sought = TRUE;
        proof->is_found = lp_binary_defines(code->binary, s->proofs, &proof->address);
    }
    return proof;
}

static int kind_of_module(lp_code *code)
{
    int kind = kind_of_path(code->path.text);
    if (kind != LP_COMPUTE)
        return kind;

    /* Of a file that has gone there is only the name. */
    for (const suspect *s = suspects; s < suspects + G_N_ELEMENTS(suspects); s++)
        if (is_library_among(s->modules, code->path.text) &&
            (!code->binary || proof_of(code, s)->is_found))
            return s->activity;
    return LP_COMPUTE;
}

static int kind_in_c_library(const char *symbol)
{
    symbol += strspn(symbol, "_");
    for (size_t i = 0; i < G_N_ELEMENTS(system_calls); i++)
        if (is_among(system_calls[i].symbols, symbol, strcspn(symbol, "@")))
            return system_calls[i].kind;
    return LP_COMPUTE;
}

static const char *source_at(lp_binary *binary, uint64_t address)
{
    return lp_binary_outer_place(binary, address, G_MAXUINT).file;
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* A program that has a library linked in may still use its prefix. Then its function has lines
 * where the library has none, or its source is nearer to that of main(). */
static gboolean is_built_with_program(lp_binary *binary, uint64_t address, const lp_proof *proof)
{
    const char *own = source_at(binary, address);
    if (!own)
        return FALSE;
    const char *of_library = source_at(binary, proof->address);
    if (!of_library)
        return TRUE;

    uint64_t main_address = 0;
    if (!lp_binary_defines(binary, NAMES("main"), &main_address))
        return FALSE;
    const char *of_main = source_at(binary, main_address);
    return of_main && common_length(own, of_main) > common_length(own, of_library);
}

/* The libraries are written in C. This leaves out opal_opacity_ and opal_tables::read. */
static gboolean is_name_in_c(const char *symbol)
{
    return g_str_has_prefix(symbol, "__") ||
           (!g_str_has_suffix(symbol, "_") && !strpbrk(symbol, ":("));
}

static gboolean is_stub_of_openmp(const char *symbol)
{
    return g_str_has_suffix(symbol, "@plt") &&
           (g_str_has_prefix(symbol, "GOMP_") || g_str_has_prefix(symbol, "__kmpc_"));
}

static lp_activity activity_of_symbol(lp_code *code, uint64_t address, const char *symbol)
{
    if (lp_binary_mpi_call(code->binary, address))
        return LP_MPI;
    if (is_stub_of_openmp(symbol))
        return LP_OPENMP;
    if (!is_name_in_c(symbol))
        return LP_COMPUTE;

    for (const suspect *s = suspects; s < suspects + G_N_ELEMENTS(suspects); s++) {
        if (!is_among(s->symbols, symbol, strcspn(symbol, "@")))
            continue;
        const lp_proof *proof = proof_of(code, s);
        if (proof->is_found && !is_built_with_program(code->binary, address, proof))
            return s->activity;
    }
    return LP_COMPUTE;
}

static int kind_of(lp_code *code, uint64_t offset, const char *symbol)
{
    int kind = kind_of_module(code);
    if (kind == SYSTEM)
        return kind_in_c_library(symbol);

    uint64_t address = 0;
    if (kind != LP_COMPUTE || !code->binary || !lp_binary_address(code->binary, offset, &address))
        return kind;

    kind = activity_of_symbol(code, address, symbol);
    gboolean is_linked_tbb = g_str_has_prefix(symbol, "tbb::detail::r1::");
    if (kind != LP_COMPUTE || !(is_linked_tbb || lp_has_thread_pool(code->path.text)))
        return kind;
    if (g_str_equal(symbol, "sched_yield@plt") || lp_function_only_spins(code, offset))
        return LP_POOL_WAIT;
    return LP_COMPUTE;
}

static unsigned bit_if_waiting(int kind)
{
    return kind < LP_ACTIVITIES && lp_activities[kind].label ? 1U << kind : 0;
}

gboolean lp_code_is_runtime(lp_code *code)
{
    return bit_if_waiting(kind_of_module(code)) != 0;
}

unsigned lp_part_runtimes(const lp_part *part)
{
    const GPtrArray *modules = lp_records_all(part->records, LP_MODULE);
    unsigned runtimes = 0;
    for (unsigned i = 0; i < modules->len; i++) {
        const char *path = ((const lp_module_record *)modules->pdata[i])->path;
        if (!path)
            continue;

        runtimes |= bit_if_waiting(kind_of_path(path));
        if (lp_has_thread_pool(path))
            runtimes |= 1U << LP_POOL_WAIT;
    }
    return runtimes;
}

int lp_activity_of_code(lp_code *code, uint64_t offset)
{
    lp_spot *spot = (lp_spot *)lp_code_symbol(code, offset);
    if (!spot->kind_from_1)
        spot->kind_from_1 = 1 + kind_of(code, offset, spot->symbol.text);
    return spot->kind_from_1 - 1;
}

gboolean lp_is_mpi_code(lp_code *code, uint64_t offset)
{
    return lp_activity_of_code(code, offset) == LP_MPI;
}

lp_cell lp_mpi_call_name(lp_code *code, uint64_t offset)
{
    lp_spot *spot = (lp_spot *)lp_code_symbol(code, offset);
    if (spot->mpi_call.text)
        return spot->mpi_call;

    uint64_t address = 0;
    const char *call = NULL;
    if (code->binary && lp_binary_address(code->binary, offset, &address))
        call = lp_binary_mpi_call(code->binary, address);
    spot->mpi_call = call ? lp_text(call) : spot->symbol;
    return spot->mpi_call;
}

lp_cell lp_activity_cell(lp_activity activity)
{
    static const char *interned[LP_ACTIVITIES];

    if (g_once_init_enter(&interned[activity]))
        g_once_init_leave(&interned[activity], lp_text(lp_activities[activity].name).text);
    return (lp_cell){interned[activity], NAN};
}

lp_activity lp_activity_named(const char *name)
{
    for (lp_activity activity = 0; activity < LP_ACTIVITIES; activity++)
        if (g_strcmp0(lp_activities[activity].name, name) == 0)
            return activity;
    return LP_COMPUTE;
}

unsigned lp_line_of_work(const lp_part *part, const lp_event_record *event, uint64_t module,
                         uint64_t *offset, void *codes)
{
    lp_code *code = lp_codes_get(codes, lp_records_find(part->records, LP_MODULE, &module));
    int kind = lp_activity_of_code(code, *offset);
    gboolean is_waiting = kind == LP_MPI || kind == LP_YIELDS || kind == LP_EXCHANGES;
    if (is_waiting || lp_owner_at(code, *offset, LP_OWNER_PROGRAM) != LP_OWNER_PROGRAM)
        return 0;

    lp_blame rule = LP_BLAME_PREVIOUS;
    if (code->binary && lp_event_skids(part, event, &rule)) {
        lp_culprit culprit = lp_code_culprit(code, *offset, rule, NULL);
        if (culprit.kind == LP_CULPRIT_FOUND)
            *offset = culprit.offset;
    }

    const lp_spot *spot = lp_code_place(code, *offset);
    unsigned function = g_str_hash(spot->function.text ? spot->function.text : "");
    unsigned hash = function * 1000003 + (unsigned)lp_whole(spot->line.number);
    return MAX(hash, 1);
}
