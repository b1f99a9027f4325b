#include "analysis/model/libraries.h"

#include "base/wildcard.h"

#include <string.h>

static const char *const runtimes[] = {
    "libc",         "libc-2",       "libm",      "libm-2",     "libmvec*", "libpthread*",
    "ld-*",         "libgcc_s",     "libatomic", "libstdc++",  "libc++",   "libc++abi",
    "libgfortran*", "libquadmath*", "libflang*", "libpgmath",  "libnvf",   "libnvcpumath",
    "libimf",       "libsvml",      "libintlc",  "libifcore*", "libamath", "libalm",
};

gboolean lp_is_language_runtime(const char *module)
{
    const char *slash = module ? strrchr(module, '/') : NULL;
    if (!slash || !strstr(slash, ".so"))
        return FALSE;

    const char *name = slash + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(runtimes); i++)
        if (lp_wildcard_matches(runtimes[i], name, strcspn(name, ".")))
            return TRUE;
    return FALSE;
}
