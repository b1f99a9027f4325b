/* The runtimes that can be made to name their code. docs/contributing.md says how to add one. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;
    const char *program; /* a regular expression for its executable's name */
    const char *agent;   /* a private file; NULL if the runtime writes a jitdump by itself */
    /* The list that switches it on, and what goes in front of that, around the agent's path.
     * Without one, the agent is preloaded. */
    const char *variable, *separator, *before_agent, *after_agent;
    /* Without an agent: what switches the jitdump on when it is 1, and what names its folder. */
    const char *dump_switch, *dump_folder;
    gboolean tells_pauses;
    const char *name_prefix; /* of all its names, if other code may add to its map; or NULL */
} lp_runtime;

/* By the program, its #! line, or what a launcher or a wrapper such as env runs. NULL if none. */
const lp_runtime *lp_runtime_of(char *const *command);
