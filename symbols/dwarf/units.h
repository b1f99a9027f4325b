/* A binary's compilation units by address, each read when an address first falls into it. */
#pragma once

#include "symbols/base/build_facts.h"
#include "symbols/base/landmarks.h"
#include "symbols/base/place.h"
#include "symbols/dwarf/arrays.h"
#include "symbols/dwarf/debug_files.h"
#include "symbols/dwarf/terse.h"
#include "symbols/elf/folding.h"

typedef struct lp_units lp_units;

/* Never NULL: without readable DWARF there are no units. `search` must outlive the result.
 * `find_symbol` is asked, with `data`, for the names that a unit leaves out. */
lp_units *lp_units_open(lp_search *search, lp_symbol_finder *find_symbol, void *data);
void lp_units_close(lp_units *units);

/* What DWARF knows of an address, as in lp_binary_outer_place; `function` too may be NULL. */
lp_place lp_units_place(lp_units *units, uint64_t address, unsigned steps);

/* Whether the source defines a function of that linkage name, whose symbol is at an address. A
 * folded function has lost its code, so this may have to look through all units. */
lp_definition lp_units_definition(lp_units *units, uint64_t address, const char *name);

/* As lp_remnant_test. GCC describes the code of every function that it has not folded. */
gboolean lp_units_is_remnant(lp_units *units, uint64_t address, uint64_t target);

/* See lp_binary_build_facts(). */
lp_build_facts lp_units_build_facts(lp_units *units, uint64_t address);

/* As lp_array_name(), in all functions at the address: the user's before those of libraries'
 * headers, and the innermost first. */
const char *lp_units_array_name(lp_units *units, const lp_array_question *question);

/* See lp_binary_source_facts() and lp_binary_each_source(). */
GArray *lp_units_source_facts(lp_units *units, const char *path);
void lp_units_each_source(lp_units *units, lp_source_visitor *visit, void *data);

typedef struct {
    const void *scope; /* the same within one copy of a function, inlined or not */
    const char *function, *file;
    unsigned line; /* of the code itself in the last frame, of the call in the others */
} lp_source_frame;

/* Sets an array of lp_source_frame to the functions at an address, from the outermost one inwards.
 */
void lp_units_frames(lp_units *units, uint64_t address, GArray *frames);
