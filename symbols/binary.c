#include "symbols/binary.h"

#include "symbols/base/demangle.h"
#include "symbols/code/array_questions.h"
#include "symbols/code/flow.h"
#include "symbols/code/loop_lines.h"
#include "symbols/code/loop_widths.h"
#include "symbols/code/routines.h"
#include "symbols/dwarf/debug_files.h"
#include "symbols/dwarf/dwarf_file.h"
#include "symbols/dwarf/lookups.h"
#include "symbols/dwarf/trim.h"
#include "symbols/dwarf/units.h"
#include "symbols/elf/mpi_calls.h"
#include "symbols/elf/symtab.h"
#include "symbols/elf/variables.h"

struct lp_binary {
    Elf *elf;
    unsigned lacks;
    char *kept_dir;
    lp_search *search;
    lp_symtab *symtab; /* these are NULL until a question needs them */
    lp_lookups *lookups;
    lp_routines *routines;
    lp_variables *variables;
    lp_mpi_calls *mpi_calls;
    lp_build_times build_times;
};

lp_binary *lp_binary_open(const lp_binary_options *options, GError **error)
{
    Elf *elf = lp_elf_open(options->path, error);
    if (!elf)
        return NULL;
    lp_binary *binary = g_new0(lp_binary, 1);
    binary->elf = elf;
    binary->kept_dir = g_strdup(options->kept_dir);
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
    lp_lookups_close(binary->lookups);
    lp_variables_free(binary->variables);
    lp_mpi_calls_free(binary->mpi_calls);
    lp_symtab_free(binary->symtab);
    lp_search_free(binary->search);
    elf_end(binary->elf);
    g_free(binary->kept_dir);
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

/* The symbols and the debug information each fill gaps of the other. */
static lp_definition_finder find_definition;
static lp_remnant_test is_remnant;
static lp_symbol_finder find_symbol;

static lp_symtab *symtab_of(lp_binary *binary)
{
    if (!binary->symtab) {
        lp_fold_evidence evidence = {lp_search_symbols(binary->search), find_definition, is_remnant,
                                     binary};
        binary->symtab = lp_symtab_read(binary->elf, &evidence);
    }
    return binary->symtab;
}

static lp_lookups *lookups_of(lp_binary *binary)
{
    if (!binary->lookups)
        binary->lookups = lp_lookups_open(binary->search, binary->kept_dir, find_symbol, binary);
    return binary->lookups;
}

static lp_units *units_of(lp_binary *binary)
{
    return lp_lookups_units(lookups_of(binary));
}

static lp_place described_place(lp_binary *binary, uint64_t address, unsigned steps)
{
    lp_dwarf_question question = {.asks = LP_ASKS_PLACE, .address = address, .number = steps};
    return lp_lookups_ask(lookups_of(binary), question).place;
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

static lp_definition find_definition(uint64_t address, const char *function, void *binary)
{
    lp_dwarf_question question = {.asks = LP_ASKS_DEFINITION, .address = address, .name = function};
    return (lp_definition)lp_lookups_ask(lookups_of(binary), question).verdict;
}

static gboolean is_remnant(uint64_t address, uint64_t target, void *binary)
{
    lp_dwarf_question question = {.asks = LP_ASKS_REMNANT, .address = address, .number = target};
    return lp_lookups_ask(lookups_of(binary), question).verdict != 0;
}

static const char *find_symbol(uint64_t address, void *binary)
{
    lp_symbol_names names = names_at(binary, address);
    return names.is_folded ? NULL : names.function;
}

static const char *mpi_call_of(lp_binary *binary, const char *function)
{
    if (!binary->mpi_calls)
        binary->mpi_calls = lp_mpi_calls_new(binary->elf, lp_search_symbols(binary->search));
    return lp_mpi_calls_find(binary->mpi_calls, function);
}

/* The name to show, given the one that the debug information has, or NULL. It knows only one of
 * several folded functions. */
static const char *shown_function(lp_binary *binary, uint64_t address, const char *described,
                                  gboolean is_inlined)
{
    lp_symbol_names names = names_at(binary, address);
    const char *function = described;
    if (!described || (names.is_folded && !is_inlined))
        function = names.function;

    const char *call = mpi_call_of(binary, function);
    return call ? call : function;
}

const char *lp_binary_mpi_call(lp_binary *binary, uint64_t address)
{
    return mpi_call_of(binary, names_at(binary, address).function);
}

gboolean lp_binary_defines(lp_binary *binary, const char *const *patterns, uint64_t *address)
{
    return lp_elf_defines(binary->elf, lp_search_symbols(binary->search), patterns, address);
}

const char *lp_binary_symbol(lp_binary *binary, uint64_t address)
{
    return names_at(binary, address).symbol;
}

gboolean lp_binary_starts_function(lp_binary *binary, uint64_t address)
{
    lp_span hot = lp_symtab_extent(symtab_of(binary), address).hot;
    return hot.end && hot.start == address;
}

uint64_t lp_binary_function_entry(lp_binary *binary, uint64_t address)
{
    return lp_symtab_extent(symtab_of(binary), address).hot.start;
}

GArray *lp_binary_outlined_bodies(lp_binary *binary)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    lp_named_piece piece;

    for (size_t i = 0; lp_symtab_piece(symtab_of(binary), i, &piece); i++)
        if (lp_name_is_outlined(piece.raw_name) && piece.extent.hot.start)
            g_array_append_val(entries, piece.extent.hot.start);
    return entries;
}

const char *lp_binary_variable(lp_binary *binary, uint64_t address)
{
    if (!binary->variables)
        binary->variables = lp_variables_read(binary->elf, lp_search_symbols(binary->search));
    return lp_variables_find(binary->variables, address);
}

static const char *array_name(lp_binary *binary, lp_array_question_kind kind, uint64_t address,
                              lp_register reg, int64_t offset)
{
    lp_array_question question = {.kind = kind, .address = address, .offset = offset};

    if (!lp_array_question_set_register(&question, binary->elf, reg))
        return NULL;
    return lp_units_array_name(units_of(binary), &question);
}

const char *lp_binary_variable_in_register(lp_binary *binary, uint64_t address, lp_register reg)
{
    return array_name(binary, LP_ASK_VARIABLE, address, reg, 0);
}

const char *lp_binary_member_at(lp_binary *binary, uint64_t address, lp_register reg,
                                int64_t offset)
{
    return array_name(binary, LP_ASK_MEMBER, address, reg, offset);
}

const char *lp_binary_variable_in_frame(lp_binary *binary, uint64_t address, lp_register reg,
                                        int64_t offset)
{
    return array_name(binary, LP_ASK_FRAME, address, reg, offset);
}

lp_build_facts lp_binary_build_facts(lp_binary *binary, uint64_t address)
{
    return lp_units_build_facts(units_of(binary), address);
}

lp_place lp_binary_place(lp_binary *binary, uint64_t address)
{
    return lp_binary_outer_place(binary, address, 0);
}

lp_place lp_binary_outer_place(lp_binary *binary, uint64_t address, unsigned steps)
{
    lp_place place = described_place(binary, address, steps);

    /* A unit may have only the lines. Its file then tells apart static functions of one name. */
    if (!place.function && place.file) {
        uint64_t start = names_at(binary, address).start;
        place.function_file = described_place(binary, start, G_MAXUINT).file;
    }

    place.function = shown_function(binary, address, place.function, place.is_inlined);
    return place;
}

gboolean lp_binary_has_kept_places(lp_binary *binary)
{
    return lp_lookups_spare_dwarf(lookups_of(binary));
}

GBytes *lp_binary_lookups_to_keep(lp_binary *binary, const char **kept_name)
{
    return binary->lookups ? lp_lookups_to_keep(binary->lookups, kept_name) : NULL;
}

static const char *function_of_loop(lp_binary *binary, const lp_loop *loop)
{
    const char *outermost = lp_units_place(units_of(binary), loop->start, G_MAXUINT).function;
    return shown_function(binary, loop->start, loop->function, loop->function != outermost);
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

gboolean lp_binary_has_sections(lp_binary *binary)
{
    return lp_elf_next_section(binary->elf, &(lp_section){0});
}

const char *lp_binary_missing_file(lp_binary *binary)
{
    return lp_search_missing(binary->search);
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
        loop->function = function_of_loop(binary, loop);
    }
}

gboolean lp_binary_write_text(lp_binary *binary, const lp_routine *routine, GError **error)
{
    return lp_routines_write_text(routines_of(binary), (lp_routine *)routine, error);
}
