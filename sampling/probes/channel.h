/* The recorder's end of the memory that it shares with the probes in one run of a program. */
#pragma once

#include "probes/protocol.h"
#include "recording/writer.h"

typedef struct lp_channel lp_channel;

/* Wakes the recorder through SIGCHLD, which ends lp_program_wait. */
lp_channel *lp_channel_open(const char *name, size_t slot_bytes, GError **error);
void lp_channel_close(lp_channel *channel);

/* What probes are to do is written here before the program starts. */
lp_board *lp_channel_board(const lp_channel *channel);

/* By which the program can open it. */
char *lp_channel_path(const lp_channel *channel);

/* Seats from this one on have never been taken. */
unsigned lp_channel_seats(const lp_channel *channel);

/* NULL if the seat is empty. */
void *lp_channel_slot(lp_channel *channel, unsigned seat);

/* Makes the first slot one for all probes, in place of seats. NULL if there is no room for it. */
void *lp_channel_share_slot(lp_channel *channel);

/* Once its thread has ended. */
void lp_channel_free_seat(lp_channel *channel, unsigned seat);

/* Whether the program has asked to pause or resume. It waits until lp_channel_answer. */
gboolean lp_channel_take_request(lp_channel *channel, gboolean *paused);
void lp_channel_answer(lp_channel *channel, uint64_t now_ns);

/* Adds the pauses so far. */
void lp_channel_add_pauses(const lp_channel *channel, uint64_t now_ns,
                           lp_progress_record *progress);

/* Notes the probes' problems. */
void lp_channel_tell(const lp_channel *channel, lp_writer *writer);
