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

static int report(const lp_folder *folder, gboolean no_source)
{
    g_autoptr(GError) error = NULL;
    if (no_source && !lp_mark_sourceless(folder->files_dir, &error))
        return lp_fail(error);

    g_autoptr(lp_profile) profile = lp_profile_open(folder->job_dir, &error);
    if (!profile)
        return lp_fail(error);

    lp_question question = {.profile = profile, .withholds_sources = no_source};
    g_autofree char *out = g_build_filename(folder->dir, "report", NULL);
    lp_progress_begin("adding up and looking up the samples", &question);
    g_autoptr(lp_summary) summary = lp_summarize(&question, &error);
    lp_progress_end();
    if (summary) {
        fputc('\n', stderr);
        lp_summary_print(summary, stderr);
    }
    return summary && lp_write_report(summary, out, &error) ? 0 : lp_fail(error);
}

/* In a process of its own: if it runs out of memory or trips over a binary, the job must still
 * get the program's exit status. */
static void report_safely(const lp_folder *folder, void *no_source)
{
    lp_relay_allow_termination();
    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        exit(report(folder, *(gboolean *)no_source));
    }
    int status = 0;
    if (pid < 0 || waitpid(pid, &status, 0) < 0 || status != 0)
        lp_say("the report is not complete; the recording is in %s, for 'lastprof plot'",
               folder->dir);
}

int lp_run_command(char **argv)
{
    gboolean no_source = FALSE;
    const GOptionEntry entries[] = {LP_NO_SOURCE_FLAG(&no_source), {0}};
    return lp_record(
        argv,
        &(lp_record_variant){"Samples a program, prints a summary, and writes CSV files and plots.",
                             entries, report_safely, &no_source, &no_source});
}
