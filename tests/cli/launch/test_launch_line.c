#include "cli/launch/launch_line.h"
#include "tests/unit.h"

#include <glib/gstdio.h>

static char *prefix[] = {"P", "-x", NULL};

/* A folder with the programs `app` and bin/tool, of which bin is all of PATH. */
static void enter_folder(void)
{
    g_mkdir_with_parents(lp_test_scratch("bin"), 0700);
    CHECK(g_chdir(lp_test_scratch(".")) == 0, "no scratch folder");
    const char *const programs[] = {"app", "bin/tool"};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_file_set_contents(programs[i], "", 0, NULL);
        g_chmod(programs[i], 0700);
    }
    g_setenv("PATH", lp_test_scratch("bin"), TRUE);
}

static char *rewritten(lp_launch_syntax syntax, const char *line)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    g_auto(GStrv) result = lp_launch_line_prefix(syntax, words, prefix, &error);
    return result ? g_strjoinv(" ", result) : g_strdup(error->message);
}

static void the_prefix_stands_before_each_program(void)
{
    /* @ is where it belongs. */
    static const struct {
        lp_launch_syntax syntax;
        const char *line;
    } cases[] = {
        {LP_SRUN, "srun @./app -n 2"},
        {LP_SRUN, "srun -n 4 -N2 -lun 4 -K1 --exclusive --mpi pmix --export=NONE @./app"},
        {LP_SRUN, "srun -J app --output app --of-a-later-slurm=1 -- @./app"},
        {LP_SRUN, "srun -n1 : -n2 @./app x : -n3 @./app"},
        {LP_SRUN, "srun --chdir /elsewhere @./only-there"},
        {LP_SRUN, "srun --version"},
        {LP_SRUN, "srun -n"},
        {LP_OPEN_MPI_RUN, "mpirun -np 2 --mca btl self -x A=b --oversubscribe @tool -np 3"},
        {LP_OPEN_MPI_RUN, "mpirun -n 1 @./app a : -n 2 --map-by ppr:2:node @./app b"},
        {LP_HYDRA_RUN, "mpiexec -genv A b -n 1 @./app : -n 2 @tool"},
    };
    enter_folder();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(GStrv) pieces = g_strsplit(cases[i].line, "@", -1);
        g_autofree char *line = g_strjoinv("", pieces);
        g_autofree char *wanted = g_strjoinv("P -x ", pieces);
        g_autofree char *got = rewritten(cases[i].syntax, line);
        CHECK_TEXT(got, wanted);
    }
}

static void a_rank_finds_what_the_launcher_would_find(void)
{
    enter_folder();
    g_autofree char *in_folder = rewritten(LP_OPEN_MPI_RUN, "mpirun app");
    g_autofree char *without_path = rewritten(LP_SRUN, "srun --export=NONE tool");
    CHECK_TEXT(in_folder, "mpirun P -x ./app");
    CHECK_CONTAINS(without_path, lp_test_scratch("bin/tool"));
}

static void what_is_not_understood_is_left_alone(void)
{
    static const struct {
        lp_launch_syntax syntax;
        const char *line, *reason;
    } cases[] = {
        {LP_SRUN, "srun --of-a-later-slurm tool ./app", "option --of-a-later-slurm"},
        {LP_SRUN, "srun -lY ./app", "option -lY"},
        {LP_SRUN, "srun --bcast=/tmp/app ./app", "option --bcast"},
        {LP_SRUN, "srun -D /elsewhere app", "app is no program"},
        {LP_SRUN, "srun env A=b /opt/lastprof run -- ./app", "lastprof of its own"},
        {LP_SRUN, "srun --multi-prog absent", "absent is no file"},
        {LP_OPEN_MPI_RUN, "mpirun --app programs", "option --app"},
        {LP_OPEN_MPI_RUN, "mpirun -n 1 ./app : -n 1 ./absent", "./absent is no program"},
        {LP_HYDRA_RUN, "mpiexec -configfile programs", "does not show its program"},
    };
    enter_folder();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *got = rewritten(cases[i].syntax, cases[i].line);
        CHECK_CONTAINS(got, cases[i].reason);
    }
}

static void each_line_of_multi_prog_gets_the_prefix(void)
{
    enter_folder();
    g_file_set_contents("tasks", "# 0 ./app\n 0,2-3  ./app 'a b' \\\n 1 %t\n* app", -1, NULL);
    g_autofree char *line = rewritten(LP_SRUN, "srun --multi-prog tasks");
    g_autofree char *text = NULL;
    REQUIRE(g_file_get_contents(strrchr(line, ' ') + 1, &text, NULL, NULL));
    CHECK_TEXT(text, "# 0 ./app\n0,2-3 P '-x' ./app 'a b' \\\n 1 %t\n* P '-x' ./app\n");
}

TEST_MAIN(TEST(the_prefix_stands_before_each_program),
          TEST(a_rank_finds_what_the_launcher_would_find),
          TEST(what_is_not_understood_is_left_alone), TEST(each_line_of_multi_prog_gets_the_prefix))
