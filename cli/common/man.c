#include "cli/common/man.h"

#include "plots/base/assets.h"

#include <stdio.h>

extern const lp_asset lp_cli_assets[];

const char *lp_manual_text(const char *name)
{
    g_autofree char *file = g_strconcat(name, ".txt", NULL);
    for (const lp_asset *asset = lp_cli_assets; asset->name; asset++)
        if (g_str_equal(asset->name, file))
            return asset->text;
    return "";
}

/* roff would take a leading '.' as a request, and print '-' and '\'' as what no shell reads. */
static void print_line(const char *text)
{
    gboolean in_literal = FALSE;
    if (*text == '.')
        fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '`')
            fputs((in_literal = !in_literal) ? "\\fB" : "\\fR", stdout);
        else if (strchr("-\\'", *text))
            fputs(*text == '-' ? "\\-" : *text == '\\' ? "\\e" : "\\(aq", stdout);
        else
            putchar(*text);
    }
    putchar('\n');
}

static void print_item(const char *heading, const char *text)
{
    fputs(".TP\n.B\n", stdout);
    print_line(heading);
    print_line(text);
}

static gboolean is_heading(const char *line)
{
    return g_regex_match_simple("^[A-Z][a-z]+( [a-z]+)?:$", line, 0, 0);
}

/* Prints to the end, or with `first_only` up to the first heading. Returns what is left. */
static char **print_sections(char **lines, gboolean first_only)
{
    for (; *lines && !(first_only && is_heading(*lines)); lines++) {
        if (is_heading(*lines)) {
            g_autofree char *title = g_ascii_strup(*lines, (gssize)strlen(*lines) - 1);
            printf(".SH %s\n", title);
        } else if (g_str_has_prefix(*lines, "  ")) {
            puts(".EX");
            print_line(*lines + 2);
            while (lines[1] && g_str_has_prefix(lines[1], "  ")) {
                if ((*++lines)[2] == '#')
                    puts(".sp");
                print_line(*lines + 2);
            }
            puts(".EE");
        } else if (**lines) {
            print_line(*lines);
        } else if (lines[1] && !is_heading(lines[1])) {
            puts(".PP");
        }
    }
    return lines;
}

/* Up to the heading of the description. */
static void print_start(const char *page, const char *purpose, const char *usage)
{
    g_autofree char *title = g_ascii_strup(page, -1);
    g_autofree char *name = g_strdup_printf("%s - %c%.*s", page, g_ascii_tolower(*purpose),
                                            (int)strcspn(purpose + 1, "\n"), purpose + 1);
    char *stop = g_str_has_suffix(name, ".") ? strstr(name, ". ") ?: strrchr(name, '.') : NULL;
    if (stop)
        *stop = '\0';
    printf(".TH %s 1 \"\" \"lastprof " LP_VERSION "\" \"lastprof manual\"\n.nh\n.ad l\n.SH NAME\n",
           title);
    print_line(name);
    puts(".SH SYNOPSIS");
    print_line(usage);
    puts(".SH DESCRIPTION");
}

void lp_man_print_command(const char *command, const lp_syntax *syntax, const GPtrArray *options)
{
    g_autofree char *page = g_strconcat("lastprof-", command, NULL);
    g_autofree char *usage =
        g_strdup_printf("`lastprof %s` [OPTIONS] %s", command, syntax->operands);
    g_auto(GStrv) lines = g_strsplit(lp_manual_text(command), "\n", -1);
    print_start(page, syntax->purpose, g_strchomp(usage));
    char **rest = print_sections(lines, TRUE);
    puts(".SH OPTIONS");
    for (unsigned i = 0; i < options->len; i++) {
        const GOptionEntry *entry = options->pdata[i];
        g_autofree char *heading = lp_option_heading(entry);
        print_item(heading, entry->description);
    }
    print_sections(rest, FALSE);
}

void lp_man_print_overview(const char *purpose, const lp_command *commands, size_t count)
{
    g_auto(GStrv) lines = g_strsplit(lp_manual_text("lastprof"), "\n", -1);
    print_start("lastprof", purpose, "`lastprof` COMMAND [OPTIONS] ...");
    char **rest = print_sections(lines, TRUE);
    puts(".SH COMMANDS");
    for (size_t i = 0; i < count; i++) {
        g_autofree char *page = g_strdup_printf("lastprof-%s(1)", commands[i].name);
        print_item(page, commands[i].purpose);
    }
    print_sections(rest, FALSE);
}
