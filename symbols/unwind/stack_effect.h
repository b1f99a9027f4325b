/* What the instructions of x86-64's calls, prologues and epilogues do to the stack pointer. */
#pragma once

#include <stdint.h>

#define LP_STACK_EFFECT_BYTES 3

typedef struct {
    enum { LP_KEEPS_STACK, LP_RESIZES_FRAME, LP_CALLS, LP_RETURNS } kind;
    unsigned length_bytes; /* only of one that resizes the frame */
} lp_stack_effect;

/* From an instruction's first bytes. */
lp_stack_effect lp_x86_stack_effect(const uint8_t code[LP_STACK_EFFECT_BYTES]);
