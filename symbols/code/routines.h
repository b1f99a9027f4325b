/* The functions of one binary that have been disassembled, or soon will be. */
#pragma once

#include "symbols/code/code_source.h"
#include "symbols/code/routine.h"

typedef struct lp_routines lp_routines;

/* Both must outlive the result. */
lp_routines *lp_routines_new(Elf *elf, lp_symtab *symtab);

/* The same without a whole file in memory. These routines get no text. */
lp_routines *lp_routines_from(const lp_code_source *source);
void lp_routines_free(lp_routines *routines);

/* As the functions of these names in symbols/binary.h. */
void lp_routines_expect(lp_routines *routines, uint64_t address);
void lp_routines_decode_expected(lp_routines *routines);
gboolean lp_routines_write_text(lp_routines *routines, lp_routine *routine, GError **error);

/* As lp_binary_routine(). */
const lp_routine *lp_routines_find(lp_routines *routines, uint64_t address, GError **error);
