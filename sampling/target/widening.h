/* Finds out when a program leaves the CPUs that it started on.
 *
 * An inherited event that has a ring belongs to one CPU, and each costs time whenever a thread is
 * made. So a bound program gets events on the other, spare CPUs only once it may run there. */
#pragma once

#include "counters/pmu/machine.h"
#include "sampling/target/attach.h"
#include "topology/rank.h"

typedef struct lp_widening lp_widening;

/* For the process `pid`, or else for what is `running`. The arguments must outlive it. */
lp_widening *lp_widening_new(const lp_topology *topology, const lp_machine *machine,
                             const lp_running *running, pid_t pid);
void lp_widening_free(lp_widening *widening);

/* The CPUs that the program could move to, and on which the machine's events mean the same. */
const lp_cpuset *lp_widening_spare(const lp_widening *widening);

/* From now on these are no longer spare. */
void lp_widening_drop(lp_widening *widening, const lp_cpuset *cpus);

/* Drops and returns all of them if they are so few that they are best watched from the start, which
 * misses nothing. Else the result is empty. */
lp_cpuset *lp_widening_take_if_few(lp_widening *widening, const lp_rank *rank);

/* The machine's kind of core that one of them is. */
unsigned lp_widening_kind_of(const lp_widening *widening, int cpu);

/* How long to let pass before the next look; G_MAXUINT64 if no CPU is spare. */
uint64_t lp_widening_pause_ns(const lp_widening *widening);

typedef enum { LP_THREAD_IS_GONE, LP_THREAD_IS_WATCHED, LP_THREAD_IS_WIDE } lp_thread_reach;

/* Whether a thread may run on a spare CPU. It takes one system call. */
lp_thread_reach lp_widening_reach_of(const lp_widening *widening, pid_t tid);

/* Whether the searches so far have taken little enough of the time for another. */
gboolean lp_widening_may_search(const lp_widening *widening);

/* Of lp_task_id: all the program's threads, from /proc. `known` are some that may have lost their
 * parents; or NULL. */
GArray *lp_widening_search(lp_widening *widening, const GArray *known);

/* The spare CPUs on which one of so many threads needs events: those that it may run on or, if that
 * would take too many events, the one that it is on. */
lp_cpuset *lp_widening_wanted(const lp_widening *widening, lp_task_id thread, unsigned threads);

/* How many descriptors may go to events in all, so that enough are left for everything else. */
size_t lp_most_event_descriptors(void);
