/* A binary's units behind the answers that an earlier report has kept. The DWARF is unpacked only
 * when a question has no answer there. */
#pragma once

#include "symbols/dwarf/answers.h"
#include "symbols/dwarf/units.h"

/* The folder of their files, within `kept_dir`. */
#define LP_KEPT_LOOKUPS "lookups"

typedef struct lp_lookups lp_lookups;

/* The arguments are those of lp_units_open. `kept_dir` may be NULL. */
lp_lookups *lp_lookups_open(lp_search *search, const char *kept_dir, lp_symbol_finder *find_symbol,
                            void *data);
void lp_lookups_close(lp_lookups *lookups);

lp_dwarf_answer lp_lookups_ask(lp_lookups *lookups, lp_dwarf_question question);

/* For other questions. They know of all the places that have been given out. */
lp_units *lp_lookups_units(lp_lookups *lookups);

/* Whether there are kept answers, and they have done so far. */
gboolean lp_lookups_spare_dwarf(const lp_lookups *lookups);

/* All answers, and their name within `kept_dir`; or NULL if there is nothing new to keep. */
GBytes *lp_lookups_to_keep(const lp_lookups *lookups, const char **kept_name);
