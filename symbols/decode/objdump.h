/* Turns chosen ranges of a binary into text, with one objdump process. */
#pragma once

#include "symbols/base/spans.h"
#include "symbols/elf/elf_file.h"

/* An array of lp_instruction by rising address, with only `address` and `text`, which is put in
 * `strings`. It may hold more than `ranges`, a non-empty array of lp_span, asks for. */
GArray *lp_objdump(Elf *elf, const GArray *ranges, GStringChunk *strings, GError **error);

/* The same from objdump's output, which it cuts up. */
GArray *lp_objdump_parse(char *listing, GStringChunk *strings);
