/* A place in the source for each row of a table, for an editor to go to. */
#pragma once

#include "analysis/query/query.h"

/* Gives the query's table the columns `file` and `line`: a row without a line of its own gets its
 * hottest. Files go through the source map. A note counts the rows that stay without a place. */
gboolean lp_place_rows(const lp_question *question, const lp_query *query, lp_table *table,
                       GError **error);
