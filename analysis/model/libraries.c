#include "analysis/model/libraries.h"

#include "base/wildcard.h"

#include <string.h>

static const char *const runtimes[] = {
    "libc",         "libc-2",       "libm",      "libm-2",     "libmvec*", "libpthread*",
    "ld-*",         "libgcc_s",     "libatomic", "libstdc++",  "libc++",   "libc++abi",
    "libgfortran*", "libquadmath*", "libflang*", "libpgmath",  "libnvf",   "libnvcpumath",
    "libimf",       "libsvml",      "libintlc",  "libifcore*", "libamath", "libalm",
};

static gboolean is_among(const char *module, const char *const *libraries, size_t count)
{
    const char *slash = module ? strrchr(module, '/') : NULL;
    if (!slash || !strstr(slash, ".so"))
        return FALSE;

    const char *name = slash + 1;
    for (size_t i = 0; i < count; i++)
        if (lp_wildcard_matches(libraries[i], name, strcspn(name, ".")))
            return TRUE;
    return FALSE;
}

gboolean lp_is_language_runtime(const char *module)
{
    return is_among(module, runtimes, G_N_ELEMENTS(runtimes));
}

gboolean lp_is_scalar_math_library(const char *module)
{
    static const char *const libraries[] = {"libm", "libm-2", "libimf"};

    return is_among(module, libraries, G_N_ELEMENTS(libraries));
}

const char *lp_math_function(const char *symbol)
{
    static const char *const functions[] = {
        "exp",    "exp2",   "exp10", "expm1",     "log",   "log2",   "log10", "log1p", "pow",
        "sin",    "cos",    "tan",   "sincos",    "asin",  "acos",   "atan",  "atan2", "sinh",
        "cosh",   "tanh",   "asinh", "acosh",     "atanh", "cbrt",   "hypot", "erf",   "erfc",
        "lgamma", "tgamma", "fmod",  "remainder", "cexp",  "clog",   "cpow",  "csqrt", "cabs",
        "j0",     "j1",     "floor", "ceil",      "round", "lround", "fmin",  "fmax",
    };

    gboolean is_internal = *symbol == '_';
    symbol += strspn(symbol, "_");
    if (g_str_has_prefix(symbol, "ieee754_"))
        symbol += strlen("ieee754_");

    if (strstr(symbol, "_MOD_")) /* a procedure of a Fortran module */
        return NULL;

    /* What follows is a version, or the CPU that this copy is for. */
    size_t length = strcspn(symbol, is_internal ? "@_" : "@");
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        size_t own = strlen(functions[i]);
        gboolean fits = length == own || (length == own + 1 && strchr("fl", symbol[own]));

        if (fits && strncmp(symbol, functions[i], own) == 0)
            return functions[i];
    }
    return NULL;
}
