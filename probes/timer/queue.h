/* The program's end of the queue to the recorder. All but lp_queue_open are safe in a handler. */
#pragma once

#include "probes/timer_protocol.h"

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

/* NULL unless a recorder listens. */
extern lp_timer_queue *lp_queue;

bool lp_queue_open(void);

typedef struct {
    lp_timer_message *message; /* NULL if the queue is full */
    _Atomic uint32_t *state;
} lp_draft;

/* A message of the calling thread, with room for so much data. A plain sample may get none. */
lp_draft lp_queue_draft(lp_timer_kind kind, size_t data_bytes);
void lp_queue_send(lp_draft draft);

/* Straight from the kernel, as programs and preloaded libraries replace clock_gettime. */
uint64_t lp_read_clock_ns(clockid_t clock);
