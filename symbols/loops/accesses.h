/* How each of a loop's accesses moves through memory. */
#pragma once

#include "symbols/loops/body.h"

typedef enum {
    LP_ACCESS_FIXED,    /* the same address in every iteration */
    LP_ACCESS_STEPPING, /* it advances by `step` */
    LP_ACCESS_COMPUTED, /* in some other way, but not from the loop's data */
    LP_ACCESS_INDIRECT, /* by a value that the loop has loaded */
    LP_ACCESS_CHASE,    /* by one that this very access has loaded before */
} lp_access_kind;

typedef struct {
    unsigned step_index; /* in the body */
    lp_access_kind kind;
    gboolean loads, stores;
    unsigned bytes, element_bytes;
    unsigned elements;        /* at addresses of their own: 1 unless it gathers or scatters */
    gboolean is_in_frame;     /* at a fixed place of the stack, as a spill is */
    gboolean has_short_index; /* its address varies only with a loaded byte */
    const lp_value *address;

    /* Of one that steps: */
    const lp_value *step, *first_address;
    /* Accesses of one family lie at known distances from its first: so many steps, and bytes. */
    unsigned family;
    double ahead_steps, ahead_bytes;

    /* A load may read what another access stored, that many iterations before; else NULL. */
    const lp_body_step *feeder;
    unsigned feeder_distance;
} lp_access;

/* An array of lp_access, in the order of the body. A family is the index of its first access. None
 * is indirect or a chase before lp_follow_loads. */
GArray *lp_find_accesses(const lp_body *body);

/* In bytes, in the simplest terms; or NULL. */
const lp_value *lp_distance_between(const lp_body *body, const lp_access *from,
                                    const lp_access *to);
