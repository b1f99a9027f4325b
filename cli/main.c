#include "cli/commands/commands.h"
#include "cli/common/man.h"
#include "cli/common/messages.h"
#include "cli/common/perf_options.h"
#include "cli/common/progress.h"
#include "cli/common/version.h"
#include "cli/launch/follow.h"
#include "counters/catalog/suggest.h"
#include "probes/follow_protocol.h"

#include <stdio.h>

#define PURPOSE "shows which functions and source lines of a program lose cycles, and why"

static const lp_command commands[] = {
    {"run", lp_run_command, "profile a program: summary, CSV files and plots"},
    {"record", lp_record_command, "profile a program, and only write the recording"},
    {"stat", lp_stat_command, "count a program's events exactly, and derive metrics"},
    {"report", lp_report_command, "print a recording's summary, or a table by any keys"},
    {"top", lp_top_command, "watch the hottest functions of a running process or job"},
    {"annotate", lp_annotate_command, "show source or instructions beside their counts"},
    {"plot", lp_plot_command, "write a recording's CSV files and plots"},
    {"diff", lp_diff_command, "compare recordings: what changed, a gate for CI, scaling"},
    {"merge", lp_merge_command, "reduce a large recording to a compact one"},
    {"export", lp_export_command, "write flame graphs, call graphs and other viewers' formats"},
    {"import", lp_import_command, "make a recording from a file of 'perf record'"},
    {"events", lp_events_command, "list events and metric sets, and whether each counts here"},
    {"topology", lp_topology_command, "show the packages, NUMA nodes, caches and cores"},
    {"ceilings", lp_ceilings_command, "measure the machine's peak GFLOP/s and bandwidths"},
    {"doctor", lp_doctor_command, "find what is in the way, and which counters to trust"},
};

static void print_usage(FILE *out)
{
    fputs("lastprof " PURPOSE ".\n\nUsage: lastprof COMMAND [OPTIONS] ...\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].purpose);
    fputs("\nStart with 'lastprof run -- ./app'. 'lastprof COMMAND --help' gives options and "
          "examples.\n"
          "'lastprof --version' names the libraries in use. There is more in 'man lastprof'.\n",
          out);
}

static void print_help(void)
{
    print_usage(stdout);
}

static void print_page(void)
{
    lp_man_print_overview(PURPOSE, commands, G_N_ELEMENTS(commands));
}

static void print_names(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        puts(commands[i].name);
}

static const struct {
    const char *word;
    void (*print)(void);
} questions[] = {
    {"help", print_help},       {"--help", print_help},        {"-h", print_help},
    {"--help=man", print_page}, {"--help=words", print_names}, {"--version", lp_version_print},
};

static int dispatch(char **argv)
{
    const char *name = argv[1];
    if (g_str_equal(name, "help") && argv[2])
        return dispatch((char *[]){argv[0], argv[2], "--help", NULL});
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        if (g_str_equal(name, questions[i].word)) {
            questions[i].print();
            return 0;
        }
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_ascii_strcasecmp(name, commands[i].name) == 0)
            return commands[i].run(argv);
        g_ptr_array_add(names, (void *)commands[i].name);
    }
    if (lp_perf_command_advice(name)) {
        lp_say("unknown command '%s'; %s", name, lp_perf_command_advice(name));
        return LP_EXIT_USAGE;
    }

    g_autofree char *suggestion = lp_suggest(name, names);
    lp_say("unknown command '%s'%s", name,
           *suggestion ? suggestion : "; to profile a program, use 'lastprof run -- PROGRAM'");
    return LP_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return LP_EXIT_USAGE;
    }
    if (argc > 3 && g_str_equal(argv[1], LP_FOLLOW_WORD))
        return lp_follow_launch(argv + 2);

    /* A lastprof in a followed script sees to its own launches. */
    lp_follow_forget();
    int status = dispatch(argv);
    lp_progress_end();
    return lp_finish_output(status);
}
