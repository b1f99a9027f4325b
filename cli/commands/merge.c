#include "cli/commands/merge.h"

#include "cli/commands/commands.h"
#include "cli/commands/plot.h"
#include "cli/common/messages.h"
#include "cli/common/options.h"
#include "cli/common/output_names.h"
#include "cli/common/progress.h"
#include "plots/figures/figures.h"
#include "topology/rank.h"

#include <errno.h>
#include <unistd.h>

#define MPI_EXECUTABLE "lastprof-merge-mpi"

enum { MOST_WARNINGS = 10 };

static const lp_team alone = {.size = 1};

static void say_warnings(const GPtrArray *warnings)
{
    for (unsigned i = 0; i < MIN(warnings->len, MOST_WARNINGS); i++)
        lp_warn(warnings->pdata[i]);
    if (warnings->len > MOST_WARNINGS)
        lp_say("there are %u more such warnings", warnings->len - MOST_WARNINGS);
}

/* Also one that cannot be opened, or several. */
static gboolean holds_recording(const char *dir)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lp_folder) folder = lp_folder_open(dir, &error);
    return folder || !g_error_matches(error, LP_RECORDING_ERROR, ENOENT);
}

static int merge(const lp_merge_options *options, const lp_team *team)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    gboolean replaces = options->force && team->index == 0 && holds_recording(options->out);
    if (team->index == 0)
        lp_progress_begin("merging", NULL);
    gboolean merged = lp_merge(options, team, warnings, &error);
    lp_progress_end();
    say_warnings(warnings);
    if (!merged)
        return lp_fail(error);
    g_autofree char *old_report = g_build_filename(options->out, "report", NULL);
    if (replaces)
        lp_figures_remove(old_report);
    return 0;
}

/* Without a team it only checks the arguments. */
int lp_merge_in_team(char **argv, const lp_team *team)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *out = NULL;
    gboolean force = FALSE, no_source = FALSE;
    const GOptionEntry entries[] = {
        LP_VALUE("output", 'o', &out, "OUT", "The folder of the merged recording"),
        LP_FLAG("force", 0, &force, "Replace a recording in OUT"),
        LP_NO_SOURCE_FLAG(&no_source),
        {0},
    };
    lp_syntax syntax = {"DIR -o OUT",
                        "Reduces a recording to a compact one that gives the same reports.\n"
                        "Started by mpirun or srun, it divides the files among the processes.",
                        {entries}};
    g_auto(GStrv) operands = lp_parse_operands(&syntax, argv, 1, 1, &error);
    lp_name_fill(&out);
    if (operands && !out)
        LP_USAGE_ERROR(&error, "name the folder to write: lastprof merge DIR -o OUT");
    if (!operands || !out)
        return lp_fail(error);
    return team ? merge(&(lp_merge_options){operands[0], out, force, no_source}, team) : 0;
}

int lp_merge_alone(char **argv, const char *why)
{
    lp_say("warning: rank 0 merges alone, since %s", why);
    return lp_merge_in_team(argv, &alone);
}

int lp_merge_command(char **argv)
{
    lp_rank rank;
    if (!lp_rank_detect(environ, &rank) || rank.size == 1)
        return lp_merge_in_team(argv, &alone);
    int status = lp_merge_in_team(argv, NULL);
    if (status)
        return status;
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *dir = g_path_get_dirname(self ? self : argv[0]);
    g_autofree char *path = g_build_filename(dir, MPI_EXECUTABLE, NULL);
    execv(path, argv);
    g_autofree char *why = g_strdup_printf(
        "%s, which is built where CMake finds MPI, cannot be run: %s", path, g_strerror(errno));
    return rank.rank ? 0 : lp_merge_alone(argv, why);
}
