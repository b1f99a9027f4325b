#include "symbols/binary.h"

#include "symbols/code/flow.h"
#include "symbols/code/loop_lines.h"
#include "symbols/code/loop_widths.h"
#include "symbols/code/routines.h"
#include "symbols/dwarf/debug_files.h"
#include "symbols/dwarf/dwarf_file.h"
#include "symbols/dwarf/trim.h"
#include "symbols/dwarf/units.h"
#include "symbols/elf/symtab.h"
#include "symbols/elf/variables.h"

struct lp_binary {
    Elf *elf;
    unsigned lacks;
    lp_search *search;
    lp_symtab *symtab; /* these are NULL until a question needs them */
    lp_units *units;
    lp_routines *routines;
    lp_variables *variables;
    lp_build_times build_times;
};

lp_binary *lp_binary_open(const lp_binary_options *options, GError **error)
{
    Elf *elf = lp_elf_open(options->path, error);
    if (!elf)
        return NULL;
    lp_binary *binary = g_new0(lp_binary, 1);
    binary->elf = elf;
    binary->lacks = lp_trim_lacks(elf);
    binary->search = lp_search_new(elf, options, "/usr/lib/debug");
    return binary;
}

void lp_binary_close(lp_binary *binary)
{
    if (!binary)
        return;
    lp_build_times_clear(&binary->build_times);
    lp_routines_free(binary->routines);
    lp_units_close(binary->units);
    lp_variables_free(binary->variables);
    lp_symtab_free(binary->symtab);
    lp_search_free(binary->search);
    elf_end(binary->elf);
    g_free(binary);
}

gboolean lp_binary_address(lp_binary *binary, uint64_t offset, uint64_t *address)
{
    return lp_elf_translate(binary->elf, offset, TRUE, address);
}

gboolean lp_binary_offset(lp_binary *binary, uint64_t address, uint64_t *offset)
{
    return lp_elf_translate(binary->elf, address, FALSE, offset);
}

static lp_symtab *symtab_of(lp_binary *binary)
{
    if (!binary->symtab)
        binary->symtab = lp_symtab_read(binary->elf, lp_search_symbols(binary->search));
    return binary->symtab;
}

static lp_units *units_of(lp_binary *binary)
{
    if (!binary->units)
        binary->units = lp_units_open(binary->search);
    return binary->units;
}

static lp_routines *routines_of(lp_binary *binary)
{
    if (!binary->routines)
        binary->routines = lp_routines_new(binary->elf, symtab_of(binary));
    return binary->routines;
}

static lp_symbol_names names_at(lp_binary *binary, uint64_t address)
{
    return lp_symtab_find(symtab_of(binary), address);
}

const char *lp_binary_symbol(lp_binary *binary, uint64_t address)
{
    return names_at(binary, address).symbol;
}

const char *lp_binary_variable(lp_binary *binary, uint64_t address)
{
    if (!binary->variables)
        binary->variables = lp_variables_read(binary->elf, lp_search_symbols(binary->search));
    return lp_variables_find(binary->variables, address);
}

lp_place lp_binary_place(lp_binary *binary, uint64_t address)
{
    return lp_binary_outer_place(binary, address, 0);
}

lp_place lp_binary_outer_place(lp_binary *binary, uint64_t address, unsigned steps)
{
    lp_place place = lp_units_place(units_of(binary), address, steps);
    if (!place.function)
        place.function = names_at(binary, address).function;
    return place;
}

GArray *lp_binary_source_facts(lp_binary *binary, const char *path)
{
    return lp_units_source_facts(units_of(binary), path);
}

uint64_t lp_binary_build_time_ns(lp_binary *binary, const lp_dated_binary *recorded,
                                 const char *directory)
{
    return lp_build_time_ns(&binary->build_times, recorded, directory);
}

void lp_binary_each_source(lp_binary *binary, lp_source_visitor *visit, void *data)
{
    enum { MOST_UNPACKED_BYTES = 256 << 20 };
    Elf *dwarf = lp_search_dwarf(binary->search);
    if (dwarf && lp_dwarf_file_unpacked_bytes(dwarf) <= MOST_UNPACKED_BYTES)
        lp_units_each_source(units_of(binary), visit, data);
}

gboolean lp_binary_has_symbols(lp_binary *binary)
{
    return lp_elf_section_of_type(lp_search_symbols(binary->search), SHT_SYMTAB) != NULL;
}

unsigned lp_binary_lacks(lp_binary *binary)
{
    return binary->lacks | (lp_search_lacks_dwarf(binary->search) ? LP_PART_DWARF : 0);
}

const GPtrArray *lp_binary_debug_files(lp_binary *binary)
{
    return lp_search_unkept(binary->search);
}

void lp_binary_expect(lp_binary *binary, uint64_t address)
{
    lp_routines_expect(routines_of(binary), address);
}

void lp_binary_decode_expected(lp_binary *binary)
{
    if (binary->routines)
        lp_routines_decode_expected(binary->routines);
}

const lp_routine *lp_binary_routine(lp_binary *binary, uint64_t address, GError **error)
{
    return lp_routines_find(routines_of(binary), address, error);
}

void lp_binary_place_loops(lp_binary *binary, const lp_routine *routine)
{
    if (routine->loops)
        return;

    lp_flow_find_loops((lp_routine *)routine);
    lp_loops_find_widths(routine);
    for (unsigned i = 0; i < routine->loops->len; i++) {
        lp_loop *loop = routine->loops->pdata[i];

        lp_loop_find_lines(loop, routine, units_of(binary));
        if (!loop->function)
            loop->function = names_at(binary, loop->start).function;
    }
}

gboolean lp_binary_write_text(lp_binary *binary, const lp_routine *routine, GError **error)
{
    return lp_routines_write_text(routines_of(binary), (lp_routine *)routine, error);
}
