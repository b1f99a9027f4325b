#include "cli/common/options.h"

#include "cli/common/help.h"
#include "cli/common/messages.h"
#include "cli/common/perf_options.h"
#include "counters/catalog/suggest.h"

#include <stdlib.h>

/* `name` is -x or --name. */
static const GOptionEntry *find_entry(const lp_syntax *syntax, const char *name)
{
    LP_EACH_ENTRY(entry, syntax)
    {
        if (name[1] == '-' ? g_ascii_strcasecmp(entry->long_name, name + 2) == 0
                           : entry->short_name == name[1])
            return entry;
    }
    return NULL;
}

static gboolean refuse_unknown(const lp_syntax *syntax, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    LP_EACH_ENTRY(entry, syntax)
    {
        if (!(entry->flags & G_OPTION_FLAG_HIDDEN))
            g_ptr_array_add(names, g_strconcat("--", entry->long_name, NULL));
    }
    g_autofree char *suggestion = lp_suggest(name, names);
    LP_USAGE_ERROR(error, "unknown option %s%s", name,
                   *suggestion ? suggestion : "; --help lists the options");
    return FALSE;
}

/* A command line on its way to GOption, which knows neither -F999 nor perf's spellings. */
typedef struct {
    const lp_syntax *syntax;
    char **argv;
    size_t at;
    GPtrArray *words; /* each is --name or --name=value */
    GPtrArray *operands;
} reading;

/* What was attached to the option, or else the next word; NULL if there is none. */
static const char *take_value(reading *r, const char *attached)
{
    const char *value = attached, *next = r->argv[r->at + 1];
    if (!attached && next && !g_str_equal(next, "--"))
        value = r->argv[++r->at];
    return value && *value ? value : NULL;
}

static gboolean take_own(reading *r, const GOptionEntry *entry, const char *attached,
                         GError **error)
{
    g_autofree char *name = g_strconcat("--", entry->long_name, NULL);
    const char *value = NULL;
    if (entry->arg != G_OPTION_ARG_NONE && !(value = take_value(r, attached))) {
        LP_USAGE_ERROR(error, "%s needs a value: %s", name, entry->arg_description);
        return FALSE;
    }

    const lp_perf_option *perfs = value ? lp_perf_option_by_value(r->argv[1], name, value) : NULL;
    if (perfs)
        return lp_perf_option_apply(perfs, name, value, r->words, r->operands, error);
    g_ptr_array_add(r->words, g_strjoin("=", name, value, NULL));
    return TRUE;
}

/* `attached` follows the name in the same word, or is NULL. A flag leaves it to the caller. */
static gboolean take_named(reading *r, const char *name, const char *attached, gboolean *is_flag,
                           GError **error)
{
    const GOptionEntry *entry = find_entry(r->syntax, name);
    if (entry) {
        *is_flag = entry->arg == G_OPTION_ARG_NONE;
        return take_own(r, entry, attached, error);
    }

    const lp_perf_option *perfs = lp_perf_option_find(r->argv[1], name);
    if (!perfs)
        return refuse_unknown(r->syntax, name, error);
    *is_flag = !lp_perf_option_takes_value(perfs);
    const char *value = *is_flag ? NULL : take_value(r, attached);
    return lp_perf_option_apply(perfs, name, value, r->words, r->operands, error);
}

static gboolean take_long_option(reading *r, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    gboolean is_flag = FALSE;
    if (!take_named(r, name, equals ? equals + 1 : NULL, &is_flag, error))
        return FALSE;

    if (is_flag && equals)
        LP_USAGE_ERROR(error, "%s takes no value", name);
    return !(is_flag && equals);
}

/* Several may share a word, as in -agF99. */
static gboolean take_short_options(reading *r, const char *word, GError **error)
{
    gboolean is_flag = TRUE;
    for (const char *letter = word + 1; *letter && is_flag; letter++) {
        gboolean is_letter = g_ascii_isalpha(*letter);
        if (!is_letter)
            return refuse_unknown(r->syntax, word, error);

        const char name[] = {'-', *letter, '\0'};
        if (!take_named(r, name, letter[1] ? letter + 1 : NULL, &is_flag, error))
            return FALSE;
    }
    return TRUE;
}

/* Returns where it stopped, or 0. Without `operands` it stops at the first one. */
static size_t parse(const lp_syntax *syntax, char **argv, GPtrArray *operands, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strconcat("lastprof ", argv[1], NULL));
    g_set_prgname(words->pdata[0]);
    reading r = {syntax, argv, 2, words, operands};
    for (; argv[r.at] && !g_str_equal(argv[r.at], "--"); r.at++) {
        const char *word = argv[r.at];
        gboolean is_option = word[0] == '-' && word[1];
        if (!is_option && !operands)
            break;
        if (lp_help_print(word, argv[1], syntax))
            exit(lp_finish_output(0));

        if (!is_option)
            g_ptr_array_add(operands, g_strdup(word));
        else if (!(word[1] == '-' ? take_long_option : take_short_options)(&r, word, error))
            return 0;
    }
    g_ptr_array_add(words, NULL);

    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(syntax->entries) && syntax->entries[i]; i++)
        g_option_context_add_main_entries(context, syntax->entries[i], NULL);
    g_auto(GStrv) normal = g_strdupv((char **)words->pdata);
    if (!g_option_context_parse_strv(context, &normal, error))
        return 0;
    return r.at + (argv[r.at] && g_str_equal(argv[r.at], "--"));
}

size_t lp_parse_up_to_program(const lp_syntax *syntax, char **argv, GError **error)
{
    return parse(syntax, argv, NULL, error);
}

char **lp_parse_operands(const lp_syntax *syntax, char **argv, unsigned least, unsigned most,
                         GError **error)
{
    g_autoptr(GPtrArray) operands = g_ptr_array_new_with_free_func(g_free);
    size_t at = parse(syntax, argv, operands, error);
    if (!at)
        return NULL;
    for (; argv[at]; at++)
        g_ptr_array_add(operands, g_strdup(argv[at]));
    if (operands->len < least || operands->len > most) {
        LP_USAGE_ERROR(error, "too %s arguments; usage: lastprof %s [OPTIONS] %s",
                       operands->len < least ? "few" : "many", argv[1], syntax->operands);
        return NULL;
    }
    g_ptr_array_add(operands, NULL);
    return g_strdupv((char **)operands->pdata);
}

static const struct {
    const char *examples;
    double most;
    struct {
        const char *suffixes; /* each between spaces */
        double factor;
    } units[6];
} quantities[] = {
    [LP_TIME] = {"a time such as 500ms, 1.5s or 2m",
                 1e17,
                 {{"  s ", 1e9}, {" ms ", 1e6}, {" us ", 1e3}, {" m min ", 6e10}, {" h ", 3.6e12}}},
    [LP_SIZE] =
        {"a size such as 512K, 64M or 1.5G",
         1e18,
         {{"  b ", 1}, {" k kb kib ", 0x1p10}, {" m mb mib ", 0x1p20}, {" g gb gib ", 0x1p30}}},
    [LP_RATE] = {"a rate such as 100 or 4k", 1e5, {{"  hz ", 1}, {" k khz ", 1e3}}},
    [LP_NUMBER] = {"a whole number", 1e15, {{"  ", 1}, {" k ", 1e3}, {" m ", 1e6}, {" g ", 1e9}}},
    [LP_PERCENT] = {"a percentage such as 2 or 0.5%", 1e6, {{"  % ", 1}}},
};

gboolean lp_parse_quantity(const char *option, const char *text, lp_quantity quantity, double least,
                           double *value, GError **error)
{
    if (!text)
        return TRUE;
    g_autofree char *lower = g_ascii_strdown(text, -1);
    char *rest;
    double number = g_ascii_strtod(lower, &rest), factor = NAN;
    g_autofree char *suffix = g_strconcat(" ", g_strstrip(rest), " ", NULL);
    for (unsigned i = 0; rest != lower && quantities[quantity].units[i].suffixes; i++)
        if (strstr(quantities[quantity].units[i].suffixes, suffix))
            factor = quantities[quantity].units[i].factor;
    *value = number * factor;
    if (fabs(*value - round(*value)) < 1e-15 * *value) /* 4.1M */
        *value = round(*value);
    if (!(*value >= 0) || (quantity == LP_NUMBER && *value != floor(*value)))
        LP_USAGE_ERROR(
            error, "%s takes %s, not '%s'%s", option, quantities[quantity].examples, text,
            strchr(text, ',') ? "; write numbers without commas, and '.' for decimals" : "");
    else if (*value < least)
        LP_USAGE_ERROR(error, "%s %s is too small: the least is %g%s", option, text,
                       least / (quantity == LP_TIME   ? 1e9
                                : quantity == LP_SIZE ? 1024
                                                      : 1),
                       quantity == LP_TIME   ? "s"
                       : quantity == LP_SIZE ? "K"
                                             : "");
    else if (*value > quantities[quantity].most)
        LP_USAGE_ERROR(error, "%s %s is too large: the most is %g", option, text,
                       quantities[quantity].most / quantities[quantity].units[0].factor);
    else
        return TRUE;
    return FALSE;
}

const lp_format *lp_parse_format(const char *name, GError **error)
{
    g_autoptr(GError) unknown = NULL;
    const lp_format *format = lp_format_find(name ? name : "table", &unknown);
    if (!format)
        LP_USAGE_ERROR(error, "%s", unknown->message);
    return format;
}

char *lp_join_values(char **values)
{
    return values ? g_strjoinv(",", values) : NULL;
}
