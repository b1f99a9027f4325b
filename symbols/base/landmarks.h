/* What one compilation unit says about the text of its sources. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { LP_MD5_BYTES = 16 };

/* A place where something must stand: code, or with a name, the declaration of that. */
typedef struct {
    unsigned line, column; /* from 1, in bytes; the column is 0 if unknown */
    const char *name;      /* NULL for a row of the line table */
    gboolean is_function;  /* one that is defined here */
} lp_landmark;

/* How a compiler counts columns. */
typedef enum {
    LP_ANY_DIALECT, /* only its lines are relied on */
    LP_C_DIALECT,   /* C or C++, by GCC or Clang: a column is the start of a token */
    LP_GFORTRAN_DIALECT,
    LP_FORTRAN_DIALECT,
    LP_LINKED_GCC_DIALECT, /* of -flto, which joins languages in one unit */
} lp_dialect;

/* On one source. All of it belongs to the binary. */
typedef struct {
    const uint8_t *md5;      /* of its text; or NULL, and then there are: */
    const GArray *landmarks; /* of lp_landmark, in no order; may be NULL */
    lp_dialect dialect;
    gboolean lacks_preprocessor; /* it is Fortran that the compiler read as it is */
    const char *main_file;       /* that the compiler was given; or NULL */
    const char *directory;       /* that it ran in; or NULL */
} lp_source_facts;

typedef void lp_source_visitor(const char *path, const lp_source_facts *facts, void *data);
