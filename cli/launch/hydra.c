#include "cli/launch/hydra.h"

#include "topology/rank.h"

#include <stdlib.h>

/* Each between spaces. Other options are told from their values by trying the next word. */
static const char take_one_value[] =
    " n np ppn perhost grr f hostfile machinefile machine host hosts hostlist hosts-group wdir "
    "gwdir genvlist envlist genvexcl envexcl launcher launcher-exec bootstrap bootstrap-exec "
    "bootstrap-exec-args rmk demux topolib bind-to binding map-by membind cpu-bind iface "
    "prepend-pattern outfile-pattern errfile-pattern outfile errfile nameserver order-nodes "
    "localhost usize gpus-per-proc gtool gtoolfile gdb-args s ";
static const char take_a_variable[] = " genv env ";
/* With these it finds the program in a way of its own. */
static const char hide_the_program[] = " configfile path gpath ";
static const char choose_the_launcher[] = " launcher bootstrap ";

static gboolean is_one_of(const char *options, const char *word)
{
    if (word[0] != '-')
        return FALSE;

    const char *name = word + strspn(word, "-");
    g_autofree char *spaced = g_strdup_printf(" %.*s ", (int)strcspn(name, "="), name);
    return strstr(options, spaced) != NULL;
}

static gboolean is_program(const char *word)
{
    g_autofree char *path = g_find_program_in_path(word);
    return path != NULL;
}

gboolean lp_is_hydra(char *const *command)
{
    if (lp_launcher_kind_of(command) != LP_LOCAL_LAUNCHER)
        return FALSE;

    g_autofree char *found = g_find_program_in_path(command[0]);
    g_autofree char *real = found ? realpath(found, NULL) : NULL;
    if (!real)
        return FALSE;

    /* Intel's mpirun is a script beside it. */
    g_autofree char *dir = g_path_get_dirname(real);
    g_autofree char *intels_proxy = g_build_filename(dir, "hydra_bstrap_proxy", NULL);
    return strstr(strrchr(real, '/'), "hydra") || g_file_test(intels_proxy, G_FILE_TEST_EXISTS);
}

/* Of the option at words[0], which is not the last word. */
static size_t count_values(char *const *words)
{
    gboolean has_own_value = strchr(words[0], '=') != NULL;
    if (is_one_of(take_a_variable, words[0])) {
        /* NAME VALUE or NAME=VALUE, of which NAME may follow an equals sign too */
        const char *name = has_own_value ? strchr(words[0], '=') + 1 : words[1];
        return !has_own_value + !strchr(name, '=');
    }
    if (has_own_value)
        return 0;
    if (is_one_of(take_one_value, words[0]))
        return 1;
    return words[1][0] != '-' && !strchr(words[1], '/') && !is_program(words[1]);
}

gssize lp_hydra_find_programs(char *const *words)
{
    size_t count = g_strv_length((char **)words), program = 0;
    while (program + 1 < count && words[program][0] == '-') {
        if (is_one_of(hide_the_program, words[program]))
            return -1;
        program += 1 + count_values(words + program);
    }
    if (program >= count || words[program][0] == '-' || g_str_equal(words[program], ":"))
        return -1;

    for (size_t i = program; i + 1 < count; i++)
        if (g_str_equal(words[i], ":"))
            return lp_hydra_find_programs(words + i + 1) < 0 ? -1 : (gssize)program;
    return (gssize)program;
}

gboolean lp_hydra_can_fork(char *const *command, char **environment)
{
    for (char *const *word = command; *word; word++)
        if (is_one_of(choose_the_launcher, *word))
            return FALSE;

    /* The shell of salloc may be on a login node, where SLURMD_NODENAME is not set. */
    return g_strcmp0(g_environ_getenv(environment, "SLURM_JOB_NUM_NODES"), "1") == 0 &&
           g_environ_getenv(environment, "SLURMD_NODENAME");
}
