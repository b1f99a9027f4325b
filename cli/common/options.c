#include "cli/common/options.h"

#include "cli/common/help.h"
#include "cli/common/messages.h"
#include "counters/catalog/suggest.h"

#include <stdlib.h>

static const GOptionEntry *find_entry(const lp_syntax *syntax, const char *word, GError **error)
{
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    LP_EACH_ENTRY(entry, syntax)
    {
        if (word[1] == '-' ? g_ascii_strcasecmp(entry->long_name, name) == 0
                           : entry->short_name == word[1])
            return entry;
        if (!(entry->flags & G_OPTION_FLAG_HIDDEN))
            g_ptr_array_add(names, g_strconcat("--", entry->long_name, NULL));
    }
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    g_autofree char *suggestion = lp_suggest(typed, names);
    LP_USAGE_ERROR(error, "unknown option %s%s", typed,
                   *suggestion ? suggestion : "; --help lists the options");
    return NULL;
}

/* Rewrites the option at argv[*at] as --name=value, since GOption knows no -F999. */
static char *take_option(const lp_syntax *syntax, char **argv, size_t *at, GError **error)
{
    const char *word = argv[*at];
    const GOptionEntry *entry = find_entry(syntax, word, error);
    if (!entry)
        return NULL;
    const char *equals = strchr(word, '=');
    const char *value = word[1] == '-' ? (equals ? equals + 1 : NULL) : (word[2] ? word + 2 : NULL);
    if (entry->arg == G_OPTION_ARG_NONE && !value)
        return g_strconcat("--", entry->long_name, NULL);
    if (entry->arg == G_OPTION_ARG_NONE) {
        LP_USAGE_ERROR(error, "--%s takes no value", entry->long_name);
        return NULL;
    }
    if (!value && argv[*at + 1] && !g_str_equal(argv[*at + 1], "--"))
        value = argv[++*at];
    if (!value || !*value)
        LP_USAGE_ERROR(error, "--%s needs a value: %s", entry->long_name, entry->arg_description);
    return value && *value ? g_strconcat("--", entry->long_name, "=", value, NULL) : NULL;
}

/* Returns where it stopped, or 0. Without `operands` it stops at the first one. */
static size_t parse(const lp_syntax *syntax, char **argv, GPtrArray *operands, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strconcat("lastprof ", argv[1], NULL));
    g_set_prgname(words->pdata[0]);
    size_t at = 2;
    for (; argv[at] && !g_str_equal(argv[at], "--"); at++) {
        gboolean is_option = argv[at][0] == '-' && argv[at][1];
        if (!is_option && !operands)
            break;
        if (lp_help_print(argv[at], argv[1], syntax))
            exit(lp_finish_output(0));
        char *word = is_option ? take_option(syntax, argv, &at, error) : g_strdup(argv[at]);
        if (!word)
            return 0;
        g_ptr_array_add(is_option ? words : operands, word);
    }
    g_ptr_array_add(words, NULL);

    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(syntax->entries) && syntax->entries[i]; i++)
        g_option_context_add_main_entries(context, syntax->entries[i], NULL);
    g_auto(GStrv) normal = g_strdupv((char **)words->pdata);
    if (!g_option_context_parse_strv(context, &normal, error))
        return 0;
    return at + (argv[at] && g_str_equal(argv[at], "--"));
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
