#include "plots/base/label.h"

#include "plots/base/text.h"

#include <string.h>

enum { DEEPEST_TEMPLATE = 3 };

/* The length of a token whose brackets enclose nothing to leave out; 0 if there is none. */
static size_t bracketed_token(const char *at)
{
    static const char *const tokens[] = {
        "operator<=>", "operator<<", "operator>>", "operator->",
        "operator<",   "operator>",  "()",         "(anonymous namespace)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++)
        if (strncmp(at, tokens[i], strlen(tokens[i])) == 0)
            return strlen(tokens[i]);
    return 0;
}

/* Keeps `levels` of nesting between a pair of brackets and puts an ellipsis for the rest. */
static char *collapse(const char *name, const char pair[2], int levels)
{
    GString *kept = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at;) {
        size_t token = bracketed_token(at), length = MAX(token, 1);
        if (!token && *at == pair[1] && depth > 0)
            depth--;
        if (depth <= levels)
            g_string_append_len(kept, at, (gssize)length);
        if (!token && *at == pair[0] && depth++ == levels)
            g_string_append(kept, "…");
        at += length;
    }
    return g_string_free(kept, FALSE);
}

static char *without_outer_scopes(const char *name, unsigned width)
{
    const char *scope = strstr(name, "::");
    if (!scope)
        return lp_shorten(name, width);
    while (lp_text_width(scope) >= width && strstr(scope + 2, "::"))
        scope = strstr(scope + 2, "::");
    g_autofree char *inner = g_strconcat("…", scope, NULL);
    return lp_shorten(inner, width);
}

char *lp_shorten_function(const char *name, unsigned width)
{
    if (lp_text_width(name) <= width)
        return g_strdup(name);
    g_autofree char *bare = collapse(name, "()", 0);
    for (int levels = DEEPEST_TEMPLATE;; levels--) {
        g_autofree char *shorter = collapse(bare, "<>", levels);
        if (lp_text_width(shorter) <= width)
            return g_steal_pointer(&shorter);
        if (levels == 0)
            return without_outer_scopes(shorter, width);
    }
}

char *lp_shorten_path(const char *path, unsigned width)
{
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;

    const char *ending = strrchr(name, '.');
    if (!ending || lp_text_width(ending) > width / 2)
        return lp_shorten(name, width);

    g_autofree char *stem = g_strndup(name, ending - name);
    g_autofree char *shorter = lp_shorten(stem, width - lp_text_width(ending));
    return g_strconcat(shorter, ending, NULL);
}

char *lp_wrap_prose(const char *text, unsigned width)
{
    enum { PLAIN_LENGTH = 400, MOST_LENGTH = 1000 };
    g_autofree char *plain =
        lp_text_width(text) > PLAIN_LENGTH ? collapse(text, "<>", 0) : g_strdup(text);
    g_autofree char *bounded = lp_shorten_middle(plain, MOST_LENGTH);
    g_autofree char *wrapped = lp_wrap_to(bounded, width);

    g_auto(GStrv) lines = g_strsplit(wrapped, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *whole = *line;
        *line = lp_shorten_middle(whole, width);
    }
    return g_strjoinv("\n", lines);
}
