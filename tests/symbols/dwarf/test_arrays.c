/* The names of the arrays that loops read and write, from every toolchain. */
#include "tests/symbols/toolchain.h"

#include <elf.h>

#define PLAIN " -O2 -fno-tree-vectorize -fno-unroll-loops -fPIC -shared -nostdlib -o program "

static uint64_t address_of(lp_binary *binary, const char *symbol)
{
    uint64_t address = 0;
    CHECK(lp_binary_defines(binary, (const char *[]){symbol, NULL}, &address), "no %s", symbol);
    return address;
}

static const char *name_of(lp_binary *binary, uint64_t address, const lp_operand *memory)
{
    const char *name = lp_binary_variable_in_frame(binary, address, memory->reg, memory->value);
    if (!name)
        name = lp_binary_member_at(binary, address, memory->reg, memory->value);
    if (!name)
        name = lp_binary_variable_in_register(binary, address, memory->reg);
    if (!name)
        name = lp_binary_variable_in_register(binary, address, memory->index);
    return name ? name : "?";
}

/* "STORED = LOADED", of the last accesses to vector registers in the function's loops. */
static char *names_in(lp_binary *binary, const char *function)
{
    const lp_routine *routine = lp_binary_routine(binary, address_of(binary, function), NULL);
    if (!routine)
        return NULL;

    const char *loaded = "nothing", *stored = "nothing";
    lp_binary_place_loops(binary, routine);
    for (unsigned i = 0; i < routine->count; i++) {
        const lp_instruction *instruction = &routine->instructions[i];
        lp_operation operation = lp_routine_operation(routine, instruction);
        gboolean has_floats =
            (uint32_t)((operation.reads | operation.writes) >> LP_VECTOR_REGISTER);
        if (!instruction->loop || !has_floats)
            continue;

        if (operation.loads)
            loaded = name_of(binary, instruction->address, lp_operation_memory(&operation));
        if (operation.stores)
            stored = name_of(binary, instruction->address, lp_operation_memory(&operation));
    }
    return g_strconcat(stored, " = ", loaded, NULL);
}

static void check_names(lp_binary *binary, const char *label, const char *function,
                        const char *wanted)
{
    g_autofree char *got = names_in(binary, function);
    CHECK(g_strcmp0(got, wanted) == 0, "%s, %s: got %s, wanted %s", label, function, got, wanted);
}

/* GCC reaches an array in the frame through another register. So this asks where that is set. */
static void check_frame(lp_binary *binary, const char *label)
{
    const lp_routine *routine = lp_binary_routine(binary, address_of(binary, "frame"), NULL);
    REQUIRE(routine);

    lp_register sp = routine->decoder->stack_pointer;
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < routine->count; i++) {
        lp_operation operation = lp_routine_operation(routine, &routine->instructions[i]);
        gboolean derives_address = operation.operands[1].reg == sp && !operation.loads &&
                                   !(operation.writes & lp_register_bit(sp));
        if (!derives_address)
            continue;

        int64_t offset = operation.operands[operation.operand_count - 1].value;
        const char *name =
            lp_binary_variable_in_frame(binary, routine->instructions[i].address, sp, offset);
        if (name)
            g_string_append_printf(names, "%s ", name);
    }
    CHECK(g_pattern_match_simple("before *after ", names->str), "%s: %s", label, names->str);
}

static lp_binary *build(const char *folder, const char *command, const char *source)
{
    g_autofree char *compiler = g_strndup(command, strcspn(command, " "));
    g_autofree char *script = g_strdup_printf("%s" PLAIN "\"$S/%s\"", command, source);
    return have(compiler) && run(folder, script) ? open_in(folder, "program") : NULL;
}

static void c_arrays_have_their_names(void)
{
    static const char *const commands[] = {
        "gcc -g",
        "gcc -gdwarf-4",
        "gcc -g -gz=zlib",
        "gcc -g -gz=zlib-gnu",
        "gcc -g -flto",
        "gcc -gdwarf-5 -gsplit-dwarf",
        "gcc -gdwarf-4 -gsplit-dwarf",
        "clang -gdwarf-5 -ffunction-sections",
        "clang -gdwarf-4 -fno-omit-frame-pointer",
        "clang -gdwarf-5 -gsplit-dwarf",
        "aarch64-linux-gnu-gcc -g",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(lp_binary) binary = build(new_folder(), commands[i], "arrays.c");
        if (!binary)
            continue;

        check_names(binary, commands[i], "parameters", "to = from");
        check_names(binary, commands[i], "inlined", "row = column");
        check_names(binary, commands[i], "block", "picked = from");
        check_names(binary, commands[i], "member", "to = cells");
        check_names(binary, commands[i], "integers", "? = ?");

        if (g_str_has_prefix(commands[i], "clang"))
            check_names(binary, commands[i], "frame", "after = before");
        else
            check_frame(binary, commands[i]);
    }
}

static void cxx_names_are_the_users(void)
{
    g_autoptr(lp_binary) binary = build(new_folder(), "g++ -g", "arrays.cpp");
    if (!binary)
        return;

    const lp_routine *routine = lp_binary_routine(binary, address_of(binary, "members"), NULL);
    REQUIRE(routine);
    lp_register first = LP_GENERAL_REGISTER + (routine->decoder->machine == EM_X86_64 ? 7 : 0);

    uint64_t members = routine->entry, container = address_of(binary, "container");
    CHECK_TEXT(lp_binary_member_at(binary, members, first, 0), "count");
    CHECK_TEXT(lp_binary_member_at(binary, members, first, 800), "values");
    CHECK_TEXT(lp_binary_member_at(binary, members, first, 808), "data");
    CHECK(!lp_binary_member_at(binary, members, first, 816), "a member beyond the end");
    CHECK(!lp_binary_member_at(binary, members, first, -8), "a member before the start");
    CHECK_TEXT(lp_binary_member_at(binary, container, first, 0), "samples");
    check_names(binary, "g++", "library", "to = from");
}

static void fortran_arrays_have_their_names(void)
{
    g_autoptr(lp_binary) binary = build(new_folder(), "gfortran -g", "arrays.f90");
    if (!binary)
        return;

    check_names(binary, "gfortran", "dummies_", "to = from");
    check_names(binary, "gfortran", "temporaries_", "work = automatic");
    CHECK_TEXT(lp_binary_variable(binary, address_of(binary, "__ocean_MOD_depth")), "ocean::depth");
    CHECK_TEXT(lp_binary_variable(binary, address_of(binary, "kept.*") + 8), "kept");
}

static void without_their_lists_arrays_have_no_names(void)
{
    const char *folder = new_folder();
    g_autoptr(lp_binary) whole = build(folder, "gcc -gdwarf-5", "arrays.c");
    REQUIRE(whole && run(folder, "objcopy -R .debug_loclists program without; "
                                 "printf '%0999d' 0 | tr 0 '\\4' >junk; "
                                 "objcopy --update-section .debug_loclists=junk program damaged"));

    g_autoptr(lp_binary) without = open_in(folder, "without"), damaged = open_in(folder, "damaged");
    check_names(without, "without", "block", "? = ?");
    check_names(damaged, "damaged", "block", "? = ?");
}

TEST_MAIN(TEST(c_arrays_have_their_names), TEST(cxx_names_are_the_users),
          TEST(fortran_arrays_have_their_names), TEST(without_their_lists_arrays_have_no_names))
