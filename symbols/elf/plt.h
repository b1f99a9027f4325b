/* Code that only jumps elsewhere, decoded for x86-64 and AArch64. */
#pragma once

#include "symbols/elf/elf_file.h"

typedef struct {
    uint64_t start, end;
    const char *target; /* the symbol that it calls, owned by the ELF file; or NULL, and then… */
    uint64_t resolver;  /* …the address of the IFUNC resolver that fills its slot */
} lp_stub;

/* The stubs of every procedure linkage table, as an array of lp_stub. One may reach into the next,
 * which then takes precedence. */
GArray *lp_stubs_read(Elf *elf);

/* Whether the function at an address begins with an unconditional direct jump, and where to. */
gboolean lp_stubs_jump_target(Elf *elf, uint64_t address, uint64_t *target);
