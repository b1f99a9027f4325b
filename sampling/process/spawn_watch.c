#include "sampling/process/spawn_watch.h"

#include "symbols/elf/mpi_calls.h"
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

static const char *name_of(const lp_module *module)
{
    const char *path = lp_module_path(module), *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static gboolean has_mpi_library(const GPtrArray *modules)
{
    for (unsigned i = 0; i < modules->len; i++)
        if (g_str_has_prefix(name_of(modules->pdata[i]), "libmpi"))
            return TRUE;
    return FALSE;
}

/* The file is read, not mapped, because a build may be cutting it short. */
static gboolean can_spawn(const lp_module *module)
{
    if (lp_module_fd(module) < 0)
        return FALSE;

    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_begin(lp_module_fd(module), ELF_C_READ, NULL);
    return elf && lp_mpi_imports_spawn(elf);
}

const char *lp_spawning_binary(const lp_modules *modules)
{
    const GPtrArray *all = lp_modules_all(modules);
    if (!has_mpi_library(all))
        return NULL;

    for (unsigned i = 0; i < all->len; i++)
        if (can_spawn(all->pdata[i]))
            return name_of(all->pdata[i]);
    return NULL;
}
