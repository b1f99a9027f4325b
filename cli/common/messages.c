#include "cli/common/messages.h"

#include "analysis/model/profile.h"
#include "cli/common/progress.h"
#include "plots/base/text.h"
#include "sampling/target/program.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

void lp_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A carriage return from a script's line end would hide the cause. */
    g_auto(GStrv) pieces = g_strsplit(text, "\r", -1);
    g_autofree char *visible = g_strjoinv("\\r", pieces);
    lp_progress_end();
    fprintf(stderr, "lastprof: %s\n", lp_disarm(visible));
}

void lp_say_all(const GPtrArray *sentences)
{
    for (unsigned i = 0; i < sentences->len; i++)
        lp_say("%s", (const char *)sentences->pdata[i]);
}

void lp_say_notes(const lp_notes *notes)
{
    for (unsigned i = 0; i < lp_notes_count(notes); i++)
        lp_say("%s", lp_notes_at(notes, i)->sentence);
}

int lp_fail(const GError *error)
{
    lp_say("%s", error->message);
    gboolean usage = error->domain == G_OPTION_ERROR ||
                     g_error_matches(error, LP_ANALYSIS_ERROR, LP_ANALYSIS_ERROR_USAGE) ||
                     g_error_matches(error, LP_COUNTER_ERROR, LP_COUNTER_ERROR_USAGE);
    return usage ? LP_EXIT_USAGE : LP_EXIT_FAILURE;
}

/* As after `| head`, where SIGPIPE is blocked or ignored. errno may be long overwritten. */
static gboolean reader_has_left(void)
{
    struct pollfd out = {STDOUT_FILENO, POLLOUT, 0};
    return poll(&out, 1, 0) == 1 && out.revents & POLLERR;
}

int lp_finish_output(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    int cause = errno;
    if (!reader_has_left())
        lp_say("cannot write the output: %s", g_strerror(cause));
    return status ? status : LP_EXIT_FAILURE;
}

int lp_fail_before_start(const GError *error)
{
    lp_say("%s", error->message);
    return error->domain == LP_PROGRAM_ERROR ? error->code : LP_PROGRAM_FAILED;
}

void lp_warn(const char *message)
{
    lp_say("warning: %s", message);
}
