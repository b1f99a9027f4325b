#include "symbols/base/demangle.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty.h declares its own */
#include <demangle.h>

/* What compilers put after a dot in the name of a copy or a piece of a function. Other dots, as in
 * Go's "runtime.main", belong to the name. */
static const char *const suffixes[] = {
    "cold",       "part",         "constprop", "isra",        "lto_priv", "localalias",
    "clone",      "simdclone",    "llvm",      "specialized", "__uniq",   "_omp_fn",
    "_omp_cpyfn", "omp_outlined", "_loopfn",   "default",     "arch",     "avx",
    "avx2",       "avx512f",      "sse2",      "sse4",        "fma",      ".omp_par",
};

static gboolean is_suffix(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (g_str_has_prefix(word, suffixes[i]) && !g_ascii_isalnum(word[strlen(suffixes[i])]))
            return TRUE;
    return g_ascii_isdigit(*word); /* GCC numbers nested functions */
}

static size_t length_before_suffixes(const char *name)
{
    /* Clang 14 calls its OpenMP bodies ".omp_outlined." and the like: there is nothing to keep. */
    const char *dot = *name == '.' ? NULL : strchr(name, '.');
    while (dot && !is_suffix(dot + 1))
        dot = strchr(dot + 1, '.');
    return dot ? (size_t)(dot - name) : strlen(name);
}

static char *from_cxx(const char *name)
{
    if (!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
        return NULL;
    return cplus_demangle(name, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}

static const struct {
    const char *prefix, *separator, *ending;
} module_manglings[] = {
    {"__", "_MOD_", ""}, /* gfortran */
    {"", "_mp_", "_"},   /* Intel */
};

static char *from_fortran(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(module_manglings); i++) {
        if (!g_str_has_prefix(name, module_manglings[i].prefix) ||
            !g_str_has_suffix(name, module_manglings[i].ending))
            continue;
        const char *module = name + strlen(module_manglings[i].prefix);
        const char *separator = strstr(module, module_manglings[i].separator);
        if (!separator || !g_ascii_islower(*module))
            continue;
        const char *procedure = separator + strlen(module_manglings[i].separator);
        int length = (int)strlen(procedure) - (int)strlen(module_manglings[i].ending);
        if (length > 0)
            return g_strdup_printf("%.*s::%.*s", (int)(separator - module), module, length,
                                   procedure);
    }
    return NULL;
}

/* Flang writes each scope as a capital letter and its name in lower case: M for a module, S for a
 * submodule, F for a host, and P for the procedure or E for the variable. A host without a name is
 * the main program. */
static char *from_flang(const char *name)
{
    if (!g_str_has_prefix(name, "_Q"))
        return NULL;

    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = name + strlen("_Q"); *at && strchr("MSFPE", *at);) {
        char scope = *at++;
        size_t length = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789_$");

        /* Of nested submodules, gfortran names only the last. */
        if (scope == 'S')
            g_string_truncate(text, strcspn(text->str, "."));
        if (text->len > 0 && length > 0)
            g_string_append(text, scope == 'S' ? "." : "::");
        g_string_append_len(text, at, (gssize)length);

        at += length;
        if ((scope == 'P' || scope == 'E') && length > 0 && !*at)
            return g_strdup(text->str);
    }
    return NULL;
}

static char *demangle(const char *name)
{
    char *readable = from_cxx(name);
    if (!readable)
        readable = from_flang(name);
    return readable ? readable : from_fortran(name);
}

static char *without_version(const char *raw)
{
    return g_strndup(raw, *raw ? 1 + strcspn(raw + 1, "@") : 0);
}

static char *stem_of(const char *raw)
{
    char *name = without_version(raw);
    name[length_before_suffixes(name)] = '\0';
    return name;
}

char *lp_name_of_symbol(const char *raw)
{
    g_autofree char *name = without_version(raw);
    char *whole = from_cxx(name); /* spells suffixes as `nm -C` does: "f() [clone .cold]" */
    if (whole)
        return whole;
    g_autofree char *function = lp_name_of_function(name);
    return g_strconcat(function, name + length_before_suffixes(name), NULL);
}

char *lp_name_demangled(const char *raw)
{
    g_autofree char *stem = stem_of(raw);
    return demangle(stem);
}

char *lp_name_of_function(const char *raw)
{
    char *readable = lp_name_demangled(raw);
    if (readable)
        return readable;

    /* The main program, as gfortran calls it. */
    g_autofree char *stem = stem_of(raw);
    return g_strdup(g_str_equal(stem, "_QQmain") ? "MAIN__" : stem);
}

gboolean lp_name_is_outlined(const char *raw)
{
    return strstr(raw, "._omp_") || strstr(raw, ".omp_");
}
