/* The columns of a table that a terminal shows, and how wide. */
#pragma once

#include "analysis/base/table.h"

enum { LP_FIELD_GAP = 2 };

typedef struct {
    const lp_column *column;
    unsigned index; /* of that column */
    unsigned width;
    GPtrArray *texts; /* one for each row; they may be wider */
} lp_grid_field;

typedef struct {
    GPtrArray *values, *keys; /* of lp_grid_field */
    unsigned hidden;          /* columns with something to say, for which there was no room */
} lp_fields;

/* Every column that is not empty, with whole names. */
lp_fields lp_all_fields(const lp_table *table);

/* Without folders, and without the lesser values if they do not fit. Those that cannot be spared
 * may still be too many for one line. */
lp_fields lp_fitting_fields(const lp_table *table, unsigned width);

void lp_fields_clear(lp_fields *fields);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_fields, lp_fields_clear)

/* Keeps only the first key, if that tells the rows apart. */
void lp_drop_further_keys(const lp_fields *fields);

/* How many values from the `first` on fit beside the keys: at least one, if any is left. */
unsigned lp_values_that_fit(const lp_fields *fields, unsigned first, unsigned width);

/* Narrows the widest keys until all of them take no more than `room`, if that can be done. */
void lp_narrow_keys(const lp_fields *fields, int room);
