/* The compute of a job, a crew at a time: the threads of one process in one parallel region. The
 * serial code of a process is a crew too, and so is all of a process that has no OpenMP. */
#pragma once

#include "analysis/model/question.h"
#include "analysis/threads/phases.h"

/* One thread's compute with the same values of the caller's keys. */
typedef struct {
    unsigned thread;
    lp_threading threading;
    double amount, samples; /* of the first event; the amount is for one run */
    const lp_cell *cells;   /* by the columns of the caller's keys */
} lp_crew_stint;

typedef struct {
    unsigned rank_index;              /* in the profile's ranks; 0 if it has none */
    const lp_parallel_region *region; /* or NULL */
    unsigned threads;                 /* of its team; 0 if it has none, or no steady one */
    const lp_crew_stint *stints;      /* by thread */
    unsigned count;
} lp_crew;

typedef void lp_crew_visitor(const lp_crew *crew, void *data);

/* `keys` is an array of lp_key, or NULL. The files are read a few at a time, so the memory does not
 * grow with the ranks. A launcher's own processes are left out. */
gboolean lp_visit_crews(const lp_question *question, char *const *where, const GPtrArray *keys,
                        lp_crew_visitor *visit, void *data, GError **error);

/* Those conditions, which may be NULL, and one more. */
GStrv lp_conditions_with(char *const *where, const char *condition);
