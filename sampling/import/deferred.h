/* Joins samples with the call chains that the kernel has deferred.
 *
 * With perf's `--call-graph fp,defer`, a sample's chain ends in a marker and a cookie. The user's
 * part follows in a record of its own with that cookie, when the thread returns to user mode. */
#pragma once

#include "sampling/record/decoder.h"

typedef struct lp_deferred lp_deferred;

lp_deferred *lp_deferred_new(lp_decoder *decoder);

/* Passes on the samples that still wait, without their callers. */
void lp_deferred_finish(lp_deferred *deferred);

/* Like lp_decoder_take, but keeps a copy of a sample until its chain has come. */
void lp_deferred_take(lp_deferred *deferred, const struct perf_event_header *record,
                      const lp_origin *origin);
