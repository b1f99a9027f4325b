/* All that measures from within the program, as one: the preloaded libraries and a runtime's agent.
 */
#pragma once

#include "sampling/probes/probe_events.h"
#include "sampling/probes/runtimes.h"

typedef struct {
    unsigned probes;           /* LP_PROBE_ bits */
    const lp_runtime *runtime; /* or NULL */
    char **environment;        /* the program's own */
} lp_probes_options;

typedef struct lp_probes lp_probes;

lp_probes *lp_probes_open(const lp_probes_options *options, GError **error);
void lp_probes_close(lp_probes *probes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lp_probes, lp_probes_close)

/* That the program must start with. */
char **lp_probes_environment(const lp_probes *probes);

/* Describes their events, and returns how many those are. */
unsigned lp_probes_attach(lp_probes *probes, lp_places places, unsigned first_event,
                          gboolean in_gap);

/* Before and after each batch of the kernel's records. `in_gap` is a delay or a pause from now. */
void lp_probes_refresh(lp_probes *probes);
void lp_probes_settle(lp_probes *probes, uint64_t now_ns, gboolean in_gap);

/* Within a batch, and before the decoder forgets that code or that thread. */
void lp_probes_catch_up(lp_probes *probes, lp_stamp stamp);
void lp_probes_end_thread(lp_probes *probes, lp_stamp stamp);

/* After it has. `next` names the program that the process runs from now on, or is NULL. */
void lp_probes_end_process(lp_probes *probes, lp_stamp stamp, const char *next);

/* If the sample's address is in a known block of the heap, names that as its data. */
void lp_probes_name_block(lp_probes *probes, const lp_raw_sample *raw, lp_sample *sample);

/* The longest that the recorder may wait. */
uint64_t lp_probes_pause_ns(const lp_probes *probes, uint64_t now_ns);

void lp_probes_write(lp_probes *probes, uint64_t now_ns);
void lp_probes_finish(lp_probes *probes, uint64_t now_ns, void (*warn)(const char *message));

/* How many worlds MPI_Comm_spawn has started. FALSE unless --mpi works, which alone can tell. */
gboolean lp_probes_count_spawns(const lp_probes *probes, unsigned *worlds);
