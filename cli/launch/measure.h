/* Takes `run`, `record` or `stat` through a job: alone, as one rank of many, or as the process
 * that starts the ranks. */
#pragma once

#include "cli/launch/session.h"

/* Returns the exit status, or dies by the program's signal. */
int lp_measure_job(const lp_measurement *measurement, const lp_launch_options *options, char **argv,
                   size_t first);
