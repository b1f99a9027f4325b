/* Turns what a sample holds of its stack into a chain of frames that samples share. */
#pragma once

#include "sampling/base/sample_layout.h"
#include "sampling/process/jit.h"
#include "symbols/unwind/unwind.h"

/* Asks the kernel for what that needs. */
void lp_ask_for_stacks(struct perf_event_attr *attr, lp_unwinding unwinding, unsigned stack_bytes);

typedef struct lp_stacks lp_stacks;

/* `jit` may be NULL. */
lp_stacks *lp_stacks_new(lp_writer *writer, lp_modules *modules, lp_jit *jit);
void lp_stacks_free(lp_stacks *stacks);

/* Numbers the frames anew, when the writer forgets them. */
void lp_stacks_forget(lp_stacks *stacks);

/* These give lp_sample's `stack`: the ID of the innermost caller's frame, or 0 without a stack. */
uint64_t lp_stacks_of_sample(lp_stacks *stacks, const lp_thread *thread,
                             const struct perf_event_attr *attr, const lp_raw_sample *sample,
                             gboolean in_user);
/* The state's own frame is one of the callers only `with_first`. */
uint64_t lp_stacks_unwind(lp_stacks *stacks, const lp_thread *thread, lp_frame_state *state,
                          gboolean with_first);
/* For addresses of calls, the innermost first, and an LP_STACK_ number. */
uint64_t lp_stacks_of_calls(lp_stacks *stacks, const lp_thread *thread, const uint64_t *addresses,
                            unsigned count, uint64_t ending);
