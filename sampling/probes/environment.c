#include "sampling/probes/environment.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

void lp_variable_prepend(char ***environment, const char *name, const char *item,
                         const char *separator)
{
    const char *old = g_environ_getenv(*environment, name);
    g_autofree char *value = g_strconcat(item, old && *old ? separator : NULL, old, NULL);
    *environment = g_environ_setenv(*environment, name, value, TRUE);
}

char *lp_path_as_word(const char *path, int *fd)
{
    *fd = strpbrk(path, " \t\n:=\"'$") ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    return *fd < 0 ? g_strdup(path) : g_strdup_printf("/proc/%d/fd/%d", getpid(), *fd);
}
