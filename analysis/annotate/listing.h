/* Source lines or instructions in reading order, each with its row of a table. */
#pragma once

#include "analysis/loops/hot_loop.h"
#include "analysis/model/question.h"

typedef struct {
    enum { LP_ROW_SOURCE, LP_ROW_INSTRUCTION, LP_ROW_LOOP } kind; /* a loop's row heads it */
    unsigned line;        /* of source; 0 for the counts that have none */
    const char *file;     /* of that line, where it may differ from the listing's; else NULL */
    uint64_t address;     /* of an instruction */
    char *text;           /* UTF-8 without control characters; NULL if the source is missing */
    const lp_cell *cells; /* a row of the listing's table, or NULL if nothing fell here */
    unsigned depth;       /* the loops around it, with the one that it heads */
    gboolean is_cold;     /* far from all that counts, so it may be folded */
    const lp_hot_loop *hot_loop;     /* of a loop's row, if that is worth describing; else NULL */
    const lp_access_figures *access; /* of an instruction in such a loop; or NULL */
} lp_listing_row;

typedef struct {
    const char *function;      /* NULL for a whole file */
    const char *file, *module; /* either may be NULL */
    double percent;
    const lp_table *table;
    GArray *margin; /* of unsigned: the columns of `table` to show, `percent` first */
    GArray *rows;   /* of lp_listing_row */
    const lp_hot_loop *outside_loops; /* its other code, if a rule holds for that; else NULL */
} lp_listing;

/* What listings are made from. Tables are borrowed, and must outlive them. */
typedef struct {
    const lp_question *question;
    const lp_table *table;
    lp_notes *notes;            /* gets one for each source or tool that is missing */
    const GPtrArray *hot_loops; /* from lp_study_loops, and borrowed too; or NULL */
} lp_listing_input;

/* Rows that are shown on either side of one that counts. */
enum { LP_LISTING_CONTEXT = 3 };

lp_listing *lp_listing_new(const lp_listing_input *input);
void lp_listing_free(lp_listing *listing);

static inline lp_listing_row *lp_listing_at(const lp_listing *listing, unsigned index)
{
    return &g_array_index(listing->rows, lp_listing_row, index);
}

/* Takes the row's text. */
void lp_listing_add(lp_listing *listing, lp_listing_row row);

/* Once all rows are there: sets `percent` and `is_cold`. */
void lp_listing_finish(lp_listing *listing);

/* What is known of a routine's loop, or with NULL of its other code. NULL if that is too cold to be
 * worth describing. */
const lp_hot_loop *lp_listed_loop(const lp_listing_input *input, const lp_routine *routine,
                                  const lp_loop *loop);

/* "scalar" or "256-bit vector" */
char *lp_loop_width_text(unsigned vector_bits);

typedef struct {
    lp_code *code;
    const lp_routine *routine;
} lp_sampled_routine;

/* The machine code that holds the samples of a function in a file and module, as an array of
 * lp_sampled_routine. A NULL `function` stands for all in the file, and a NULL `module` for any. */
GArray *lp_sampled_routines(const lp_listing_input *input, const char *function, const char *file,
                            const char *module);

/* From a table with `file` and `line`; and with `function` and `module` unless those are NULL. */
lp_listing *lp_list_source(const lp_listing_input *input, const char *function, const char *file,
                           const char *module);

/* From a table by `address`. A source row without cells goes before each change of line. */
lp_listing *lp_list_instructions(const lp_listing_input *input, lp_sampled_routine sampled);
