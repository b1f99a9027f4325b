/* How much memory a loop touches, and so which cache its data comes from. */
#pragma once

#include "analysis/evidence/case.h"

/* Sets `footprint_bytes`, `nest_bytes` and the rest of each stream. It needs trips and streams. */
void lp_find_footprint(lp_loop_case *c);

/* For each iteration, if the streams' data comes from their nearest level, or their farthest. With
 * `as_if_dense`, each fetches only the bytes that it uses. */
double lp_streaming_cycles(const lp_loop_case *c, gboolean from_farthest, gboolean as_if_dense);
