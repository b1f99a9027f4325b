/* The machine code of one function: its instructions, basic blocks and natural loops.
 *
 * Tables by line need the blocks of every sampled function, so a routine begins with only those.
 * Operations, loops and text are worked out when they are asked for. The functions here only read
 * a routine, so any thread may call them. */
#pragma once

#include "symbols/decode/objdump.h"

typedef struct {
    unsigned line;
    gboolean is_exit; /* of a branch that may end the loop */
} lp_loop_line;

typedef struct lp_loop lp_loop;

/* A loop that the compiler has copied (a vector body and its remainder) is several of these. */
struct lp_loop {
    const lp_loop *parent; /* NULL for an outermost one */
    unsigned depth;        /* 1 for an outermost one */
    uint64_t start, last;  /* the addresses of its lowest and highest instruction */
    /* Of its own instructions, without those of inner loops: */
    unsigned vector_bits; /* 0 if scalar; SVE counts as its least width, 128 */
    gboolean is_float;    /* it does floating-point arithmetic */
    /* Where its code is in the source. Its statement may begin and end on lines without code. */
    const char *function;           /* the innermost source function that holds all of it */
    const char *file;               /* NULL without line information; else these are set: */
    unsigned first_line, last_line; /* inlined code counts as the line of its call */
    GArray *lines;                  /* of lp_loop_line, rising: one for each telling instruction */
    GArray *holders; /* of lp_place: that function, then each call that it is inlined through */
};

typedef struct {
    uint64_t address;
    uint64_t target;     /* of a direct branch, jump or call; else 0 */
    const char *text;    /* "call   0x1130 <sum>"; NULL before lp_binary_write_text() */
    const lp_loop *loop; /* the innermost; NULL outside loops, and before lp_binary_place_loops() */
    unsigned block;      /* the index of the first instruction of its basic block */
    /* The list of the jumps to it, for lp_routine_predecessors(): indexes plus 1, ending in 0. */
    unsigned first_jump, next_jump;
    uint8_t length; /* in bytes */
    lp_flow flow : 8;
    unsigned is_call : 1, is_padding : 1;
    unsigned is_dead : 1; /* padding that never runs */
} lp_instruction;

typedef struct {
    lp_instruction *instructions; /* by address, with those of the function's .cold part */
    unsigned count;
    uint64_t entry;
    GPtrArray *loops; /* of lp_loop, each after its parent; NULL before lp_binary_place_loops() */

    /* What it is decoded from: */
    const lp_decoder *decoder;
    lp_code_range parts[2]; /* by address; either may be empty */
    const char **listing;   /* objdump's text of each instruction; NULL if the bytes will do */
    unsigned first_table;   /* begins the list of its jumps to computed addresses */
} lp_routine;

/* Frees what a routine holds. */
void lp_routine_clear(lp_routine *routine);

/* The instruction that starts at an address, or NULL. */
const lp_instruction *lp_routine_at(const lp_routine *routine, uint64_t address);

/* An index of `instructions` as counted from the entry, modulo 2^32. Unlike the index itself, that
 * is the same whether or not a symbol table joins the .cold part to the function. */
unsigned lp_routine_index_from_entry(const lp_routine *routine, unsigned index);

/* Decodes one of the routine's instructions, anew each time. */
lp_operation lp_routine_operation(const lp_routine *routine, const lp_instruction *instruction);

/* Sets `found` to the instructions of the routine that may run just before one: first its
 * neighbour, if that goes on to it, then the branches and jumps to it, by address. The case of a
 * switch, which none of those leads to, gets all jumps to computed addresses. The function's
 * callers are not among them, and neither is padding that never runs. */
void lp_routine_predecessors(const lp_routine *routine, const lp_instruction *instruction,
                             GPtrArray *found);

/* Whether the instruction before this one may go on to it without a jump. */
gboolean lp_routine_falls_into(const lp_routine *routine, const lp_instruction *instruction);
