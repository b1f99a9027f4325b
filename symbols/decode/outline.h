/* The little about an instruction that it takes to find basic blocks. */
#pragma once

#include "symbols/decode/operation.h"

typedef enum {
    LP_FLOW_ON,     /* to the next instruction, also after a call */
    LP_FLOW_BRANCH, /* to `target` or to the next */
    LP_FLOW_JUMP,   /* to `target` */
    LP_FLOW_TABLE,  /* to a computed address */
    LP_FLOW_END,    /* a return, a trap, or a call or jump that does not come back */
} lp_flow;

typedef struct {
    unsigned length; /* in bytes; 0 if these are no instruction */
    lp_flow flow;
    gboolean is_call, is_padding;
    uint64_t target; /* of a direct branch, jump or call; else 0 */
} lp_outline;

/* All but the length and `is_padding`. */
lp_outline lp_outline_of(const lp_operation *operation);
