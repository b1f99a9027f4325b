/* Turns the registers of one event's samples into readings of their loops.
 *
 * A function is decoded only once it has had some samples. So that those get readings too, the
 * samples wait here for a while on their way to the writer. Their registers go no further. */
#pragma once

#include "sampling/loops/registers.h"
#include "sampling/process/modules.h"

typedef struct lp_loop_watch lp_loop_watch;

/* Beside a program that `is_running`, it spends little time and hardly ever waits. */
lp_loop_watch *lp_loop_watch_new(lp_writer *writer, gboolean is_running);

/* Before the modules are freed. Samples that still wait are lost. */
void lp_loop_watch_free(lp_loop_watch *watch);

/* Takes every sample of the event, in the order of their times. `registers` may be NULL. */
void lp_loop_watch_add(lp_loop_watch *watch, const lp_sample *sample, uint64_t time_ns,
                       const lp_module *module, const lp_registers *registers);

/* Says that samples may be missing before the next one of any thread. */
void lp_loop_watch_note_gap(lp_loop_watch *watch);

/* Keeps the decoding going, without waiting. Returns whether it should be called again soon. */
gboolean lp_loop_watch_poll(lp_loop_watch *watch);

/* Passes all samples on, after waiting at most so long for their functions. */
void lp_loop_watch_release(lp_loop_watch *watch, uint64_t patience_ns);
