#include "plots/console/top.h"
#include "analysis/query/query.h"
#include "analysis/views/timeline.h"
#include "cli/commands/commands.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/output_names.h"
#include "cli/common/screen.h"
#include "sampling/base/clock.h"
#include "sampling/target/attach.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    char *dir;
    char *const *where;
    double interval_ns, window_ns, frames;
    GPid recorder; /* that writes the folder for us; 0 if there is none, or no longer */
    int recorder_status;
} view;

static void end_with_parent(void *data G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static gboolean start_recorder(view *v, const char *pids, const char *events, GError **error)
{
    lp_running *running = lp_running_open(pids, error);
    if (!running)
        return FALSE;
    lp_running_close(running);
    if (!(v->dir = g_dir_make_tmp("lastprof-top-XXXXXX", error)))
        return FALSE;
    g_autofree char *rotate =
        g_strdup_printf("--rotate=%.0fms", fmax(v->window_ns, v->interval_ns) / 1e6 + 5000);
    g_autofree char *dir = lp_name_escape(v->dir);
    char *command[] = {"/proc/self/exe",
                       "record",
                       "--flush=200ms",
                       rotate,
                       "--keep=2",
                       "-o",
                       dir,
                       "-p",
                       (char *)pids,
                       events ? "-e" : NULL,
                       (char *)events,
                       NULL};
    return g_spawn_async(NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD, end_with_parent, NULL,
                         &v->recorder, error);
}

static void end_recorder(view *v)
{
    if (v->recorder) {
        kill(v->recorder, SIGTERM);
        waitpid(v->recorder, NULL, 0);
    }
    g_autoptr(lp_folder) folder = lp_folder_open(v->dir, NULL);
    if (folder)
        lp_folder_remove(folder);
    rmdir(v->dir);
}

static gboolean has_ended(const lp_profile *profile)
{
    for (unsigned i = 0; i < profile->parts->len; i++)
        if (!((const lp_part *)profile->parts->pdata[i])->end)
            return FALSE;
    return TRUE;
}

/* Sets *is_last once the recording is complete. */
static char *draw(const view *v, gboolean *is_last, GError **error)
{
    g_autoptr(lp_profile) profile = lp_profile_open(v->dir, error);
    if (!profile)
        return NULL;

    lp_stretch all = lp_asked_stretch(LP_WHOLE_RUN_OF(profile));
    lp_question question = {.profile = profile,
                            .has_window = TRUE,
                            .from_ns = fmax(1e9 * all.to - v->window_ns, 1e9 * all.from),
                            .to_ns = INFINITY};
    /* Between two periods, all that there is has ended for a moment. */
    *is_last = has_ended(profile) && profile->problems->len == 0 &&
               !lp_folder_is_being_written(profile->folder);
    g_autoptr(lp_table) table = lp_query_run(&question, &(lp_query){.where = v->where}, error);
    lp_screen screen = {.seconds = all.to - question.from_ns / 1e9};
    lp_terminal_size(&screen.width, &screen.height);
    return table ? lp_live_text(profile, table, screen) : NULL;
}

/* A period that is deleted while it is read costs one frame. */
static gboolean watch(view *v, gboolean waits_first, GError **error)
{
    enum { MOST_FAILURES = 3 };
    g_autoptr(lp_terminal) terminal = lp_terminal_open();
    gboolean is_last = FALSE;
    for (unsigned shown = 0, failures = 0; !is_last && (!v->frames || shown < v->frames);
         waits_first = TRUE) {
        if (waits_first && !lp_terminal_wait(terminal, (int)fmin(v->interval_ns / LP_MS, G_MAXINT)))
            break;
        if (v->recorder && waitpid(v->recorder, &v->recorder_status, WNOHANG) != 0)
            v->recorder = 0;
        if (v->recorder_status)
            break;
        g_clear_error(error);
        g_autofree char *frame = draw(v, &is_last, error);
        failures = frame ? 0 : failures + 1;
        if (frame)
            lp_terminal_show(terminal, frame);
        else if (!v->recorder && (!shown || failures == MOST_FAILURES))
            return FALSE;
        is_last &= frame != NULL;
        shown += frame != NULL;
    }
    g_clear_error(error);
    return TRUE;
}

int lp_top_command(char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *pids = NULL, *events = NULL, *interval = NULL, *window = NULL, *count = NULL;
    g_auto(GStrv) where = NULL;
    const GOptionEntry entries[] = {
        LP_VALUE("pid", 'p', &pids, "PID,...", "Sample these running processes"),
        LP_VALUE("events", 'e', &events, "EVENT,...", "With -p: as for record"),
        LP_VALUE("interval", 0, &interval, "TIME", "How often to draw (1s)"),
        LP_VALUE("window", 0, &window, "TIME", "How far to look back (5s)"),
        LP_VALUE("count", 'n', &count, "N", "End after so many frames"),
        LP_VALUES("where", 0, &where, "KEY=VALUE", "Only these samples; takes globs and ranges"),
        {0},
    };
    lp_syntax syntax = {"-p PID | DIR",
                        "Shows the hottest functions of a running process, or of a recording that "
                        "is being written.",
                        {entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 0, 1, &error);
    view v = {.where = where, .interval_ns = 1e9, .window_ns = 5e9};
    /* A bare number that is no folder can only be meant as a process. */
    if (operands && *operands && !pids && !g_file_test(*operands, G_FILE_TEST_EXISTS) &&
        !(*operands)[strspn(*operands, G_CSET_DIGITS ",")])
        pids = g_steal_pointer(operands);
    if (operands && !*operands == !pids)
        LP_USAGE_ERROR(&error, "give either -p PID or a recording's folder");
    else if (operands && events && !pids)
        LP_USAGE_ERROR(&error, "a recording has its events already; -e is for -p");
    if (!operands || error || !lp_query_check(&(lp_query){.where = where}, &error) ||
        !lp_parse_quantity("--interval", interval, LP_TIME, 100 * LP_MS, &v.interval_ns, &error) ||
        !lp_parse_quantity("--window", window, LP_TIME, 100 * LP_MS, &v.window_ns, &error) ||
        !lp_parse_quantity("--count", count, LP_NUMBER, 1, &v.frames, &error))
        return lp_fail(error);
    v.dir = g_strdup(*operands);
    gboolean fine =
        (!pids || start_recorder(&v, pids, events, &error)) && watch(&v, pids != NULL, &error);
    if (pids && v.dir)
        end_recorder(&v);
    g_free(v.dir);
    return !fine ? lp_fail(error) : v.recorder_status ? LP_EXIT_FAILURE : 0;
}
