/* POP's efficiencies over the recordings of a scaling study, and which of them fell. */
#pragma once

#include "analysis/model/profile.h"

/* `workers`, rising, and the columns of lp_factors. The two arrays go together, and recordings with
 * the same count are averaged. */
lp_table *lp_tabulate_factors(const GPtrArray *profiles, const double *workers, GError **error);

/* A sentence on such a table; NULL if its first or last row has no figures. */
char *lp_fallen_factor_text(const lp_table *factors);
