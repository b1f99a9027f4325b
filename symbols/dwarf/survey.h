/* Collects the landmarks of a unit, for all its sources at once. */
#pragma once

#include "symbols/base/landmarks.h"
#include "symbols/dwarf/lines.h"

/* Gives the line table by which the entries of a unit number their files. */
typedef lp_lines *lp_lines_getter(Dwarf_CU *cu, void *data);

/* A table from a source's path to its array of lp_landmark. `lines` are those of the unit's code.
 */
GHashTable *lp_survey_unit(Dwarf_Die *root, lp_lines *lines, lp_lines_getter *lines_of, void *data);

lp_dialect lp_unit_dialect(Dwarf_Die *root);

/* Whether gfortran has compiled it without running the preprocessor. */
gboolean lp_unit_lacks_preprocessor(Dwarf_Die *root);
