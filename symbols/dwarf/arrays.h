/* The source's name for the memory that an instruction reaches through a register. */
#pragma once

#include "symbols/dwarf/location_lists.h"
#include "symbols/dwarf/scopes.h"

typedef enum {
    LP_ASK_VARIABLE, /* the pointer or array whose address is in the register */
    LP_ASK_MEMBER,   /* the member at `offset` in the structure that the register points to */
    LP_ASK_FRAME,    /* the array in the stack frame at `offset` from the register */
} lp_array_question_kind;

/* Registers have DWARF's numbers. */
typedef struct {
    lp_array_question_kind kind;
    uint64_t address; /* of the instruction, before it runs */
    unsigned reg;
    int64_t offset;
    gboolean may_hold_frame; /* it is the stack pointer, or may be the frame pointer */
    gboolean leads_to_cfa;   /* the canonical frame address is the register plus `cfa_offset` */
    int64_t cfa_offset;
} lp_array_question;

/* Looks through the variables of one function, inlined or not, from its innermost block outwards.
 * `holder` is the function whose frame it runs in. NULL if none fits, or if its name is one that
 * only compilers and their libraries give, such as `this` or `__first`. */
const char *lp_array_name(const lp_array_question *question, lp_scopes *scopes,
                          const lp_location_lists *lists, Dwarf_Die *function, Dwarf_Die *holder);
