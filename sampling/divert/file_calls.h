/* The system calls that name or change files, carried out on an overlay.
 *
 * A call that could change a file reaches the kernel only with a path in the overlay's layer, or
 * not at all. What is then written through the descriptor, or mapped from it, needs no stop. */
#pragma once

#include "sampling/divert/overlay.h"
#include "sampling/divert/tracer.h"

/* Of lp_traced_call. */
GArray *lp_file_calls(void);

/* Changes or answers one of those. */
void lp_divert_call(lp_overlay *overlay, lp_syscall *call);
