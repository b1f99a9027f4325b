#include "tests/symbols/toolchain.h"

static char *describe(lp_build_facts facts)
{
    static const char *const languages[] = {"other", "C", "C++", "Fortran"};
    static const char *const compilers[] = {"other", "GCC", "LLVM"};
    const struct {
        gboolean holds;
        const char *word;
    } words[] = {
        {facts.vectorises, "vectors"},         {facts.forbids_vectors, "forbids"},
        {facts.may_reorder, "reorders"},       {facts.may_use_reciprocals, "reciprocals"},
        {facts.sets_math_errno, "errno"},      {facts.may_trap, "traps"},
        {facts.obeys_simd_directives, "simd"}, {facts.is_for_one_cpu, "native"},
        {facts.is_unoptimised, "unoptimised"},
    };

    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s %s %u", languages[facts.language], compilers[facts.compiler],
                    facts.compiler_version);
    if (facts.has_flags)
        g_string_append_printf(text, " O%u", facts.optimisation);

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (words[i].holds)
            g_string_append_printf(text, " %s", words[i].word);
    return g_string_free(text, FALSE);
}

#define GCC "GNU C17 12.2.0 -mtune=generic -march=x86-64 -g "
#define GFORTRAN "GNU Fortran2008 13.1.0 -mlittle-endian -g "
#define CLANG "Debian clang version 14.0.6 /usr/bin/clang -g -grecord-command-line a.c "
#define ICX "Intel(R) oneAPI DPC++/C++ Compiler 2024.0.2 (2024.0.2.20231213)"

static void flags_are_read_as_the_compiler_does(void)
{
    static const struct {
        const char *producer, *wanted;
    } cases[] = {
        {NULL, "C other 0"},
        {"", "C other 0"},
        {"GNU AS 2.40", "C other 0"},
        {"GNU C17 12.2.0", "C GCC 12"},
        {"nvc 23.1-0 -O3", "C other 0"},
        {GCC, "C GCC 12 O0 errno traps"},
        {GCC "-ftree-vectorize", "C GCC 12 O0 errno traps"},
        {GCC "-O", "C GCC 12 O1 errno traps"},
        {GCC "-Og -ftree-vectorize", "C GCC 12 O1 errno traps"},
        {GCC "-Os", "C GCC 12 O2 errno traps"},
        {GCC "-O3 -O2", "C GCC 12 O2 errno traps"},
        {GCC "-O2 -ftree-vectorize", "C GCC 12 O2 vectors errno traps"},
        {GCC "-O2 -fvect-cost-model=dynamic", "C GCC 12 O2 vectors errno traps"},
        {"GNU C11 8.5.0 20210514 (Red Hat 8.5.0-4) -O2 -fvect-cost-model=dynamic",
         "C GCC 8 O2 errno traps"},
        {GCC "-O9", "C GCC 12 O3 vectors errno traps"},
        {GCC "-O3 -fvect-cost-model=very-cheap", "C GCC 12 O3 errno traps"},
        {GCC "-fno-tree-vectorize -O3", "C GCC 12 O3 forbids errno traps"},
        {GCC "-Ofast", "C GCC 12 O3 vectors reorders reciprocals"},
        {GCC "-Ofast -O2", "C GCC 12 O2 errno traps"},
        {GCC "-fno-fast-math -Ofast", "C GCC 12 O3 vectors errno traps"},
        {GCC "-O2 -ffast-math -fno-associative-math", "C GCC 12 O2 reciprocals"},
        {GCC "-O2 -funsafe-math-optimizations", "C GCC 12 O2 reorders reciprocals errno"},
        {GCC "-O2 -fassociative-math", "C GCC 12 O2 errno traps"},
        {GCC "-O2 -fassociative-math -fno-signed-zeros -fno-trapping-math",
         "C GCC 12 O2 reorders errno"},
        {GCC "-O2 -fno-math-errno -fopenmp-simd -fno-openmp", "C GCC 12 O2 traps simd"},
        {GCC "-O2 -march=znver3", "C GCC 12 O2 errno traps native"},
        {GCC "-O2 -mavx2", "C GCC 12 O2 errno traps native"},
        {GCC "-O2 -march=x86-64-v2 -mno-avx -mavx256-split-unaligned-load",
         "C GCC 12 O2 errno traps"},
        {GFORTRAN "-O2 -mcpu=neoverse-v2 -fopenmp", "Fortran GCC 13 O2 traps simd native"},
        {GFORTRAN "-O2 -fno-signed-zeros -fno-trapping-math", "Fortran GCC 13 O2 reorders"},
        {"Debian clang version 14.0.6", "C LLVM 14"},
        {"Ubuntu clang version 18.1.3 (1ubuntu1)", "C LLVM 18"},
        {CLANG "-O2", "C LLVM 14 O2 vectors errno"},
        {CLANG "-Oz", "C LLVM 14 O2 errno"},
        {CLANG "-O3 -fno-vectorize -fopenmp=libomp", "C LLVM 14 O3 forbids errno simd"},
        {CLANG "-O2 -ffp-model=fast", "C LLVM 14 O2 vectors reorders reciprocals"},
        {"Debian flang-new version 19.1.7", "Fortran LLVM 19"},
        {" F90 Flang - 1.5 2017-05-01", "Fortran LLVM 0"},
        {ICX, "C LLVM 0"},
        {ICX " icx -O2 -xHost", "C LLVM 0 O2 vectors reorders reciprocals native"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        gboolean is_fortran = g_str_has_prefix(cases[i].wanted, "Fortran");
        lp_language language = is_fortran ? LP_LANGUAGE_FORTRAN : LP_LANGUAGE_C;
        g_autofree char *got = describe(lp_build_facts_parse(cases[i].producer, language));

        CHECK(g_str_equal(got, cases[i].wanted), "%s: got %s, wanted %s", cases[i].producer, got,
              cases[i].wanted);
    }
}

#define ARRAYS " -fPIC \"$S/arrays.c\""

static void binaries_tell_how_they_were_built(void)
{
    static const struct {
        const char *command, *wanted;
    } cases[] = {
        {"gcc" ARRAYS, "other other 0"},
        {"gcc -g" ARRAYS, "C GCC * O0 errno traps unoptimised"},
        {"gcc -g1" ARRAYS, "C GCC * O0 errno traps unoptimised"},
        {"gcc -g -gno-record-gcc-switches" ARRAYS, "C GCC ??"},
        {"echo '#pragma GCC optimize 2' >p.h; gcc -g -include p.h" ARRAYS, "C GCC ??"},
        {"gcc -O3 -gsplit-dwarf -g" ARRAYS, "C GCC * O3 vectors errno traps"},
        {"gcc -g -Ofast -flto -c" ARRAYS "; gcc -g -O1 -flto arrays.o",
         "C GCC * O3 vectors reorders reciprocals"},
        {"g++ -g -O1 -xc++" ARRAYS, "C++ GCC * O1 errno traps"},
        {"gfortran -g -fPIC \"$S/arrays.f90\"", "Fortran GCC * O0 traps unoptimised"},
        {"clang -g" ARRAYS, "C LLVM * unoptimised"},
        {"clang -g -gsplit-dwarf" ARRAYS, "C LLVM * unoptimised"},
        {"clang -g -O1" ARRAYS, "C LLVM ??"},
        {"clang -gdwarf-3 -O2" ARRAYS, "C LLVM ??"},
        {"clang -gline-tables-only -O2" ARRAYS, "C LLVM ??"},
        {"clang -g -O2 -grecord-command-line" ARRAYS, "C LLVM * O2 vectors errno"},
    };
    if (!have("gcc g++ gfortran clang"))
        return;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *folder = new_folder();
        g_autofree char *script =
            g_strconcat(cases[i].command, " -shared -nostdlib -o program", NULL);
        REQUIRE(run(folder, script));

        g_autoptr(lp_binary) binary = open_in(folder, "program");
        uint64_t address = 0;
        REQUIRE(lp_binary_defines(binary, (const char *[]){"*parameters*", "dummies_", NULL},
                                  &address));

        g_autofree char *got = describe(lp_binary_build_facts(binary, address));
        CHECK(g_pattern_match_simple(cases[i].wanted, got), "%s: got %s, wanted %s", script, got,
              cases[i].wanted);
    }
}

TEST_MAIN(TEST(flags_are_read_as_the_compiler_does), TEST(binaries_tell_how_they_were_built))
