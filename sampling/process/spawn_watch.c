#include "sampling/process/spawn_watch.h"

#include "topology/process.h"
#include "topology/rank.h"

#include <stdlib.h>
#include <unistd.h>

static gboolean is_named(pid_t pid, const char *part)
{
    g_auto(GStrv) name = lp_process_strings(pid, "comm");
    return name[0] && strstr(name[0], part);
}

static gboolean is_spawned(pid_t pid)
{
    if (is_named(pid, "lastprof"))
        return FALSE;

    g_auto(GStrv) environment = lp_process_strings(pid, "environ");
    return lp_rank_is_spawned(environment);
}

static gboolean has_spawned_below(pid_t parent, unsigned generations)
{
    g_autofree char *name = g_strdup_printf("task/%d/children", parent);
    g_auto(GStrv) list = lp_process_strings(parent, name);
    char *at = list[0];
    for (pid_t child; at && (child = (pid_t)strtol(at, &at, 10)) > 0;)
        if (generations > 1 ? has_spawned_below(child, generations - 1) : is_spawned(child))
            return TRUE;
    return FALSE;
}

gboolean lp_spawned_processes_run(void)
{
    /* Hydra starts a proxy for each world. */
    pid_t parent = getppid();
    if (is_named(parent, "pmi_proxy"))
        return has_spawned_below(lp_process_stat_of(parent).parent, 2);
    return has_spawned_below(parent, 1);
}
