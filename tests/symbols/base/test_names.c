/* The pure parts: names, paths and overlapping ranges. */
#include "symbols/base/demangle.h"
#include "symbols/base/paths.h"
#include "symbols/base/spans.h"
#include "tests/unit.h"

static void symbols_keep_suffixes_and_functions_drop_them(void)
{
    static const struct {
        const char *raw, *symbol, *function;
    } cases[] = {
        {"", "", ""},
        {"main", "main", "main"},
        {"memcpy@@GLIBC_2.14", "memcpy", "memcpy"},
        {"f.constprop.0.isra.0", "f.constprop.0.isra.0", "f"},
        {"f.cold", "f.cold", "f"},
        {"f.part.0", "f.part.0", "f"},
        {"f.lto_priv.0", "f.lto_priv.0", "f"},
        {"f._omp_fn.0", "f._omp_fn.0", "f"},
        {"f.omp_outlined_debug__", "f.omp_outlined_debug__", "f"},
        {".omp_outlined..1", ".omp_outlined..1", ".omp_outlined..1"},
        {"runtime.partition", "runtime.partition", "runtime.partition"},
        {"_ZN4grid4stepEd", "grid::step(double)", "grid::step(double)"},
        {"_Z1fi.cold", "f(int) [clone .cold]", "f(int)"},
        {"_Z5twiceIiET_S0_", "twice<int>(int)", "twice<int>(int)"},
        {"_Znot", "_Znot", "_Znot"},
        {"__heat_MOD_step._omp_fn.1", "heat::step._omp_fn.1", "heat::step"},
        {"_QMheatPstep", "heat::step", "heat::step"},
        {"_QMoceanEdepth", "ocean::depth", "ocean::depth"},
        {"_QMoceanPmix..omp_par", "ocean::mix..omp_par", "ocean::mix"},
        {"_QMoceanPmix..omp_par.2", "ocean::mix..omp_par.2", "ocean::mix"},
        {"_QMoceanFdiffusePinner", "ocean::diffuse::inner", "ocean::diffuse::inner"},
        {"_QMoceanSimplPhelper", "ocean.impl::helper", "ocean.impl::helper"},
        {"__ocean.impl_MOD_helper", "ocean.impl::helper", "ocean.impl::helper"},
        {"_QMoceanSouterSimplPhelper", "ocean.impl::helper", "ocean.impl::helper"},
        {"_QFlegacyPinner", "legacy::inner", "legacy::inner"},
        {"_QFPown", "own", "own"},
        {"_QQmain..omp_par", "MAIN__..omp_par", "MAIN__"},
        {"_QMoceanP", "_QMoceanP", "_QMoceanP"},
        {"heat_mp_step_", "heat::step", "heat::step"},
        {"big_mp_add", "big_mp_add", "big_mp_add"},
        {"a_mp_", "a_mp_", "a_mp_"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *symbol = lp_name_of_symbol(cases[i].raw);
        g_autofree char *function = lp_name_of_function(cases[i].raw);
        CHECK_TEXT(symbol, cases[i].symbol);
        CHECK_TEXT(function, cases[i].function);
    }
}

static void paths_are_normalised_lexically(void)
{
    static const char *const cases[][2] = {
        {"/a/./b//c.c", "/a/b/c.c"},       {"/a/b/../../c.c", "/c.c"},      {"/../c.c", "/c.c"},
        {"./build/../src/c.c", "src/c.c"}, {"a/../../../c.c", "../../c.c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = lp_path_normalise(cases[i][0]);
        CHECK_TEXT(path, cases[i][1]);
    }
}

static void the_last_span_added_wins(void)
{
    enum { SIZE = 100 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 100; round++) {
        g_autoptr(lp_spans) spans = lp_spans_new();
        size_t painted[SIZE] = {0};
        for (size_t value = 1; value <= 20; value++) {
            int start = g_rand_int_range(random, 0, SIZE), end = g_rand_int_range(random, 0, SIZE);
            lp_spans_add(spans, start, end, value);
            for (int i = start; i < end; i++)
                painted[i] = value;
            if (value == 10)
                lp_spans_find(spans, 0);
        }
        for (int i = 0; i < SIZE; i++) {
            const lp_span *span = lp_spans_find(spans, i);
            CHECK_EQUAL(span ? span->value : 0, painted[i]);
        }
    }
}

TEST_MAIN(TEST(symbols_keep_suffixes_and_functions_drop_them), TEST(paths_are_normalised_lexically),
          TEST(the_last_span_added_wins))
