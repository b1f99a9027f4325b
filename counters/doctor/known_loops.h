/* Loops in which the cause of each event is known down to the instruction, for testing samples and
 * metrics. A place in them is a number of bytes from their common start. They exist only where
 * LP_KERNELS_ARE_EXACT. */
#pragma once

#include "counters/doctor/workloads.h"

typedef enum {
    LP_KNOWN_ADDS, /* a turn has 10 instructions: 8 dependent additions, a decrement, a branch */
    LP_KNOWN_FEWER_ADDS, /* the same, run in between for a third of the turns */
    LP_KNOWN_COINS,      /* 38.5 instructions; its culprit, the 4th, branches on a random bit */
    LP_KNOWN_CHASE,      /* 35 instructions; its culprit loads what neither a cache nor a TLB has */
    LP_KNOWN_FAULTS,     /* its culprit writes to a new page */
    LP_KNOWN_FLOPS,      /* 8 scalar operations in double precision */
    LP_KNOWN_CALLS,      /* calls two short functions in turn, whose frames differ in size */
    LP_KNOWN_LOOPS,
} lp_known_loop;

/* A figure for each loop. */
typedef struct {
    double of[LP_KNOWN_LOOPS];
} lp_per_loop;

/* Runs each for that much CPU time, and returns the turns that it made. LP_KNOWN_FEWER_ADDS runs
 * within the time of LP_KNOWN_ADDS. `perf_fd` is -1, or an event to enable around the loops alone.
 */
lp_per_loop lp_known_loops_run(lp_per_loop milliseconds, int perf_fd);

typedef struct {
    int start, culprit, end;
} lp_known_span;

lp_known_span lp_known_loop_span(lp_known_loop loop);

/* How many instructions after its loop's culprit a place is reached. */
unsigned lp_known_loop_skid(lp_known_loop loop, int place);

/* For a place in a function that LP_KNOWN_CALLS calls, where that call is; else an empty span. */
lp_known_span lp_known_call_of(int place);

/* The place of an offset in this program's file; -1 if it is in none of the loops. */
int lp_known_place(uint64_t file_offset);
