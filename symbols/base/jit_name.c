#include "symbols/base/jit_name.h"

#include "symbols/base/demangle.h"

/* "py::Class.method:/path/file.py" */
static lp_jit_name of_python(const char *rest)
{
    const char *colon = strchrnul(rest, ':');
    return (lp_jit_name){g_strndup(rest, colon - rest), *colon ? g_strdup(colon + 1) : NULL, FALSE};
}

/* "JS:*name /path/file.js:3:14", where the sign stands for the tier that compiled it. */
static lp_jit_name of_javascript(const char *rest)
{
    rest += *rest && strchr("~^+*", *rest);
    rest += *rest == '\'';
    const char *space = strstr(rest, " /");
    space = space ? space : strstr(rest, " file://");
    space = space ? space : strrchr(rest, ' ');
    char *file = space ? g_strdup(space + 1) : NULL;
    for (int i = 0; file && i < 2; i++) {
        char *colon = strrchr(file, ':');
        if (colon && g_ascii_isdigit(colon[1]))
            *colon = '\0';
    }
    char *of_uri = file ? g_filename_from_uri(file, NULL, NULL) : NULL;
    if (of_uri) {
        g_free(file);
        file = of_uri;
    }
    size_t length = space ? (size_t)(space - rest) : strlen(rest);
    return (lp_jit_name){length ? g_strndup(rest, length) : g_strdup("(anonymous)"), file, FALSE};
}

/* "julia_name_123": the calling convention, and a number that differs from run to run. NULL for
 * another form. */
static char *julia_function(const char *name)
{
    static const char *const conventions[] = {"julia_", "japi1_", "japi3_"};
    for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++) {
        if (!g_str_has_prefix(name, conventions[i]))
            continue;

        const char *start = name + strlen(conventions[i]), *end = strrchr(start, '_');
        gboolean is_numbered = end && end[1] && strspn(end + 1, "0123456789") == strlen(end + 1);
        if (is_numbered && end > start)
            return g_strndup(start, end - start);
    }
    return NULL;
}

lp_jit_name lp_parse_jit_name(const char *name, unsigned outward)
{
    static const char *const v8_tags[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    if (g_str_has_prefix(name, "py::"))
        return of_python(name + strlen("py::"));
    for (size_t i = 0; i < G_N_ELEMENTS(v8_tags); i++)
        if (g_str_has_prefix(name, v8_tags[i]))
            return of_javascript(name + strlen(v8_tags[i]));

    /* Compilers that are built on LLVM may mangle their names as C++ does. */
    char *function = g_str_has_prefix(name, "_Z") ? lp_name_demangled(name) : julia_function(name);
    if (function)
        return (lp_jit_name){function, NULL, FALSE};

    const char *arrow = strstr(name, " <- ");
    for (; arrow && outward; outward--)
        arrow = strstr(name = arrow + strlen(" <- "), " <- ");
    return (lp_jit_name){arrow ? g_strndup(name, arrow - name) : g_strdup(name), NULL,
                         arrow != NULL};
}

const char *lp_jit_symbol(const char *name)
{
    const char *arrow = g_strrstr(name, " <- ");
    return arrow ? arrow + strlen(" <- ") : name;
}
