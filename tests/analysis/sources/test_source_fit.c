#include "analysis/sources/source_fit.h"
#include "symbols/elf/elf_file.h"
#include "tests/symbols/toolchain.h"

/* The set of files that the program's code comes from. */
static GHashTable *sources_of(lp_binary *binary, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "program", NULL);
    g_autoptr(Elf) elf = lp_elf_open(path, NULL);
    uint64_t start = 0;
    lp_cursor code = lp_elf_named(elf, ".text", &start);

    GHashTable *sources = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint64_t address = start; address < start + code.left; address++) {
        const char *file = lp_binary_place(binary, address).file;
        if (file && g_file_test(file, G_FILE_TEST_IS_REGULAR))
            g_hash_table_add(sources, (void *)file);
    }
    return sources;
}

static char *misfit_of(lp_binary *binary, const char *path, const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new(text, strlen(text));
    g_autoptr(GArray) all = lp_binary_source_facts(binary, path);
    CHECK(all->len > 0, "no unit speaks of %s", path);

    char *misfit = NULL;
    for (unsigned i = 0; !misfit && i < all->len; i++)
        misfit = lp_source_misfit(bytes, path, &g_array_index(all, lp_source_facts, i));
    return misfit;
}

static char *replaced(const char *text, const char *old, const char *new)
{
    g_auto(GStrv) pieces = g_strsplit(text, old, -1);
    return g_strjoinv(new, pieces);
}

/* With its headers, also the system's. The first file must be refused once it is a line lower. */
static void check_build(const char *command, const char *source)
{
    const char *folder = new_folder();
    g_autofree char *script = g_strdup_printf("%s -fPIC -c \"$S/%s\" -o one.o; "
                                              "gcc -g -shared one.o -o program",
                                              command, source);
    REQUIRE(run(folder, script));
    g_autoptr(lp_binary) binary = open_in(folder, "program");
    g_autoptr(GHashTable) sources = sources_of(binary, folder);
    g_autofree char *own = g_build_filename(SAMPLES, source, NULL);
    CHECK(g_hash_table_contains(sources, own), "%s: no code comes from %s", command, source);

    g_autoptr(GList) paths = g_hash_table_get_keys(sources);
    for (const GList *at = paths; at; at = at->next) {
        g_autofree char *text = NULL;
        REQUIRE(g_file_get_contents(at->data, &text, NULL, NULL));
        g_autofree char *with_crlf = replaced(text, "\n", "\r\n");
        g_autofree char *misfit = misfit_of(binary, at->data, with_crlf);
        CHECK(!misfit, "%s: %s is refused: %s", command, (char *)at->data, misfit);

        g_autofree char *lower = g_strconcat("\n", text, NULL);
        g_autofree char *evidence = misfit_of(binary, at->data, lower);
        CHECK(evidence || !g_str_equal(at->data, own), "%s: the moved %s passes", command, source);
    }
}

static void unedited_sources_fit_and_moved_ones_do_not(void)
{
    static const char *const builds[][2] = {
        {"g++ -std=c++17 -g -fopenmp", "awkward.cpp"},
        {"g++ -std=c++17 -g -O2 -save-temps -fopenmp", "awkward.cpp"},
        {"clang++ -std=c++17 -gdwarf-4", "awkward.cpp"},
        {"gcc -g -O2 -flto", "loops.c"},
        {"gcc -g -O2 -gsplit-dwarf", "loops.c"},
        {"gfortran -g -O2 -fopenmp", "awkward.F90"},
        {"gfortran -g -O2 -flto", "awkward.F90"},
        {"gfortran -g", "fixed.f"},
    };
    if (!have("gcc g++ clang++ gfortran"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++)
        check_build(builds[i][0], builds[i][1]);
}

#define ONE "EXPORT long one(long n) { return n * 2; }\n"
#define TWO "EXPORT long two(long n) { return n * 3; }\n"
#define STEP "        sum += i;\n"
#define C_TEXT                                                                                     \
    ONE TWO "long last(long n)\n{\n    long sum = 0;\n    for (long i = 0; i < n; i++)\n" STEP     \
            "    return sum;\n}\n"
#define TURN "    x = x * 2 + i\n"
#define FORTRAN_TEXT                                                                               \
    "subroutine one(x, n)\n  real :: x\n  do i = 1, n\n" TURN "  end do\nend subroutine\n"

static void each_kind_of_edit_is_found(void)
{
    static const struct {
        const char *compiler, *name, *text;
    } programs[] = {{"gcc -g", "a.c", C_TEXT},
                    {"clang -gdwarf-4", "a.c", C_TEXT},
                    {"gfortran -g", "a.f90", FORTRAN_TEXT}};
    static const struct {
        const char *old, *new;
        gboolean moves_code;
    } edits[] = {
        {ONE TWO, TWO ONE, TRUE},
        {STEP, "", TRUE},
        {STEP, "        if (i % 2)\n    " STEP, TRUE},
        {STEP, "        do sum += i; while (0);\n", TRUE},
        {STEP, "        // sum += i;\n", TRUE},
        {C_TEXT, "x\nx\nx\nx\nx\nx\nx\nx\nx\nx\n", TRUE},
        {STEP, "        sum += i; // all of them\n", FALSE},
        {"sum;\n}\n", "sum;\n}\n\nlong more;\n", FALSE},
        {TURN, "    x = x + 1\n" TURN, TRUE},
        {TURN, "", TRUE},
        {"subroutine one", "subroutine zero()\nend subroutine\nsubroutine one", TRUE},
        {"end subroutine\n", "end subroutine\n! more\n", FALSE},
    };
    if (!have("gcc clang gfortran"))
        return;

    for (size_t p = 0; p < G_N_ELEMENTS(programs); p++) {
        const char *folder = new_folder();
        g_autofree char *path = g_build_filename(folder, programs[p].name, NULL);
        g_autofree char *script = g_strdup_printf("%s -DEXPORT= -shared -fPIC '%s' -o program",
                                                  programs[p].compiler, path);
        REQUIRE(g_file_set_contents(path, programs[p].text, -1, NULL) && run(folder, script));
        g_autoptr(lp_binary) binary = open_in(folder, "program");
        g_hash_table_unref(sources_of(binary, folder));

        for (size_t e = 0; e < G_N_ELEMENTS(edits); e++) {
            if (!strstr(programs[p].text, edits[e].old))
                continue;
            g_autofree char *text = replaced(programs[p].text, edits[e].old, edits[e].new);
            g_autofree char *misfit = misfit_of(binary, path, text);
            CHECK(!misfit == !edits[e].moves_code, "%s, edit %zu: %s", programs[p].compiler, e,
                  misfit ? misfit : "it passes");
        }
    }
}

TEST_MAIN(TEST(unedited_sources_fit_and_moved_ones_do_not), TEST(each_kind_of_edit_is_found))
