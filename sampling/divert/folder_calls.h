/* The system calls whose results would show an overlay's two layers. Each function returns 0 if it
 * has answered the call or leaves it to the kernel, and else the errno to answer with. */
#pragma once

#include "sampling/divert/overlay.h"
#include "sampling/divert/tracee.h"

/* `folder` is where the call's descriptor leads. */
int lp_answer_getdents(const lp_overlay *overlay, const lp_location *folder, lp_syscall *call);

int lp_answer_getcwd(const lp_overlay *overlay, lp_syscall *call);
