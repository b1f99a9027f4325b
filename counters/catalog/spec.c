#include "counters/catalog/spec.h"

static gboolean made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

/* Sorts what follows the event's name into masks, libpfm4's modifiers and perf's u, k and p. */
static void split_modifiers(lp_spec *spec)
{
    const char *pmu_end = strstr(spec->text, "::");
    const char *event = pmu_end ? pmu_end + 2 : spec->text;
    size_t name_length = event - spec->text + strcspn(event, ":");
    GString *base = g_string_new_len(spec->text, (gssize)name_length);
    GString *selector = g_string_new(base->str);
    g_auto(GStrv) parts = g_strsplit(spec->text + name_length, ":", -1);
    for (size_t i = 1; parts[0] && parts[i]; i++) {
        if (made_of(parts[i], "ukpUKP")) {
            for (const char *c = parts[i]; *c; c++) {
                spec->user |= g_ascii_tolower(*c) == 'u';
                spec->kernel |= g_ascii_tolower(*c) == 'k';
                spec->precise += g_ascii_tolower(*c) == 'p' && spec->precise < 3;
            }
            continue;
        }
        g_string_append_printf(selector, ":%s", parts[i]);
        if (strlen(parts[i]) > 1 && !strchr(parts[i], '='))
            g_string_append_printf(base, ":%s", parts[i]);
    }
    spec->base = g_string_free(base, FALSE);
    spec->selector = g_string_free(selector, FALSE);
}

/* The text without the spaces around its colons. */
static char *tidy(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    for (char **part = parts; *part; part++)
        g_strstrip(*part);
    return g_strjoinv(":", parts);
}

static lp_spec *refuse(const char *item, const char *problem, GError **error)
{
    g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE, "bad event '%.80s': %s", item,
                problem);
    return NULL;
}

lp_spec *lp_spec_parse(const char *item, GError **error)
{
    if (strlen(item) > LP_SPEC_MAX_LENGTH)
        return refuse(item, "longer than " G_STRINGIFY(LP_SPEC_MAX_LENGTH) " characters", error);
    g_autoptr(lp_spec) spec = g_new0(lp_spec, 1);
    g_autofree char *copy = g_strdup(item);
    char *event = copy, *at = strchr(copy, '@');
    if (at) {
        *at = '\0';
        guint64 period = 0;
        if (!g_ascii_string_to_unsigned(g_strstrip(at + 1), 10, 1, G_MAXINT64, &period, NULL))
            return refuse(item, "the period after @ must be a whole number above 0", error);
        spec->period = period;
    }
    /* An '=' after a colon belongs to a modifier, as in UOPS_ISSUED:c=1. */
    char *equals = copy + strcspn(copy, ":=");
    if (*equals == '=') {
        *equals = '\0';
        event = equals + 1;
        if (!g_ascii_isalpha(*g_strstrip(copy)))
            return refuse(item, "the name before = must start with a letter", error);
        spec->label = lp_column_name(copy);
    }
    spec->text = tidy(event);
    if (!*spec->text || *spec->text == ':')
        return refuse(item, "the event's name is missing", error);
    if (g_str_has_suffix(spec->text, ":"))
        return refuse(item, "nothing follows the last colon", error);
    split_modifiers(spec);
    return g_steal_pointer(&spec);
}

void lp_spec_free(lp_spec *spec)
{
    g_free(spec->text);
    g_free(spec->label);
    g_free(spec->base);
    g_free(spec->selector);
    g_free(spec);
}

char *lp_column_name(const char *name)
{
    GString *column = g_string_new(NULL);
    for (const char *c = name; *c; c++)
        if (g_ascii_isalnum(*c))
            g_string_append_c(column, *c);
        else if (c == name || g_ascii_isalnum(c[-1]))
            g_string_append_c(column, '_');
    return g_string_free(column, FALSE);
}
