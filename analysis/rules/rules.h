/* The rules behind a verdict, and what they share. docs/findings.md explains them. */
#pragma once

#include "analysis/evidence/case.h"

/* What a rule that holds fills in. */
typedef struct {
    const lp_instruction *culprit;
    double speedup; /* NAN at first */
    double weight;  /* of the time that the cure speeds up; at first the loop's own */
    GString *evidence, *advice;
} lp_ruling;

typedef gboolean lp_loop_rule(const lp_loop_case *c, lp_ruling *ruling);

lp_loop_rule lp_is_unoptimised, lp_calls_math, lp_mispredicts;
lp_loop_rule lp_waits_for_atomics, lp_shares_a_line;
lp_loop_rule lp_has_conflicts, lp_walks_with_a_stride, lp_strains_the_tlb;
lp_loop_rule lp_waits_for_loads, lp_waits_for_streams;
lp_loop_rule lp_divides, lp_waits_for_itself, lp_is_needlessly_scalar;

#define LP_CITE(ruling, ...) g_string_append_printf((ruling)->evidence, __VA_ARGS__)
#define LP_ADVISE(ruling, ...) g_string_append_printf((ruling)->advice, __VA_ARGS__)

/* A smaller gain is within the error of the estimate, and not worth a change. */
#define LP_LEAST_SPEEDUP 1.5

/* The share of the loop's own time that fell on one step of its body. */
double lp_share_at(const lp_loop_case *c, const lp_body_step *step);

/* The steps that a cause would hold up, and how much of the time they took. */
typedef struct {
    GHashTable *counted;
    double share;
    const lp_body_step *hottest; /* of those that were added; NULL if none was */
    double hottest_share;
} lp_suspects;

void lp_suspects_clear(lp_suspects *suspects);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lp_suspects, lp_suspects_clear)

/* Adds a step. A sample can slip on to the quick instructions behind it, so they count too. */
void lp_suspect(const lp_loop_case *c, lp_suspects *suspects, const lp_body_step *step);

/* Adds all that needs the step's result within one iteration, to the share only. */
void lp_suspect_dependents(const lp_loop_case *c, lp_suspects *suspects, const lp_body_step *step);

/* Whether their share is at least that, beyond the noise of sampling. */
gboolean lp_took_at_least(const lp_loop_case *c, double share, double least);

/* An event in 1,000 instructions of the loop, at two standard deviations below and above. */
typedef struct {
    double value, low, high; /* all NAN without evidence */
    const char *kind;        /* from lp_provenance_prefix */
    const lp_instruction *hottest;
} lp_miss_rate;

/* Of a portable event by the counters or, failing that and if `may_simulate`, by the simulation. */
lp_miss_rate lp_miss_rate_of(const lp_loop_case *c, const char *role, gboolean may_simulate);

/* Whether it runs in the time that its instructions alone explain, as far as that is known. */
gboolean lp_runs_as_modelled(const lp_loop_case *c);

/* Appends "; 31 cycles a turn, where 4 would do", if the cycles were measured. */
void lp_cite_cycles(const lp_loop_case *c, lp_ruling *ruling, double cured_cycles);

/* The array's name, or else "an array". */
const char *lp_array_words(const lp_loop_case *c, const lp_access *access);

/* Whether some of its accesses neither step nor stay. */
gboolean lp_has_scattered_accesses(const lp_loop_case *c);

/* How many of its widest elements a usual vector holds. */
double lp_vector_lanes(const lp_loop_case *c);
