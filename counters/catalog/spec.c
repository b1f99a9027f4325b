#include "counters/catalog/spec.h"

#include "counters/catalog/catalog.h"

#define MODE_LETTERS "ukpUKP"

enum { MOST_PRECISE = 3 };

static gboolean made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

static void take_modes(lp_spec *spec, const char *letters)
{
    for (const char *c = letters; *c; c++) {
        spec->user |= g_ascii_tolower(*c) == 'u';
        spec->kernel |= g_ascii_tolower(*c) == 'k';
        spec->precise += g_ascii_tolower(*c) == 'p' && spec->precise < MOST_PRECISE;
    }

    /* For perf, one capital P is the highest level. */
    const char *capital = strchr(letters, 'P');
    if (capital && !strchr(capital + 1, 'P'))
        spec->precise = MOST_PRECISE;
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
        if (made_of(parts[i], MODE_LETTERS)) {
            take_modes(spec, parts[i]);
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

static gboolean refuse(const char *item, const char *problem, GError **error)
{
    g_set_error(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE, "bad event '%.80s': %s", item,
                problem);
    return FALSE;
}

const char *lp_modifier_advice(char letter)
{
    static const struct {
        const char *letters, *advice;
    } modifiers[] = {
        {"hGH", "leave out h, G and H: lastprof counts the system that it runs in"},
        {"I", "leave out I: a program's own events never include idle time"},
        {"S", "leave out S: each event is sampled on its own, so that its lines are right"},
        {"De", "leave out D and e: for unshared counters use 'lastprof stat --no-multiplex'"},
        {"W", "leave out W: a group that is too large is always split"},
        {"b", "leave out b: lastprof does not count through BPF"},
        {"R", "leave out R: for latencies use the event load-latency with --data-addresses"},
    };
    for (size_t i = 0; letter && i < G_N_ELEMENTS(modifiers); i++)
        if (strchr(modifiers[i].letters, letter))
            return modifiers[i].advice;
    return NULL;
}

/* Those after a slash or a brace, where libpfm4 has no say. */
static gboolean check_modes(const char *item, const char *letters, GError **error)
{
    char other = letters[strspn(letters, MODE_LETTERS)];
    if (!other)
        return TRUE;

    const char *advice = lp_modifier_advice(other);
    return refuse(item, advice ? advice : "only the modifiers u, k and p can follow here", error);
}

static gboolean take_label(lp_spec *spec, const char *item, char *name, GError **error)
{
    g_strstrip(g_strdelimit(name, "'\"", ' '));
    if (!g_ascii_isalpha(*name))
        return refuse(item, "a name must start with a letter", error);

    g_free(spec->label);
    spec->label = lp_column_name(name);
    return TRUE;
}

static gboolean take_period(lp_spec *spec, const char *item, char *text, GError **error)
{
    gboolean is_hex = g_ascii_strncasecmp(g_strstrip(text), "0x", 2) == 0;
    guint64 period = 0;
    if (!g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, 1, G_MAXINT64,
                                    &period, NULL))
        return refuse(item, "a period must be a whole number above 0", error);

    spec->period = period;
    return TRUE;
}

static const char *term_advice(const char *key)
{
    static const struct {
        const char *key, *advice;
    } terms[] = {
        {"freq", "sampling is by fixed period; use -F or period= in place of freq="},
        {"call-graph", "-g records the stacks of all events"},
        {"stack-size", "--stack-size holds for all events"},
        {"max-stack", "--stack-size limits the stacks of all events"},
        {"time", "leave out time=: every sample has its time"},
        {"percore", "use 'lastprof stat --by core' in place of percore"},
        {"inherit", "leave out inherit: children are always measured"},
        {"no-inherit", "children are always measured; --by process tells them apart"},
        {"branch_type", "lastprof does not record branch stacks; -g records call stacks"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++)
        if (g_str_equal(terms[i].key, key))
            return terms[i].advice;
    return NULL;
}

/* Takes name= and period=, and appends any term that says what to count to `kept`. */
static gboolean take_term(lp_spec *spec, const char *item, char *term, GPtrArray *kept,
                          GError **error)
{
    char *value = term;
    g_autofree char *key = g_ascii_strdown(g_strstrip(strsep(&value, "=")), -1);
    if (!*key || (value && !*g_strstrip(value)))
        return refuse(item, "each term between the slashes must be NAME or NAME=VALUE", error);
    if (term_advice(key))
        return refuse(item, term_advice(key), error);

    if (value && g_str_equal(key, "name"))
        return take_label(spec, item, value, error);
    if (value && g_str_equal(key, "period"))
        return take_period(spec, item, value, error);

    g_ptr_array_add(kept, g_strjoin("=", key, value, NULL));
    return TRUE;
}

/* perf's users lead groups with `slots`, its name for Intel's slots counter. */
static const char *portable_name(const char *name)
{
    if (g_ascii_strcasecmp(name, "slots") == 0)
        return LP_SLOTS_EVENT;

    const lp_portable_event *event = lp_catalog_find(name);
    return event ? event->name : NULL;
}

static gboolean parse_plain(lp_spec *spec, const char *item, const char *event, GError **error)
{
    g_autofree char *text = tidy(event);
    if (!*text || *text == ':')
        return refuse(item, "the event's name is missing", error);
    if (g_str_has_suffix(text, ":"))
        return refuse(item, "nothing follows the last colon", error);

    g_autofree char *name = g_strndup(text, strcspn(text, ":"));
    if (g_ascii_strcasecmp(name, "slots") == 0)
        spec->text = g_strconcat(LP_SLOTS_EVENT, text + strlen(name), NULL);
    else
        spec->text = g_steal_pointer(&text);
    split_modifiers(spec);
    return TRUE;
}

static gboolean parse_with_modes(lp_spec *spec, const char *item, const char *name,
                                 const char *modes, GError **error)
{
    g_autofree char *event = g_strjoin(":", name, *modes ? modes : NULL, NULL);
    return parse_plain(spec, item, event, error);
}

/* PMU/TERM,.../MODIFIERS, or EVENT/TERM,.../MODIFIERS. */
static gboolean parse_slashed(lp_spec *spec, const char *item, const char *event, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(event, "/", -1);
    if (g_strv_length(parts) != 3 || !*g_strstrip(parts[0]))
        return refuse(item, "write perf's form with two slashes, as cpu/event=0x3c,umask=0/",
                      error);

    const char *modes = g_strstrip(g_strdelimit(parts[2], ":", ' '));
    if (!check_modes(item, modes, error))
        return FALSE;

    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) terms = g_strsplit(g_strstrip(parts[1]), ",", -1);
    for (char **term = terms; *term; term++)
        if (!take_term(spec, item, *term, kept, error))
            return FALSE;
    if (kept->len == 0)
        return parse_with_modes(spec, item, parts[0], modes, error);

    spec->pmu = g_ascii_strdown(parts[0], -1);
    gboolean starts_with_event = portable_name(spec->pmu) || strpbrk(spec->pmu, ".-");
    if (starts_with_event) {
        g_ptr_array_insert(kept, 0, spec->pmu);
        spec->pmu = g_strdup("cpu");
    }
    if (kept->len == 1 && portable_name(kept->pdata[0]))
        return parse_with_modes(spec, item, portable_name(kept->pdata[0]), modes, error);

    g_ptr_array_add(kept, NULL);
    spec->terms = g_strdupv((char **)kept->pdata);
    g_autofree char *joined = g_strjoinv(",", spec->terms);
    spec->base = g_strdup_printf("%s/%s/", spec->pmu, joined);
    spec->selector = g_strdup(spec->base);
    spec->text = g_strconcat(spec->base, modes, NULL);
    take_modes(spec, modes);
    return TRUE;
}

static gboolean check_length(const char *text, GError **error)
{
    if (strlen(text) > LP_SPEC_MAX_LENGTH)
        return refuse(text, "longer than " G_STRINGIFY(LP_SPEC_MAX_LENGTH) " characters", error);
    return TRUE;
}

static gboolean parse_item(lp_spec *spec, const char *item, const char *group_modes, GError **error)
{
    if (!check_length(item, error))
        return FALSE;

    g_autofree char *copy = g_strdup(item);
    char *period = copy, *event = strsep(&period, "@");

    /* An '=' after a colon or a slash belongs to a modifier or a term, as in UOPS_ISSUED:c=1. */
    char *equals = event + strcspn(event, ":/=");
    if (*equals == '=') {
        *equals = '\0';
        if (!take_label(spec, item, event, error))
            return FALSE;
        event = equals + 1;
    }

    gboolean is_slashed = event[strcspn(event, ":/")] == '/';
    gboolean adds_modes = *group_modes && *g_strstrip(event);
    g_autofree char *whole =
        g_strjoin(is_slashed ? "" : ":", event, adds_modes ? group_modes : NULL, NULL);
    if (!(is_slashed ? parse_slashed : parse_plain)(spec, item, whole, error))
        return FALSE;

    /* The text may have grown, and a twin is made by parsing it again. */
    return check_length(spec->text, error) && (!period || take_period(spec, item, period, error));
}

lp_spec *lp_spec_parse(const char *item, GError **error)
{
    g_autoptr(lp_spec) spec = g_new0(lp_spec, 1);
    return parse_item(spec, item, "", error) ? g_steal_pointer(&spec) : NULL;
}

/* At the commas that are neither between slashes nor in braces. */
static GPtrArray *split_items(const char *list)
{
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    gboolean in_slashes = FALSE, in_braces = FALSE;
    const char *start = list;
    for (const char *c = list; *c; c++) {
        in_slashes ^= *c == '/';
        in_braces = *c == '{' || (in_braces && *c != '}');
        if (*c == ',' && !in_slashes && !in_braces) {
            g_ptr_array_add(items, g_strndup(start, c - start));
            start = c + 1;
        }
    }
    g_ptr_array_add(items, g_strdup(start));
    return items;
}

static lp_spec *append_item(GPtrArray *specs, const char *item, const char *modes, GError **error)
{
    lp_spec *spec = g_new0(lp_spec, 1);
    g_ptr_array_add(specs, spec);
    return parse_item(spec, item, modes, error) ? spec : NULL;
}

/* [GROUP]{ITEM,...}[:MODIFIERS][@PERIOD]. A group's name shows nowhere. */
static gboolean append_group(GPtrArray *specs, const char *item, GError **error)
{
    g_autoptr(GRegex) form = g_regex_new(
        "^[\\w\\s]*\\{([^{}]*)\\}\\s*(?::\\s*(\\w+))?\\s*(?:@(.+))?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, item, 0, &match))
        return refuse(item, "write a group as {EVENT,EVENT} or {EVENT,EVENT}:u", error);

    /* Every group is what perf's W calls weak. */
    g_autofree char *letters = g_match_info_fetch(match, 2);
    g_auto(GStrv) pieces = g_strsplit(letters ? letters : "", "W", -1);
    g_autofree char *modes = g_strjoinv("", pieces), *period = g_match_info_fetch(match, 3);
    if (!check_modes(item, modes, error))
        return FALSE;

    g_autofree char *inside = g_match_info_fetch(match, 1);
    g_autoptr(GPtrArray) members = split_items(inside);
    unsigned group = specs->len + 1;
    for (unsigned i = 0; i < members->len; i++) {
        lp_spec *spec = append_item(specs, members->pdata[i], modes, error);
        if (!spec)
            return FALSE;

        spec->group = group;
        gboolean inherits_period = !spec->period && period && *period;
        if (inherits_period && !take_period(spec, item, period, error))
            return FALSE;
    }
    return TRUE;
}

GPtrArray *lp_spec_parse_list(const char *list, GError **error)
{
    g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func((GDestroyNotify)lp_spec_free);
    g_autoptr(GPtrArray) items = split_items(list);
    for (unsigned i = 0; i < items->len; i++) {
        const char *item = items->pdata[i];
        gboolean is_group = strpbrk(item, "{}") != NULL;
        if (is_group ? !append_group(specs, item, error) : !append_item(specs, item, "", error))
            return NULL;
    }
    return g_steal_pointer(&specs);
}

void lp_spec_free(lp_spec *spec)
{
    g_free(spec->text);
    g_free(spec->label);
    g_free(spec->base);
    g_free(spec->selector);
    g_free(spec->pmu);
    g_strfreev(spec->terms);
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
