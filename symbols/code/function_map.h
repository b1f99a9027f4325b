/* Where a binary's functions are, without their names, in 12 bytes each. It gives the extents of
 * symbols/elf/symtab.h, for a tenth of the memory. Any thread may read it. */
#pragma once

#include "symbols/elf/symtab.h"

typedef struct lp_function_map lp_function_map;

/* The map as bytes, which another process of this program can take over; or NULL. Of a binary with
 * too many symbols it reads only .eh_frame, as if it were stripped. It seeks no debug file. */
GBytes *lp_function_map_encode(Elf *elf);

/* Keeps a reference to the bytes. NULL if they are not whole. */
lp_function_map *lp_function_map_new(GBytes *bytes);
void lp_function_map_free(lp_function_map *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_function_map, lp_function_map_free)

size_t lp_function_map_bytes(const lp_function_map *map);

/* As lp_elf_machine(), and as lp_elf_translate() for the segments of code. */
unsigned lp_function_map_machine(const lp_function_map *map);
gboolean lp_function_map_translate(const lp_function_map *map, uint64_t given, gboolean is_offset,
                                   uint64_t *other);

/* As lp_symtab_extent(), and as lp_symbol_may_return() for the symbol at an address. */
lp_extent lp_function_map_extent(const lp_function_map *map, uint64_t address);
gboolean lp_function_map_may_return(const lp_function_map *map, uint64_t callee);
