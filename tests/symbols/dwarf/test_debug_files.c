/* Debug information outside the binary: found, checked and kept. */
#include "symbols/dwarf/debug_files.h"
#include "tests/symbols/toolchain.h"

#define SEPARATE                                                                                   \
    "objcopy --only-keep-debug program program.debug; strip program;"                              \
    "objcopy --add-gnu-debuglink=program.debug program;"
#define DWZ(name) "cp program twin; dwz -m common.dwz -M " name " program twin;"

typedef struct {
    const char *needs, *build, *then;
    unsigned files; /* how many must be kept */
} layout;

static const layout layouts[] = {
    {"gcc", "gcc -O2 -g", SEPARATE, 1},
    {"gcc", "gcc -O2 -g -gz", SEPARATE "mkdir .debug; mv program.debug .debug", 1},
    {"gcc", "gcc -O2 -g -Wl,--build-id=none", SEPARATE, 1},
    {"gcc dwz", "gcc -O2 -g", DWZ("\"$PWD/common.dwz\""), 1},
    {"gcc dwz", "gcc -O2 -gdwarf-4",
     DWZ("../common.dwz") SEPARATE "mkdir .debug; mv program.debug .debug", 2},
    {"gcc", "gcc -O2 -g -gsplit-dwarf", "rm -f *marks.dwo", 2},
    {"gcc", "gcc -O1 -gdwarf-4 -gsplit-dwarf", SEPARATE, 3},
    {"gcc", "gcc -O1 -g -gsplit-dwarf -dumpdir \"$PWD/\"", "", 2},
    {"clang", "clang -O2 -g -gsplit-dwarf", "", 2},
};

static GArray *build(const char *folder, const layout *how)
{
    g_autofree char *script = g_strconcat(how->build, C_INPUTS, NULL);
    if (!have(how->needs) || !run(folder, script))
        return NULL;
    GArray *marks = find_marks(folder, how->build);
    run(folder, how->then);
    return marks;
}

static void copy(const char *from, const char *to)
{
    g_autofree char *folder = g_path_get_dirname(to), *bytes = NULL;
    size_t size = 0;
    g_mkdir_with_parents(folder, 0700);
    REQUIRE(g_file_get_contents(from, &bytes, &size, NULL));
    REQUIRE(g_file_set_contents(to, bytes, size, NULL));
}

static void check_and_keep(const lp_binary_options *options, GArray *marks, const char *label,
                           unsigned expected_files)
{
    g_autoptr(lp_binary) binary = lp_binary_open(options, NULL);
    REQUIRE(binary);
    check_marks(binary, marks, label, C_SOURCES);
    CHECK(lp_binary_has_symbols(binary), "%s: no symbols", label);
    const GPtrArray *files = lp_binary_debug_files(binary);
    CHECK(files->len == expected_files, "%s: %u files to keep", label, files->len);
    for (size_t i = 0; i < files->len; i++) {
        const lp_debug_file *file = files->pdata[i];
        g_autofree char *kept = g_build_filename(options->kept_dir, file->kept_name, NULL);
        copy(file->path, kept);
    }
    CHECK_EQUAL(lp_binary_debug_files(binary)->len, 0);
}

/* All layouts share one folder of kept files, and their own files have the same names. */
static void kept_files_outlive_the_originals(void)
{
    const char *kept_dir = new_folder();
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        const char *folder = new_folder();
        g_autoptr(GArray) marks = build(folder, &layouts[i]);
        if (!marks)
            continue;
        g_autofree char *original = g_build_filename(folder, "program", NULL);
        g_autofree char *path = g_strdup_printf("%s/binary-%zu", kept_dir, i);
        g_autofree char *label = g_strconcat(layouts[i].build, "; ", layouts[i].then, NULL);
        copy(original, path);
        lp_binary_options options = {path, original, kept_dir};
        check_and_keep(&options, marks, label, layouts[i].files);
        run(folder, "find . -type f -delete");
        check_and_keep(&options, marks, label, 0);
    }
}

#define REBUILD(command) "mkdir new; cd new;" command " -O0 -Dmiddle=moved" C_INPUTS ";"
#define REPLACE_BY_FIFO(files) "for f in " files "; do rm $f; mkfifo $f; done"

static void stale_and_irregular_files_are_not_used(void)
{
    static const layout spoiled[] = {
        {"gcc", "gcc -O2 -g", SEPARATE REBUILD("gcc -g") "mv program ../program.debug", 0},
        {"gcc", "gcc -O2 -g -Wl,--build-id=none", SEPARATE "echo >> program.debug", 0},
        {"gcc", "gcc -O2 -g", SEPARATE REPLACE_BY_FIFO("program.debug"), 0},
        {"gcc", "gcc -O2 -g -gsplit-dwarf", REBUILD("gcc -g -gsplit-dwarf") "mv *.dwo ..", 0},
        {"gcc", "gcc -O2 -g -gsplit-dwarf", REPLACE_BY_FIFO("*.dwo"), 0},
        {"gcc dwz", "gcc -O2 -g", DWZ("\"$PWD/common.dwz\"") "cp twin common.dwz", 0},
        {"gcc dwz", "gcc -O2 -g", DWZ("\"$PWD/common.dwz\"") REPLACE_BY_FIFO("common.dwz"), 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spoiled); i++) {
        const char *folder = new_folder();
        g_autoptr(GArray) marks = build(folder, &spoiled[i]);
        if (!marks)
            continue;
        g_autoptr(lp_binary) binary = open_in(folder, "program");
        REQUIRE(binary);
        for (size_t m = 0; m < marks->len; m++) {
            lp_place place = lp_binary_place(binary, g_array_index(marks, mark, m).address);
            CHECK(!g_str_equal(place.function, "moved"), "%s: a stale name", spoiled[i].then);
        }
        CHECK(lp_binary_debug_files(binary)->len == 0, "%s: a file was used", spoiled[i].then);
    }
}

static void the_system_folder_is_searched(void)
{
    static const char *const moves[] = {
        SEPARATE "mkdir -p root/.build-id/ab; mv program.debug root/.build-id/ab/cdef01.debug",
        SEPARATE "d=root$(pwd -P); mkdir -p \"$d\"; mv program.debug \"$d\"",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
        const char *folder = new_folder();
        g_autoptr(GArray) marks =
            build(folder, &(layout){"gcc", "gcc -g -Wl,--build-id=0xabcdef01", moves[i], 1});
        if (!marks)
            continue;
        g_autofree char *path = g_build_filename(folder, "program", NULL);
        g_autofree char *root = g_build_filename(folder, "root", NULL);
        g_autoptr(Elf) elf = lp_elf_open(path, NULL);
        g_autoptr(lp_search) search =
            lp_search_new(elf, &(lp_binary_options){path, path, NULL}, root);
        CHECK(lp_search_dwarf(search), "%s: not found", moves[i]);
    }
}

TEST_MAIN(TEST(kept_files_outlive_the_originals), TEST(stale_and_irregular_files_are_not_used),
          TEST(the_system_folder_is_searched))
