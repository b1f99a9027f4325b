/* One step from a frame to its caller, by a binary's call frame information. Not thread-safe. */
#pragma once

#include "symbols/unwind/frame_state.h"

typedef struct lp_unwinder lp_unwinder;

/* NULL if it is no ELF file of those architectures. The descriptor stays the caller's. */
lp_unwinder *lp_unwinder_open(int fd);
void lp_unwinder_close(lp_unwinder *unwinder);

const lp_architecture *lp_unwinder_architecture(const lp_unwinder *unwinder);

/* `offset` is where the frame's instruction is in the file. Each offset's rule is read once. */
lp_step lp_unwind_step(lp_unwinder *unwinder, uint64_t offset, lp_frame_state *state);

/* Whether the frame pointer at that instruction leads to the caller's, and to the return address.
 */
gboolean lp_unwinder_has_frame_record(lp_unwinder *unwinder, uint64_t offset);

/* Whether the tables say that the code there has no caller. */
gboolean lp_unwinder_is_outermost(lp_unwinder *unwinder, uint64_t offset);

/* The offset at which .eh_frame has the function begin; 0 if it has none there. */
uint64_t lp_unwinder_function_start(lp_unwinder *unwinder, uint64_t offset);

/* Whether a function begins at a return address, with no code before it. Then no call has left
 * that address: it was put on a new stack, as makecontext does for a coroutine. */
gboolean lp_unwinder_is_planted_return(lp_unwinder *unwinder, uint64_t offset);

/* For code without a file. */
lp_step lp_unwind_frame_pointer(lp_frame_state *state);

/* For CPython's trampolines, `into` bytes after whose start the frame is. */
lp_step lp_unwind_trampoline(lp_frame_state *state, uint64_t into);
