#include "cli/common/help.h"

#include "cli/common/man.h"
#include "plots/base/text.h"
#include <stdio.h>

enum { HELP_COLUMN = 28 };

static void print_option(const GOptionEntry *entry)
{
    g_autofree char *heading = lp_option_heading(entry);
    g_autofree char *start = g_strconcat(entry->short_name ? "  " : "      ", heading, "  ", NULL);
    g_autofree char *indented = g_strdup_printf("%*s%s", HELP_COLUMN, "", entry->description);
    g_autofree char *text = lp_wrap(indented);
    if (strlen(start) <= HELP_COLUMN)
        printf("%s%s", start, text + strlen(start));
    else
        printf("%s\n%s", g_strchomp(start), text);
}

static void print_usage(const char *command, const lp_syntax *syntax, const GPtrArray *options)
{
    printf("Usage: lastprof %s [OPTIONS]%s%s\n\n%s\n\nOptions:\n", command,
           *syntax->operands ? " " : "", syntax->operands, syntax->purpose);
    for (unsigned i = 0; i < options->len; i++)
        print_option(options->pdata[i]);
    const char *examples = strstr(lp_manual_text(command), "\nExamples:\n");
    if (examples) {
        const char *end = strstr(examples, "\n\n");
        printf("%.*s\n", (int)(end ? end - examples : (long)strlen(examples)), examples);
    }
    printf("\nThere is more in 'man lastprof-%s'.\n", command);
}

/* From a value such as "rank|thread", or a help text that begins "table, csv or json". */
static char *choices_of(const GOptionEntry *entry)
{
    const char *value = entry->arg_description ?: "";
    if (g_ascii_islower(*value))
        return g_strdelimit(g_strdup(value), "|", ' ');
    g_autoptr(GRegex) list = g_regex_new("^[a-z]\\w*((,? or |, )\\w+)+", 0, 0, NULL);
    g_autoptr(GRegex) separator = g_regex_new(",? or |, ", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(list, entry->description, 0, &match))
        return g_strdup("");
    g_autofree char *words = g_match_info_fetch(match, 0);
    return g_regex_replace_literal(separator, words, -1, 0, " ", 0, NULL);
}

static void print_words(G_GNUC_UNUSED const char *command, G_GNUC_UNUSED const lp_syntax *syntax,
                        const GPtrArray *options)
{
    for (unsigned i = 0; i < options->len; i++) {
        const GOptionEntry *entry = options->pdata[i];
        g_autofree char *value = g_strdelimit(g_strdup(entry->arg_description ?: ""), "|", '/');
        g_autofree char *choices = choices_of(entry);
        if (entry->short_name)
            printf("-%c ", entry->short_name);
        printf("--%s|%s|%s\n", entry->long_name, value, choices);
    }
}

static const struct {
    const char *word;
    void (*print)(const char *command, const lp_syntax *syntax, const GPtrArray *options);
} forms[] = {
    {"-h", print_usage},
    {"--help", print_usage},
    {"--help=man", lp_man_print_command},
    {"--help=words", print_words},
};

gboolean lp_help_print(const char *word, const char *command, const lp_syntax *syntax)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (!g_str_equal(word, forms[i].word))
            continue;
        static const GOptionEntry help = LP_FLAG("help", 'h', NULL, "Show this help");
        g_autoptr(GPtrArray) options = g_ptr_array_new();
        LP_EACH_ENTRY(entry, syntax)
        {
            if (!(entry->flags & G_OPTION_FLAG_HIDDEN))
                g_ptr_array_add(options, (void *)entry);
        }
        g_ptr_array_add(options, (void *)&help);
        g_autofree char *name = g_ascii_strdown(command, -1);
        forms[i].print(name, syntax, options);
        return TRUE;
    }
    return FALSE;
}
