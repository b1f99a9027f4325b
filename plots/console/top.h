/* One screen of `top`. */
#pragma once

#include "analysis/base/table.h"
#include "analysis/model/profile.h"

typedef struct {
    unsigned width, height;
    double seconds; /* that the table covers */
} lp_screen;

/* `functions` is by function, hottest first. Each line ends in a newline. */
char *lp_live_text(const lp_profile *profile, const lp_table *functions, lp_screen screen);
