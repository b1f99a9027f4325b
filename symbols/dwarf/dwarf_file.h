/* One ELF file's DWARF: libdw's handle, and the sections that are parsed without it. */
#pragma once

#include "symbols/elf/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

typedef struct {
    Dwarf *dwarf;
    GBytes *image; /* of the sections once unpacked, like `copy`; or NULL */
    Elf *copy;
    lp_cursor info, line, line_str, str, addr, ranges, rnglists;
} lp_dwarf_file;

/* Whether it is one of the debug sections that reports read, and that copies therefore keep. */
gboolean lp_dwarf_file_needs(const char *section_name);

/* Whether the file has a .debug_info section, readable or not. */
gboolean lp_dwarf_file_present(Elf *elf);

/* The memory that its compressed sections will take. */
uint64_t lp_dwarf_file_unpacked_bytes(Elf *elf);

/* NULL if `elf` is NULL or libdw cannot read it. `elf` must outlive the result, and loses the
 * sections that names and lines do not need, the link to its dwz file among them. */
lp_dwarf_file *lp_dwarf_file_open(Elf *elf);
void lp_dwarf_file_close(lp_dwarf_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_dwarf_file, lp_dwarf_file_close)

/* Finds the root of the unit with this ID in a .dwo file. */
gboolean lp_dwarf_file_split_unit(lp_dwarf_file *file, uint64_t id, Dwarf_Die *unit);
