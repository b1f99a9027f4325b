/* What a sample says of its thread, for one file's samples. */
#pragma once

#include "analysis/model/question.h"
#include "analysis/sums/sums.h"
#include "analysis/timing/gaps.h"

/* What lp_sums_of must tell apart for this. */
#define LP_ROLE_NEEDS (LP_NEEDS_THREAD | LP_NEEDS_MODULE | LP_NEEDS_OFFSET | LP_NEEDS_STACK)

typedef struct {
    lp_doing doing;
    gboolean is_own;     /* the program's code, or a library that it computes with */
    gboolean yields;     /* sched_yield */
    gboolean loads;      /* the dynamic loader, or a library that MPI_Init uses */
    gboolean starts_mpi; /* within MPI_Init or MPI_Finalize, almost surely */
} lp_code_role;

typedef struct lp_code_roles lp_code_roles;

lp_code_roles *lp_code_roles_new(const lp_question *question, const lp_part *part,
                                 const lp_sums *sums);
void lp_code_roles_free(lp_code_roles *roles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_code_roles, lp_code_roles_free)

const lp_code_role *lp_code_role_of(lp_code_roles *roles, const lp_sample *sample);

/* While they are sealed nothing is looked up, so any one thread may ask. A sample whose role was
 * not asked for before then gets a wrong one, and unsealing returns FALSE. */
void lp_code_roles_seal(lp_code_roles *roles);
gboolean lp_code_roles_unseal(lp_code_roles *roles);
