/* The runtimes that can be made to name their code. docs/runtimes.md says how to add one. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;
    const char *program; /* a regular expression for its executable's name */
    const char *agent;   /* a private file, or NULL */
    /* The list that switches it on, and what goes in front of that, around the agent's path. */
    const char *variable, *separator, *before_agent, *after_agent;
    gboolean tells_pauses;
    const char *in_stacks; /* like `program`: the versions whose functions are only in stacks */
    const char *own_map;   /* a regular expression for the options that ask for a map, or NULL */
} lp_runtime;

/* By the program, its #! line, or what a launcher or a wrapper such as env runs. NULL if none. */
const lp_runtime *lp_runtime_of(char *const *command);

gboolean lp_runtime_needs_stacks(const lp_runtime *runtime, char *const *command);

/* Whether these arguments or variables show that the user wants the perf map too. */
gboolean lp_runtime_asks_for_map(const lp_runtime *runtime, char *const *words);
