/* Takes seats at a recorder's board. As safe to call as probes/board.h. */
#pragma once

#include "probes/board.h"

/* A slot of zeros for the calling thread, or NULL. */
void *lp_take_slot(lp_board *board);
