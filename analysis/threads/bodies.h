/* What a binary says of OpenMP's parallel regions: their outlined bodies, and what those call. */
#pragma once

#include "analysis/model/code.h"

typedef struct lp_bodies lp_bodies;

/* NULL if the code has no such body, or no symbols that would tell. */
lp_bodies *lp_bodies_of(lp_code *code);
void lp_bodies_free(lp_bodies *bodies);

/* The offset of the entry of the body that holds an offset. FALSE if that is in no body. */
gboolean lp_body_entry(lp_bodies *bodies, uint64_t offset, uint64_t *entry);

/* The entries of the bodies from which direct calls lead to the function at an offset, as an array
 * of uint64_t. NULL if there are none, or if there is too much code to search. */
const GArray *lp_bodies_calling(lp_bodies *bodies, uint64_t offset);

typedef enum { LP_MAYBE_SERIALLY, LP_ALSO_SERIALLY, LP_NEVER_SERIALLY } lp_serial_calls;

/* Whether direct calls lead there from main(), past no body. That stays open in a library, and if
 * there is too much code to search. */
lp_serial_calls lp_serial_calls_of(lp_bodies *bodies, uint64_t offset);
