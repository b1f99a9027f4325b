/* Brings what lastprof 0.1.0 recorded to today's form. It said some things only in the words of a
 * note or in a column's name; this is the one place that reads those. */
#pragma once

#include "recording/records.h"

/* Leaves newer records as they are. */
void lp_upgrade_records(lp_records *records);
