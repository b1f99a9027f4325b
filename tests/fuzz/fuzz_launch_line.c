/* The input is a launcher's arguments, a line each, then a NUL and the file "conf". The program
 * "app" exists. A line that is understood must only gain words. */
#include "cli/launch/hydra.h"
#include "cli/launch/launch_line.h"
#include "tests/fuzz/support.h"

#include <sys/stat.h>
#include <unistd.h>

static void rewrite(lp_launch_syntax syntax, char **words)
{
    int first_free = dup(STDERR_FILENO);
    close(first_free);

    g_autoptr(GError) error = NULL;
    char *prefix[] = {"/bin/recorder", "--", NULL};
    g_auto(GStrv) changed = lp_launch_line_prefix(syntax, words, prefix, &error);
    g_assert_true(!changed == (error != NULL));
    g_assert_true(!changed || g_strv_length(changed) >= g_strv_length(words));

    /* Each file of --multi-prog stays open for srun. */
    while (close(first_free++) == 0)
        continue;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lp_fuzz_start_afresh();
    g_auto(GStrv) pieces = lp_fuzz_pieces(data, size, 2);
    g_autofree char *line = g_strconcat("mpirun\n", pieces[0], NULL);
    gboolean leaves_folder = strstr(line, "\n/") || strstr(line, "..");
    if (leaves_folder)
        return 0;

    lp_fuzz_write("conf", pieces[1], strlen(pieces[1]));
    lp_fuzz_write("app", "", 0);
    chmod("app", 0700);

    g_auto(GStrv) words = g_strsplit(line, "\n", -1);
    rewrite(LP_SRUN, words);
    rewrite(LP_OPEN_MPI_RUN, words);
    rewrite(LP_HYDRA_RUN, words);

    g_assert_cmpint(lp_hydra_find_programs(words + 1), <, g_strv_length(words));
    lp_hydra_can_fork(words, (char *[]){"SLURM_JOB_NUM_NODES=1", NULL});
    return 0;
}
