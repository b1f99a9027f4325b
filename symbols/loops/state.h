/* The values in the general registers and in the stack frame, and what an instruction does to them.
 */
#pragma once

#include "symbols/loops/value.h"

enum { LP_GENERAL_REGISTERS = 32, LP_MOST_SLOTS = 224 };
enum { LP_LOCATIONS = LP_GENERAL_REGISTERS + LP_MOST_SLOTS };

/* The comparison that the flags hold. */
typedef struct {
    const lp_value *difference; /* of its two sides; NULL if that does not tell the outcome */
    const lp_value *inputs;     /* an unknown that is computed from all that went into it */
    unsigned bits;
    gboolean lacks_carry; /* so it says nothing of an unsigned order */
    lp_relation relation; /* that SVE's `while` has tested, whatever the branch then asks */
} lp_comparison;

typedef struct {
    const lp_value *at[LP_LOCATIONS]; /* the registers, then the slots; NULL where not known */
    lp_comparison flags;
    const lp_value
        *decisions; /* depends on all that has chosen the way here within loops; or NULL */
} lp_state;

/* What all states of one routine share. */
typedef struct {
    const lp_routine *routine;
    lp_values *values;
    const lp_value *vector_length; /* of SVE, in units of 128 bits */
    GHashTable *slots;             /* an address in the frame -> its location */
    GHashTable *loaded;            /* an address -> the unknown that was last loaded from it */
} lp_interpreter;

static inline unsigned lp_location_of(lp_register reg)
{
    return reg - LP_GENERAL_REGISTER;
}

/* Never NULL: a register that is not known gets an unknown there and then. */
const lp_value *lp_register_value(const lp_interpreter *interpreter, lp_state *state,
                                  lp_register reg, const lp_instruction *instruction);

/* Of a memory operand. NULL for a gather, and for one that is too complex. */
const lp_value *lp_address_value(const lp_interpreter *interpreter, lp_state *state,
                                 const lp_operand *memory, const lp_instruction *instruction);

/* The location of an address in the stack frame; 0 for another, or if there are too many. */
unsigned lp_slot_at(const lp_interpreter *interpreter, const lp_value *address);

/* The general registers that it may change, with those that a callee may. */
lp_register_set lp_changed_registers(const lp_routine *routine, const lp_operation *operation);

void lp_interpret(const lp_interpreter *interpreter, lp_state *state,
                  const lp_instruction *instruction, const lp_operation *operation);
