/* A binary's compilation units by address, each read when an address first falls into it. */
#pragma once

#include "symbols/search.h"

typedef struct lp_units lp_units;

/* Never NULL: without readable DWARF there are no units. `search` must outlive the result. */
lp_units *lp_units_open(lp_search *search);
void lp_units_close(lp_units *units);

/* What DWARF knows of an address; `function` too may be NULL. */
lp_place lp_units_place(lp_units *units, uint64_t address);
