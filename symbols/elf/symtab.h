/* Which symbol holds an address. */
#pragma once

#include "symbols/base/spans.h"
#include "symbols/elf/folding.h"

typedef struct lp_symtab lp_symtab;

/* Names come from `evidence->named`, which is `elf` itself or its debug file: from .symtab if it
 * has one, else from .dynsym. Both files must outlive the table. The rest of the evidence is asked
 * for only where several symbols may be different functions, and so only by lp_symtab_find().
 * If `named` is NULL, it knows only the stubs and .eh_frame. */
lp_symtab *lp_symtab_read(Elf *elf, const lp_fold_evidence *evidence);
void lp_symtab_free(lp_symtab *symtab);

typedef struct {
    const char *symbol;   /* as lp_binary_symbol() gives it */
    const char *function; /* the same without the compiler's suffixes */
    uint64_t start;       /* of the symbol; 0 for a stub, and without one */
    gboolean is_folded;   /* then both name several functions */
} lp_symbol_names;

/* The strings are never NULL, and live as long as the table. */
lp_symbol_names lp_symtab_find(lp_symtab *symtab, uint64_t address);

/* One name of the symbol or stub at an address, as the file has it; or "". It needs no evidence. */
const char *lp_symtab_raw_name(lp_symtab *symtab, uint64_t address);

typedef struct {
    lp_span hot, cold; /* all zero where there is none */
} lp_extent;

/* The code of the function at an address, by its symbols or else by .eh_frame. */
lp_extent lp_symtab_extent(lp_symtab *symtab, uint64_t address);

typedef struct {
    lp_span span;
    lp_extent extent; /* of which it is a part */
    const char *raw_name;
} lp_named_piece;

/* The code of the symbols and stubs, by rising address. FALSE after the last. */
gboolean lp_symtab_piece(lp_symtab *symtab, size_t index, lp_named_piece *piece);

/* The ranges of .eh_frame. */
lp_spans *lp_symtab_frames(lp_symtab *symtab);
