/* What the late threads did that the waiting ones did not, from the samples of both. */
#pragma once

#include "analysis/waits/blame.h"

/* A call in which ranks waited. */
typedef struct {
    const lp_part *part; /* one of theirs, whose IDs these are */
    uint64_t module, offset, mpi_call;
} lp_held_call;

/* Waiting that one sampled place has caused. */
typedef struct {
    uint64_t thread, module, offset, stack;
    gboolean has_place; /* else no samples explain it, and only the thread is known */
    double caused_ns;
    lp_held_call call;
} lp_delay;

typedef struct {
    const char *time_column; /* of the sampled event that measures CPU time; or NULL */

    /* A number that is the same for one line of source in every part, and 0 for code that only
     * waits. It may move the offset of a sample of that event to the instruction that caused it. It
     * is called on the caller's thread. */
    unsigned (*line_of)(const lp_part *part, const lp_event_record *event, uint64_t module,
                        uint64_t *offset, void *data);
    void *data;
} lp_delay_options;

/* For each part, a GArray of lp_delay. */
GPtrArray *lp_find_delays(const lp_passages *passages, const lp_wait_blame *blame,
                          const lp_delay_options *options);
