/* Fewer samples that say the same. */
#pragma once

#include "recording/records.h"

/* Orders an array of lp_sample by event, thread and time, in which it compresses best. */
void lp_samples_sort(GArray *samples);

/* Keeps about one in `factor` of each event's samples, which must be sorted. Neighbours form a
 * group, and one of them, drawn by weight, takes the group's weight: every total stays exact,
 * and every row's stays right on average. */
void lp_samples_thin(GArray *samples, double factor, GRand *random);
