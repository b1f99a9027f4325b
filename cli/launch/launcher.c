#include "cli/launch/launcher.h"

#include "cli/launch/series.h"
#include "recording/part.h"

static void add_words(GPtrArray *words, char *const *first, char *const *end)
{
    for (; *first && first != end; first++)
        g_ptr_array_add(words, g_strdup(*first));
}

/* The last value of an option counts, so ours are simply appended. */
static char **compose(const lp_session *session, const char *self, unsigned run, const char *option)
{
    const lp_launch *launch = session->launch;
    g_autofree char *folder = lp_session_folder_pattern(session);
    GPtrArray *words = g_ptr_array_new();
    add_words(words, launch->job->launcher, NULL);
    g_ptr_array_add(words, g_strdup(self));
    add_words(words, launch->argv + 1, launch->command - g_str_equal(launch->command[-1], "--"));
    g_ptr_array_add(words, g_strdup_printf("%s=%s", session->measurement->folder_option, folder));
    g_ptr_array_add(words, g_strdup_printf("--launched=%u:%s", run, launch->job->name));
    if (option)
        g_ptr_array_add(words, g_strdup(option));
    g_ptr_array_add(words, g_strdup("--"));
    add_words(words, launch->command, NULL);
    g_ptr_array_add(words, NULL);

    g_auto(GStrv) for_one_program = (char **)g_ptr_array_free(words, FALSE);
    return lp_launch_for_each_program(launch, for_one_program);
}

gboolean lp_launcher_start(const lp_session *session, unsigned run, const char *option,
                           GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return FALSE;

    lp_program *program = session->launch->program;
    g_auto(GStrv) command = compose(session, self, run, option);
    lp_program_set_command(program, command);
    gboolean started = lp_program_fork(program, error) > 0 && lp_program_start(program, error);
    lp_program_set_command(program, session->launch->command);
    return started;
}

lp_program_state lp_launcher_wait(const lp_session *session)
{
    lp_program *program = session->launch->program;
    lp_program_state end;
    do {
        end = lp_program_wait(program, (struct pollfd[LP_RELAY_FDS]){0}, LP_RELAY_FDS, 1000);
    } while (!end.ended);

    end.asked_to_end = lp_program_was_asked_to_end(program);
    return end;
}

/* Only the ranks know how many counters their nodes have. */
static unsigned passes_needed(const lp_folder *folder)
{
    g_autoptr(GPtrArray) paths = lp_folder_parts(folder);
    g_autoptr(lp_part) part = paths->len ? lp_part_open(paths->pdata[0], NULL) : NULL;
    return part ? (unsigned)CLAMP(part->run->passes, 1, LP_MAX_EVENTS) : 0;
}

static gboolean launch_once(lp_run_series *series, lp_program_state *end, void *data,
                            GError **error)
{
    const lp_session *session = data;
    const lp_measurement *m = session->measurement;
    if (!lp_launcher_start(session, series->done, NULL, error))
        return FALSE;

    if (!m->rerun_option)
        lp_program_release_streams();
    *end = lp_launcher_wait(session);

    if (m->rerun_option && series->done == 0)
        series->runs = m->repeats * passes_needed(session->folder);
    return TRUE;
}

int lp_run_launcher(const lp_session *session, GError **error)
{
    const lp_measurement *m = session->measurement;
    if (m->launch)
        return m->launch(session, m->data, error);

    if (m->rerun_option &&
        !lp_program_allow_reruns(session->launch->program, m->rerun_option, error))
        return -1;
    return lp_series_run(&(lp_run_series){.runs = 1}, launch_once, (void *)session, error);
}
