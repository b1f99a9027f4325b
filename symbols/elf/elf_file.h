/* Small questions to libelf. Every answer is empty where the file is cut or corrupt. */
#pragma once

#include "base/cursor.h"

#include <gelf.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* Maps a regular file privately: changes stay in memory, and no descriptor stays open. */
Elf *lp_elf_open(const char *path, GError **error);

typedef struct {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
} lp_section;

/* Steps to the next section, from a zeroed one to the first. FALSE after the last. */
gboolean lp_elf_next_section(Elf *elf, lp_section *section);

/* The first section of an SHT_ type, or NULL. */
Elf_Scn *lp_elf_section_of_type(Elf *elf, unsigned type);

typedef void lp_symbol_visitor(Elf *elf, const GElf_Sym *entry, const char *name, void *data);

/* Visits the entries whose names can be read. `table` may be NULL. */
void lp_elf_each_symbol(Elf *elf, Elf_Scn *table, lp_symbol_visitor *visit, void *data);

/* Visits both the dynamic symbols of `elf` and the full table of `named`, which is the same file or
 * its debug file. That includes symbols that it only refers to. */
void lp_elf_each_name(Elf *elf, Elf *named, lp_symbol_visitor *visit, void *data);

/* Whether one of those is defined here and matches a pattern, in which * stands for any text.
 * If so, it sets the symbol's address. */
gboolean lp_elf_defines(Elf *elf, Elf *named, const char *const *patterns, uint64_t *address);

/* The contents of a section; nothing while it is compressed. */
lp_cursor lp_elf_contents(Elf *elf, const lp_section *section);

/* The contents of the first section of that name, and its address unless `address` is NULL. */
lp_cursor lp_elf_named(Elf *elf, const char *name, uint64_t *address);

/* The bytes from an address to the end of the section of code that holds it. */
lp_cursor lp_elf_code_at(Elf *elf, uint64_t address);

/* The lowest address of any code, never 0. Linkers move the debug information of the functions
 * that they discard below it. */
uint64_t lp_elf_code_start(Elf *elf);

/* The EM_ number of the architecture. */
unsigned lp_elf_machine(Elf *elf);

/* The build ID in lower-case hex, or NULL. The caller frees it. */
char *lp_elf_id(Elf *elf);

/* The build ID of an open ELF file in lower-case hex, or NULL. Reads only headers and notes,
 * leaves the descriptor open and may be called from any thread. */
char *lp_elf_build_id(int fd);

/* Bytes in lower-case hex, or NULL for none. The caller frees it. */
char *lp_hex(const uint8_t *bytes, size_t size);

/* From a file offset to its address, or the other way. FALSE if no loaded segment holds it. */
gboolean lp_elf_translate(Elf *elf, uint64_t given, gboolean is_offset, uint64_t *other);
