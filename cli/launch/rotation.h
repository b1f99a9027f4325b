/* The files of --rotate: opens each period's, and keeps their number and size within bounds. */
#pragma once

#include "recording/folder.h"

typedef struct {
    const lp_folder *folder;
    uint64_t part;
    unsigned keep;      /* 0 for all that fit */
    uint64_t max_bytes; /* of all together */
    gboolean pprof;
} lp_periods_options;

typedef struct lp_periods lp_periods;

lp_periods *lp_periods_new(const lp_periods_options *options);

/* Ends the last period, which the recorder must have finished, and waits for the exports. */
void lp_periods_free(lp_periods *periods);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_periods, lp_periods_free)

/* Removes the first period, of a program that has not started. */
void lp_periods_abandon(lp_periods *periods);

/* The most that one period may take. */
uint64_t lp_periods_bytes_each(const lp_periods *periods);

int lp_periods_first(lp_periods *periods, GError **error);

/* For lp_recorder_options; `data` is the lp_periods. */
int lp_periods_open_next(void *data);
void lp_periods_close_previous(void *data);
