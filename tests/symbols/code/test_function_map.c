/* The recorder's map of functions must say what the symbol table tells a report. */
#include "symbols/code/code_source.h"
#include "symbols/code/function_map.h"
#include "tests/unit.h"

#include <dlfcn.h>
#include <stdlib.h>

/* A function with a cold part. */
__asm__(".text\n.p2align 2\n"
        ".type parted.cold, %function\nparted.cold: nop\nret\n.size parted.cold, . - parted.cold\n"
        ".type parted, %function\nparted: nop\nret\n.size parted, . - parted");

typedef struct {
    unsigned differing, with_cold_part, without_name, never_returning;
} census;

static gboolean is_same(lp_span a, lp_span b)
{
    return a.start == b.start && a.end == b.end;
}

static census compare(const char *path)
{
    g_autoptr(Elf) elf = lp_elf_open(path, NULL);
    g_autoptr(GBytes) bytes = lp_function_map_encode(elf);
    g_autoptr(lp_function_map) map = lp_function_map_new(bytes);
    lp_symtab *symtab = lp_symtab_read(elf, &(lp_fold_evidence){.named = elf});
    census found = {0};

    uint64_t address = lp_elf_code_start(elf);
    for (uint64_t offset = 0; lp_function_map_translate(map, address, FALSE, &offset);
         address += 3) {
        lp_extent wanted = lp_symtab_extent(symtab, address);
        lp_extent got = lp_function_map_extent(map, address);
        const char *name = lp_symtab_raw_name(symtab, address);
        gboolean returns = lp_function_map_may_return(map, address);
        uint64_t back = 0;

        found.differing += !is_same(got.hot, wanted.hot) || !is_same(got.cold, wanted.cold);
        found.differing += !lp_elf_translate(elf, offset, TRUE, &back) || back != address;
        if (!returns || address == got.hot.start)
            found.differing += returns != lp_symbol_may_return(name);

        found.with_cold_part += got.cold.end != 0;
        found.without_name += got.hot.end && !*name;
        found.never_returning += !returns;
    }
    lp_symtab_free(symtab);
    return found;
}

static void agrees_with_a_full_symbol_table(void)
{
    census found = compare("/proc/self/exe");
    CHECK_EQUAL(found.differing, 0);
    CHECK(found.with_cold_part > 0, "no cold part was met");
}

static void agrees_with_a_stripped_library(void)
{
    Dl_info libc;
    REQUIRE(dladdr((void *)abort, &libc));

    census found = compare(libc.dli_fname);
    CHECK_EQUAL(found.differing, 0);
    CHECK(found.without_name > 0 && found.never_returning > 0, "too little was met");
}

static void part_of_a_map_is_none(void)
{
    g_autoptr(Elf) elf = lp_elf_open("/proc/self/exe", NULL);
    g_autoptr(GBytes) whole = lp_function_map_encode(elf);
    const size_t sizes[] = {0, 8, g_bytes_get_size(whole) - 12};

    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(GBytes) part = g_bytes_new_from_bytes(whole, 0, sizes[i]);
        g_autoptr(lp_function_map) map = lp_function_map_new(part);
        CHECK(!map, "%zu bytes were taken for a map", sizes[i]);
    }
}

TEST_MAIN(TEST(agrees_with_a_full_symbol_table), TEST(agrees_with_a_stripped_library),
          TEST(part_of_a_map_is_none))
