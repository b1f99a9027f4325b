/* Callgrind's output, as its manual's format specification describes it. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

/* The options without which lp_callgrind_read cannot read the file. */
#define LP_CALLGRIND_FORMAT                                                                        \
    "--dump-instr=yes", "--dump-line=no", "--compress-strings=no", "--compress-pos=no"

typedef struct {
    const char *column, *role; /* as in lp_event_record */
    const char *terms;         /* Callgrind's events that add up to it, each between spaces */
    gboolean depends_on_caches;
} lp_simulated_event;

#define LP_SIMULATED_EVENTS 6
extern const lp_simulated_event lp_simulated_events[LP_SIMULATED_EVENTS];

/* `object` is a binary's path, and the address one of its ELF file; or it is "???". An instruction
 * may come more than once. */
typedef void lp_cost_taker(const char *object, uint64_t address,
                           const uint64_t costs[LP_SIMULATED_EVENTS], void *data);

/* Gives each instruction's own costs. FALSE unless they add up to the totals that end the file. */
gboolean lp_callgrind_read(FILE *file, lp_cost_taker *take, void *data);
