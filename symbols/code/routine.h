/* The machine code of one function: its instructions, basic blocks and natural loops. */
#pragma once

#include "symbols/decode/operation.h"

typedef struct lp_loop lp_loop;

/* A loop that the compiler has copied (a vector body and its remainder) is several of these. */
struct lp_loop {
    const lp_loop *parent; /* NULL for an outermost one */
    unsigned depth;        /* 1 for an outermost one */
    uint64_t start, last;  /* the addresses of its lowest and highest instruction */
    /* Of its own instructions, without those of inner loops: */
    unsigned vector_bits; /* 0 if scalar; SVE counts as its least width, 128 */
    gboolean is_float;    /* it does floating-point arithmetic */
    /* Set by lp_binary_place_loops(): */
    const char *function;           /* the source function that holds the loop statement */
    const char *file;               /* NULL without line information */
    unsigned first_line, last_line; /* inlined code counts as the line of its call */
};

typedef enum {
    LP_FLOW_ON,     /* to the next instruction, also after a call */
    LP_FLOW_BRANCH, /* to `target` or to the next */
    LP_FLOW_JUMP,   /* to `target` */
    LP_FLOW_TABLE,  /* to a computed address */
    LP_FLOW_END,    /* a return or a trap */
} lp_flow;

typedef struct {
    uint64_t address;
    const char *text; /* "call   0x1130 <sum>", without tabs */
    unsigned length;  /* in bytes */
    lp_flow flow;
    gboolean is_call, is_padding;
    uint64_t target;     /* of a direct branch, jump or call; else 0 */
    unsigned block;      /* the index of the first instruction of its basic block */
    const lp_loop *loop; /* the innermost, or NULL */
} lp_instruction;

typedef struct {
    lp_instruction *instructions; /* by address, with those of the function's .cold part */
    unsigned count;
    GPtrArray *loops; /* of lp_loop, each after its parent */
} lp_routine;

/* The instruction that starts at an address, or NULL. */
const lp_instruction *lp_routine_at(const lp_routine *routine, uint64_t address);

/* Decodes one of the routine's instructions, anew each time. It reads only the routine, so any
 * thread may ask. */
lp_operation lp_routine_operation(const lp_routine *routine, const lp_instruction *instruction);

/* Sets `found` to the instructions of the routine that may run just before one: first its
 * neighbour, if that goes on to it, then the branches and jumps to it, by address. The case of a
 * switch, which none of those leads to, gets all jumps to computed addresses. The function's
 * callers are not among them, and neither is padding that never runs. */
void lp_routine_predecessors(const lp_routine *routine, const lp_instruction *instruction,
                             GPtrArray *found);
