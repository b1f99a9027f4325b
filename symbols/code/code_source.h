/* All that the decoding of a binary's functions needs to know of it. */
#pragma once

#include "symbols/elf/symtab.h"

typedef struct {
    unsigned machine; /* an EM_ number */
    lp_extent (*extent_at)(void *data, uint64_t address);
    lp_cursor (*bytes_of)(void *data, lp_span span); /* they outlive the routines; or none */
    gboolean (*may_return)(void *data, uint64_t callee);
    void *data;
} lp_code_source;

/* Whether a symbol is none of the functions of the C, C++ and Fortran runtimes that never return.
 */
gboolean lp_symbol_may_return(const char *raw_name);
