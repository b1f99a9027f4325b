/* The summary's block "What to fix". */
#pragma once

#include "analysis/findings/findings.h"

#include <stdio.h>

/* After an empty line; nothing at all if there is nothing to say. */
void lp_fixes_print(const lp_findings *findings, FILE *out);
