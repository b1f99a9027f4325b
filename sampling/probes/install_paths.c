#include "sampling/probes/install_paths.h"

#include <glib.h>
#include <stdlib.h>

char *lp_private_path(const char *name)
{
    static const char *const folders[] = {"probes/private", LP_LIB_FROM_BIN "/lastprof"};
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *dir = self ? g_path_get_dirname(self) : NULL;
    char *found = NULL;
    for (size_t i = 0; dir && !found && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(dir, folders[i], name, NULL);
        found = realpath(path, NULL);
    }
    return found;
}
