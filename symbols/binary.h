/* An ELF file of any architecture, asked what lies at a file offset. Not thread-safe. */
#pragma once

#include "symbols/base/build_facts.h"
#include "symbols/base/landmarks.h"
#include "symbols/base/locations.h"
#include "symbols/base/place.h"
#include "symbols/code/routine.h"
#include "symbols/elf/build_time.h"

typedef struct lp_binary lp_binary;

/* Cheap: symbol tables and debug information are read when a question first needs them. */
lp_binary *lp_binary_open(const lp_binary_options *options, GError **error);
void lp_binary_close(lp_binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_binary, lp_binary_close)

/* The ELF address of a file offset. FALSE if no loaded segment holds it. */
gboolean lp_binary_address(lp_binary *binary, uint64_t offset, uint64_t *address);

/* The other way round. */
gboolean lp_binary_offset(lp_binary *binary, uint64_t address, uint64_t *offset);

/* The demangled symbol that holds an address, "NAME@plt" for a stub, and otherwise
 * "[unknown 0xSTART]" after its .eh_frame range, or "[unknown]". Folded functions are "a or b",
 * and only to tell those from aliases does it read DWARF units.
 * Like every string here, it lives as long as the binary. */
const char *lp_binary_symbol(lp_binary *binary, uint64_t address);

/* The standard's name of the MPI call whose symbol holds an address; or NULL. Places and loops have
 * that name too. */
const char *lp_binary_mpi_call(lp_binary *binary, uint64_t address);

/* Whether it defines a symbol that matches one of these patterns of fnmatch, and at which address.
 * It reads all symbols each time. */
gboolean lp_binary_defines(lp_binary *binary, const char *const *patterns, uint64_t *address);

/* Whether a function's entry is at the address. */
gboolean lp_binary_starts_function(lp_binary *binary, uint64_t address);

/* The entry of the function that holds an address, also in its .cold part; or 0. */
uint64_t lp_binary_function_entry(lp_binary *binary, uint64_t address);

/* The entries of the functions that a compiler has made of OpenMP's constructs, by their symbols.
 * A new array of uint64_t. */
GArray *lp_binary_outlined_bodies(lp_binary *binary);

/* The global or static variable that holds an address, demangled; or NULL. */
const char *lp_binary_variable(lp_binary *binary, uint64_t address);

/* The pointer, reference or array whose address is in a register just before the instruction at
 * `address` runs; or NULL. It is never an integer, nor a name such as `this` or `__first`. */
const char *lp_binary_variable_in_register(lp_binary *binary, uint64_t address, lp_register reg);

/* Likewise the member at `reg` + `offset`, if the register points to a structure. A member that is
 * a library's own, as those of std::vector are, gives way to the name of the structure. */
const char *lp_binary_member_at(lp_binary *binary, uint64_t address, lp_register reg,
                                int64_t offset);

/* Likewise the array that lies in the stack frame at `reg` + `offset`, or just above. */
const char *lp_binary_variable_in_frame(lp_binary *binary, uint64_t address, lp_register reg,
                                        int64_t offset);

/* How the function that holds an address was compiled. All is 0 without debug information. */
lp_build_facts lp_binary_build_facts(lp_binary *binary, uint64_t address);

/* Reads only the compilation unit that holds the address, and each unit once. */
lp_place lp_binary_place(lp_binary *binary, uint64_t address);

/* The same so many inlined calls further out: the caller, and the line of the call. */
lp_place lp_binary_outer_place(lp_binary *binary, uint64_t address, unsigned steps);

/* Whether kept_dir has the places that an earlier report asked for, so no DWARF has been read. */
gboolean lp_binary_has_kept_places(lp_binary *binary);

/* What has been looked up in compressed DWARF, if some of it is new; or NULL. As the file
 * kept_dir/kept_name it answers the same questions later. It holds no source text. */
GBytes *lp_binary_lookups_to_keep(lp_binary *binary, const char **kept_name);

/* What the units say in which places have so far been found in that file, or the first few of them.
 * A new array of lp_source_facts. */
GArray *lp_binary_source_facts(lp_binary *binary, const char *path);

/* As lp_build_time_ns, for the file that this binary was when it was `recorded`. */
uint64_t lp_binary_build_time_ns(lp_binary *binary, const lp_dated_binary *recorded,
                                 const char *directory);

/* Visits the sources of every unit, and so a header many times. The facts are only `md5` and
 * `directory`, and last only for the call. This is for use beside a running job, so it visits none
 * if that would unpack more than 256 MiB. */
void lp_binary_each_source(lp_binary *binary, lp_source_visitor *visit, void *data);

/* Whether there is a full symbol table, in the file itself or in its debug file. */
gboolean lp_binary_has_symbols(lp_binary *binary);

/* Without section headers nothing in it can be found. */
gboolean lp_binary_has_sections(lp_binary *binary);

/* The first separate file (debug file, dwz file, .dwo) that the answers so far have needed and not
 * found, as the binary names it; or NULL. */
const char *lp_binary_missing_file(lp_binary *binary);

/* The LP_PART_ bits of symbols/dwarf/trim.h for what this copy has given up, or that of its debug
 * file if the answers so far have needed one. */
unsigned lp_binary_lacks(lp_binary *binary);

/* The separate files (debug file, dwz file, .dwo) that the answers so far have needed, and that
 * are not in kept_dir yet. An array of lp_debug_file *, owned by the binary. */
const GPtrArray *lp_binary_debug_files(lp_binary *binary);

/* Notes an address that lp_binary_routine() will be asked for, so that all are decoded at once. */
void lp_binary_expect(lp_binary *binary, uint64_t address);

/* Does the slow part of decoding the expected functions, which lp_binary_routine() would else do.
 * It changes neither symbols nor DWARF. So one thread may call it, and lp_binary_routine() for the
 * expected addresses, while another asks the same binary any of the questions above
 * lp_binary_expect(). Different binaries share nothing. */
void lp_binary_decode_expected(lp_binary *binary);

/* The function around an address with its basic blocks, owned by the binary. Reads no DWARF. NULL
 * without an error if neither a symbol nor .eh_frame bounds the code. NULL with one if it takes
 * objdump (for AArch64, or without Zydis), and that is missing or fails. */
const lp_routine *lp_binary_routine(lp_binary *binary, uint64_t address, GError **error);

/* Finds the routine's loops and where in the source they are, once. */
void lp_binary_place_loops(lp_binary *binary, const lp_routine *routine);

/* Sets the `text` of the routine's instructions, once. It is always objdump's. */
gboolean lp_binary_write_text(lp_binary *binary, const lp_routine *routine, GError **error);
