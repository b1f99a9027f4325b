/* The steps of a job script: its launches and its serial commands, in the order of their start. A
 * pipeline is one step, and so are the brief runs of one program between two launches. */
#pragma once

#include "recording/part.h"

typedef struct {
    unsigned number;     /* from 1 */
    const char *command; /* a cell's text */
    unsigned count;      /* how often it ran */
    uint64_t traits;     /* as in lp_step_record */
    double seconds;      /* elapsed, in one run of the script */
    unsigned ranks;      /* that were recorded */
    unsigned size;       /* its ranks, recorded or not; 0 if no launcher said */

    GPtrArray *slices; /* of lp_step_slice */
    GPtrArray *parts;  /* of the recorders that --follow has put in its ranks */
} lp_job_step;

/* A step's share of the file of the script's recorder. */
typedef struct {
    const lp_part *part;
    uint64_t from_ns, length_ns;
    gboolean has_ended;
    GPtrArray *ranks; /* of lp_rank_record */
} lp_step_slice;

/* Of lp_job_step; never empty, since a plain program is one step. In the parts, it turns the `step`
 * of each thread into its step's number, and sets `step` and `lead_ns`. */
GPtrArray *lp_steps_find(const GPtrArray *parts);

/* Whether the steps are more than one program or launch with some trifles around it. */
gboolean lp_steps_are_script(const GPtrArray *steps);
