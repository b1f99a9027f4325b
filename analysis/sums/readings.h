/* What samples say of their loops (recording/loop_reading.h), added up in place of their weights.
 * A question that needs LP_NEEDS_READINGS gets a site for each kind of reading at each address. Of
 * its three fields only one is set, and that has lost its figure to the tally. The site in
 * which none is set has the samples' own weights, just where they landed. */
#pragma once

#include "analysis/base/ratio.h"
#include "analysis/base/sample_set.h"
#include "analysis/model/site.h"

#define LP_NEEDS_READINGS                                                                          \
    (LP_NEEDS_FIELD(loop_extent) | LP_NEEDS_FIELD(loop_advance) | LP_NEEDS_FIELD(loop_step))

typedef struct {
    double count, above_zero;
    double sum, squares, largest;
    double inverses, inverse_squares; /* of those above zero */
    double event;                     /* the unscaled weight of the samples that they came with */
} lp_readings;

/* `site` is the sample's, and `event` its event's index in the profile. */
void lp_add_readings(lp_distinct *sites, lp_sample site, unsigned event, const lp_sample *sample);

lp_readings lp_readings_of(const lp_tally *tally);
