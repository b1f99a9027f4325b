/* The recorder's end of the queue in probes/timer_protocol.h. It believes nothing that it reads
 * there, as the program can overwrite it. */
#pragma once

#include "probes/timer_protocol.h"

#include <glib.h>

typedef struct lp_timer_inbox lp_timer_inbox;

/* With room for what so many CPUs send in a second or so, if a sample has that much data. */
lp_timer_inbox *lp_timer_inbox_open(unsigned cpus, size_t sample_data_bytes, GError **error);
void lp_timer_inbox_close(lp_timer_inbox *inbox);

/* What the timers are to do is written here. */
lp_timer_queue *lp_timer_inbox_queue(const lp_timer_inbox *inbox);

/* The value of LP_TIMER_VARIABLE. */
char *lp_timer_inbox_address(const lp_timer_inbox *inbox);

/* Hands over the messages from before a moment that has passed, in the order of their times. */
void lp_timer_inbox_drain(lp_timer_inbox *inbox, uint64_t until_ns,
                          void (*take)(const lp_timer_message *message, void *data), void *data);
