/* The page's data on a job as a whole: its steps, what its efficiencies lose time to, and its
 * messages. */
#pragma once

#include "analysis/summary/report.h"

#include <jansson.h>

/* {listed: [{step, command, count, ranks, seconds}], others}; null unless it is a script. */
json_t *lp_html_steps(const lp_step_list *steps);

/* [{function, module, file, line}]: where the slowest rank or thread exceeds the mean most. */
json_t *lp_html_causes(const lp_balance *balance);

/* {size, ranksEach, cells: [[row, column, bytes, messages]]} from the table of lp_ask_mpi_matrix.
 * A row adds up `ranksEach` senders and a column as many receivers. Null if nothing was sent. */
json_t *lp_html_matrix(const lp_profile *profile, const lp_table *matrix);
