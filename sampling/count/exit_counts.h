/* Whether the kernel reports an ended thread's counts. */
#pragma once

#include <glib.h>

/* perf_event_open(2) promises a PERF_RECORD_READ for inherit_stat, but many kernels, Debian's 6.1
 * among them, send none. This tries it with a child process. */
gboolean lp_kernel_reports_ended_threads(void);
