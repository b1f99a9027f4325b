#include "plots/figures/drawing/gnuplot.h"

#include "plots/base/text.h"
#include "plots/tables/format.h"

char *lp_gnuplot_find(void)
{
    g_autofree char *path = g_find_program_in_path("gnuplot");
    if (!path || g_path_is_absolute(path))
        return g_steal_pointer(&path);
    g_autofree char *here = g_get_current_dir();
    return g_build_filename(here, path, NULL);
}

/* gnuplot starts in the report's folder, where someone else may have put a library or a program. A
 * stray colon, which module files often leave, means that folder. */
static char **without_relative(char **environment, const char *variable)
{
    const char *value = g_environ_getenv(environment, variable);
    g_auto(GStrv) entries = g_strsplit(value ? value : "", ":", -1);
    g_autoptr(GString) kept = g_string_new(NULL);
    for (char **entry = entries; *entry; entry++)
        if (g_path_is_absolute(*entry))
            g_string_append_printf(kept, "%s%s", kept->len ? ":" : "", *entry);
    return kept->len ? g_environ_setenv(environment, variable, kept->str, TRUE)
                     : g_environ_unsetenv(environment, variable);
}

static char **plain_environment(void)
{
    char **environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    environment = without_relative(without_relative(environment, "PATH"), "LD_LIBRARY_PATH");
    /* The default terminal may be Qt, which looks for a display. */
    environment = g_environ_setenv(environment, "GNUTERM", "unknown", TRUE);
    return g_environ_unsetenv(environment, "GNUPLOT_LIB");
}

/* gnuplot prints the command and a caret first, and the cause last. */
static char *last_line(char *output)
{
    const char *line = strrchr(g_strchomp(output), '\n');
    return lp_shorten(lp_text(line ? line + 1 : output).text, 2 * LP_SCREEN_WIDTH);
}

gboolean lp_gnuplot_run(const char *gnuplot, const char *dir, const char *script, GError **error)
{
    const char *arguments[] = {gnuplot, "--default-settings", script, NULL};
    g_auto(GStrv) environment = plain_environment();
    g_autofree char *output = NULL;
    int status = 0;
    if (!g_spawn_sync(dir, (char **)arguments, environment, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                      NULL, &output, &status, error))
        return FALSE;
    g_autoptr(GError) ending = NULL;
    if (g_spawn_check_exit_status(status, &ending))
        return TRUE;
    g_autofree char *cause = last_line(output);
    g_set_error_literal(error, LP_PLOT_ERROR, 0, *cause ? cause : ending->message);
    return FALSE;
}
