/* The samples of each loop of machine code, by instruction, and what they say of its counters. */
#pragma once

#include "analysis/query/query.h"
#include "analysis/sums/readings.h"
#include "symbols/loops/gauge.h"

/* Of the loop itself, or of one around it, as seen from within the loop. */
typedef struct {
    lp_tally whole, left;       /* extents; all for lp_readings_of */
    lp_tally forward, backward; /* advances */
} lp_level_readings;

typedef struct {
    unsigned level, access; /* as in lp_loop_step */
    lp_tally strides;
} lp_step_readings;

typedef struct {
    lp_code *code;
    const lp_routine *routine;
    const lp_loop *loop;    /* NULL for a function's code outside its loops */
    GHashTable *tallies;    /* lp_instruction -> its lp_tally for each event */
    lp_tally *totals;       /* for each event */
    GHashTable *math_calls; /* a call -> an lp_tally for each event within it, as stacks show */
    gboolean is_waiting;
    gboolean has_threads; /* several of one process ran it */
    lp_level_readings levels[LP_GAUGE_LEVELS];
    GHashTable *landings; /* lp_instruction -> the lp_tally of the samples with its own address */
    GArray *steps;        /* of lp_step_readings */
} lp_observed_loop;

/* The samples that have the same values of some keys, such as one rank's. */
typedef struct {
    const lp_cell *cells;
    GPtrArray *loops;    /* of lp_observed_loop */
    GHashTable *by_loop; /* lp_loop, or the lp_routine for none -> the same */
    lp_tally *lone_math; /* for each event: within mathematical functions, and without a caller */
} lp_slice;

typedef struct {
    GPtrArray *slices;
    const lp_tally *totals; /* for each event, of the whole question */
    GHashTable *sampled;    /* the set of lp_instruction that have samples in any slice */
    lp_grouping *grouping;  /* owns the tallies */
} lp_observations;

/* `keys` is an array of lp_key that need no code. Conditions on code in the query are ignored.
 * `read_event` is the one whose samples' readings are taken, or NULL. */
lp_observations *lp_observe_loops(const lp_question *question, const lp_query *query,
                                  const GPtrArray *keys, const lp_profile_event *read_event,
                                  GError **error);
void lp_observations_free(lp_observations *observations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_observations, lp_observations_free)

/* Empty if it has none, or the event is NULL. */
lp_tally lp_observed_at(const lp_observed_loop *observed, const lp_instruction *instruction,
                        const lp_profile_event *event);
