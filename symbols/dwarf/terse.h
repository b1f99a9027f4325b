/* Units of -g1 and -gline-tables-only. Their functions have bare names such as "operator()",
 * without scope or parameters, and from Clang without a file or a line. */
#pragma once

#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/scopes.h"

gboolean lp_unit_is_terse(Dwarf_Die *root);

/* What the code of a unit's functions tells of them. */
typedef struct lp_terse lp_terse;

/* `lines` are the unit's. This walks every body, so no earlier lp_scope stays valid. */
lp_terse *lp_terse_read(lp_scopes *scopes, lp_lines *lines);
void lp_terse_free(lp_terse *terse);

/* The file of a function's code, or NULL. */
const char *lp_terse_file(const lp_terse *terse, Dwarf_Die *die);

/* The function that the symbol table has at an address; NULL if none, or several. */
typedef const char *lp_symbol_finder(uint64_t address, void *data);

/* A name that tells a C++ function from the others of its unit: that of its symbol if it has one,
 * or else one with its line. NULL if lp_function_name() does so already. The caller frees it. */
char *lp_terse_name(const lp_terse *terse, Dwarf_Die *die, lp_symbol_finder *find_symbol,
                    void *data);
