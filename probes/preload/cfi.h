/* Reads from .eh_frame how to get from a call to the call of its function.
 *
 * libgcc's unwinder does that too, but anew for each frame of each walk, and it does not tell which
 * words of the stack it has read. This knows only the frames that compilers make. */
#pragma once

#include <stdint.h>

/* Where a frame ends: DWARF's canonical frame address, which is its caller's stack pointer. */
typedef enum {
    LP_CFA_FROM_SP,
    LP_CFA_FROM_FP,
    LP_CFA_STORED, /* near the frame pointer, where GCC has realigned the stack */
    LP_CFA_OUTERMOST,
    LP_CFA_NO_TABLE,
    LP_CFA_UNUSUAL, /* such as a signal's frame: it takes a full unwinder */
} lp_cfa_kind;

/* Where the caller's value of a register is. */
typedef enum {
    LP_SAVED_IN_PLACE,
    LP_SAVED_NEAR_CFA,
    LP_SAVED_NEAR_FP,
    LP_SAVED_NOWHERE,
    LP_SAVED_UNUSUAL,
} lp_saved_kind;

typedef struct {
    uint16_t cfa_kind, fp_kind;
    int32_t cfa_offset, fp_offset;
    int32_t return_offset; /* from the CFA */
} lp_frame_rule;

/* `address` lies in a call instruction. With older C libraries this takes the loader's lock. */
lp_frame_rule lp_read_frame_rule(uint64_t address);
