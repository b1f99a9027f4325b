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

    /* The locations of variables, which are unpacked only for lp_dwarf_file_locations(). */
    Elf *original;
    gboolean has_read_locations;
    GBytes *locations_image;
    Elf *locations_copy;
    lp_cursor loc, loclists;
} lp_dwarf_file;

/* Whether it is one of the debug sections that give names and lines. */
gboolean lp_dwarf_file_needs(const char *section_name);

/* Whether it is one that says where variables are. */
gboolean lp_dwarf_file_locates(const char *section_name);

/* Whether the file has a .debug_info section, readable or not. */
gboolean lp_dwarf_file_present(Elf *elf);

/* The memory that its compressed sections will take. */
uint64_t lp_dwarf_file_unpacked_bytes(Elf *elf);

/* NULL if `elf` is NULL or libdw cannot read it. `elf` must outlive the result, and loses the
 * sections that no report needs, the link to its dwz file among them. */
lp_dwarf_file *lp_dwarf_file_open(Elf *elf);
void lp_dwarf_file_close(lp_dwarf_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_dwarf_file, lp_dwarf_file_close)

/* The section of location lists for units of a DWARF version. It may be empty. */
lp_cursor lp_dwarf_file_locations(lp_dwarf_file *file, unsigned version);

/* Finds the root of the unit with this ID in a .dwo file. */
gboolean lp_dwarf_file_split_unit(lp_dwarf_file *file, uint64_t id, Dwarf_Die *unit);
