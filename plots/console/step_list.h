/* The steps in the summary of a script. */
#pragma once

#include "analysis/summary/step_list.h"

#include <stdio.h>

void lp_step_list_print(const lp_step_list *list, FILE *out);
