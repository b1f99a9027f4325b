#include "cli/launch/session.h"

#include "cli/common/output_names.h"
#include "plots/figures/figures.h"

#include <fcntl.h>
#include <unistd.h>

void lp_session_clear(lp_session *session)
{
    if (session->fd >= 0)
        close(session->fd);
    g_clear_pointer(&session->folder, lp_folder_close);
    g_clear_pointer(&session->launch, lp_launch_close);
}

int lp_session_file(const lp_session *session)
{
    return fcntl(session->fd, F_DUPFD_CLOEXEC, 0);
}

gboolean lp_session_is_per_host(const lp_session *session)
{
    return lp_name_uses(session->measurement->folder, 'h');
}

char *lp_session_folder_pattern(const lp_session *session)
{
    lp_name_values values = lp_launch_name_values(session->launch);
    values.keeps_host = TRUE;
    g_autofree char *pattern = lp_session_is_per_host(session)
                                   ? lp_name_from(session->measurement->folder, &values)
                                   : lp_name_escape(session->folder->dir);
    if (g_path_is_absolute(pattern))
        return g_steal_pointer(&pattern);

    g_autofree char *current = g_get_current_dir();
    g_autofree char *escaped = lp_name_escape(current);
    return g_build_filename(escaped, pattern, NULL);
}

void lp_session_started(const lp_session *session)
{
    if (!session->folder || !session->measurement->force ||
        !(lp_job_speaks(session->launch->job) || lp_session_is_per_host(session)))
        return;
    g_autofree char *old_report = g_build_filename(session->folder->dir, "report", NULL);
    if (lp_folder_remove_others(session->folder))
        lp_figures_remove(old_report);
}
