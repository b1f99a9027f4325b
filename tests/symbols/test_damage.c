/* Damaged files give fewer answers, never a crash or a hang. */
#include "tests/symbols/toolchain.h"

enum { ROUNDS = 400 };

static void what_is_no_binary_is_an_error(void)
{
    static const char *const cases[][2] = {
        {"absent", "No such file"},     {"empty", "not an ELF file"}, {"text", "not an ELF file"},
        {"fifo", "not a regular file"}, {".", "not a regular file"},
    };
    const char *folder = new_folder();
    REQUIRE(run(folder, ": > empty; echo hello > text; mkfifo fifo"));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_build_filename(folder, cases[i][0], NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(lp_binary) binary =
            lp_binary_open(&(lp_binary_options){path, path, NULL}, &error);
        CHECK(!binary, "%s was opened", cases[i][0]);
        CHECK_CONTAINS(MESSAGE(error), cases[i][1]);
    }
}

static void ask_everything(const char *path, GArray *marks)
{
    g_autoptr(lp_binary) binary = lp_binary_open(&(lp_binary_options){path, path, NULL}, NULL);
    for (size_t i = 0; binary && i < marks->len; i++) {
        uint64_t address = g_array_index(marks, mark, i).address;
        lp_place place = lp_binary_place(binary, address);
        CHECK(*lp_binary_symbol(binary, address) && *place.function, "an empty name");
        CHECK(!place.line == !place.file, "line %u of %s", place.line, place.file);
        lp_binary_address(binary, address, &address);
    }
}

static void damage(FILE *file, const char *bytes, size_t size, GRand *random)
{
    if (g_rand_int_range(random, 0, 10) == 0) {
        fwrite(bytes, 1, g_rand_int_range(random, 0, size), file);
        return;
    }
    fwrite(bytes, 1, size, file);
    for (int hits = g_rand_int_range(random, 1, 60); hits > 0; hits--) {
        fseek(file, g_rand_int_range(random, 0, size), SEEK_SET);
        fputc(g_rand_boolean(random) ? 0xff : g_rand_int_range(random, 0, 256), file);
    }
}

#define CXX_INPUTS " \"$S/names.cpp\" \"$S/marks.S\" -o program"

static void cut_and_corrupted_files(void)
{
    static const struct {
        const char *needs, *build, *victim;
    } cases[] = {
        {"gcc", "gcc -O2 -gdwarf-4" C_INPUTS, "program"},
        {"gcc", "gcc -O2 -g -gz" C_INPUTS, "program"},
        {"g++", "g++ -O2 -g" CXX_INPUTS, "program"},
        {"clang", "clang -O2 -g" C_INPUTS, "program"},
        {"clang", "clang -O2 -g -gsplit-dwarf" C_INPUTS, "program"},
        {"clang", "clang -O2 -g -gsplit-dwarf" C_INPUTS, "main.dwo"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *folder = new_folder();
        if (!have(cases[i].needs) || !run(folder, cases[i].build))
            continue;
        g_autoptr(GArray) marks = find_marks(folder, cases[i].build);
        g_autofree char *program = g_build_filename(folder, "program", NULL);
        g_autofree char *victim = g_build_filename(folder, cases[i].victim, NULL), *bytes = NULL;
        size_t size = 0;
        REQUIRE(g_file_get_contents(victim, &bytes, &size, NULL));
        g_autoptr(GRand) random = g_rand_new_with_seed(i);
        for (int round = 0; round < ROUNDS; round++) {
            remove(victim);
            FILE *file = fopen(victim, "wb");
            REQUIRE(file);
            damage(file, bytes, size, random);
            fclose(file);
            ask_everything(program, marks);
        }
    }
}

static void unreadable_dwarf_leaves_the_symbols(void)
{
    const char *folder = new_folder();
    if (!have("gcc") || !run(folder, "gcc -O2 -g" C_INPUTS "; echo nonsense > junk;"
                                     "objcopy --update-section .debug_info=junk program"))
        return;
    g_autoptr(GArray) marks = find_marks(folder, "gcc");
    g_autoptr(lp_binary) binary = open_in(folder, "program");
    REQUIRE(binary);
    for (size_t i = 0; i < marks->len; i++)
        if (g_array_index(marks, mark, i).letter == 'f')
            CHECK_TEXT(lp_binary_place(binary, g_array_index(marks, mark, i).address).function,
                       "other");
}

TEST_MAIN(TEST(what_is_no_binary_is_an_error), TEST(cut_and_corrupted_files),
          TEST(unreadable_dwarf_leaves_the_symbols))
