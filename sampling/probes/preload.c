#include "sampling/probes/preload.h"

#include "sampling/probes/environment.h"
#include "sampling/probes/install_paths.h"
#include "sampling/target/program.h"

gboolean lp_preload(const char *library, char ***environment, int *fd, GError **error)
{
    g_autofree char *path = lp_private_path(library);
    if (!path) {
        g_set_error(error, LP_PROGRAM_ERROR, LP_PROGRAM_FAILED,
                    "cannot find %s; install all of lastprof", library);
        return FALSE;
    }

    /* First, so that it sees the calls that an allocator among the others will serve. */
    g_autofree char *word = lp_path_as_word(path, fd);
    lp_variable_prepend(environment, "LD_PRELOAD", word, ":");

    /* Or a program built with AddressSanitizer would refuse to start. */
    lp_variable_prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", ":");
    return TRUE;
}
