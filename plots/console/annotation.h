/* Listings as text, with their figures in the margin and cold stretches folded. */
#pragma once

#include "analysis/annotate/annotation.h"

#include <stdio.h>

typedef struct {
    gboolean in_colour;
    gboolean is_full; /* as in lp_format */
} lp_listing_style;

void lp_annotation_print(const lp_annotation *annotation, lp_listing_style style, FILE *out);
