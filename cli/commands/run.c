#include "analysis/summary/roofline.h"
#include "cli/commands/commands.h"
#include "cli/commands/plot.h"
#include "cli/commands/record.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/progress.h"
#include "plots/console/summary.h"
#include "recording/sourceless.h"
#include "sampling/target/signal_relay.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    gboolean no_source, roofline;
} run_options;

static int report(const lp_folder *folder, const run_options *options)
{
    g_autoptr(GError) error = NULL;
    if (options->no_source && !lp_mark_sourceless(folder->files_dir, &error))
        return lp_fail(error);

    g_autoptr(lp_profile) profile = lp_profile_open(folder->job_dir, &error);
    if (!profile)
        return lp_fail(error);

    lp_question question = {.profile = profile, .withholds_sources = options->no_source};
    g_autofree char *out = g_build_filename(folder->dir, "report", NULL);
    lp_progress_begin("adding up and looking up the samples", &question);
    g_autoptr(lp_summary) summary = lp_summarize(&question, &error);
    lp_progress_end();
    if (!summary)
        return lp_fail(error);

    fputc('\n', stderr);
    lp_summary_print(summary, FALSE, stderr);
    const char *without_roofline = lp_why_no_roofline(summary, TRUE);
    if (options->roofline && without_roofline)
        lp_say("%s", without_roofline);
    return lp_write_report(summary, out, &error) ? 0 : lp_fail(error);
}

/* In a process of its own: if it runs out of memory or trips over a binary, the job must still
 * get the program's exit status. */
static void report_safely(const lp_folder *folder, void *options)
{
    lp_relay_allow_termination();
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        exit(report(folder, options));
    }
    int status = 0;
    if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0)
        lp_say("the report is not complete; the recording is in %s, for 'lastprof plot'",
               folder->dir);
}

int lp_run_command(char **argv)
{
    run_options options = {0};
    const GOptionEntry entries[] = {
        LP_NO_SOURCE_FLAG(&options.no_source),
        LP_FLAG("roofline", 0, &options.roofline,
                "Measure the ceilings afterwards, if none are kept"),
        {0},
    };
    return lp_record(argv,
                     &(lp_record_variant){
                         "Samples a program, prints a summary, and writes CSV files and plots.",
                         entries, report_safely, &options, &options.no_source, &options.roofline});
}
