#include "counters/catalog/suggest.h"

enum { MOST_SUGGESTIONS = 3 };

static char fold(char c)
{
    return strchr("_.:", c) ? '-' : g_ascii_tolower(c);
}

/* Levenshtein's, blind to letter case and to the kind of separator. */
static size_t distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    g_autofree size_t *row = g_new0(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (fold(*a) != fold(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

char *lp_suggest(const char *word, const GPtrArray *names)
{
    g_autoptr(GPtrArray) nearest = g_ptr_array_new();
    size_t best = strlen(word) / 3 + 1;
    for (unsigned i = 0; i < names->len; i++) {
        char *name = names->pdata[i];
        size_t apart = distance(word, name);
        if (g_ascii_strcasecmp(word, name) == 0)
            return g_strdup("");
        if (apart > best)
            continue;
        if (apart < best)
            g_ptr_array_set_size(nearest, 0);
        best = apart;
        gboolean repeated = FALSE;
        for (unsigned j = 0; j < nearest->len; j++)
            repeated |= distance(name, nearest->pdata[j]) == 0;
        if (!repeated && nearest->len < MOST_SUGGESTIONS)
            g_ptr_array_add(nearest, name);
    }
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < nearest->len; i++) {
        gboolean last = i + 1 == nearest->len;
        const char *before = last ? " or " : ", ";
        g_string_append_printf(text, "%s%s%s", i ? before : "; did you mean ",
                               (char *)nearest->pdata[i], last ? "?" : "");
    }
    return g_string_free(text, FALSE);
}
