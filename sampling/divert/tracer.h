/* Stops a process and all its descendants at chosen system calls, to change or answer them.
 *
 * A seccomp filter chooses the calls. It cannot be shed, and without the tracer those calls fail,
 * so none gets past unseen. It also denies the calls of other architectures, and most of those
 * that came after Linux 5.0, such as io_uring's; programs do without them as on older kernels. */
#pragma once

#include "sampling/divert/tracee.h"

typedef struct {
    int number;
    uint32_t request; /* if not 0, the call stops only with this as its second argument */
} lp_traced_call;

typedef struct {
    const lp_traced_call *calls;
    size_t call_count;
    /* Both run in the tracer, and may be NULL. If one returns FALSE, all processes are killed. */
    gboolean (*on_syscall)(lp_syscall *call, void *data);
    gboolean (*on_exec)(pid_t pid, void *data);
    void *data;
} lp_tracer_options;

/* Forks, and returns in the child, which is traced and has a session of its own. The caller's
 * process becomes the tracer: it ends as the child does, or when its own parent dies, and takes all
 * traced processes with it. FALSE, with errno, in a process that must not go on. */
gboolean lp_tracer_start(const lp_tracer_options *options);

/* Why nothing can be traced here, or NULL. */
const char *lp_tracer_obstacle(void);
