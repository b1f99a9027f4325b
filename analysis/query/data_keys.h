/* The keys and the column on the data that samples touched. */
#pragma once

#include "analysis/base/ratio.h"
#include "analysis/model/profile.h"
#include "analysis/model/site.h"

/* An allocation site, a variable, or its binary where no symbol covers the address, or else the
 * recorder's label. */
lp_cell lp_data_of(const lp_site *site);

/* By misses, and then by faults: the first event, which ranks other tables, seldom has addresses.
 */
void lp_sort_data_rows(lp_table *table);

/* Says why `data` or `level` is empty in every row, if it is. */
void lp_add_data_notes(lp_table *table);

/* The mean in cycles over the events' tallies, by weight; NAN if no sample has one. */
double lp_mean_latency(const lp_profile *profile, const lp_tally *tallies);
