/* Where in the source an address is. */
#pragma once

#include <glib.h>

typedef struct {
    const char *function;      /* innermost source function; without DWARF, from the symbol */
    const char *function_file; /* the file that defines it, or NULL */
    const char *file;          /* the file of `line`, or NULL */
    unsigned line;             /* 0 if unknown */
    gboolean is_inlined;
    unsigned function_line; /* where its definition begins; 0 if unknown */
    const char *unit_file;  /* the main source of its compilation unit, or NULL */
} lp_place;
