/* One unit's line table, DWARF 2 to 5.
 *
 * libdw's reader sorts all sequences into one list, where the rows of discarded functions mix with
 * those of real code at low addresses. It also decodes every row when asked for one file name. */
#pragma once

#include "symbols/dwarf/dwarf_file.h"

typedef struct lp_lines lp_lines;

/* Reads the header of the table at `offset`; an unreadable table is empty. `directory` is the
 * compiler's, or NULL. Sequences that begin below `code_start` are ignored. */
lp_lines *lp_lines_open(const lp_dwarf_file *file, uint64_t offset, const char *directory,
                        uint64_t code_start);
void lp_lines_close(lp_lines *lines);

/* Whether any table of the file holds the text of its sources, as after -gembed-source. */
gboolean lp_lines_embed_source(const lp_dwarf_file *file);

/* The normalised path of a file number, owned by the table; or NULL. */
const char *lp_lines_file(lp_lines *lines, uint64_t number);

/* The first number that no file has. */
size_t lp_lines_file_count(const lp_lines *lines);

/* The checksum of the text of a file below that count, or NULL. */
const uint8_t *lp_lines_md5(const lp_lines *lines, uint64_t number);

/* Visits every row, also of discarded functions. `path` may be NULL, and the numbers 0. */
typedef void lp_row_visitor(const char *path, unsigned line, unsigned column, void *data);
void lp_lines_each_row(lp_lines *lines, lp_row_visitor *visit, void *data);

/* The line of an address and its file; or 0 and NULL. The first call decodes the rows. */
unsigned lp_lines_find(lp_lines *lines, uint64_t address, const char **file);
