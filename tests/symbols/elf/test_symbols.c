/* Symbol tables, stubs and code without a name. */
#include "tests/symbols/toolchain.h"

#include "symbols/elf/elf_file.h"
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* The hexadecimal number that a script prints first. */
static uint64_t number_from(const char *folder, const char *script)
{
    g_autofree char *output = output_of(folder, script);
    return output ? g_ascii_strtoull(output, NULL, 16) : 0;
}

static uint64_t address_of(const char *folder, const char *symbol)
{
    g_autofree char *script = g_strdup_printf("nm program | grep ' %s$'", symbol);
    return number_from(folder, script);
}

static void check_bounds(const char *compiler)
{
    static const struct {
        const char *label, *full, *stripped; /* NULL: unknown, in the frame of `private` */
    } cases[] = {
        {"at_aliases", "strong", "strong"},        {"at_gap", "[unknown]", "[unknown]"},
        {"at_sizeless", "sizeless", "sizeless"},   {"at_after_frame", "[unknown]", "[unknown]"},
        {"at_private", "private", NULL},           {"at_bare", "bare", "[unknown]"},
        {"at_body", "__vdso_time", "__vdso_time"},
    };
    const char *folder = new_folder();
    g_autofree char *script = g_strdup_printf("c='%s -shared -nostdlib'; $c \"$S/bounds.S\" -o "
                                              "program; $c -s \"$S/bounds.S\" -o stripped",
                                              compiler);
    if (!have(compiler) || !run(folder, script))
        return;
    g_autoptr(lp_binary) full = open_in(folder, "program");
    g_autoptr(lp_binary) stripped = open_in(folder, "stripped");
    REQUIRE(full && stripped);
    CHECK(lp_binary_has_symbols(full) && !lp_binary_has_symbols(stripped), "%s", compiler);
    g_autofree char *unknown =
        g_strdup_printf("[unknown 0x%" PRIx64 "]", address_of(folder, "private"));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t address = address_of(folder, cases[i].label);
        const char *wanted = cases[i].stripped ? cases[i].stripped : unknown;
        CHECK_TEXT(lp_binary_symbol(full, address), cases[i].full);
        CHECK_TEXT(lp_binary_symbol(stripped, address), wanted);
        CHECK_TEXT(lp_binary_place(stripped, address).function, wanted);
    }
}

static void code_never_borrows_a_name(void)
{
    check_bounds("gcc");
    check_bounds("aarch64-linux-gnu-gcc");
}

/* main() calls these and nothing else, in this order without optimisation. */
static void check_stubs(const char *command, const char *const wanted[3])
{
    const char *folder = new_folder();
    g_autofree char *objdump = binutil(command, "objdump");
    g_autofree char *script = g_strdup_printf(
        "%s -O0 \"$S/stubs.c\" -o program; %s --disassemble=main --no-show-raw-insn program |"
        "awk '$2 ~ /^(callq?|bl)$/ { print $3 }'",
        command, objdump);
    g_autofree char *output = output_of(folder, script);
    REQUIRE(output);
    g_auto(GStrv) targets = g_strsplit(g_strchomp(output), "\n", -1);
    g_autoptr(lp_binary) binary = open_in(folder, "program");
    REQUIRE(binary && g_strv_length(targets) == 3);
    for (size_t i = 0; i < 3; i++) {
        for (uint64_t within = 0; wanted[i] && within < 8; within += 4) {
            uint64_t address = g_ascii_strtoull(targets[i], NULL, 16) + within;
            const char *got = lp_binary_symbol(binary, address);
            CHECK(g_str_equal(got, wanted[i]), "%s: got %s, wanted %s", command, got, wanted[i]);
        }
    }
}

#define CROSS "aarch64-linux-gnu-gcc"
/* A cross compiler looks for its linker under its own prefix. */
#define CROSS_WITH(linker) "ln -s \"$(command -v ld." linker ")\" ld; " CROSS " -B."

static void stubs_are_named_after_their_callee(void)
{
    static const char *const variants[][2] = {
        {"gcc", "gcc"},
        {"gcc", "gcc -no-pie"},
        {"gcc", "gcc -Wl,-z,now"},
        {"gcc", "gcc -fcf-protection -Wl,-z,ibtplt"},
        {"gcc ld.gold", "gcc -fuse-ld=gold"},
        {"gcc ld.lld", "gcc -fuse-ld=lld"},
        {"gcc ld.lld", "gcc -fuse-ld=lld -Wl,-z,force-ibt"},
        {"gcc ld.mold", "gcc -fuse-ld=mold"},
        {CROSS, CROSS},
        {CROSS, CROSS " -no-pie -Wl,-z,force-bti,-z,pac-plt"},
        {CROSS, CROSS " -fuse-ld=gold"},
        {CROSS " ld.lld", CROSS_WITH("lld")},
        {CROSS " ld.mold", CROSS_WITH("mold")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++)
        if (have(variants[i][0]))
            check_stubs(variants[i][1], (const char *[]){"puts@plt", "picked@plt", "getenv@plt"});
    if (have("gcc"))
        check_stubs("gcc -static", (const char *[]){NULL, "picked@plt", "getenv"});
}

static void offsets_become_addresses(void)
{
    const char *folder = new_folder();
    if (!have("gcc") || !run(folder, "gcc -no-pie" C_INPUTS))
        return;
    uint64_t offset = number_from(
        folder, "objdump -dF program | sed -n 's/.*<main> (File Offset: \\(.*\\)):/\\1/p'");
    g_autoptr(lp_binary) binary = open_in(folder, "program");
    uint64_t address = 0;
    REQUIRE(binary && lp_binary_address(binary, offset, &address));
    CHECK_EQUAL(address, address_of(folder, "main"));
    CHECK(!lp_binary_address(binary, UINT64_MAX, &address), "an offset beyond the file");
}

static void build_ids(void)
{
    static const char *const cases[][2] = {
        {"gcc -Wl,--build-id=0x00ABCDEF12345678" C_INPUTS, "00abcdef12345678"},
        {"gcc -Wl,--build-id=none" C_INPUTS, NULL},
        {"echo text > program", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases) && have("gcc"); i++) {
        const char *folder = new_folder();
        REQUIRE(run(folder, cases[i][0]));
        g_autofree char *path = g_build_filename(folder, "program", NULL);
        int fd = open(path, O_RDONLY);
        g_autofree char *id = lp_elf_build_id(fd);
        CHECK_TEXT(id, cases[i][1]);
        CHECK(close(fd) == 0, "the descriptor was closed");
    }
}

TEST_MAIN(TEST(code_never_borrows_a_name), TEST(stubs_are_named_after_their_callee),
          TEST(offsets_become_addresses), TEST(build_ids))
