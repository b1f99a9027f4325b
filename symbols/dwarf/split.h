/* The half of a unit that -gsplit-dwarf leaves in a .dwo file.
 *
 * libdw joins the halves only if it finds the file itself, under the name that the compiler wrote.
 * A recording's copy has another name, so the join is made here: it concerns only addresses, which
 * the .dwo gives as indexes into the binary's table. */
#pragma once

#include "symbols/base/spans.h"
#include "symbols/dwarf/debug_files.h"
#include "symbols/dwarf/dwarf_file.h"

typedef struct lp_split lp_split;

/* NULL if `skeleton`, a unit of `file`, is not split or its .dwo is not found. */
lp_split *lp_split_open(const lp_dwarf_file *file, Dwarf_Die *skeleton, lp_search *search);
void lp_split_close(lp_split *split);

Dwarf_Die *lp_split_root(lp_split *split);
lp_dwarf_file *lp_split_file(lp_split *split);

/* Appends the address ranges of one of its entries to an array of lp_span. */
void lp_split_ranges(const lp_split *split, Dwarf_Die *die, GArray *ranges);
