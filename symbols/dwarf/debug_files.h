/* Finds the files that hold a binary's debug information, and remembers which ones to keep.
 * Each is checked against the identity that the binary states, so a stale one is never used. */
#pragma once

#include "symbols/base/locations.h"
#include "symbols/elf/elf_file.h"

typedef struct lp_search lp_search;

/* `root` is the system's folder of debug files. `binary` must outlive the search, which owns every
 * file that it returns. */
lp_search *lp_search_new(Elf *binary, const lp_binary_options *options, const char *root);
void lp_search_free(lp_search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_search, lp_search_free)

/* The binary if it has a .symtab, else its debug file if that has one, else the binary. */
Elf *lp_search_symbols(lp_search *search);

/* The binary or its debug file, whichever has DWARF; or NULL. */
Elf *lp_search_dwarf(lp_search *search);

/* The file of common entries that dwz has moved out of `debug`, or NULL. */
Elf *lp_search_dwz(lp_search *search, Elf *debug);

/* The .dwo file that holds the unit `id`, or NULL. `directory` is the compiler's, or NULL. */
Elf *lp_search_dwo(lp_search *search, const char *directory, const char *name, uint64_t id);

gboolean lp_search_has_sought_dwo(const lp_search *search);

/* See lp_binary_debug_files(). */
const GPtrArray *lp_search_unkept(lp_search *search);

/* Whether the only debug file found so far is a copy that has given up its DWARF. */
gboolean lp_search_lacks_dwarf(const lp_search *search);

/* See lp_binary_missing_file(). */
const char *lp_search_missing(const lp_search *search);
