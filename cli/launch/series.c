#include "cli/launch/series.h"

#include "cli/common/messages.h"

#include <sys/wait.h>

static void say_stopped(const lp_run_series *series, const char *reason)
{
    lp_say("stopped after run %u of %u: %s", series->done, series->runs, reason);
}

int lp_series_run(lp_run_series *series, lp_series_step *step, void *data, GError **error)
{
    lp_program_state last;
    if (!step(series, &last, data, error))
        return -1;

    const int first_status = last.status;
    for (series->done = 1; series->done < series->runs; series->done++) {
        if (last.asked_to_end || WIFSIGNALED(last.status) || last.status != first_status) {
            say_stopped(series, "it was signalled, or did not end as the first did");
            break;
        }

        g_autoptr(GError) failure = NULL;
        lp_program_state next;
        if (!step(series, &next, data, &failure)) {
            say_stopped(series, failure->message);
            break;
        }
        last = next;
    }
    return last.status;
}
