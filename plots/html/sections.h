/* The sections of the page that follow from captions in the catalog. */
#pragma once

#include "plots/figures/catalog.h"
#include "plots/files/destination.h"

#include <jansson.h>

/* [{name, caption, image, csv, table}] for the figures that have a caption and some rows. `image`
 * is the drawing in `to` as a data URL, or null. */
json_t *lp_html_figures(const lp_figure *catalog, const lp_report *report, lp_destination *to);
