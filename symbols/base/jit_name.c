#include "symbols/base/jit_name.h"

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

lp_jit_name lp_parse_jit_name(const char *name, unsigned outward)
{
    static const char *const v8_tags[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    if (g_str_has_prefix(name, "py::"))
        return of_python(name + strlen("py::"));
    for (size_t i = 0; i < G_N_ELEMENTS(v8_tags); i++)
        if (g_str_has_prefix(name, v8_tags[i]))
            return of_javascript(name + strlen(v8_tags[i]));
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
