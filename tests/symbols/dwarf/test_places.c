/* The same functions and lines from every toolchain. */
#include "tests/symbols/toolchain.h"

typedef struct {
    const char *needs, *command;
} variant;

static void check_variants(const variant *variants, size_t count, const char *inputs,
                           const char *sources)
{
    for (const variant *v = variants; v < variants + count; v++) {
        if (!have(v->needs))
            continue;
        const char *folder = new_folder();
        g_autofree char *script = g_strconcat(v->command, " ", inputs, NULL);
        if (!run(folder, script))
            continue;
        g_autoptr(GArray) marks = find_marks(folder, v->command);
        g_autoptr(lp_binary) binary = open_in(folder, "program");
        REQUIRE(binary);
        check_marks(binary, marks, v->command, sources);
    }
}

#define INPUT(name) "\"$S/" name "\" \"$S/marks.S\" -o program"
#define DISCARDING " -O2 -g -ffunction-sections -Wl,--gc-sections"

static void c_functions_and_lines(void)
{
    static const variant variants[] = {
        {"gcc", "gcc -O0 -g"},
        {"gcc", "gcc -O2 -g"},
        {"gcc", "gcc -O2 -g1"},
        {"gcc", "gcc -O3 -g3 -no-pie"},
        {"gcc", "gcc -O2 -g -static"},
        {"gcc", "gcc -O2 -gdwarf-2"},
        {"gcc", "gcc -O2 -gdwarf-4"},
        {"gcc", "gcc -O2 -g -gdwarf64"},
        {"gcc", "gcc -O2 -g -flto"},
        {"gcc", "gcc -O2 -gdwarf-4 -flto"},
        {"gcc", "gcc -O2 -g -gz=zlib"},
        {"gcc", "gcc -O2 -g -gz=zlib-gnu"},
        {"gcc", "gcc -O2 -g -Wl,--compress-debug-sections=zstd"},
        {"gcc", "gcc -O2 -gdwarf-5 -gsplit-dwarf"},
        {"gcc", "gcc -O2 -gdwarf-4 -gsplit-dwarf"},
        {"gcc", "gcc" DISCARDING},
        {"gcc", "gcc -gsplit-dwarf" DISCARDING},
        {"gcc ld.gold", "gcc -fuse-ld=gold" DISCARDING},
        {"gcc ld.gold", "gcc -fuse-ld=gold" DISCARDING " -gdwarf-4"},
        {"gcc ld.lld", "gcc -fuse-ld=lld" DISCARDING},
        {"gcc ld.mold", "gcc -fuse-ld=mold" DISCARDING},
        {"clang", "clang -O2 -gdwarf-5"},
        {"clang", "clang -O2 -gdwarf-4"},
        {"clang", "clang" DISCARDING},
        {"clang", "clang -O2 -gdwarf-5 -gsplit-dwarf"},
        {"clang", "clang -O2 -gdwarf-4 -gsplit-dwarf"},
        {"clang", "clang -gsplit-dwarf" DISCARDING},
        {"clang ld.lld", "clang -O2 -g -flto -fuse-ld=lld"},
        {"aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -O2 -g"},
        {"aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -gsplit-dwarf" DISCARDING},
    };
    check_variants(variants, G_N_ELEMENTS(variants), C_INPUTS, C_SOURCES);
}

static void relative_source_paths_become_absolute(void)
{
    static const variant variants[] = {
        {"gcc", "out=$PWD; cd \"$S/..\"; gcc -O2 -gdwarf-5"},
        {"gcc", "out=$PWD; cd \"$S/..\"; gcc -O2 -gdwarf-4"},
        {"clang", "out=$PWD; cd \"$S/..\"; clang -O2 -gdwarf-5"},
    };
    check_variants(variants, G_N_ELEMENTS(variants),
                   "samples/main.c ../symbols/samples/other.c samples/marks.S -o \"$out/program\"",
                   C_SOURCES);
}

static void cxx_names(void)
{
    static const variant variants[] = {
        {"g++", "g++ -O0 -g"},
        {"g++", "g++ -O2 -g"},
        {"g++", "g++ -O2 -gdwarf-4"},
        {"g++", "g++ -O2 -g -flto"},
        {"g++", "g++ -O2 -g -gsplit-dwarf"},
        {"clang++", "clang++ -O2 -g"},
        {"clang++", "clang++ -O2 -g -gsplit-dwarf"},
    };
    check_variants(variants, G_N_ELEMENTS(variants), INPUT("names.cpp"), "names.cpp");
}

static void lambdas_stay_apart(void)
{
    const char *folder = new_folder();
    if (!have("g++") || !run(folder, "g++ -O2 -g " INPUT("names.cpp")))
        return;
    g_autoptr(GArray) marks = find_marks(folder, "g++");
    g_autoptr(lp_binary) binary = open_in(folder, "program");
    REQUIRE(binary);
    const char *names[2] = {0};
    for (size_t i = 0; i < marks->len; i++) {
        mark m = g_array_index(marks, mark, i);
        if (m.letter == 'j' || m.letter == 'k')
            names[m.letter - 'j'] = lp_binary_place(binary, m.address).function;
    }
    CHECK_CONTAINS(names[0], "{lambda");
    CHECK(g_strcmp0(names[0], names[1]) != 0, "both are %s", names[0]);
}

/* The samples never run, so they need no OpenMP library. */
#define NO_RUNTIME " -shared -fPIC -Wl,-Bsymbolic"

static void openmp_bodies_belong_to_their_function(void)
{
    static const variant c[] = {
        {"gcc", "gcc -O2 -g -fopenmp"},
        {"gcc", "gcc -O2 -g -fopenmp -flto"},
        {"clang", "clang -O0 -g -Xclang -fopenmp" NO_RUNTIME},
        {"clang", "clang -O2 -g -Xclang -fopenmp" NO_RUNTIME},
    };
    static const variant cxx[] = {
        {"g++", "g++ -O2 -g -fopenmp"},
        {"g++", "g++ -O2 -g -fopenmp -flto"},
        {"clang++", "clang++ -O2 -g -Xclang -fopenmp" NO_RUNTIME},
    };
    check_variants(c, G_N_ELEMENTS(c), INPUT("openmp.c"), "openmp.c");
    check_variants(cxx, G_N_ELEMENTS(cxx), INPUT("openmp.cpp"), "openmp.cpp");
}

static void fortran_names(void)
{
    static const variant variants[] = {
        {"gfortran", "gfortran -O0 -g -fopenmp"},
        {"gfortran", "gfortran -O2 -g -fopenmp"},
        {"gfortran", "gfortran -O2 -g -fopenmp -flto"},
    };
    check_variants(variants, G_N_ELEMENTS(variants), INPUT("heat.f90"), "heat.f90");
}

static void without_dwarf_the_symbol_gives_the_function(void)
{
    const char *folder = new_folder();
    if (!have("gcc") || !run(folder, "gcc -O2 -fopenmp " INPUT("openmp.c")))
        return;
    g_autoptr(GArray) marks = find_marks(folder, "gcc");
    g_autoptr(lp_binary) binary = open_in(folder, "program");
    REQUIRE(binary);
    for (size_t i = 0; i < marks->len; i++) {
        mark m = g_array_index(marks, mark, i);
        if (m.letter != 'a')
            continue;
        lp_place place = lp_binary_place(binary, m.address);
        CHECK_TEXT(lp_binary_symbol(binary, m.address), "loop._omp_fn.0");
        CHECK_TEXT(place.function, "loop");
        CHECK(!place.line && !place.file && !place.function_file, "a line without DWARF");
    }
}

TEST_MAIN(TEST(c_functions_and_lines), TEST(relative_source_paths_become_absolute), TEST(cxx_names),
          TEST(lambdas_stay_apart), TEST(openmp_bodies_belong_to_their_function),
          TEST(fortran_names), TEST(without_dwarf_the_symbol_gives_the_function))
