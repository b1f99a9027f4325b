/* The registers and the stack of one frame, as far as they are known. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define LP_MAX_REGISTERS 33

/* By DWARF's register numbers. */
typedef struct {
    unsigned machine; /* an EM_ number */
    unsigned count, sp, fp, pc;
    unsigned perf_numbers[LP_MAX_REGISTERS]; /* those of the kernel's asm/perf_regs.h */
} lp_architecture;

/* NULL for others than x86-64 and AArch64. */
const lp_architecture *lp_architecture_of(unsigned machine);
const lp_architecture *lp_own_architecture(void);

typedef struct {
    const lp_architecture *architecture;
    uint64_t registers[LP_MAX_REGISTERS];
    uint64_t known;       /* a bit for each of them */
    gboolean is_exact;    /* the program counter is where it was stopped, not a return address */
    const uint8_t *stack; /* a copy of its memory from `stack_start` */
    uint64_t stack_start, stack_bytes;
    uint64_t missed_address; /* after LP_STEP_OUT_OF_COPY: how far the copy had to reach, or 0 */
} lp_frame_state;

typedef enum {
    LP_STEP_TAKEN,
    LP_STEP_OUTERMOST,   /* the tables say that there is no caller */
    LP_STEP_NO_RULE,     /* they are absent or broken here */
    LP_STEP_OUT_OF_COPY, /* the caller lies beyond the copied stack */
} lp_step;

/* A word of the copied stack. */
gboolean lp_stack_word(const lp_frame_state *state, uint64_t address, uint64_t *word);
