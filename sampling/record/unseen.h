/* Tells the decoder what the kernel would have, had it not happened on CPUs without events. */
#pragma once

#include "sampling/record/decoder.h"

/* `threads` are of lp_task_id, as from lp_list_threads. Reads their names and code from /proc. */
void lp_tell_unseen_starts(lp_decoder *decoder, const GArray *threads, uint64_t time_ns);

/* Ends those of the `gone` threads that the decoder still takes for alive. */
void lp_tell_unseen_exits(lp_decoder *decoder, const GArray *gone, uint64_t time_ns);
