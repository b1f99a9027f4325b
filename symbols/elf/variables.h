/* Which global or static variable holds an address. */
#pragma once

#include "symbols/elf/elf_file.h"

typedef struct lp_variables lp_variables;

/* The files are as for lp_symtab_read(). */
lp_variables *lp_variables_read(Elf *elf, Elf *named);
void lp_variables_free(lp_variables *variables);

/* Demangled, and valid as long as the table; or NULL. */
const char *lp_variables_find(lp_variables *variables, uint64_t address);
