/* Where a variable is at one instruction. libdw could tell, but only if it unpacked the lists for
 * every report, and not for the units that symbols/dwarf/split.h joins. */
#pragma once

#include "symbols/dwarf/dwarf_file.h"

/* What it takes to read the lists of one unit. */
typedef struct {
    lp_dwarf_file *file; /* that holds its entries: the .dwo of a split unit */
    gboolean is_split;
    Dwarf_Half version;
    uint8_t address_size, offset_size;
    uint64_t base;       /* what addresses in lists count from */
    uint64_t index_base; /* where its table of lists is in their section */
    lp_cursor addresses; /* its part of .debug_addr */
} lp_location_lists;

/* `root` is a unit of `file`, and `dwo` has its other half, or is NULL. */
lp_location_lists lp_location_lists_of(lp_dwarf_file *file, Dwarf_Die *root, lp_dwarf_file *dwo);

/* The DWARF expression that an attribute such as DW_AT_location has at an address; or nothing. */
lp_cursor lp_location_at(const lp_location_lists *lists, Dwarf_Die *die, unsigned attribute,
                         uint64_t address);
