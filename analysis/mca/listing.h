/* The instructions of loops as text that LLVM's assembler takes. */
#pragma once

#include "symbols/code/routine.h"

/* Where every branch leads. The model runs the instructions in their order, whatever they are. */
#define LP_MCA_LABEL ".Lanywhere"

typedef struct {
    const lp_routine *routine;
    const GPtrArray *path; /* of lp_instruction */

    /* Of each instruction that takes a place in the pipeline. NULL if the loop cannot be modelled:
     * it has a call, or an instruction that is unknown or whose time depends on much else. */
    GPtrArray *lines;
    GArray *operations; /* of lp_operation */
} lp_mca_listing;

/* Fills in an array of lp_mca_listing, all of one architecture, with at most one run of objdump. */
gboolean lp_mca_write_listings(GArray *listings, GError **error);

/* Frees what that has filled in. */
void lp_mca_listing_clear(void *listing);
