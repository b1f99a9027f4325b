/* lastprof's agent for Node.js, which is preloaded into every process of the run.
 *
 * V8 creates its perf map for all to read, before any script runs, and aborts if it cannot. So the
 * options that ask for the map are given only to a process whose map has been created here, and are
 * taken back before its children could inherit them. */
#include "probes/agents/messages.h"
#include "probes/agents/perf_map.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE "NODE_OPTIONS"

/* With --perf-basic-prof it would leave a log in the working folder. */
#define OPTIONS "--perf-basic-prof-only-functions --interpreted-frames-native-stack"

/* node::Start, which Node.js exports for embedders. */
extern char node_start __asm__("_ZN4node5StartEiPPc") __attribute__((weak, visibility("default")));

static char map_path[64];
static char *own_options; /* the program's; or NULL */
static bool has_added_options;

static bool asks_for_map(const char *options)
{
    return options &&
           (strstr(options, "--perf-basic-prof") || strstr(options, "--perf_basic_prof"));
}

static void add_options(void)
{
    const char *given = getenv(VARIABLE);
    char *all;
    if ((given && !(own_options = strdup(given))) ||
        asprintf(&all, OPTIONS " %s", given ? given : "") < 0)
        return;

    snprintf(map_path, sizeof map_path, LP_PERF_MAP_PATH, getpid());
    has_added_options = setenv(VARIABLE, all, 1) == 0;
    free(all);
}

static void take_options_back(void)
{
    has_added_options = false;
    if (own_options)
        setenv(VARIABLE, own_options, 1);
    else
        unsetenv(VARIABLE);
}

/* glibc passes the program's arguments to constructors. */
__attribute__((constructor)) static void begin(int argc, char **argv)
{
    if (!&node_start)
        return;

    bool has_own_map = asks_for_map(getenv(VARIABLE));
    for (int i = 1; i < argc; i++)
        has_own_map |= *argv[i] == '-' && asks_for_map(argv[i]);

    int saved = errno;
    int fd = lp_agent_say("hello") && !has_own_map ? lp_agent_create_map("Node.js") : -1;
    if (fd >= 0) {
        close(fd);
        add_options();
    }
    errno = saved;
}

typedef FILE *opener(const char *path, const char *mode);

static FILE *open_stream(opener *_Atomic *real, const char *name, const char *path,
                         const char *mode)
{
    if (!*real)
        *real = (opener *)dlsym(RTLD_NEXT, name);

    /* V8 would start the file anew, without its mark. */
    bool is_map = *map_path && path && *mode == 'w' && strcmp(path, map_path) == 0;
    if (is_map && has_added_options)
        take_options_back();
    return (*real)(path, is_map ? "ae" : mode);
}

#define REPLACE(name)                                                                              \
    __attribute__((visibility("default"))) opener own_##name __asm__(#name);                       \
    FILE *own_##name(const char *path, const char *mode)                                           \
    {                                                                                              \
        static opener *_Atomic real;                                                               \
        return open_stream(&real, #name, path, mode);                                              \
    }

REPLACE(fopen)
REPLACE(fopen64)
