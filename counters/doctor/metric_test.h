/* Which metrics to trust: counts and samples the known loops under each set. */
#pragma once

#include "counters/doctor/sampled.h"
#include "counters/plan/plan.h"

/* The machine has one kind of core, to which the caller is bound. */
void lp_check_metric_sets(GPtrArray *checks, const lp_machine *machine, lp_known_recorder *record);

/* The verdicts on one set of a plan for sampling, from a recording. It only decides. */
void lp_judge_sampled_set(GPtrArray *checks, const lp_plan *plan, const char *set,
                          const lp_known_run *run);
