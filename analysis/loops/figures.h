/* The figures of a studied loop that are sound enough to show. */
#pragma once

#include "analysis/evidence/case.h"
#include "analysis/loops/hot_loop.h"

/* Sets its `figures` and `accesses`. The case's anatomy may be NULL. */
void lp_describe_loop(const lp_loop_case *c, lp_hot_loop *hot);
