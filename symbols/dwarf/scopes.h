/* The functions of one unit, inlined or not, by address. */
#pragma once

#include "symbols/dwarf/split.h"

typedef struct lp_scopes lp_scopes;

/* Lists the unit's functions; the body of each is walked when a search first needs it. `split` is
 * the half that `root` lies in, or NULL. Code below `code_start` was discarded by the linker. */
lp_scopes *lp_scopes_read(Dwarf_Die *root, const lp_split *split, uint64_t code_start);
void lp_scopes_free(lp_scopes *scopes);

typedef struct {
    Dwarf_Die die;  /* an inlined one holds the file and line of its call */
    int caller;     /* the index of the scope that it is inlined into, or -1 */
    uint64_t start; /* of its first range of code */
    /* The caller's to fill in, since they are asked for at every address: */
    const void *function;
    const char *call_file;
    unsigned call_line;
} lp_scope;

/* The innermost function at an address, or NULL. Valid until the next call. */
lp_scope *lp_scopes_find(lp_scopes *scopes, uint64_t address);

/* Walks every body. An array of lp_scope, which then stay where they are. */
GArray *lp_scopes_all(lp_scopes *scopes);

/* The scope that one is inlined into, or NULL. */
lp_scope *lp_scopes_caller(lp_scopes *scopes, const lp_scope *scope);

/* Whether the code of one of the unit's entries, such as a lexical block, includes an address. */
gboolean lp_scopes_covers(lp_scopes *scopes, Dwarf_Die *die, uint64_t address);
