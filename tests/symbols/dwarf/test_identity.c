/* No function gets another's name, or shares its own with another. */
#include "tests/symbols/toolchain.h"

#define INPUT(name) " \"$S/" name "\" \"$S/marks.S\" -o program"
#define ICF(linker) " -ffunction-sections -fuse-ld=" linker " -Wl,--icf=all"

typedef struct {
    const char *needs, *command;
} variant;

typedef struct {
    lp_binary *binary;
    GArray *marks;
} program;

static void clear_program(program *p)
{
    lp_binary_close(p->binary);
    g_clear_pointer(&p->marks, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(program, clear_program)

static program build(const variant *v, const char *inputs)
{
    const char *folder = new_folder();
    g_autofree char *script = g_strconcat(v->command, inputs, NULL);
    if (!have(v->needs) || !run(folder, script))
        return (program){0};
    return (program){open_in(folder, "program"), find_marks(folder, v->command)};
}

static void check_name(const program *p, const variant *v, char letter, const char *wanted)
{
    unsigned calls = 0;
    for (unsigned i = 0; i < p->marks->len; i++) {
        mark m = g_array_index(p->marks, mark, i);
        if (m.letter != letter)
            continue;

        const char *function = lp_binary_place(p->binary, m.address).function;
        const char *symbol = lp_binary_symbol(p->binary, m.address);
        CHECK(g_str_equal(function, wanted) && g_str_equal(symbol, wanted),
              "%s: got %s in %s, wanted %s", v->command, function, symbol, wanted);
        calls++;
    }
    CHECK(calls == 1, "%s: %u calls of mark_%c", v->command, calls, letter);
}

static void folded_functions_have_both_names_and_aliases_one(void)
{
    static const struct {
        variant how;
        gboolean folds_globals, knows_aliases;
    } cases[] = {
        {{"gcc", "gcc -O2 -g"}, FALSE, TRUE},
        {{"gcc", "gcc -Os -g -fno-inline"}, TRUE, TRUE},
        {{"gcc", "gcc -Os -g -fno-inline -ffunction-sections -fcf-protection"}, TRUE, TRUE},
        {{"aarch64-linux-gnu-gcc", "aarch64-linux-gnu-gcc -Os -g -fno-inline"}, TRUE, TRUE},
        {{"gcc", "gcc -O2"}, FALSE, TRUE},
        {{"gcc ld.lld", "gcc -O2 -g" ICF("lld")}, TRUE, TRUE},
        {{"gcc ld.lld", "gcc -O2 -g1" ICF("lld")}, TRUE, TRUE},
        {{"gcc ld.lld", "gcc -O2 -g -gsplit-dwarf" ICF("lld")}, TRUE, TRUE},
        {{"gcc ld.lld", "gcc -O2" ICF("lld")}, TRUE, FALSE},
        {{"gcc ld.gold", "gcc -O2 -g" ICF("gold")}, TRUE, TRUE},
        {{"gcc ld.mold", "gcc -O2 -g" ICF("mold")}, TRUE, TRUE},
        {{"clang ld.lld", "clang -O2 -g" ICF("lld")}, TRUE, TRUE},
        {{"clang ld.lld", "clang -O2 -gline-tables-only" ICF("lld")}, TRUE, FALSE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const variant *v = &cases[i].how;
        g_auto(program) p = build(v, INPUT("folded.c"));
        if (!p.binary)
            continue;

        if (cases[i].folds_globals)
            check_name(&p, v, 'a', "unused or used");
        check_name(&p, v, 'b', "left or right");
        check_name(&p, v, 'c', cases[i].knows_aliases ? "real" : "real or second_name");
    }
}

/* Places are in the same function exactly if they have the same mark. */
static void check_apart(const program *p, const variant *v)
{
    for (unsigned i = 0; i < p->marks->len; i++) {
        mark one = g_array_index(p->marks, mark, i);
        lp_place a = lp_binary_place(p->binary, one.address);
        CHECK(a.function_file, "%s: %s has no file", v->command, a.function);

        for (unsigned j = 0; j < i; j++) {
            mark other = g_array_index(p->marks, mark, j);
            lp_place b = lp_binary_place(p->binary, other.address);
            gboolean is_same =
                g_str_equal(a.function, b.function) && !g_strcmp0(a.function_file, b.function_file);
            CHECK(is_same == (one.letter == other.letter), "%s: mark_%c is in %s, mark_%c in %s",
                  v->command, one.letter, a.function, other.letter, b.function);
        }
    }
}

static void namesakes_stay_apart_with_little_debug_information(void)
{
    static const variant variants[] = {
        {"g++", "g++ -O2 -g"},
        {"g++", "g++ -O0 -g1"},
        {"g++", "g++ -O2 -g1"},
        {"g++", "g++ -O2 -g1 -flto"},
        {"clang++", "clang++ -O0 -gline-tables-only"},
        {"clang++", "clang++ -O2 -gline-tables-only"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        g_auto(program) p = build(&variants[i], INPUT("namesakes.cpp"));
        if (!p.binary)
            continue;

        check_apart(&p, &variants[i]);
        check_name(&p, &variants[i], 'g', "solve(int)");
    }
}

static void c_functions_have_their_files_with_line_tables_only(void)
{
    static const variant clang = {"clang", "clang -O2 -gline-tables-only"};
    g_auto(program) p = build(&clang, C_INPUTS);
    if (p.binary)
        check_marks(p.binary, p.marks, clang.command, C_SOURCES);
}

static void mpi_calls_have_one_name_and_keep_their_symbol(void)
{
    static const variant gcc = {
        "gcc", "f() { echo \"void mark_$2(void); int $1(void) { mark_$2(); return 0; }\"; };"
               "{ f PMPI_Send a; f pmpi_send_ b; f mpi_send_f08_ c; f mpi_setup_ d; } >mpi.c;"
               "gcc -O2 -g -shared -Wl,-Bsymbolic mpi.c"};
    static const char *const names[][2] = {{"PMPI_Send", "MPI_Send"},
                                           {"pmpi_send_", "MPI_Send"},
                                           {"mpi_send_f08_", "MPI_Send"},
                                           {"mpi_setup_", "mpi_setup_"}};
    g_auto(program) p = build(&gcc, " \"$S/marks.S\" -o program");
    if (!p.binary)
        return;

    CHECK_EQUAL(p.marks->len, G_N_ELEMENTS(names));
    for (unsigned i = 0; i < p.marks->len; i++) {
        mark m = g_array_index(p.marks, mark, i);
        CHECK_TEXT(lp_binary_symbol(p.binary, m.address), names[m.letter - 'a'][0]);
        CHECK_TEXT(lp_binary_place(p.binary, m.address).function, names[m.letter - 'a'][1]);
    }
}

TEST_MAIN(TEST(folded_functions_have_both_names_and_aliases_one),
          TEST(namesakes_stay_apart_with_little_debug_information),
          TEST(c_functions_have_their_files_with_line_tables_only),
          TEST(mpi_calls_have_one_name_and_keep_their_symbol))
