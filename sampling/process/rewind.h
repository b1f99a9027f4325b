/* A precise sample has its address from the event, but its stack from an interrupt some dozens of
 * instructions later. By then the program may have called on, or returned. This finds the callers
 * that it had at the event, from the calls that other stacks have shown. */
#pragma once

#include "sampling/process/modules.h"

/* The interrupt comes too soon for more calls than the first, or more returns than the second. */
enum { LP_REWIND_DEPTH = 6, LP_MOST_RETURNS = 3 };

typedef struct {
    lp_module *module;
    uint64_t offset;  /* in its file */
    uint64_t address; /* in the process where it was seen */
} lp_code_place;

typedef struct lp_rewinder lp_rewinder;

lp_rewinder *lp_rewinder_new(void);
void lp_rewinder_free(lp_rewinder *rewinder);

/* Of the innermost frames of a stack. */
void lp_rewinder_learn(lp_rewinder *rewinder, const lp_code_place *frames, unsigned count);

/* The calls that are known of the function at a place, by an index from 0; NULL after the last. */
const lp_code_place *lp_rewinder_call(const lp_rewinder *rewinder, lp_code_place callee,
                                      unsigned index);

/* The event's callers are `calls`, and then the interrupt's frames from `first_kept` on. */
typedef struct {
    lp_code_place calls[LP_MOST_RETURNS];
    unsigned call_count, first_kept;
} lp_rewound;

/* `frames` are the innermost of the interrupt's stack, from its own address on. */
lp_rewound lp_rewind(const lp_rewinder *rewinder, lp_code_place event, const lp_code_place *frames,
                     unsigned count);
