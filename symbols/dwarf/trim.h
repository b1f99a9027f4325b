/* A smaller copy of an ELF file, with only some of its parts.
 *
 * It has all program headers and section headers, so offsets, addresses and section numbers mean
 * what they did. The sections that are left out become SHT_NOBITS, as in a debug file. */
#pragma once

#include "symbols/elf/elf_file.h"

enum {
    LP_PART_SYMBOLS = 1, /* with the build ID, the debug links, .eh_frame and the PLT */
    LP_PART_CODE = 2,
    LP_PART_DWARF = 4,     /* the sections that give names and lines */
    LP_PART_LOCATIONS = 8, /* of variables, by which the arrays of loops are named */
    LP_PART_REST = 16,     /* what no report reads: data, embedded files, macros */
    LP_WHOLE_FILE = 31,
};

typedef struct lp_trim lp_trim;

/* Reads the headers of an open file, which stays the caller's. It maps nothing, so the file may
 * shrink meanwhile. One that has no sections, or another word size or byte order than ours, can
 * only be had whole. */
lp_trim *lp_trim_open(int fd);
void lp_trim_close(lp_trim *trim);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_trim, lp_trim_close)

/* If the debug information holds the text of the sources, no copy will have it, whatever parts are
 * asked for. Returns whether that is so. This does map the file. */
gboolean lp_trim_withhold_source(lp_trim *trim);

/* Of the copy with these parts. With none it is empty, and with LP_PART_REST the file as it is. */
uint64_t lp_trim_size(const lp_trim *trim, unsigned parts);

/* Whether the file has DWARF, or links to a debug file. */
gboolean lp_trim_leads_to_dwarf(const lp_trim *trim);

typedef gboolean lp_range_copier(int from, uint64_t from_offset, int to, uint64_t to_offset,
                                 uint64_t size);

/* Into an empty file. A failure sets errno. */
gboolean lp_trim_write(const lp_trim *trim, unsigned parts, int to, lp_range_copier *copy);

/* Which of LP_PART_CODE and LP_PART_DWARF a copy has given up. Ask before its DWARF is opened. */
unsigned lp_trim_lacks(Elf *copy);

/* Such as "the debug information", for bits that are not 0. */
const char *lp_trim_parts_text(unsigned parts);
