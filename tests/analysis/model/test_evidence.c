/* Code counts as a library's waiting only on evidence beyond its name. */
#include "analysis/model/activity.h"
#include "symbols/elf/elf_file.h"
#include "tests/symbols/toolchain.h"

/* In a script: `f NAME...` prints the source of those functions. */
#define FUNCTIONS "f() { for name; do echo \"int $name(void) { return __LINE__; }\"; done; };"

/* The activity of a function in the folder's `file`. `named` is that file before any stripping. */
static void check(const char *folder, const char *file, const char *named, const char *function,
                  lp_activity wanted)
{
    g_autoptr(lp_binary) binary = open_in(folder, named);
    uint64_t address = 0, offset = 0;
    REQUIRE(binary && lp_binary_defines(binary, (const char *[]){function, NULL}, &address));
    REQUIRE(lp_binary_offset(binary, address, &offset));

    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autoptr(Elf) elf = lp_elf_open(path, NULL);
    g_autofree char *build_id = lp_elf_id(elf);
    lp_codes *codes = lp_codes_new("");
    lp_code *code = lp_codes_get(codes, &(lp_module_record){.path = path, .build_id = build_id});

    int got = lp_activity_of_code(code, offset);
    CHECK(code->binary && got == (int)wanted, "%s in %s is of kind %d, not %s", function, file, got,
          lp_activities[wanted].name);
    lp_codes_free(codes);
}

static void a_programs_functions_may_have_any_prefix(void)
{
    static const char *const names[] = {"opal_opacity", "mca_solve",  "ucp_update",
                                        "gomp_ertz",    "pmix_blend", "MPI_Setup",
                                        "mpi_setup_",   "MPL_filter", "inner_thread"};
    const char *folder = new_folder();
    g_autoptr(GString) script = g_string_new(FUNCTIONS "f main");
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_string_append_printf(script, " %s", names[i]);
    g_string_append(script, " >own.c; gcc -Wl,--build-id own.c -o app");
    if (!have("gcc") || !run(folder, script->str))
        return;

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        check(folder, "app", "app", names[i], LP_COMPUTE);
}

static void a_linked_runtime_is_told_from_the_program(void)
{
    static const struct {
        const char *name;
        lp_activity wanted;
    } cases[] = {
        {"opal_progress", LP_MPI},
        {"MPIDI_CH3I_Progress", LP_MPI},
        {"PMPI_Init", LP_MPI},
        {"gomp_barrier_wait_end", LP_OPENMP},
        {"__kmp_hyper_barrier_release", LP_OPENMP},
        {"blas_thread_server", LP_POOL_WAIT},
        {"dgemm_kernel", LP_COMPUTE},
        {"opal_opacity", LP_COMPUTE},
        {"opal_opacity_", LP_COMPUTE},
        {"gomp_ertz", LP_COMPUTE},
        {"MPI_Setup", LP_COMPUTE},
    };
    static const char *const library_flags[] = {"-g0", "-g"};

    for (size_t i = 0; i < G_N_ELEMENTS(library_flags) && have("gcc"); i++) {
        const char *folder = new_folder();
        g_autofree char *script = g_strconcat(
            FUNCTIONS "mkdir own runtime; f main opal_opacity gomp_ertz MPI_Setup >own/own.c;"
                      "f opal_progress ompi_mpi_init MPIDI_CH3I_Progress PMPI_Init dgemm_kernel "
                      "gomp_barrier_wait_end __kmp_hyper_barrier_release __kmpc_fork_call "
                      "blas_thread_server exec_blas_async_wait >runtime/runtime.c;"
                      "f opal_opacity_ >plain.c; gcc -c plain.c; gcc -c runtime/runtime.c ",
            library_flags[i], "; gcc -g -Wl,--build-id own/own.c plain.o runtime.o -o app", NULL);
        REQUIRE(run(folder, script));

        for (size_t j = 0; j < G_N_ELEMENTS(cases); j++)
            check(folder, "app", "app", cases[j].name, cases[j].wanted);
    }
}

static void a_librarys_name_needs_a_proof(void)
{
    static const struct {
        const char *file, *defines;
        lp_activity wanted;
    } cases[] = {
        {"libmpi_utils.so", "mpi_sum_all", LP_COMPUTE},
        {"libmpi_vendor.so.12", "PMPI_Send", LP_MPI},
        {"libopa.so", "opa_table", LP_COMPUTE},
        {"libopa.so.1", "OPA_Queue_init", LP_MPI},
        {"mca_solver.so", "mca_first_component", LP_COMPUTE},
        {"mca_btl_vader.so", "mca_btl_vader_component", LP_MPI},
        {"libsharp.so.0", "sharp_execute", LP_COMPUTE},
        {"libomp-kernels.so", "triad", LP_COMPUTE},
        {"libgomp-a34b3233.so.1", "GOMP_parallel", LP_OPENMP},
    };
    const char *folder = new_folder();
    for (size_t i = 0; i < G_N_ELEMENTS(cases) && have("gcc"); i++) {
        g_autofree char *script =
            g_strdup_printf(FUNCTIONS "f work %s | gcc -xc -shared -s -Wl,--build-id - -o %s",
                            cases[i].defines, cases[i].file);
        REQUIRE(run(folder, script));
        check(folder, cases[i].file, cases[i].file, "work", cases[i].wanted);
    }
}

static void check_pool(const char *compiler)
{
    const char *folder = new_folder();
    g_autofree char *strip = binutil(compiler, "strip");
    g_autofree char *script =
        g_strdup_printf("%s -O3 -shared -fPIC -Wl,--build-id \"$S/pool.c\" -o libsolver.so;"
                        "%s libsolver.so -o libopenblas.so.0",
                        compiler, strip);
    if (!have(compiler) || !run(folder, script))
        return;

    for (const char *const *name = (const char *[]){"yields", "pauses", "polls", NULL}; *name;
         name++) {
        check(folder, "libopenblas.so.0", "libsolver.so", *name, LP_POOL_WAIT);
        check(folder, "libsolver.so", "libsolver.so", *name, LP_COMPUTE);
    }
    for (const char *const *name = (const char *[]){"searches", "chases", "multiplies", NULL};
         *name; name++)
        check(folder, "libopenblas.so.0", "libsolver.so", *name, LP_COMPUTE);
}

static void a_stripped_pool_is_known_by_its_code(void)
{
    check_pool("gcc");
    check_pool("aarch64-linux-gnu-gcc");
}

TEST_MAIN(TEST(a_programs_functions_may_have_any_prefix),
          TEST(a_linked_runtime_is_told_from_the_program), TEST(a_librarys_name_needs_a_proof),
          TEST(a_stripped_pool_is_known_by_its_code))
