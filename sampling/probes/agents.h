/* Switches a runtime's agent on, and reads what it appends to a file of ours, a line at a time:
 *
 *     hello                              the agent has loaded, and counts any pauses
 *     map PID                            that perf map is written only for lastprof
 *     keep PID                           the program wants it after all
 *     gc PID TID END_NS COUNT LENGTH_NS
 *     note KIND SEVERITY SENTENCE        KIND is `unnamed` if some functions lack the names that
 *                                        others have, else `names`; SEVERITY `remark` or `warning`
 */
#pragma once

#include "sampling/probes/probe_events.h"
#include "sampling/probes/runtimes.h"

/* How the private folder for a runtime's jitdump files begins. It is removed on closing. */
#define LP_DUMP_FOLDER_PREFIX "lastprof-jit-"

typedef struct lp_agents lp_agents;

/* Adds to the environment. An agent that was not built gets a note, and is no failure. */
lp_agents *lp_agents_open(lp_probe_set *events, const lp_runtime *runtime, char ***environment);
void lp_agents_close(lp_agents *agents);

/* Reads the new lines. */
void lp_agents_refresh(lp_agents *agents);

/* Notes it if the agent was missing, or never loaded. */
void lp_agents_finish(lp_agents *agents);

/* Removes its perf map, if that was written only for lastprof. So does closing. */
void lp_agents_end_process(lp_agents *agents, uint32_t pid);

/* Writes the pauses that ended by then, of one thread, or of all if `tid` is 0. */
void lp_agents_write(lp_agents *agents, uint32_t tid, uint64_t time_ns);
