/* Small questions about one debugging information entry (DIE). */
#pragma once

#include "symbols/dwarf/dwarf_file.h"

/* Deeper nesting than this is taken for corruption. */
enum { LP_DIE_MAX_DEPTH = 256 };

/* Runs the statement that follows with `child`, a Dwarf_Die, set to each child of `parent`. */
#define LP_EACH_CHILD(parent, child)                                                               \
    for (int end_ = dwarf_child(parent, &(child)); !end_;                                          \
         end_ = dwarf_siblingof(&(child), &(child)))

/* These three also look in the entries that this one is an instance or the definition of. */
const char *lp_die_string(Dwarf_Die *die, unsigned attribute);
uint64_t lp_die_number(Dwarf_Die *die, unsigned attribute); /* 0 if absent */
gboolean lp_die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);

/* The type of an entry, without typedefs and qualifiers. `type` may be `die`. */
gboolean lp_die_type(Dwarf_Die *die, Dwarf_Die *type);

/* The entry at the end of the chain of abstract origins and specifications: the one that stands
 * in its namespace or class, and that all copies of a function share. */
Dwarf_Die lp_die_declaration(Dwarf_Die *die);

/* The nearest entry around this one, lexical blocks aside. FALSE at the top of a unit. It searches
 * from the unit's root, so it is for the few entries that get a name. */
gboolean lp_die_parent(Dwarf_Die *die, Dwarf_Die *parent);

/* Of any standard. */
gboolean lp_unit_is_fortran(Dwarf_Die *root);

/* Whether GCC has made it while linking, with -flto. Its functions are declared in other units. */
gboolean lp_unit_is_linked(Dwarf_Die *root);

/* Or by another tool of GNU, such as the assembler. */
gboolean lp_unit_is_by_gcc(Dwarf_Die *root);
