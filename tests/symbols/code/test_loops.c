#include "symbols/code/flow.h"
#include "tests/symbols/listing.h"
#include "tests/symbols/toolchain.h"

#define BUILD " -g -shared -fPIC -nostdlib \"$S/loops.c\" -o program"

static uint64_t address_of(const char *folder, const char *symbol)
{
    g_autofree char *script =
        g_strdup_printf("readelf -sW program | awk '$8 == \"%s\" {print $2}'", symbol);
    g_autofree char *found = output_of(folder, script);
    return found ? g_ascii_strtoull(found, NULL, 16) : 0;
}

static const lp_routine *routine_at(lp_binary *binary, uint64_t address)
{
    g_autoptr(GError) error = NULL;
    const lp_routine *routine = binary ? lp_binary_routine(binary, address, &error) : NULL;
    CHECK(routine, "%s", MESSAGE(error));
    if (routine)
        lp_binary_place_loops(binary, routine);
    return routine;
}

/* "FUNCTION FIRST-LAST depth DEPTH" for each loop that the sample declares. */
static GHashTable *true_loops(void)
{
    GHashTable *loops = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *text = NULL;
    g_file_get_contents(SAMPLES "/loops.c", &text, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (unsigned i = 0; lines[i]; i++) {
        const char *mark = strstr(lines[i], "/* loop ");
        g_auto(GStrv) words = mark ? g_strsplit(mark, " ", -1) : NULL;
        if (words)
            g_hash_table_add(loops,
                             g_strdup_printf("%s %u-%u depth %s", words[4], i + 1,
                                             i + 1 + (unsigned)g_ascii_strtoull(words[3], NULL, 10),
                                             words[2]));
    }
    return loops;
}

static void check_nests(const char *compiler, const char *level)
{
    static const char *const symbols[] = {"multiply", "siblings", "norms",
                                          "dispatch", "switches", "rarely"};
    const char *folder = new_folder();
    g_autofree char *script = g_strconcat(compiler, " ", level, BUILD, NULL);
    REQUIRE(run(folder, script));
    g_autoptr(lp_binary) binary = open_in(folder, "program");
    g_autoptr(GHashTable) wanted = true_loops(), missing = true_loops();
    REQUIRE(g_hash_table_size(wanted) == 10);
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        const lp_routine *routine = routine_at(binary, address_of(folder, symbols[i]));
        for (unsigned j = 0; routine && j < routine->loops->len; j++) {
            const lp_loop *loop = routine->loops->pdata[j];
            g_autofree char *got = g_strdup_printf("%s %u-%u depth %u", loop->function,
                                                   loop->first_line, loop->last_line, loop->depth);
            CHECK(g_hash_table_contains(wanted, got), "%s %s: invented %s", compiler, level, got);
            CHECK_TEXT(loop->file, SAMPLES "/loops.c");
            g_hash_table_remove(missing, got);
        }
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, missing);
    for (void *loop; g_hash_table_iter_next(&each, &loop, NULL);)
        CHECK(FALSE, "%s %s: missed %s", compiler, level, (char *)loop);
}

static void nests_have_their_depths_and_lines(void)
{
    /* Unroll-and-jam really does change the nest. */
    static const char *const compilers[] = {"gcc -fno-loop-unroll-and-jam",
                                            "aarch64-linux-gnu-gcc -fno-loop-unroll-and-jam",
                                            "clang -fuse-ld=lld --target=x86_64-linux-gnu",
                                            "clang -fuse-ld=lld --target=aarch64-linux-gnu"};
    static const char *const levels[] = {"-O0", "-O2", "-O3"};
    if (!have("gcc aarch64-linux-gnu-gcc clang ld.lld objdump"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(compilers); i++)
        for (size_t j = 0; j < G_N_ELEMENTS(levels); j++)
            check_nests(compilers[i], levels[j]);
}

static void widths_follow_the_instruction_set(void)
{
    static const struct {
        const char *command;
        unsigned bits;
    } builds[] = {
        {"x86_64-linux-gnu-gcc -O2 -fno-tree-vectorize" BUILD, 0},
        {"x86_64-linux-gnu-gcc -O3" BUILD, 128},
        {"x86_64-linux-gnu-gcc -O3 -mavx2 -mfma" BUILD, 256},
        {"x86_64-linux-gnu-gcc -O3 -mavx512f -mprefer-vector-width=512" BUILD, 512},
        {"aarch64-linux-gnu-gcc -O2 -fno-tree-vectorize" BUILD, 0},
        {"aarch64-linux-gnu-gcc -O3" BUILD, 128},
        {"aarch64-linux-gnu-gcc -O3 -march=armv8.2-a+sve" BUILD, 128},
    };
    if (!have("x86_64-linux-gnu-gcc aarch64-linux-gnu-gcc objdump"))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        const char *folder = new_folder();
        REQUIRE(run(folder, builds[i].command));
        g_autoptr(lp_binary) binary = open_in(folder, "program");
        const lp_routine *product = routine_at(binary, address_of(folder, "multiply"));
        const lp_routine *counting = routine_at(binary, address_of(folder, "siblings"));
        REQUIRE(product && counting && counting->loops->len);
        int widest = -1;
        for (unsigned j = 0; j < product->loops->len; j++) {
            const lp_loop *loop = product->loops->pdata[j];
            if (loop->depth == 3 && loop->is_float)
                widest = MAX(widest, (int)loop->vector_bits);
        }
        CHECK(widest == (int)builds[i].bits, "%s: %d bits", builds[i].command, widest);
        const lp_loop *inner = counting->loops->pdata[counting->loops->len - 1];
        CHECK(!inner->is_float && !inner->vector_bits, "%s", builds[i].command);
    }
}

static void cold_parts_and_stripped_code_have_loops(void)
{
    const char *folder = new_folder();
    if (!have("gcc objdump strip"))
        return;
    REQUIRE(run(folder, "gcc -O2 -freorder-blocks-and-partition -fvisibility=hidden" BUILD
                        "; strip program -o bare"));
    g_autoptr(lp_binary) binary = open_in(folder, "program"), bare = open_in(folder, "bare");
    uint64_t cold = address_of(folder, "rarely.cold");
    const lp_routine *routine = routine_at(binary, cold);
    REQUIRE(routine && routine == routine_at(binary, address_of(folder, "rarely")));
    CHECK(lp_routine_at(routine, cold)->loop, "the cold part is in no loop");
    routine = routine_at(bare, address_of(folder, "multiply"));
    REQUIRE(routine && routine->loops->len == 3);
    const lp_loop *inner = routine->loops->pdata[2];
    CHECK(inner->depth == 3 && !inner->file && inner->start < inner->last, "depth %u",
          inner->depth);
}

/* An instruction is two characters: its lp_flow among "objte", and its target's index. */
static void only_real_cycles_are_loops(void)
{
    static const struct {
        const char *code, *depths;
    } cases[] = {
        {"o.o.b1e.", "0110"},       {"o.o.b1b0e.", "12210"},
        {"b2o.b1e.", "0110"},       /* entered at two places */
        {"b4t.j4j4b0e.", "111110"}, /* a switch in a loop */
        {"t.t.j4j4e.", "00000"},    /* a switch in a case */
        {"j2e.j1", "000"},          /* a backward jump alone */
        {"o.b0e.j1", "1100"},       /* a handler that rejoins */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        unsigned count = strlen(cases[i].depths);
        g_autofree lp_instruction *all = g_new0(lp_instruction, count);
        for (size_t j = 0; j < count; j++)
            all[j] = (lp_instruction){.address = '0' + j,
                                      .length = 1,
                                      .flow = strcspn("objt", (char[]){cases[i].code[2 * j], 0}),
                                      .target = (unsigned char)cases[i].code[2 * j + 1]};
        lp_routine routine = {.instructions = all, .count = count, .entry = '0'};
        lp_blocks_split(&routine);
        lp_flow_find_loops(&routine);
        g_autofree char *depths = g_strnfill(count, '0');
        for (unsigned j = 0; j < count; j++)
            depths[j] = (char)('0' + (all[j].loop ? all[j].loop->depth : 0));
        CHECK_TEXT(depths, cases[i].depths);
        g_ptr_array_unref(routine.loops);
    }
}

/* For each instruction the indexes of its predecessors. */
static void check_predecessors(unsigned machine, const char *listing, const char *wanted)
{
    g_autoptr(listed_routine) made = routine_of_listing(machine, listing);
    const lp_instruction *all = made->routine.instructions;
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    g_autoptr(GString) got = g_string_new(NULL);

    for (unsigned i = 0; i < made->routine.count; i++) {
        lp_routine_predecessors(&made->routine, &all[i], found);
        for (unsigned j = 0; j < found->len; j++)
            g_string_append_printf(got, "%td", (const lp_instruction *)found->pdata[j] - all);
        g_string_append_c(got, ';');
    }
    CHECK_TEXT(got->str, wanted);
}

static void predecessors_are_what_may_run_before(void)
{
    check_predecessors(EM_X86_64,
                       "10:\tje 0x18\n"
                       "12:\tjmp rax\n"
                       "14:\tnop\n"     /* never runs */
                       "15:\tinc eax\n" /* a case */
                       "18:\tjne 0x18\n"
                       "1a:\tpop rbx\n"
                       "1b:\tjmp rdx\n", /* a tail call, which leads to no case */
                       ";0;;1;304;4;5;");
    check_predecessors(EM_AARCH64,
                       "10:\tcbz x0, 0x14\n"
                       "14:\tbl 0x100\n"
                       "18:\tb.ne 0x10\n"
                       "1c:\tret\n"
                       "20:\tb 0x1c\n",
                       "2;0;1;24;;");
}

TEST_MAIN(TEST(predecessors_are_what_may_run_before), TEST(nests_have_their_depths_and_lines),
          TEST(widths_follow_the_instruction_set), TEST(cold_parts_and_stripped_code_have_loops),
          TEST(only_real_cycles_are_loops))
