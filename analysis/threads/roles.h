/* The part that each sampled function plays in a program with OpenMP, and the parallel regions. */
#pragma once

#include "analysis/threads/bodies.h"

/* Regions are numbered as they are found, after these. */
enum { LP_NO_REGION, LP_SERIAL_REGION, LP_UNKNOWN_REGION };

/* The texts are cells'. */
typedef struct {
    const char *name; /* "FILE:LINE" of its directive, or else its body's symbol */
    const char *function, *module, *file; /* NULL if unknown */
    unsigned line;
} lp_parallel_region;

typedef struct {
    enum { LP_WORKS, LP_IS_BODY, LP_IS_OPENMP, LP_IS_MPI, LP_WAITS } kind;
    unsigned region; /* of a body */
    lp_code *code;
    uint64_t offset; /* somewhere in it */

    /* Of the first event, in all teams: in main threads, and in the mean of the others. */
    double main_samples, worker_samples;

    /* Set by lp_roles_find_callers: */
    GArray *callers; /* the regions from which direct calls lead to it; NULL if none is known */
    lp_serial_calls serial_calls; /* if it has such callers */
} lp_function_role;

typedef struct lp_roles lp_roles;

lp_roles *lp_roles_new(void);
void lp_roles_free(lp_roles *roles);

gboolean lp_roles_has_bodies(lp_roles *roles, lp_code *code);

lp_function_role *lp_roles_add(lp_roles *roles, lp_code *code, uint64_t offset);

/* It decodes machine code, so it is only for functions that have samples of their own. */
void lp_roles_find_callers(lp_roles *roles, lp_function_role *role);

/* These two only read, so any thread may call them. NULL for what was never added. */
const lp_function_role *lp_roles_get(const lp_roles *roles, const lp_code *code, uint64_t offset);
const lp_parallel_region *lp_roles_region(const lp_roles *roles, unsigned number);
