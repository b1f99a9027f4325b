/* Brings together the ranks' passages of each instance, and finds who waited for whom. */
#pragma once

#include "analysis/waits/passages.h"

/* A call of which it is known how much of it was waiting. */
typedef struct {
    unsigned waiter, late; /* indexes of passages; the second only if it waited */
    double wait_ns;        /* from its entry until the last one that it needed had started */
    double weight;         /* how many such calls it stands for */
} lp_traced_call;

/* Of lp_traced_call. A call is left out unless all that it may have waited for were kept. */
GArray *lp_match_passages(const lp_passages *passages);
