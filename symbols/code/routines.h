/* The functions of one binary that have been disassembled, or soon will be. */
#pragma once

#include "symbols/code/routine.h"
#include "symbols/elf/symtab.h"

typedef struct lp_routines lp_routines;

/* Both must outlive the result. */
lp_routines *lp_routines_new(Elf *elf, lp_symtab *symtab);
void lp_routines_free(lp_routines *routines);

/* As lp_binary_expect() and lp_binary_routine(). */
void lp_routines_expect(lp_routines *routines, uint64_t address);
const lp_routine *lp_routines_find(lp_routines *routines, uint64_t address, GError **error);
