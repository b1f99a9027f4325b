#include "topology/rank.h"

#include "topology/process.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *name;
    const char *rank, *size, *local_rank, *local_size;
    const char *job; /* names the launch */
    /* Names that launch apart from an earlier one whose `job` was the same. */
    const char *salt;
} launcher;

/* In order of trust: an outer launcher's variables stay in the environment of an inner one's
 * ranks. What a row lacks comes from later rows that agree on the rank. */
static const launcher launchers[] = {
    {"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE", "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
    {"PMI", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS", NULL, NULL},
    {"MVAPICH", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
     "MV2_COMM_WORLD_LOCAL_SIZE", NULL, NULL},
    {"PALS", "PALS_RANKID", NULL, "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", "PALS_APID", NULL},
    {"Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID", NULL, "FLUX_JOB_ID", NULL},
    {"PMIx", "PMIX_RANK", NULL, NULL, NULL, "PMIX_NAMESPACE", "SLURM_RESTART_COUNT"},
    {"Slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", NULL, "SLURM_STEP_ID",
     "SLURM_RESTART_COUNT"},
};

static const launcher *const slurm = &launchers[G_N_ELEMENTS(launchers) - 1];

static const struct {
    const char *program, *verb;
    lp_launcher_kind kind;
} commands[] = {
    {"mpirun", NULL, LP_LOCAL_LAUNCHER},  {"mpiexec", NULL, LP_LOCAL_LAUNCHER},
    {"orterun", NULL, LP_LOCAL_LAUNCHER}, {"prterun", NULL, LP_LOCAL_LAUNCHER},
    {"srun", NULL, LP_REMOTE_LAUNCHER},   {"aprun", NULL, LP_REMOTE_LAUNCHER},
    {"jsrun", NULL, LP_REMOTE_LAUNCHER},  {"flux", "run", LP_REMOTE_LAUNCHER},
};

static const char *text_of(char **environment, const char *variable)
{
    return variable ? g_environ_getenv(environment, variable) : NULL;
}

static int number_of(char **environment, const char *variable)
{
    const char *text = text_of(environment, variable);
    guint64 number;
    return text && g_ascii_string_to_unsigned(text, 10, 0, LP_MAX_RANKS, &number, NULL)
               ? (int)number
               : -1;
}

/* Slurm gives a rank to the batch script and to an interactive shell too. The IDs of its special
 * steps are just below 2^32. */
static int rank_in(char **environment, const launcher *row)
{
    if (row == slurm &&
        (number_of(environment, "SLURM_STEP_ID") < 0 || text_of(environment, "SLURM_PTY_PORT")))
        return -1;
    return number_of(environment, row->rank);
}

/* From a list such as "2(x3),1": three nodes with two tasks, then one with one. */
static int slurm_local_size(char **environment)
{
    const char *at = text_of(environment, "SLURM_STEP_TASKS_PER_NODE");
    for (long node = number_of(environment, "SLURM_NODEID"); at && node >= 0;) {
        char *rest;
        long tasks = strtol(at, &rest, 10);
        node -=
            g_str_has_prefix(rest, "(x") ? CLAMP(strtol(rest + 2, NULL, 10), 1, LP_MAX_RANKS) : 1;
        if (node < 0 && tasks > 0 && tasks <= LP_MAX_RANKS)
            return (int)tasks;
        at = (at = strchr(at, ',')) ? at + 1 : NULL;
    }
    return -1;
}

static void fill(int *field, int value)
{
    *field = *field < 0 ? value : *field;
}

gboolean lp_rank_detect(char **environment, lp_rank *rank)
{
    *rank = (lp_rank){NULL, -1, -1, -1, -1};
    for (const launcher *row = launchers; row <= slurm; row++) {
        int own = rank_in(environment, row);
        if (own < 0 || (rank->launcher && own != rank->rank))
            continue;
        rank->launcher = rank->launcher ? rank->launcher : row->name;
        rank->rank = own;
        fill(&rank->size, number_of(environment, row->size));
        fill(&rank->local_rank, number_of(environment, row->local_rank));
        fill(&rank->local_size, row == slurm ? slurm_local_size(environment)
                                             : number_of(environment, row->local_size));
    }
    rank->size = rank->size > rank->rank ? rank->size : -1;
    return rank->launcher != NULL;
}

gboolean lp_rank_detect_below(char **environment, lp_rank *rank)
{
    lp_rank own;
    return lp_rank_detect(environment, rank) &&
           !(lp_rank_detect(environ, &own) && own.launcher == rank->launcher &&
             own.size == rank->size);
}

unsigned lp_ranks_on_node(const lp_rank *rank)
{
    if (!rank || rank->local_size > 0)
        return rank ? rank->local_size : 1;
    int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
    return MAX(rank->size > 0 ? MIN(rank->size, cpus) : cpus, rank->local_rank + 1);
}

/* MPICH's Hydra names no job, but its proxy on every node is told where mpiexec listens. */
static char *hydra_address(GPid pid)
{
    for (; pid > 1; pid = lp_process_stat_of(pid).parent) {
        g_auto(GStrv) words = lp_process_strings(pid, "cmdline");
        for (char **word = words; *word && strstr(words[0], "pmi_proxy"); word++)
            if (g_str_equal(*word, "--control-port"))
                return g_strdup(word[1]);
    }
    return NULL;
}

/* Slurm's names are kept readable, since users know their jobs by them. */
static char *name_launch(char **environment, const char *launch, const char *salt)
{
    const char *allocation = text_of(environment, "SLURM_JOB_ID");
    g_autofree char *whole = g_strconcat(launch, " ", salt, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA1, whole, -1);
    return g_strdup_printf("%s%s%.10s", allocation ? allocation : "", allocation ? "." : "", hash);
}

static char *find_job(char **environment, GPid parent)
{
    lp_rank rank;
    if (!lp_rank_detect(environment, &rank))
        return NULL;
    g_autofree char *hydra = text_of(environment, "MPI_LOCALRANKID") ? hydra_address(parent) : NULL;
    if (hydra)
        return name_launch(environment, hydra, text_of(environment, "PMI_SIZE"));
    for (const launcher *row = launchers; row <= slurm; row++) {
        const char *job = text_of(environment, row->job), *salt = text_of(environment, row->salt);
        int size = number_of(environment, row->size);
        if (!job || rank_in(environment, row) != rank.rank || (size >= 0 && size != rank.size))
            continue;
        if (row != slurm && !g_str_has_prefix(job, "slurm.pmix."))
            return name_launch(environment, job, salt);
        if (text_of(environment, "SLURM_JOB_ID") && text_of(environment, "SLURM_STEP_ID"))
            return g_strconcat(text_of(environment, "SLURM_JOB_ID"), ".",
                               text_of(environment, "SLURM_STEP_ID"), salt ? "-restart" : NULL,
                               salt, NULL);
    }
    return NULL;
}

char *lp_rank_job(char **environment, GPid parent)
{
    char *job = find_job(environment, parent);
    return job ? g_strcanon(job, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_') : NULL;
}

lp_launcher_kind lp_launcher_kind_of(char *const *command)
{
    g_autofree char *program = g_path_get_basename(command[0]);
    program[strcspn(program, ".")] = '\0'; /* mpirun.openmpi, mpiexec.hydra */
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(program, commands[i].program) &&
            (!commands[i].verb || g_strcmp0(command[1], commands[i].verb) == 0))
            return commands[i].kind;
    return LP_NO_LAUNCHER;
}
