#include "analysis/query/filter.h"

#include "symbols/base/mpi_name.h"
#include "symbols/elf/folding.h"

#include <fnmatch.h>

typedef struct {
    const lp_key *key;
    const char *pattern; /* interned; or NULL, and then: */
    double low, high;
} condition;

struct lp_filter {
    GArray *conditions;
    int glob_flags;
};

void lp_filter_free(lp_filter *filter)
{
    g_array_unref(filter->conditions);
    g_free(filter);
}

static gboolean parse_bound(char *text, const lp_key *key, double *bound)
{
    gboolean hex = key->type == LP_KEY_ADDRESS;
    g_strstrip(text);
    if (hex && g_ascii_strncasecmp(text, "0x", 2) == 0)
        text += 2;
    guint64 number = 0;
    gboolean valid = g_ascii_string_to_unsigned(text, hex ? 16 : 10, 0, G_MAXUINT64, &number, NULL);
    *bound = (double)number;
    return valid;
}

static gboolean add_ranges(lp_filter *filter, const lp_key *key, const char *value, GError **error)
{
    g_auto(GStrv) ranges = g_strsplit(*value ? value : " ", ",", -1);
    for (char **range = ranges; *range; range++) {
        g_auto(GStrv) ends = g_strsplit(**range ? *range : " ", "-", 2);
        condition c = {key, NULL, 0, INFINITY};
        char *last = g_strstrip(ends[1] ? ends[1] : ends[0]);
        gboolean valid = parse_bound(ends[0], key, &c.low) &&
                         (!*last || parse_bound(last, key, &c.high)) && c.low <= c.high;
        if (g_str_equal(*range, "*")) {
            c = (condition){key, NULL, 0, INFINITY};
        } else if (!valid) {
            g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE,
                        "--where %s takes numbers and rising ranges such as %s, not '%s'",
                        key->name, key->type == LP_KEY_ADDRESS ? "0x1200-0x1280" : "0-3,8", value);
            return FALSE;
        }
        g_array_append_val(filter->conditions, c);
    }
    return TRUE;
}

static gboolean add_condition(lp_filter *filter, const char *text, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(text, "=", 2);
    if (g_strv_length(sides) != 2) {
        g_set_error(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE,
                    "--where takes KEY=VALUE, such as function=solve*, not '%s'", text);
        return FALSE;
    }
    const lp_key *key = lp_key_find(sides[0], error);
    if (!key)
        return FALSE;
    if (key->type != LP_KEY_NAME && key->type != LP_KEY_PATH)
        return add_ranges(filter, key, sides[1], error);
    condition c = {key, lp_text(g_strstrip(sides[1])).text, 0, 0};
    g_array_append_val(filter->conditions, c);
    /* The comma may be part of the name too, so the whole stays one of the choices. */
    g_auto(GStrv) choices = g_strsplit(strpbrk(sides[1], "(<[") ? "" : sides[1], ",", -1);
    for (char **choice = choices; *choice && choices[1]; choice++)
        if (*(c.pattern = lp_text(g_strstrip(*choice)).text))
            g_array_append_val(filter->conditions, c);
    return TRUE;
}

static int compare_keys(const void *left, const void *right)
{
    return strcmp(((const condition *)left)->key->name, ((const condition *)right)->key->name);
}

lp_filter *lp_filter_parse(char *const *conditions, GError **error)
{
    g_autoptr(lp_filter) filter = g_new0(lp_filter, 1);
    filter->conditions = g_array_new(FALSE, FALSE, sizeof(condition));
    for (char *const *text = conditions; text && *text; text++)
        if (!add_condition(filter, *text, error))
            return NULL;
    g_array_sort(filter->conditions, compare_keys);
    return g_steal_pointer(&filter);
}

void lp_filter_drop(lp_filter *filter, lp_needs needs)
{
    for (unsigned i = filter->conditions->len; i-- > 0;)
        if (g_array_index(filter->conditions, condition, i).key->needs & needs)
            g_array_remove_index(filter->conditions, i);
}

gboolean lp_filter_is_empty(const lp_filter *filter)
{
    return filter->conditions->len == 0;
}

lp_needs lp_filter_needs(const lp_filter *filter)
{
    lp_needs needs = 0;
    for (unsigned i = 0; i < filter->conditions->len; i++)
        needs |= g_array_index(filter->conditions, condition, i).key->needs;
    return needs;
}

void lp_filter_ignore_case(lp_filter *filter)
{
    filter->glob_flags = FNM_CASEFOLD;
}

/* Names like operator[] and [vdso] must match themselves, though they look like patterns. */
static gboolean matches(const lp_filter *filter, const char *pattern, const char *text)
{
    return g_str_equal(pattern, text) || fnmatch(pattern, text, filter->glob_flags) == 0;
}

char *lp_without_parameters(const char *name)
{
    const char *at = strrchr(name, ')');
    if (!at || strstr(at, "::"))
        return g_strdup(name);
    for (int depth = 1; depth && at > name;) {
        at--;
        depth += (*at == ')') - (*at == '(');
    }
    return g_strndup(name, at - name);
}

static gboolean is_in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

/* Those of an operator stay, since its name may hold the same brackets. */
static void drop_template_arguments(char *name)
{
    const char *sign = name;
    while ((sign = strstr(sign, "operator")) &&
           (is_in_word(sign[strlen("operator")]) || (sign > name && is_in_word(sign[-1]))))
        sign++;
    char *to = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        gboolean is_bracket = !sign || at < sign;
        depth += is_bracket && *at == '<';
        if (!depth)
            *to++ = *at;
        depth -= is_bracket && depth && *at == '>';
    }
    *to = '\0';
}

static gboolean matches_in_any_scope(const lp_filter *filter, const char *pattern, const char *name)
{
    while (name && !matches(filter, pattern, name))
        name = (name = strstr(name, "::")) ? name + strlen("::") : NULL;
    return name != NULL;
}

/* A call of MPI answers to the standard's name, and to those of its symbols. */
static gboolean matches_mpi_call(const lp_filter *filter, const char *pattern, const char *text)
{
    g_autofree char *call = lp_mpi_name_of(text);
    if (!call)
        return FALSE;

    g_autofree char *wanted = lp_mpi_name_of(pattern);
    return matches(filter, pattern, call) ||
           (wanted && g_str_equal(text, call) && matches(filter, wanted, call));
}

static gboolean matches_name(const lp_filter *filter, const char *pattern, const char *text)
{
    g_autofree char *name = lp_without_parameters(text);
    if (matches_in_any_scope(filter, pattern, name))
        return TRUE;
    drop_template_arguments(name);
    return matches_in_any_scope(filter, pattern, name) || matches_mpi_call(filter, pattern, text);
}

/* Folded functions answer to each of their names. */
static gboolean matches_any_name(const lp_filter *filter, const char *pattern, const char *text)
{
    if (!strstr(text, LP_FOLDED_WITH))
        return matches_name(filter, pattern, text);

    g_auto(GStrv) names = g_strsplit(text, LP_FOLDED_WITH, -1);
    for (char **name = names; *name; name++)
        if (matches(filter, pattern, *name) || matches_name(filter, pattern, *name))
            return TRUE;
    return FALSE;
}

static gboolean holds(const lp_filter *filter, const condition *c, lp_cell cell)
{
    if (!c->pattern)
        return cell.number >= c->low && cell.number <= c->high;
    const char *text = cell.text ? cell.text : "";
    if (matches(filter, c->pattern, text))
        return TRUE;
    if (c->key->type == LP_KEY_NAME)
        return matches_any_name(filter, c->pattern, text);
    for (const char *slash = text; (slash = strchr(slash, '/'));)
        if (matches(filter, c->pattern, ++slash))
            return TRUE;
    return FALSE;
}

static gboolean allows(const lp_filter *filter, const lp_site *sampled, const lp_site *charged,
                       lp_needs known)
{
    const condition *all = (const condition *)filter->conditions->data;
    for (unsigned i = 0; i < filter->conditions->len;) {
        gboolean any = (all[i].key->needs & ~known) != 0;
        for (const lp_key *key = all[i].key; i < filter->conditions->len && all[i].key == key; i++)
            any = any ||
                  holds(filter, &all[i], key->of(key->needs & LP_NEEDS_PLACE ? charged : sampled));
        if (!any)
            return FALSE;
    }
    return TRUE;
}

gboolean lp_filter_passes_name(const lp_filter *filter, const char *name)
{
    return holds(filter, &g_array_index(filter->conditions, condition, 0), (lp_cell){name, NAN});
}

gboolean lp_filter_allows(const lp_filter *filter, const lp_site *site, lp_needs known)
{
    return allows(filter, site, site, known);
}

gboolean lp_filter_passes(const lp_filter *filter, const lp_site *sampled, const lp_site *charged)
{
    return allows(filter, sampled, charged, ~(lp_needs)0);
}
