/* Listings as text, with their figures in the margin and cold stretches folded. */
#pragma once

#include "analysis/annotate/annotation.h"

#include <stdio.h>

void lp_annotation_print(const lp_annotation *annotation, gboolean in_colour, FILE *out);
