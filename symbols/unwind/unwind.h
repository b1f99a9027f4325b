/* One step from a frame to its caller, by a binary's call frame information. Not thread-safe. */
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
} lp_frame_state;

typedef enum {
    LP_STEP_TAKEN,
    LP_STEP_OUTERMOST,   /* the tables say that there is no caller */
    LP_STEP_NO_RULE,     /* they are absent or broken here */
    LP_STEP_OUT_OF_COPY, /* the caller lies beyond the copied stack */
} lp_step;

typedef struct lp_unwinder lp_unwinder;

/* NULL if it is no ELF file of those architectures. The descriptor stays the caller's. */
lp_unwinder *lp_unwinder_open(int fd);
void lp_unwinder_close(lp_unwinder *unwinder);

const lp_architecture *lp_unwinder_architecture(const lp_unwinder *unwinder);

/* `offset` is where the frame's instruction is in the file. Each offset's rule is read once. */
lp_step lp_unwind_step(lp_unwinder *unwinder, uint64_t offset, lp_frame_state *state);

/* For code without a file. */
lp_step lp_unwind_frame_pointer(lp_frame_state *state);

/* For CPython's trampolines, `into` bytes after whose start the frame is. */
lp_step lp_unwind_trampoline(lp_frame_state *state, uint64_t into);
