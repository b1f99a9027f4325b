/* Which statement of the source a loop of machine code was made from.
 *
 * Debug information often lacks a loop's own line: with OpenMP, GCC gives the counting the line of
 * whatever precedes it. So the statement is looked for in the text. Without the text, or for a loop
 * that a macro, a goto or an array expression makes, the lines of the loop's code stand in for it.
 */
#pragma once

#include "analysis/model/question.h"

typedef struct {
    lp_cell function, file; /* the file is empty without line information */
    unsigned first_line, last_line;
} lp_loop_place;

/* Of a loop from lp_binary_place_loops(). */
lp_loop_place lp_place_loop(const lp_question *question, lp_code *code, const lp_loop *loop);

/* `--by loop` gives these columns, and the module. Code in no loop has only its function. Copies of
 * a loop that differ in a column (a vector body and its scalar remainder) are separate rows. */
typedef struct {
    lp_cell loop;        /* "file:first-last" with the whole path, or "0xSTART-0xLAST" */
    lp_cell function;    /* the one that holds the loop statement */
    lp_cell depth;       /* 1 for an outermost loop */
    lp_cell vector_bits; /* 0 for a scalar loop */
    lp_cell arithmetic;  /* "float" or "integer" */
} lp_loop_cells;

/* Of a loop from lp_binary_place_loops(). */
lp_loop_cells lp_loop_cells_of(const lp_question *question, lp_code *code, const lp_loop *loop);

/* Of the innermost loop at an offset. */
lp_loop_cells lp_code_loop(const lp_question *question, lp_code *code, uint64_t offset);
