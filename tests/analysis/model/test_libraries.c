#include "analysis/model/libraries.h"
#include "tests/unit.h"

static void headers_are_a_librarys_by_where_they_lie(void)
{
    static const struct {
        const char *file, *unit;
        gboolean is_library;
    } cases[] = {
        {"/usr/lib/gcc/x86_64-linux-gnu/12/include/emmintrin.h", "/app/a.c", TRUE},
        {"/opt/llvm/lib/clang/19/include/avxintrin.h", "/opt/llvm/a.c", TRUE},
        {"/usr/include/c++/12/bits/atomic_base.h", NULL, TRUE},
        {"/sw/kokkos-4.3/include/Kokkos_View.hpp", "/home/me/app/a.cpp", TRUE},
        {"/app/External/fmt/format.h", "/app/src/a.cpp", TRUE},
        {"/app/build/_deps/raja-src/RAJA/forall.hpp", "/app/src/a.cpp", TRUE},
        {"/app/lib/kokkos/core/src/Kokkos_View.hpp", "/app/src/a.cpp", TRUE},
        {"/app/include/grid.h", "/app/src/a.c", FALSE},
        {"/app/src/grid.h", "/app/src/a.c", FALSE},
        {"/app/include/grid.h", NULL, FALSE},
        {"include/grid.h", "src/a.c", FALSE},
        {"/app/external/zlib/zutil.h", "/app/external/zlib/deflate.c", FALSE},
        {"/home/me/contrib/app/grid.h", "/home/me/contrib/app/a.c", FALSE},
        {NULL, "/app/a.c", FALSE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        CHECK(lp_is_library_header(cases[i].file, cases[i].unit) == cases[i].is_library, "row %zu",
              i);
}

static void runtimes_are_known_by_their_names(void)
{
    static const char *const runtimes[] = {"/lib64/libm.so.6", "/lib64/libc-2.28.so",
                                           "/opt/gcc/libstdc++.so.6.0.30", "/x/libsvml.so"};
    static const char *const others[] = {"/lib64/libmesh.so",
                                         "/lib64/libcuda.so.1",
                                         "/app/libm",
                                         "/usr/lib/liblammps.so.0",
                                         "[vdso]",
                                         NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
        CHECK(lp_is_language_runtime(runtimes[i]), "%s", runtimes[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        CHECK(!lp_is_language_runtime(others[i]), "row %zu", i);
}

TEST_MAIN(TEST(headers_are_a_librarys_by_where_they_lie), TEST(runtimes_are_known_by_their_names))
