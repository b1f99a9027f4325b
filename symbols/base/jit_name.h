/* What a name of generated code says, in the forms of CPython, V8, Julia and lastprof's agent for
 * Java. */
#pragma once

#include <glib.h>

typedef struct {
    char *function, *file; /* the caller's to free; the file may be NULL */
    gboolean is_inlined;
} lp_jit_name;

/* `outward` is 0 for the innermost function, and 1 for the one that it is inlined into. */
lp_jit_name lp_parse_jit_name(const char *name, unsigned outward);

/* The part of the name that is the outermost function's, as the runtime wrote it. */
const char *lp_jit_symbol(const char *name);
