/* The strides of a loop's accesses, in bytes. */
#pragma once

#include "analysis/evidence/case.h"

/* Sets `streams`, with all of each up to `is_repeat`. */
void lp_find_streams(lp_loop_case *c);

/* NULL for an access that does not step. */
const lp_stream *lp_stream_of(const lp_loop_case *c, const lp_access *access);

static inline gboolean lp_is_strided(const lp_stream *stream)
{
    return !stream->is_dense && stream->step_bytes > 0;
}
