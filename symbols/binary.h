/* An ELF file of any architecture, asked what lies at a file offset. Not thread-safe. */
#pragma once

#include "symbols/base/landmarks.h"

typedef struct lp_binary lp_binary;

typedef struct {
    const char *path;          /* the file to read: usually the recording's copy */
    const char *original_path; /* where it was mapped from; debug links are followed from there */
    const char *kept_dir;      /* searched first for debug files, by their kept names; or NULL */
} lp_binary_options;

/* Cheap: symbol tables and debug information are read when a question first needs them. */
lp_binary *lp_binary_open(const lp_binary_options *options, GError **error);
void lp_binary_close(lp_binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_binary, lp_binary_close)

/* The ELF address of a file offset. FALSE if no loaded segment holds it. */
gboolean lp_binary_address(lp_binary *binary, uint64_t offset, uint64_t *address);

/* The other way round. */
gboolean lp_binary_offset(lp_binary *binary, uint64_t address, uint64_t *offset);

/* The demangled symbol that holds an address, "NAME@plt" for a stub, and otherwise
 * "[unknown 0xSTART]" after its .eh_frame range, or "[unknown]". Never reads DWARF units.
 * Like every string here, it lives as long as the binary. */
const char *lp_binary_symbol(lp_binary *binary, uint64_t address);

/* The global or static variable that holds an address, demangled; or NULL. */
const char *lp_binary_variable(lp_binary *binary, uint64_t address);

typedef struct {
    const char *function;      /* innermost source function; without DWARF, from the symbol */
    const char *function_file; /* the file that defines it, or NULL */
    const char *file;          /* the file of `line`, or NULL */
    unsigned line;             /* 0 if unknown */
    gboolean is_inlined;
    unsigned function_line; /* where its definition begins; 0 if unknown */
} lp_place;

/* Reads only the compilation unit that holds the address, and each unit once. */
lp_place lp_binary_place(lp_binary *binary, uint64_t address);

/* The same so many inlined calls further out: the caller, and the line of the call. */
lp_place lp_binary_outer_place(lp_binary *binary, uint64_t address, unsigned steps);

/* What the units say in which places have so far been found in that file, or the first few of them.
 * A new array of lp_source_facts. */
GArray *lp_binary_source_facts(lp_binary *binary, const char *path);

/* Visits the sources of every unit, and so a header many times. The facts are only `md5` and
 * `directory`, and last only for the call. This is for use beside a running job, so it visits none
 * if that would unpack more than 256 MiB. */
typedef void lp_source_visitor(const char *path, const lp_source_facts *facts, void *data);
void lp_binary_each_source(lp_binary *binary, lp_source_visitor *visit, void *data);

/* Whether there is a full symbol table, in the file itself or in its debug file. */
gboolean lp_binary_has_symbols(lp_binary *binary);

/* The LP_PART_ bits of symbols/dwarf/trim.h for what this copy has given up, or that of its debug
 * file if the answers so far have needed one. */
unsigned lp_binary_lacks(lp_binary *binary);

typedef struct {
    char *path;      /* where it was found */
    char *kept_name; /* relative, never with "..": copied to kept_dir/kept_name it is found again */
    gboolean must_stay_whole; /* it is known only by the checksum of all its bytes */
    gboolean has_short_copy;  /* kept_dir has it, but without its DWARF */
} lp_debug_file;

/* The separate files (debug file, dwz file, .dwo) that the answers so far have needed, and that
 * are not in kept_dir yet. An array of lp_debug_file *, owned by the binary. */
const GPtrArray *lp_binary_debug_files(lp_binary *binary);

/* The build ID of an open ELF file in lower-case hex, or NULL. Reads only headers and notes,
 * leaves the descriptor open and may be called from any thread. */
char *lp_elf_build_id(int fd);
