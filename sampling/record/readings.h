/* The sampler's totals, less what it counted in gaps such as a delay or a pause.
 *
 * The events run from the start, since enabling them later can miss a thread that is being
 * created. */
#pragma once

#include "sampling/record/sampler.h"

typedef struct lp_readings lp_readings;

lp_readings *lp_readings_new(const lp_sampler *sampler, const lp_decoder *decoder, gboolean in_gap);
void lp_readings_free(lp_readings *readings);

void lp_readings_set_gap(lp_readings *readings, gboolean in_gap);

/* `progress` has what the caller knows: the pauses and the repeats. */
void lp_readings_put(lp_readings *readings, lp_writer *writer, lp_progress_record progress);
