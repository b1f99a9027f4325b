/* Linkers and compilers fold functions that have the same code into one. That leaves several
 * symbols at one address, as the aliases of a single function do. */
#pragma once

#include "symbols/elf/elf_file.h"

/* Stands between the names of folded functions. */
#define LP_FOLDED_WITH " or "

typedef struct {
    const char *raw;
    unsigned binding; /* an STB_ number */
} lp_namesake;

typedef enum { LP_NOT_DESCRIBED, LP_OWN_FUNCTION, LP_ONLY_AN_ALIAS } lp_definition;

/* What the debug information says of a function's name, whose symbol is at an address. */
typedef lp_definition lp_definition_finder(uint64_t address, const char *function, void *data);

/* Whether a function that only jumps to another is what the compiler has left of a folded one. */
typedef gboolean lp_remnant_test(uint64_t address, uint64_t target, void *data);

typedef struct {
    Elf *named; /* the file of the symbols */
    lp_definition_finder *find_definition;
    lp_remnant_test *is_remnant;
    void *data;
} lp_fold_evidence;

/* Of the symbols that cover the same code, an array of lp_namesake, one for each function of the
 * source. Returns a new array of their raw names, or NULL unless there are several. */
GPtrArray *lp_folded_functions(const GArray *namesakes, uint64_t address,
                               const lp_fold_evidence *evidence);

/* "a or b", with each spelt by `spell`. Of a great many only the first few are named. */
char *lp_folded_name(const GPtrArray *raws, char *(*spell)(const char *raw));
